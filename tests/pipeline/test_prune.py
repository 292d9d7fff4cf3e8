"""Deletions, and the guards on them."""

import json
import os

import pytest

import docbeam
from tests.project import prose


@pytest.fixture
def filled(project):
    for number in range(6):
        project.write(f"{number}.txt", prose(number, 1))
    project.ingest()
    return project


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_without_prune_the_gone_are_counted_and_kept(filled):
    (filled.docs / "0.txt").unlink()
    done = filled.cli("ingest", "docs")
    assert "1 document gone" in done.stdout
    assert "0.txt" in filled.served()


def test_prune_removes_only_from_the_given_sources(filled):
    outside = filled.folder / "docs2" / "x.txt"
    outside.parent.mkdir()
    outside.write_text("Elsewhere.")
    filled.write("note.md", "A note.")
    filled.ingest(filled.docs, outside)
    identity = filled.id_of("0.txt")
    for path in (outside, filled.docs / "0.txt", filled.docs / "note.md"):
        path.unlink()
    assert filled.ingest(filled.docs / "*.txt", prune=True).documents.removed == 1
    assert filled.ingest(prune=True).documents.removed == 1
    assert sorted(filled.served()) == ["1.txt", "2.txt", "3.txt", "4.txt", "5.txt", "x.txt"]
    assert [path.suffixes[0] for path in filled.output.glob(f"**/{identity}/*")] == [".removed"]
    filled.assert_stores_match_catalog()


def test_a_mass_deletion_needs_confirming(filled):
    for number in range(4):
        (filled.docs / f"{number}.txt").unlink()
    refused = filled.ingest(prune=True)
    assert (refused.exit_status, len(filled.served())) == (1, 6)
    assert "4 of 6" in refused.errors[0] and "--yes" in refused.errors[0]
    assert filled.ingest(prune=True, yes=True).documents.removed == 4


def test_an_empty_listing_is_refused_even_when_confirmed(filled):
    for path in filled.docs.iterdir():
        path.unlink()
    assert "lists no document" in filled.ingest(prune=True, yes=True).errors[0]
    assert len(filled.served()) == 6


def test_a_failed_listing_is_reported_and_prunes_nothing(filled, monkeypatch):
    filled.write("locked/inner.txt", "Inside.")
    (filled.docs / "0.txt").unlink()
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        report = filled.ingest(prune=True, yes=True)
    assert [failure.code for failure in report.failures] == ["SOURCE_UNREADABLE"]
    assert "could not be listed" in report.errors[0] and "0.txt" in filled.served()
    assert filled.ingest(prune=True).documents.removed == 1
    assert filled.json("status")["documents"] == {"indexed": 6, "failed": 0, "running": 0, "not_rewritten": 0}


def test_a_manifest_prunes_what_it_no_longer_lists(project):
    for name in "abc":
        project.write(f"{name}.txt", prose(name, 1))
    project.ingest(project.docs / "c.txt", manifest=project.write("m.csv", "source\na.txt\nb.txt"))
    assert project.ingest(manifest=project.write("m.csv", "source\na.txt"), prune=True).documents.removed == 1
    assert sorted(project.served()) == ["a.txt", "c.txt"]


def test_a_dry_run_prints_the_plan_and_writes_nothing(filled):
    (filled.docs / "0.txt").unlink()
    filled.write("1.txt", "Edited.")
    (filled.docs / "2.txt").touch()
    filled.write("new.txt", "New.")
    before = snapshot(filled.output)
    lines = filled.cli("ingest", "docs", "--prune", "--dry-run", "--json").stdout.splitlines()
    plan = {line["source"].rpartition("/")[2]: line["action"] for line in map(json.loads, lines)}
    unchanged = dict.fromkeys(["2.txt", "3.txt", "4.txt", "5.txt"], "unchanged")
    assert plan == {"0.txt": "remove", "1.txt": "changed", "new.txt": "new"} | unchanged
    assert snapshot(filled.output) == before


def test_a_first_dry_run_makes_no_output_folder(project):
    project.write("a.txt", "Text.")
    assert "Plan: 1 new" in project.cli("ingest", "docs", "--dry-run").stdout
    assert not project.output.exists()


def test_a_removed_document_returns_with_the_next_ingest_of_its_source(filled):
    docbeam.remove(filled.id_of("0.txt"), output=filled.output)
    assert len(filled.served()) == 5
    filled.assert_stores_match_catalog()
    report = filled.ingest()
    assert (report.documents.indexed, report.embedded) == (1, 0)
