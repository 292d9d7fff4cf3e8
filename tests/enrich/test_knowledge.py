import json
from xml.etree import ElementTree

import pytest

import docbeam
from docbeam.backends.artifacts import KNOWLEDGE
from docbeam.backends.catalog import entities, graphs
from docbeam.pipeline.cli import main
from docbeam.pipeline.generations.cleanup import clean
from tests.enrich.stored import facts, graph_of
from tests.parse.pdf_builder import Pdf
from tests.retrieval.model_server import Raw

ON = {"knowledge.enabled": True}
NEWS = "# 소식\n\n날씨가 맑다.\n\n## 연구\n\n한국전자통신연구원(ETRI)은 자율주행 기술을 개발하였다."


def rows(project, table):
    with project.open() as workspace, workspace.catalog.reading() as db:
        return db.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


def graph_command(project, capsys, *arguments):
    status = main(["graph", *arguments, "-o", str(project.output)])
    return status, capsys.readouterr().out


def test_the_command_prints_exports_and_looks_up(project, capsys):
    source = str(project.write("news.md", NEWS))
    project.write("other.txt", "한국전자통신연구원은 대전에 있다.")
    project.ingest()
    assert graph_command(project, capsys, source) == (1, "")
    assert project.json("ingest", project.docs, "--knowledge")["documents"]["indexed"] == 2

    graph = json.loads(graph_command(project, capsys, source, "--json")[1])
    [triple] = graph["triples"]
    assert (triple["subject"], triple["object"]) == ("한국전자통신연구원", "자율주행 기술")
    assert NEWS[triple["evidence"]["start"] : triple["evidence"]["end"]] == NEWS.rpartition("\n")[2]
    mentions = graph["entities"][0]["mentions"]
    assert [NEWS[each["start"] : each["end"]] for each in mentions] == ["한국전자통신연구원", "ETRI"]
    assert "--개발하다--> 자율주행 기술" in graph_command(project, capsys, source)[1]
    exported = ElementTree.fromstring(graph_command(project, capsys, source, "--graphml")[1])
    assert [edge[0].text for edge in exported.findall(".//{*}edge")] == ["개발하다"]
    for name, count in (("한국 전자통신연구원", 2), ("etri", 2), ("%", 0)):
        assert (
            len(json.loads(graph_command(project, capsys, "--entity", name, "--json")[1])["documents"])
            == count
        )
    assert graph_command(project, capsys)[0] == 2


def test_a_hit_on_an_expression_returns_its_chunk(project):
    project.write("news.md", NEWS)
    project.ingest(settings=ON)
    [hit, *_] = docbeam.search("어느 기관이", output=project.output).hits
    assert NEWS[hit.start : hit.end] == NEWS[NEWS.index("## 연구") :]


@pytest.mark.parametrize("catalog", ["sqlite", "postgresql"])
def test_each_run_adds_a_version_and_removal_takes_them_all(project, request, catalog):
    database = catalog == "postgresql" and request.getfixturevalue("postgres")
    project.settings |= ON | {"catalog": catalog}
    project.write("news.md", NEWS)
    project.ingest()
    assert project.ingest().documents.unchanged == 1
    project.write("news.md", "삼성전자는 반도체 공장을 건설하였다.")
    project.ingest()
    stored = graph_of(project, "news.md")
    assert (stored.version, facts(stored.graph)) == (2, [("삼성전자", "건설하다", "반도체 공장")])
    assert [rows(project, name) for name in ("kg_graph_versions", "kg_document_heads")] == [2, 1]
    assert [len(list((project.output / folder).rglob("*.json"))) for folder in KNOWLEDGE] == [1] * 5
    if database:
        assert database.execute("SELECT count(*) FROM docbeam_kg.kg_triples") == [(2,)]
    with project.open() as workspace:
        generation = workspace.serving().id
        with workspace.catalog.reading() as db:
            found = entities.sightings(db, generation, ["ETRI", "삼성전자"], 10, ())
        assert [each.entity.name for each in found] == ["삼성전자"]
        with workspace.catalog.writing() as db:  # the same run commits it again
            db.exec_driver_sql("DELETE FROM kg_document_heads")
            graphs.add(db, generation, stored.run_id, {stored.document_id: stored.graph})
    assert rows(project, "kg_graph_versions") == 2

    docbeam.remove(stored.document_id, output=project.output)
    with project.open() as workspace:
        clean(workspace)
    assert [rows(project, name) for name in ("kg_graph_versions", "kg_entities", "replies")] == [0, 0, 0]
    assert not [file for folder in KNOWLEDGE for file in (project.output / folder).rglob("*.json")]


