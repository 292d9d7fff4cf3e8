"""Only what changed is done again."""

import json
import os
import shutil

import pytest

from docbeam import UsageError
from docbeam.transforms.sources.source_file import SourceFile
from tests.project import prose


def counts(report):
    return (
        report.documents.indexed,
        report.documents.unchanged,
        report.documents.removed,
        report.documents.failed,
    )


@pytest.fixture
def filled(project):
    for number in range(3):
        project.write(f"{number}.txt", prose(number, paragraphs=6))
    assert counts(project.ingest()) == (3, 0, 0, 0)
    return project


def forbid_reading(monkeypatch):
    monkeypatch.setattr(SourceFile, "path", lambda self: pytest.fail("the source was read"))


def test_an_unchanged_document_is_not_read(filled, monkeypatch):
    forbid_reading(monkeypatch)
    report = filled.ingest()
    assert (counts(report), report.embedded, report.chunks) == ((0, 3, 0, 0), 0, 0)


def test_a_rerun_imports_neither_beam_nor_the_model(filled):
    done = filled.cli("ingest", "docs", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.startswith("0 indexed, 3 unchanged")
    assert "sqlalchemy" in done.stderr
    assert not any(name in done.stderr for name in ("apache_beam", "onnxruntime", "tokenizers"))


def test_a_touched_file_is_hashed_once_and_not_indexed(filled, monkeypatch):
    (filled.docs / "0.txt").touch()
    assert counts(filled.ingest()) == (0, 3, 0, 0)
    forbid_reading(monkeypatch)
    assert counts(filled.ingest()) == (0, 3, 0, 0)


def test_an_edit_that_keeps_size_and_time_is_seen(filled):
    path = filled.docs / "0.txt"
    before = path.stat()
    path.write_text(path.read_text().swapcase())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(filled.ingest()) == (1, 2, 0, 0)
    assert filled.served()["0.txt"] == path.read_text()


def test_moved_and_copied_files_cost_no_model_time(filled):
    (filled.docs / "0.txt").rename(filled.docs / "moved.txt")
    shutil.copy(filled.docs / "1.txt", filled.docs / "copy.txt")
    report = filled.ingest(prune=True)
    assert (counts(report), report.embedded) == ((2, 2, 1, 0), 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_paragraph_on_top_embeds_under_a_tenth_again(project, seed):
    text = prose(seed, paragraphs=100, sentences=3)
    project.write("long.txt", text)
    first = project.ingest()
    project.write("long.txt", f"{prose('new', 1)}\n\n{text}")
    assert 0 < project.ingest().embedded < first.embedded / 10


def test_a_chunk_setting_reruns_from_the_stored_parse_and_sticks(filled, monkeypatch):
    forbid_reading(monkeypatch)
    assert counts(filled.ingest(settings={"chunk.size": 200})) == (3, 0, 0, 0)
    assert max(len(chunk.text) for chunks in filled.stored().values() for chunk, _ in chunks) <= 200
    assert counts(filled.ingest()) == (0, 3, 0, 0)


def test_a_setting_for_another_format_changes_nothing(filled):
    assert counts(filled.ingest(settings={"parse.pdf_parser": "pdfplumber"})) == (0, 3, 0, 0)


def test_a_forced_stage_runs_again(filled, monkeypatch):
    before = filled.stored()
    reparsed = filled.ingest(force="parse")
    assert (counts(reparsed), reparsed.embedded) == ((3, 0, 0, 0), 0)
    forbid_reading(monkeypatch)
    again = filled.ingest(force="embed")
    assert again.embedded == again.chunks > 0
    assert filled.stored() == before


def test_a_shrinking_document_leaves_nothing_stale(filled):
    filled.write("0.txt", "Short now.")
    filled.ingest()
    identity = filled.id_of("0.txt")
    assert [chunk.text for chunk, _ in filled.stored()[identity]] == ["Short now."]
    for stage in ("canonical/documents", "chunks/documents", "metadata/documents", "documents"):
        assert len(list((filled.output / stage / identity).iterdir())) == 1
    filled.assert_stores_match_catalog()


def test_a_failed_edit_leaves_the_old_version_and_is_news_once(filled):
    old = filled.served()["0.txt"]
    filled.write("0.txt", "한글".encode("cp949"))
    first, second = filled.ingest(), filled.ingest()
    assert [(report.exit_status, report.failures[0].code) for report in (first, second)] == [
        (3, "TEXT_DECODE_FAILED"),
        (0, "TEXT_DECODE_FAILED"),
    ]
    assert filled.served()["0.txt"] == old
    [record] = (filled.output / "documents" / filled.id_of("0.txt")).glob("*.failed.json")
    assert json.loads(record.read_text())["older_version_served"]
    filled.write("0.txt", "다른 글".encode("cp949"))
    assert filled.ingest().exit_status == 3
    filled.ingest(settings={"parse.encoding": "cp949"})
    assert filled.served()["0.txt"] == "다른 글"
    filled.ingest(filled.write("modern.txt", "한글"))
    assert filled.served()["modern.txt"] == "한글"


def test_undoing_a_bad_edit_clears_the_failure(filled):
    good = (filled.docs / "0.txt").read_bytes()
    filled.write("0.txt", b"\xff\xfe")
    filled.ingest()
    filled.write("0.txt", good)
    assert counts(filled.ingest()) == (0, 3, 0, 0)
    assert [path.suffixes[0] for path in (filled.output / "documents" / filled.id_of("0.txt")).iterdir()] == [
        ".done"
    ]


def test_a_permanent_failure_waits_for_the_file_or_the_settings(project, monkeypatch):
    project.write("big.txt", "word " * 100)
    assert project.ingest(settings={"limits.characters": 100}).failures[0].code == "LIMIT_EXCEEDED"
    with monkeypatch.context() as patch:
        forbid_reading(patch)
        assert project.ingest().failures[0].known
    assert counts(project.ingest(settings={"limits.characters": 1000})) == (1, 0, 0, 0)


def test_only_touches_one_document(filled):
    filled.write("0.txt", "New zero.")
    filled.write("1.txt", "New one.")
    assert counts(filled.ingest(only=filled.id_of("0.txt"))) == (1, 0, 0, 0)
    assert (filled.served()["0.txt"], filled.served()["1.txt"]) == ("New zero.", prose(1, paragraphs=6))
    with pytest.raises(UsageError, match="no document nobody"):
        filled.ingest(only="nobody")


def test_a_corpus_under_a_root_can_move(project):
    project.write("a/report.txt", prose(1))
    project.write("b/report.txt", prose(2))
    project.ingest(settings={"root": str(project.docs)})
    before = project.stored()
    moved = project.docs.rename(project.folder / "moved")
    assert counts(project.ingest(moved, settings={"root": str(moved)})) == (0, 2, 0, 0)
    assert project.stored() == before
    assert all(
        each["source"].startswith(str(moved)) for each in project.json("status", "--documents")["listing"]
    )
