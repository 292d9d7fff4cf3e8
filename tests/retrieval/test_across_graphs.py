"""What the graphs of several documents answer together: aliases, citations and related documents."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import docbeam
from docbeam.pipeline.cli import main
from docbeam.retrieval.mcp import Tools
from docbeam.schemas import titles
from tests.retrieval.pages import assert_usable, visit
from tests.retrieval.served import refusal, serving

TITLE = "Measuring river levels with cheap sensors"
FACT = "삼성전자는 반도체 공장을 건설하였다."
FILES = {
    "defining.md": "# 수위 측정\n\n우리는 차압 센서(differential pressure sensor)를 달았다.",
    "korean.md": "# 고장 기록\n\n차압 센서가 얼었다. 차압 센서를 바꾸었다.",
    "citing.md": f'# Floods\n\nRain fell.\n\n## References\n\n[1] A. Byron, "{TITLE}," Water, 2021.',
    "cited.md": f"# {TITLE}\n\nA float is enough.",
}


@pytest.fixture
def library(project, tiny_tagger):
    project.settings |= {"knowledge.enabled": True, "knowledge.model": str(tiny_tagger)}
    return project


def fill(project):
    for name, text in FILES.items():  # one at a time, so that the citation comes before what it cites
        project.write(name, text)
        project.ingest()
    return {name: project.id_of(name) for name in FILES}


@pytest.mark.parametrize("catalog", ["sqlite", "postgresql"])
def test_an_alias_serves_other_documents_for_as_long_as_its_own_can_be_seen(library, request, catalog):
    if catalog == "postgresql":
        request.getfixturevalue("postgres")
    library.settings |= {"catalog": catalog}
    ids = fill(library)
    docbeam.set_metadata(ids["korean.md"], {"team": "field"}, output=library.output)

    def seen(index):
        result = index.search("frozen differential pressure sensors")
        named = {each.document_id for each in index.entity("Differential Pressure Sensor").documents}
        return [(each.alias, each.document_id) for each in result.expansions], named

    with docbeam.open_index(library.output) as index:
        assert seen(index) == ([("차압 센서", ids["defining.md"])], {ids["defining.md"], ids["korean.md"]})
        hits = {hit.document_id: hit for hit in index.search("differential pressure sensor").hits}
        assert hits[ids["korean.md"]].source_query == "차압 센서"
        [expansion] = index.search("차압 센서의 고장").expansions
        assert expansion.evidence.text == "차압 센서(differential pressure sensor)"
        assert [each.reasons[0].kind for each in index.related(ids["cited.md"])] == ["cited_by"]
        assert seen(index.scoped(["team=field"])) == ([], set())
        assert index.scoped(["team=field"]).related(ids["korean.md"]) == []
        docbeam.remove(ids["defining.md"], output=library.output)
        assert seen(index) == ([], set())


def test_related_documents_come_with_reasons_through_every_interface(library, capsys):
    ids = fill(library)
    assert main(["related", str(library.docs / "korean.md"), "-o", str(library.output)]) == 0
    assert capsys.readouterr().out == f"1. 수위 측정 ({ids['defining.md']})\n   also about 차압 센서\n"
    with serving(library) as client:
        [cited] = client.get(f"/documents/{ids['citing.md']}/related").json()["documents"]
        assert cited["title"] == TITLE and TITLE in cited["reasons"][0]["evidence"]["text"]
        assert refusal(client.get("/documents/absent/related")) == (404, "NOT_FOUND")
    with docbeam.open_index(library.output) as index:
        listed = Tools(index).related(ids["citing.md"])["documents"]
    assert json.dumps(listed) == json.dumps([{"document_id": ids["cited.md"], "title": TITLE, "cites": True}])


def test_a_namesake_alone_relates_nothing(library):
    for name, authors in {"a": "Ada Byron, Tom Reed", "b": "Ada Byron", "c": "Tom Reed, Ada Byron"}.items():
        listed = ", ".join(map(json.dumps, authors.split(", ")))
        library.write(f"{name}.md", f"---\nauthor: [{listed}]\n---\n\n# Note {name}\n\nBy {authors}.")
    library.ingest()
    with docbeam.open_index(library.output) as index:
        [found] = index.related(library.id_of("a.md"))
    assert (found.document_id, found.reasons[0].kind) == (library.id_of("c.md"), "author")


@pytest.mark.parametrize(
    ("entry", "year", "is_cited"),
    [
        ("Byron, A. (2021). Measuring River-Levels with cheap sensors. Water.", 2021, True),
        (f"Byron, A. (2015). {TITLE}. Water.", 2021, False),
        (f"Byron, A. (2021). {TITLE} and drones. Water.", 2021, False),
        (f"Byron, A. (2021). On {TITLE}. Water.", None, False),
    ],
)
def test_a_citation_needs_the_whole_title_and_its_year(entry, year, is_cited):
    assert titles.cites(entry, TITLE, year) == is_cited


@given(st.text("ab 가나,.:", min_size=25), st.text("A. 김,(1)", max_size=20))
def test_an_entry_that_cites_a_title_has_its_key(title, authors):
    entry = f"{authors} “{title}”, 2020."
    if (key := titles.title_key(title)) and titles.cites(entry, title, 2020):
        assert key in titles.entry_keys(entry)


def test_the_page_leads_from_an_edge_to_its_passage_and_from_an_entity_to_its_documents(browser, library):
    library.write("news.txt", f"😀 날씨가 맑다.\n\n{FACT}")
    ids = fill(library)
    with serving(library) as client, visit(browser, f"{client.url}/#documents") as page:
        page.goto(f"{client.url}/#documents?doc={library.id_of('news.txt')}&tab=graph")
        expect(page.locator(".graph .node text")).to_have_text(["삼성전자", "반도체 공장"])
        page.locator(".graph .edge text").click()
        expect(page.locator("#viewer .passage")).to_have_text(FACT)

        page.goto(f"{client.url}/#documents?doc={ids['korean.md']}&tab=graph")
        expect(page.locator(".related li")).to_contain_text(["Also about: 차압 센서"])
        page.locator(".chip", has_text="차압 센서").click()
        expect(page.get_by_role("link", name="차압 센서 = differential pressure sensor")).to_be_visible()
        assert_usable(page)
        page.locator("#viewer").get_by_role("link", name="수위 측정").click()
        expect(page.locator("#viewer h2")).to_have_text("수위 측정")