def test_two_indexes_in_one_database_keep_their_graphs_apart(project, postgres):
    project.write("news.md", NEWS)
    for index, told in (("docbeam", {"graph_schema": "graphs"}), ("staging", {})):
        project.output = project.folder / index
        project.ingest(settings=ON | {"catalog": "postgresql", "index": index, **told})
        assert graph_of(project, "news.md").version == 1
    for schema in ("graphs", "docbeam_kg_staging"):
        assert postgres.execute(f"SELECT count(*) FROM {schema}.kg_triples") == [(1,)]


def test_a_doi_links_papers_whichever_came_first(project):
    project.write(
        "citing.md", "본문이다.\n\n## 참고문헌\n\n앞선 연구를 보라 (https://doi.org/10.1234/Abc.5)."
    )
    project.ingest(settings=ON)
    pdf = Pdf(project.docs / "cited.pdf")
    pdf.text(72, 40, "doi:10.1234/abc.5", size=8)
    pdf.paragraph(200, "a paper that others cite, set in small letters. " * 9)
    pdf.save()
    project.ingest()
    citing, cited = graph_of(project, "citing.md"), graph_of(project, "cited.pdf")
    assert [(each.document_id, each.evidence.text) for each in citing.cites] == [
        (cited.document_id, "10.1234/Abc.5")
    ]
    assert ([each.document_id for each in cited.cited_by], cited.cites) == ([citing.document_id], [])


def test_a_model_that_cannot_be_loaded_costs_no_document(project, tiny_model):
    project.write("a.txt", "Anna lives in Oslo.")
    report = project.ingest(settings=ON | {"knowledge.model": str(tiny_model)})
    assert (report.documents.indexed, [each.code for each in report.warnings]) == (1, ["STAGE_SKIPPED"])


def test_the_chat_extractor_keeps_only_what_the_text_has(project, chat):
    sentence = "Ada Lovelace worked with\nCharles Babbage."
    project.write("a.txt", f"A note. {sentence} The Countess wrote notes.")
    project.settings |= ON | {"knowledge.extractor": "chat"}
    fact = {"subject": "Ada Lovelace", "predicate": "worked with", "object": "Charles Babbage"}
    reply = {
        "entities": [
            {"name": "Ada Lovelace", "type": "Person", "aliases": ["the countess", "Ada King"]},
            {"name": "Alan Turing", "type": "person"},
        ],
        "triples": [
            fact | {"evidence": "Ada Lovelace worked with Charles Babbage."},
            fact | {"predicate": "married", "evidence": "They married."},
            fact | {"predicate": "met", "evidence": "A note."},
            fact | {"object": "Alan Turing", "evidence": sentence},
        ],
    }
    chat.replies(Raw(503), "no JSON", reply)
    for _ in range(2):
        report = project.ingest()
        assert (report.exit_status, report.documents.indexed) == (0, 1)
        assert "knowledge stage" in report.warnings[0].message
    report = project.ingest()
    assert (report.warnings, report.embedded) == ([], 1)
    assert report.usage == {"chat_calls": 1, "prompt_tokens": 10, "completion_tokens": 3}
    graph = graph_of(project, "a.txt").graph
    assert [(each.name, each.type, each.aliases) for each in graph.entities] == [
        ("Ada Lovelace", "person", ["The Countess"]),
        ("Charles Babbage", "concept", []),
    ]
    assert (facts(graph), graph.triples[0].evidence.text) == ([tuple(fact.values())], sentence)

    assert project.ingest().documents.unchanged == 1
    assert (project.ingest(rebuild=True).promoted, len(chat.calls)) == (True, 3)
    assert graph_of(project, "a.txt").graph == graph
