"""Upstage, Crossref and publishers' pages, against stand-ins on loopback."""

import json
from email import message_from_bytes
from random import Random

import pypdfium2
import pytest

from docbeam.backends import public_web
from docbeam.schemas.document import Box
from docbeam.transforms.parse import upstage as upstage_reader
from tests.enrich.stored import artifact, document_of
from tests.parse.pdf_builder import HEIGHT, WIDTH, Pdf
from tests.retrieval.model_server import Raw

TABLE = "<table><tr><td rowspan='2'>Port</td><td>2020</td></tr><tr><td>1 &lt; 7</td></tr></table>"
PAGE = """<html><head><meta name="citation_title" content="조석 연구">
<meta name="citation_author" content="Park, Mina"><meta name="citation_journal_title" content="Other">
<meta name="citation_publication_date" content="2020/05/01"></head></html>"""


def element(category, page, html):
    corners = [{"x": x, "y": y} for x, y in ((0.25, 0.25), (0.5, 0.25), (0.5, 0.5), (0.25, 0.5))]
    return {"category": category, "page": page, "content": {"html": html}, "coordinates": corners}


def form_of(request):
    message = message_from_bytes(
        f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
    )
    return {
        part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
        for part in message.get_payload()
    }


def pages_in(request):
    with pypdfium2.PdfDocument(form_of(request)["document"]) as document:
        return len(document)


def test_upstage_reads_fifty_pages_a_call_and_no_call_is_paid_twice(project, stand_in, monkeypatch):
    pdf = Pdf(project.docs / "a.pdf")
    for _ in range(52):
        pdf.new_page()
    pdf.save()
    project.write("note.txt", "Not for Upstage.")
    first = [
        element("header", 1, "<header>doi:10.1234/tides.12</header>"),
        element("heading1", 1, "<h1>On Tides</h1>"),
        element("heading1", 50, "<h1>2.1 Ports</h1>"),
    ]
    second = [
        element("paragraph", 1, "<p>The sea<br>rises.</p>"),
        element("caption", 2, "<caption>Table 1. Ships</caption>"),
        element("table", 2, TABLE),
        element("chart", 2, "<figure><img alt='axis'/></figure>"),
    ]
    faults = [[element("paragraph", 3, "<p>No such page.</p>")]]

    def script(request):
        elements = first if pages_in(request) == 50 else faults.pop() if faults else second
        return Raw(200, json.dumps({"elements": elements}).encode())

    upstage = stand_in(script)
    monkeypatch.setenv("MY_KEY", "k-1")
    told = {
        "parse.pdf_parser": "upstage",
        "upstage.url": f"{upstage.url}/v1",
        "upstage.key_variable": "MY_KEY",
    }
    assert project.ingest(settings=told).documents.indexed == 2
    assert project.ingest(force="parse").usage == {}
    assert sorted(map(pages_in, upstage.requests)) == [2, 2, 50]
    request = upstage.requests[0]
    assert (request.path, request.headers["Authorization"]) == ("/v1/document-digitization", "Bearer k-1")
    assert form_of(request)["model"] == b"document-parse"

    document = document_of(project, "a.pdf")
    assert [(each.page_no, each.section_title, each.text) for each in document.segments[50:]] == [
        (51, "2.1 Ports", "The sea rises."),
        (52, "2.1 Ports", "Table 1. Ships\n\nPort | 2020\n| 1 < 7\n\naxis"),
    ]
    assert (document.metadata.title_en, document.metadata.doi) == ("On Tides", "10.1234/tides.12")
    table, chart = document.assets
    assert (table.caption, table.box) == ("Table 1. Ships", Box(WIDTH / 4, HEIGHT / 4, WIDTH / 2, HEIGHT / 2))
    assert (bool(table.csv_path), chart.image_path) == (True, "images/chart/chart_p52_1.png")
    assert artifact(project, "upstage", "a.pdf")[50]["text"] == "The sea rises."


def test_captions_and_chart_values_inside_an_elements_html_are_kept(project, stand_in):
    pdf = Pdf(project.docs / "a.pdf")
    pdf.new_page()
    pdf.save()
    facts = "<figcaption><p>Chart Title: Ships</p><p>Chart Type: bar</p></figcaption>"
    elements = [
        element("table", 1, TABLE.replace("<table>", "<table><caption>Table 1. Ports</caption>")),
        element(
            "chart", 1, f"<figure><img/>{facts}<table><tr><td>Busan</td><td>41</td></tr></table></figure>"
        ),
        element(
            "figure", 1, "<figure><img alt='North quay'/><figcaption>Figure 2. A map</figcaption></figure>"
        ),
    ]
    upstage = stand_in(lambda _: Raw(200, json.dumps({"elements": elements}).encode()))
    project.ingest(settings={"parse.pdf_parser": "upstage", "upstage.url": upstage.url})
    document = document_of(project, "a.pdf")
    assert document.text.split("\n\n") == [
        "Table 1. Ports",
        "Port | 2020\n| 1 < 7",
        "Chart Title: Ships\nChart Type: bar\nBusan | 41",
        "North quay",
        "Figure 2. A map",
    ]
    assert [asset.caption for asset in document.assets] == ["Table 1. Ports", None, "Figure 2. A map"]


