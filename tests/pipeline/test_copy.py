"""`docbeam index copy`."""

import shutil
import subprocess

import pytest

import docbeam
from docbeam import Filters, UsageError
from docbeam.backends.catalog import graphs, transfer
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import NoIndex
from docbeam.pipeline.generations.cleanup import clean
from docbeam.pipeline.stored import copy, overview
from docbeam.schemas.errors import DocbeamError
from tests.project import Project, files_holding, prose, wait_for
from tests.retrieval.served import serving
from tests.test_docs import HOME

ON_POSTGRES = {"catalog": "postgresql", "stores": "pgvector"}


def copied(project, name, tick=lambda *_: None, **settings):
    """Gives the result, and the copy as a project on the same documents."""
    twin = Project(project.folder, project.settings["embed.model"])
    twin.output = project.folder / name
    with project.open() as workspace:
        return copy.copy_index(workspace, str(twin.output), Choices(None, settings), tick), twin


def state(project):
    with project.open() as workspace:
        listed = [
            each | {"source": each["source"].replace(str(project.output), "")}
            for each in overview.every_document(workspace)
        ]
        graph = graphs.current(workspace.catalog, workspace.serving().id, "news")
    return project.stored(), sorted(listed, key=lambda each: each["document_id"]), graph


def test_to_servers_and_back_with_graphs_metadata_pictures_and_uploads(
    project, postgres, opensearch, tiny_tagger
):
    shutil.copy(HOME / "samples/bicycle-tyres.pdf", project.docs)
    project.write("empty.txt", "")
    project.write("hr/secret.txt", "Excluded.")
    project.write("../news.txt", "한국전자통신연구원은 대전에서 새 반도체를 개발했다.")
    manifest = project.manifest(
        {"source": "news.txt", "id": "news", "team": "법무"}, {"id": "row", "text": "A row."}
    )
    knowledge = {"knowledge.enabled": True, "knowledge.model": str(tiny_tagger)}
    project.ingest(project.docs, manifest=manifest, exclude="hr", settings=knowledge)
    with serving(project) as client:
        client.upload("narwhal.txt", "Narwhal tusks are teeth.", id="narwhal")
    original = state(project)
    assert original[2].graph.triples

    result, served = copied(project, "served", catalog="postgresql", stores="pgvector,opensearch")
    assert (result.index, result.documents, result.warnings) == ("docbeam", 4, [])
    second, beside = copied(served, "beside", **ON_POSTGRES)
    assert second.index == "docbeam-copy"
    with pytest.raises(UsageError, match="has an index named docbeam"):
        copied(served, "clash", index="docbeam", **ON_POSTGRES)
    _, back = copied(beside, "back")
    shutil.rmtree(project.output)
    for twin in (served, beside, back):
        assert state(twin) == original
        twin.assert_stores_match_catalog()
        found = docbeam.search("반도체", output=twin.output, filters=Filters(where=["team=법무"])).hits
        assert [hit.document_id for hit in found] == ["news"]
    assert list(back.output.glob("canonical/documents/*/assets-*/**/*.png"))
    assert files_holding(back.output / "chunks", str(project.output)) == []

    for twin in (beside, back):  # each carries on by itself
        report = twin.ingest(project.docs, manifest=manifest)
        assert (report.documents.indexed, report.documents.unchanged, report.exit_status) == (0, 3, 0)
        assert twin.ingest(only="narwhal", force="parse").documents.indexed == 1
        assert twin.ingest(project.docs, rebuild=True).promoted
    assert state(served) == original
    with pytest.raises(UsageError, match="has changed since"):
        copied(served, "back")


def test_to_another_server(project, postgres, monkeypatch):
    project.write("a.txt", "The walrus.")
    project.ingest(settings=ON_POSTGRES)
    postgres.server.execute(f"CREATE DATABASE {postgres.name}_other")
    monkeypatch.setenv("DOCBEAM_TO_DSN", other := postgres.server.dsn(f"{postgres.name}_other"))
    before = project.stored()
    result, twin = copied(project, "twin", **ON_POSTGRES)
    docbeam.remove(project.id_of("a.txt"), output=project.output)
    monkeypatch.setenv("DOCBEAM_DSN", other)
    assert (result.index, twin.stored()) == ("docbeam", before) and twin.hits("walrus")


@pytest.mark.parametrize("target", [{}, ON_POSTGRES], ids=["embedded", "servers"])
def test_it_resumes_follows_an_ingest_and_brings_a_backup_up_to_date(project, target, monkeypatch, request):
    if target:
        request.getfixturevalue("postgres")
    monkeypatch.setattr(copy, "_DOCUMENTS_AT_ONCE", 2)
    for number in range(6):
        project.write(f"{number}.txt", prose(number))
    project.ingest()

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copied(project, "backup", stop, **target)
    with pytest.raises(NoIndex):
        docbeam.search("anything", output=project.folder / "backup")

    def meanwhile(done, _):
        if done == 4 and not (project.docs / "new.txt").exists():
            for name in ("0.txt", "5.txt", "new.txt"):
                project.write(name, f"Now about the walrus, in {name}.")
            (project.docs / "1.txt").unlink()
            project.ingest(prune=True)
            with project.open() as workspace, pytest.raises(DocbeamError, match="in progress"):
                clean(workspace)

    result, backup = copied(project, "backup", meanwhile)
    assert (result.copied, backup.stored()) == (4 + 4, project.stored())
    assert files_holding(backup.output / "canonical", prose(0)[:30]) == []
    assert copied(project, "backup")[0].copied == 0

    docbeam.remove(project.id_of("2.txt"), output=project.output)
    with project.open() as workspace:
        clean(workspace)
    assert copied(project, "backup")[0].removed == 1
    project.ingest(rebuild=True, settings={"chunk.size": 300})
    copied(project, "backup")
    assert backup.stored() == project.stored()
    backup.assert_stores_match_catalog()


def test_a_killed_copy_resumes(project):
    project.ingest(manifest=project.manifest(*({"id": str(n), "text": f"Row {n}."} for n in range(600))))
    with subprocess.Popen(project.command("index", "copy", "--to", project.folder / "backup")) as process:
        wait_for((project.folder / "backup/documents/0").exists)
        process.kill()
    _, backup = copied(project, "backup")
    assert backup.stored() == project.stored()
    backup.assert_stores_match_catalog()


def test_refusals(project, other_model):
    project.write("a.txt", "Text.")
    project.ingest()
    other = Project(project.folder / "other", other_model)
    other.ingest(project.docs)
    for name, settings in [
        ("docs", {}),
        ("out/inner", {}),
        ("other/out", {}),
        ("new", {"embed.model": str(other_model)}),
    ]:
        with pytest.raises(UsageError):
            copied(project, name, **settings)
    assert not (project.folder / "new").exists()


def test_every_table_is_copied_or_known_to_stay_behind():
    from docbeam.schemas import sql

    by_document = {*transfer._OF_GENERATION, *transfer._OF_DOCUMENT, *transfer.GRAPH_PARTS}
    others = {table.name for table in set(sql.metadata.tables.values()) - by_document}
    copied_apart = {
        "jobs",
        "vectors",
        "kg_graph_versions",
        "kg_document_heads",
        "uploads",
        "exclusions",
        "runs",
    }
    own = {"catalog_state", "generations", "revision_counts", "checkpoints", "attempts"}
    assert others == copied_apart | own | {"run_documents", "run_counters", "run_passed_over"}
