"""`docbeam move`."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import docbeam
from docbeam import Filters, UsageError
from docbeam.pipeline.stored.move import move
from docbeam.transforms.sources.exclusions import patterns_within


def moved(project, old, new):
    with project.open() as workspace:
        return move(workspace, str(old), str(new))


def test_ids_metadata_exclusions_and_vectors_stay(project):
    for name in ("a.txt", "deep/b.txt", "c.txt", "hr/secret.txt"):
        project.write(name, f"All about the walrus in {name}.")
    project.write("../docs-old/d.txt", "Beside it, and not under it.")
    lines = (
        '{"source": "a.txt", "team": "legal"}\n{"source": "c.txt", "id": "c"}\n{"id": "row", "text": "Row."}'
    )
    project.ingest(
        project.docs, project.folder / "docs-old", manifest=project.write("list.jsonl", lines), exclude="hr"
    )
    project.ingest(project.docs, rebuild=True)
    before, old, new = project.stored(), project.docs, project.folder / "새 디스크"
    shutil.copytree(old, new)
    shutil.rmtree(old)

    result = moved(project, old, new)
    assert (result.documents, result.found, result.duplicates) == (4, 3, 0)
    assert f"move {old} {new}\n" in project.cli("history").stdout
    [hit] = docbeam.search("walrus", output=project.output, filters=Filters(where=["team=legal"])).hits
    assert hit.source == f"{new}/a.txt"
    assert docbeam.search("walrus", output=project.output, filters=Filters(source="새 디스크/deep")).hits
    folder = project.output / "chunks/documents/c"
    assert {pq.read_table(each)["source"][0].as_py() for each in folder.iterdir()} == {f"{new}/c.txt"}
    assert (
        json.loads(next((project.output / "metadata/documents/c").iterdir()).read_text())["source"]
        == f"{new}/c.txt"
    )

    report = project.ingest(new, manifest=new / "list.jsonl", prune=True)
    assert (report.documents.unchanged, report.documents.removed, report.embedded) == (4, 0, 0)
    project.json("index", "rollback")
    assert project.stored() == before

    project.write("a.txt", "Another file, where the first one lay.")
    assert project.ingest(old).documents.indexed == 1 and len(project.stored()) == len(before) + 1
    assert project.ingest(old, new).documents.indexed == 0
    (new / "deep/b.txt").unlink()
    assert project.ingest(new, prune=True).documents.removed == 1


def test_to_a_bucket_with_a_server_store(project, gcs, postgres):
    project.write("a.txt", "The walrus.")
    project.ingest(settings={"catalog": "postgresql", "stores": "pgvector", "root": str(project.docs)})
    before = project.stored()
    gcs.write("docs/a.txt", "The walrus.")
    assert moved(project, project.docs, f"{gcs.url}/docs/").found == 1
    assert postgres.execute('SELECT source FROM "docbeam-current"') == [(f"{gcs.url}/docs/a.txt",)]
    assert project.ingest(f"{gcs.url}/docs", prune=True).documents.unchanged == 1
    assert project.stored() == before


def test_a_move_that_comes_after_a_second_ingest_lets_the_duplicates_be_pruned(project):
    project.write("a.txt", "The walrus.")
    project.ingest()
    before, new = project.stored(), project.folder / "new"
    project.docs.rename(new)
    project.ingest(new)
    with pytest.raises(UsageError, match="no document under"):
        moved(project, project.folder / "doc", new)
    assert moved(project, project.docs, new).duplicates == 1
    project.ingest(new, prune=True)
    assert project.stored() == before


def test_patterns_follow_a_subfolder():
    patterns = ["*.xlsx", "team/hr", "other/hr", "*/old/*.md", "**/x/y"]
    assert list(patterns_within(patterns, "team")) == ["*.xlsx", "/hr", "/old/*.md", "/**/x/y"]
