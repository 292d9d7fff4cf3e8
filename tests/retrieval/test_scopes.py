"""Scoped tokens. Every route of the OpenAPI document is walked, so a new one cannot forget the scope."""

import json
import re
from datetime import UTC, datetime, timedelta

import jwt
import pytest

import docbeam
from docbeam.pipeline.cli import main
from tests.parse.pdf_builder import Pdf
from tests.project import Project
from tests.retrieval.served import refusal, serving

SECRET = "s" * 32
READING_POSTS = {"/search", "/ask"}
# What a route needs in order to answer for a document of the index. A new parameter must be added here.
ARGUMENTS = {"query": "walrus", "question": "walrus", "name": "한국전자통신연구원", "key": "groups"}
ARGUMENTS |= {"chunk_index": 0, "page_no": 1}


def write_paper(path, doi, cited):
    pdf = Pdf(path)
    pdf.text(72, 60, f"DOI: 10.1000/{doi}")
    pdf.paragraph(100, f"The {doi} paper is about a walrus on the ice. " * 4)
    pdf.image(150, 200, 300, 140)
    pdf.text(150, 360, "Figure 1: A walrus.")
    pdf.new_page()
    pdf.paragraph(100, "Both papers share this very paragraph on the walrus and its tusks. " * 4)
    pdf.new_page()
    pdf.text(72, 100, "References")
    pdf.text(72, 130, f"[1] Another paper. https://doi.org/10.1000/{cited}")
    return pdf.save().read_bytes()


@pytest.fixture(scope="module")
def client(tmp_path_factory, tiny_model, tiny_tagger):
    """All that is out of the scope `groups=sales` has `secret` in its names, keys, values or text."""
    settings = {"knowledge.enabled": True, "knowledge.model": str(tiny_tagger)}
    project = Project(tmp_path_factory.mktemp("scopes"), tiny_model, settings)
    with serving(project, token=SECRET) as client:
        client.headers["Authorization"], client.jobs = f"Bearer {SECRET}", {}
        for name, other, metadata in [
            ("open", "zzz", {"groups": ["sales", "all"], "due": "2024-01-01"}),
            ("secret", "open", {"groups": ["secretariat"], "secret key": 1, "due": "3/1/2024"}),
        ]:
            content = write_paper(project.docs / "a.pdf", name.replace("secret", "zzz"), other)
            for file, id_, body in [
                (f"{name}.pdf", name, content),
                (f"{name}.txt", f"{name}-failed", b"\xff"),
            ]:
                job = client.upload(file, body, id=id_, metadata=json.dumps(metadata))
                client.jobs[id_] = job["job_id"]
            client.upload(
                f"{name}-news.txt", "한국전자통신연구원은 대전에 있다.", metadata=json.dumps(metadata)
            )
        client.upload("secret-unlabelled.txt", "A walrus with no metadata.")
        yield client


def bearer(*where, **options):
    return {"Authorization": f"Bearer {docbeam.sign_token(where, **{'secret': SECRET} | options)}"}


def routes(client):
    described = client.get("/openapi.json").json()
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            names = [
                each["name"] for each in operation["parameters"] if each["required"] and each["in"] == "query"
            ]
            for content in operation.get("requestBody", {}).get("content", {}).values():
                if reference := content["schema"].get("$ref"):
                    names += described["components"]["schemas"][reference.rpartition("/")[2]]["required"]
            yield method.upper(), path, names


def test_every_route_honours_the_scope(client):
    sales, nobody = bearer("groups=sales"), bearer("no such key=1")
    [hit, *_] = [each for each in client.hits("walrus", documents=["open"]) if each["related_images"]]
    arguments = ARGUMENTS | {"asset_id": hit["related_images"][0]["asset_id"]}
    for method, path, names in routes(client):

        def call(document, headers=None, method=method, path=path, names=names):
            url = path.format(**arguments, document_id=document, job_id=client.jobs.get(document, "0" * 32))
            given = {name: arguments.get(name) for name in names}
            return client.request(
                method, url, headers=headers, **{"params" if method == "GET" else "json": given}
            )

        if method != "GET" and path not in READING_POSTS:
            assert {refusal(call(each, sales)) for each in ("open", "secret", "absent")} == {
                (403, "FORBIDDEN")
            }
            continue
        allowed = call("open", sales)
        assert allowed.ok and b"secret" not in allowed.content, (path, allowed.text)
        if "{" in path:
            assert call("secret").ok, path
            hidden = [call("secret", sales), call("secret-failed", sales), call("open", nobody)]
            assert {(each.status_code, each.text) for each in hidden} == {
                (404, call("absent", sales).text)
            }, path
        elif path != "/health":
            assert allowed.json() != call("open").json(), f"{path} does not show whether it honours the scope"
            assert not re.search("open|secret", call("open", nobody).text), path