def test_pages_too_large_for_one_call_go_in_several(project, stand_in, monkeypatch):
    pdf = Pdf(project.docs / "a.pdf", pageCompression=0)
    random = Random(1)
    for _ in range(4):
        pdf.text(72, 72, random.randbytes(10_000).hex())
        pdf.new_page()
    pdf.save()
    monkeypatch.setattr(upstage_reader, "_MOST_BYTES", 40_000)
    reply = json.dumps({"elements": [element("paragraph", 2, "<p>Second.</p>")]}).encode()
    upstage = stand_in(lambda _: Raw(200, reply))
    project.ingest(settings={"parse.pdf_parser": "upstage", "upstage.url": upstage.url})
    assert list(map(pages_in, upstage.requests)) == [2, 2]
    assert [page.text for page in document_of(project, "a.pdf").segments] == ["", "Second.", "", "Second."]


def test_while_upstage_is_down_our_own_reading_serves(project, stand_in):
    pdf = Pdf(project.docs / "a.pdf")
    pdf.text(72, 200, "As the file has it.")
    pdf.save()
    upstage = stand_in(lambda _: Raw(503))
    project.settings |= {"parse.pdf_parser": "upstage", "upstage.url": upstage.url, "upstage.attempts": 1}
    [warning] = project.ingest().warnings
    assert (warning.code, project.served()) == ("STAGE_SKIPPED", {"a.pdf": "As the file has it."})
    assert artifact(project, "upstage", "a.pdf") is None

    reply = json.dumps({"elements": [element("paragraph", 1, "<p>As Upstage has it.</p>")]})
    upstage.script = lambda _: Raw(200, reply.encode())
    assert (project.ingest().warnings, project.served()) == ([], {"a.pdf": "As Upstage has it."})
    assert (project.ingest().documents.unchanged, len(upstage.requests)) == (1, 2)
    assert (
        project.json("parse", pdf.path, *(f"--set={k}={v}" for k, v in project.settings.items()))["text"]
        == "As Upstage has it."
    )


def test_a_file_that_changes_during_a_call_is_read_again(project, stand_in):
    def save(pages):
        pdf = Pdf(project.docs / "a.pdf")
        for _ in range(pages):
            pdf.new_page()
        pdf.save()

    def script(request):
        if len(upstage.requests) == 1:
            save(2)
        said = element("paragraph", 1, f"<p>It has {pages_in(request)}.</p>")
        return Raw(200, json.dumps({"elements": [said]}).encode())

    save(1)
    upstage = stand_in(script)
    report = project.ingest(settings={"parse.pdf_parser": "upstage", "upstage.url": upstage.url})
    assert (report.failures, project.served()) == ([], {"a.pdf": "It has 2."})


@pytest.fixture
def paper(project):
    pdf = Pdf(project.docs / "a.pdf")
    pdf.text(72, 40, "doi:10.1234/tides.12", size=8)
    pdf.paragraph(200)
    pdf.save()

    def ingest(server):
        urls = {"doi.crossref_url": server.url, "doi.resolver_url": f"{server.url}/resolve"}
        report = project.ingest(settings={"doi.lookup": True, "doi.mailto": "me@example.org", **urls})
        return report, document_of(project, "a.pdf").metadata

    return ingest


def test_crossref_then_the_publisher_fill_gaps_only(project, paper, stand_in):
    record = {
        "title": ["On <i>Tides</i>"],
        "container-title": ["Seas"],
        "issued": {"date-parts": [[2019, 2]]},
    }
    replies = {
        "/works/10.1234%2Ftides.12?mailto=me%40example.org": Raw(
            200, json.dumps({"message": record}).encode()
        ),
        "/resolve/10.1234%2Ftides.12": Raw(302, headers=(("Location", "/article"),)),
        "/article": Raw(503),
    }
    server = stand_in(lambda request: replies[request.path])
    report, metadata = paper(server)
    assert (report.warnings[0].code, metadata.title_en, metadata.authors_en) == (
        "STAGE_SKIPPED",
        "On Tides",
        None,
    )

    replies["/article"] = Raw(200, PAGE.encode())
    report, metadata = paper(server)
    assert (report.warnings, report.usage) == ([], {"doi_calls": 1})
    assert (metadata.title_ko, metadata.authors_en) == ("조석 연구", ["Mina Park"])
    assert (metadata.publication_year, metadata.journal_or_conference) == (2019, "Seas")
    assert [metadata.origins[key] for key in ("title_en", "title_ko")] == ["crossref", "publisher"]
    assert artifact(project, "doi", "a.pdf")["crossref"]["year"] == 2019


def test_a_redirect_to_an_address_that_is_not_public_is_not_followed(paper, stand_in):
    inside = stand_in(lambda _: Raw(200, PAGE.encode()))
    redirect = Raw(302, headers=(("Location", inside.url),))
    report, metadata = paper(stand_in(lambda request: redirect if "resolve" in request.path else Raw(404)))
    assert (inside.requests, report.warnings, metadata.title_ko) == ([], [], None)


def test_a_name_is_resolved_once_and_the_checked_address_is_used(stand_in, monkeypatch):
    publisher = stand_in(lambda _: Raw(200, b"page"))
    name = f"publisher.invalid:{publisher.server_port}"
    resolver = stand_in(lambda _: Raw(302, headers=(("Location", f"http://{name}/a"),)))
    monkeypatch.setattr(public_web, "_addresses", lambda _: ["127.0.0.1"])
    assert (public_web.fetch(resolver.url), publisher.requests) == (None, [])
    monkeypatch.setattr(public_web, "is_public", lambda _: True)
    assert (public_web.fetch(resolver.url), publisher.requests[0].headers["Host"]) == (b"page", name)


def test_which_addresses_count_as_public():
    """It only sorts strings, and connects to nothing."""
    inside = [
        "127.0.0.1",
        "10.0.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "64:ff9b::a00:1",
    ]
    assert list(filter(public_web.is_public, [*inside, "::ffff:10.0.0.1", "8.8.8.8"])) == ["8.8.8.8"]