def test_totals_copies_and_citations_keep_to_the_scope(client):
    def seen(headers):
        status = client.get("/status", headers=headers).json()
        graph = client.get("/documents/open/graph", headers=headers).json()
        hits = client.get("/search?query=tusks", headers=headers).json()["hits"]
        listed = client.get("/documents?sort=name", headers=headers).json()["total"]
        counts = status["documents"], status["failed"], listed, len(graph["cites"] + graph["cited_by"])
        return (*counts, len(hits[0]["also_in"]), status["read_only"])

    assert seen(None) == (5, 2, 7, 2, 1, False)
    assert seen(bearer("groups=sales")) == (2, 1, 3, 0, 0, True)
    assert seen(bearer()) == (5, 2, 7, 2, 1, True)


def test_a_request_can_only_narrow_and_errors_tell_nothing_of_other_documents(client):
    def search(**options):
        return client.post("/search", json={"query": "walrus", **options}, headers=bearer("groups=sales"))

    assert (
        search(where=["groups=secretariat"]).json()["hits"]
        == search(documents=["secret"]).json()["hits"]
        == []
    )
    assert search(where=["due>=2024"]).json()["hits"]
    hidden, absent = (search(where=[f"{key}=1"]) for key in ("secret key", "absent key"))
    assert hidden.status_code == 400 and hidden.text.replace("secret", "absent") == absent.text


def test_a_job_that_brought_other_metadata_stays_hidden(client):
    job = client.upload("secret-draft.txt", "A draft.", id="moved", metadata='{"groups": "board"}')
    client.upload("final.txt", "A final text.", id="moved", metadata='{"groups": "press"}')
    jobs = client.get("/jobs", headers=bearer("groups=press")).json()["jobs"]
    assert [each["source"] for each in jobs] == ["final.txt"]
    assert client.get(f"/jobs/{job['job_id']}", headers=bearer("groups=press")).status_code == 404
    client.delete("/documents/moved")


def test_only_a_valid_token_of_this_secret_is_taken(client):
    soon = datetime.now(UTC) + timedelta(hours=1)
    assert client.get("/status", headers=bearer("a=b", expires=soon)).ok
    claims = {"aud": "docbeam", "where": []}
    forged = [
        jwt.encode(claims, None, "none"),
        jwt.encode({"aud": "docbeam"}, jwt.Key.load(SECRET, "HS256")),
        "eyJ.a.b",
        "",
    ]
    refused = [{"Authorization": f"Bearer {each}".strip()} for each in forged]
    for headers in (*refused, bearer(secret="t" * 32), bearer(expires=soon - timedelta(hours=2))):
        assert refusal(client.get("/status", headers=headers)) == (401, "UNAUTHORIZED")


def test_a_server_without_a_secret_does_not_ignore_a_scope(project):
    with serving(project) as client:
        assert refusal(client.get("/status", headers=bearer("a=b"))) == (401, "UNAUTHORIZED")


def test_the_command_signs_only_with_a_long_secret(client, monkeypatch, capsys):
    for secret, arguments in [(SECRET[1:], []), (SECRET, ["--expires=2020-01-01"]), (SECRET, ["--where=a"])]:
        monkeypatch.setenv("DOCBEAM_TOKEN", secret)
        assert (main(["token", "--where=groups=sales", *arguments]), capsys.readouterr().out) == (2, "")
    assert main(["token", "--where", "groups=sales", "--expires", "12h"]) == 0
    headers = {"Authorization": f"Bearer {capsys.readouterr().out.strip()}"}
    assert client.get("/status", headers=headers).json()["documents"] == 2
