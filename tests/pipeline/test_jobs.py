"""Leases, retries and faults of the machine."""

import errno
import resource
import shutil
import subprocess
import threading

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from docbeam import DocbeamError
from docbeam.backends.catalog.generations import GenerationClosed
from docbeam.backends.files.local import LocalFiles
from docbeam.schemas import sql
from docbeam.schemas.errors import Unavailable
from docbeam.transforms.parse.file import LocalFile
from tests.memory_store import MemoryStore
from tests.project import prose
from tests.steps import prepare, start_worker


@pytest.fixture
def store(project, monkeypatch):
    project.settings |= {"stores": "pgvector", "jobs.outage_seconds": 0}
    return MemoryStore().install(monkeypatch)


def test_a_live_lease_holds_others_off_and_an_expired_one_fails_nobody(project):
    project.ingest()
    path = project.write("a.txt", "Text.")
    with project.open() as workspace:
        holder, other = start_worker(workspace), start_worker(workspace, "driver")
        held = prepare(holder, path)
        assert prepare(other, path).status == "busy"
        with workspace.catalog.writing() as db:
            db.execute(sql.jobs.update().values(lease_until=1))
        taken = prepare(other, path)
        assert taken.claim.token == held.claim.token
        assert [w.committer.commit([s])[0].status for w, s in [(holder, held), (other, taken)]] == [
            "indexed"
        ] * 2
    assert project.served() == {"a.txt": "Text."}


def test_a_run_waits_for_a_document_that_another_holds(project):
    project.ingest()
    path = project.write("a.txt", "Text.")
    with project.open() as workspace:
        holder = start_worker(workspace)
        finishing = threading.Timer(1.5, holder.committer.commit, [[prepare(holder, path)]])
        finishing.start()
        report = project.ingest()
        finishing.join()
    assert (report.documents.unchanged, report.exit_status) == (1, 0)


def test_a_commit_to_a_generation_that_was_retired_meanwhile_is_refused(project):
    project.ingest()
    with project.open() as workspace:
        worker = start_worker(workspace)
        late = prepare(worker, project.write("a.txt", "Text."))
        project.ingest(rebuild=True)
        with pytest.raises(GenerationClosed):
            worker.committer.commit([late])


def test_a_file_that_changes_while_it_is_parsed_is_read_again(project, monkeypatch):
    project.write("a.txt", "Half")
    parse, edits = LocalFile.parse, iter(["Half and the rest."])

    def parse_then_edit(self, *arguments):
        document = parse(self, *arguments)
        if edit := next(edits, None):
            project.write("a.txt", edit)
        return document

    monkeypatch.setattr(LocalFile, "parse", parse_then_edit)
    project.ingest()
    assert project.served() == {"a.txt": "Half and the rest."}


@pytest.mark.parametrize(("faults", "indexed"), [(2, 1), (9, 0)])
def test_a_retryable_failure_is_tried_a_bounded_number_of_times(project, store, monkeypatch, faults, indexed):
    project.write("a.txt", "Text.")
    calls, real_write = [], store.write

    def flaky(*arguments):
        calls.append(1)
        if len(calls) <= faults:
            raise Unavailable("Busy.")
        real_write(*arguments)

    monkeypatch.setattr(store, "write", flaky)
    report = project.ingest(settings={"jobs.attempts": 3})
    assert (len(calls), report.documents.indexed, report.embedded) == (3, indexed, 1)
    assert [failure.code for failure in report.failures] == ["STORE_UNAVAILABLE"] * (1 - indexed)


def test_a_store_that_stays_down_stops_the_run_and_the_old_version_stays(project, store, monkeypatch):
    project.write("a.txt", "Old.")
    project.ingest()
    project.write("a.txt", "New.")
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="same command resumes"):
        patch.setattr(store, "create", lambda _: setattr(store, "down", True))
        project.ingest()
    assert project.served() == {"a.txt": "Old."}
    store.down = False
    project.ingest()
    assert project.served() == {"a.txt": "New."}
    project.assert_stores_match_catalog()


def test_a_store_emptied_from_outside_is_noticed(project, store):
    project.write("a.txt", "Text.")
    project.ingest()
    store.units.clear()
    with pytest.raises(DocbeamError, match=r"holds 0 of the 1 units.*--rebuild"):
        project.ingest()


def test_another_catalogs_alias_is_left_alone(project, store):
    store.aliases["docbeam-current"] = "docbeam-0123abcd-g1"
    project.write("a.txt", "Text.")
    assert [warning.code for warning in project.ingest().warnings] == ["ALIAS_NOT_MOVED"]
    assert store.aliases == {"docbeam-current": "docbeam-0123abcd-g1"}


def test_a_disk_that_fills_while_writing_artifacts_fails_no_document(project, monkeypatch):
    project.write("a.txt", "Text.")
    real_write = LocalFiles.write

    def full(self, location, *arguments):
        if "/chunks/" in location:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_write(self, location, *arguments)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(LocalFiles, "write", full)
        project.ingest()
    assert (project.served(), project.ingest().documents.indexed) == ({}, 1)


def test_a_catalog_that_cannot_grow_gives_a_clear_error_and_the_next_run_recovers(project):
    project.ingest()
    for number in range(20):
        project.write(f"{number}.txt", prose(number, 40))
    done = subprocess.run(
        project.command("ingest", project.docs),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "disk has room" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert (project.ingest().exit_status, len(project.served())) == (0, 20)
    project.assert_stores_match_catalog()


def test_an_output_that_cannot_be_made_gives_a_clear_error(project):
    project.write("a.txt", "Text.")
    project.output.write_text("a file is in the way")
    done = project.cli("ingest", "docs")
    assert (done.returncode, "writable" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


@pytest.mark.parametrize("lost", ["journal", "vectors", "keywords", "."])
def test_the_embedded_index_is_replayed_when_it_is_damaged(project, lost):
    project.write("a.txt", "Giraffes are tall.")
    project.ingest()
    [folder] = (project.output / "index").iterdir()
    shutil.rmtree(folder / lost) if (folder / lost).is_dir() else (folder / lost).write_bytes(b"1")
    with project.open() as workspace:
        assert len(workspace.local.keyword_search(workspace.serving(), "giraffe", 5)) == 1


def test_settings_saved_by_a_newer_release_are_refused_in_words(project):
    project.ingest()
    with project.open() as workspace, workspace.catalog.writing() as db:
        db.execute(sql.generations.update().values(settings={"version": 99}))
    with pytest.raises(DocbeamError, match="newer release"):
        project.open()


def test_the_migrations_give_the_declared_tables_and_a_newer_catalog_is_refused(project):
    project.ingest()
    with project.open() as workspace, workspace.catalog.writing() as db:
        context = MigrationContext.configure(db, opts={"version_table": sql.VERSION_TABLE})
        assert (compare_metadata(context, sql.metadata), context.get_current_revision()) == ([], sql.REVISION)
        db.execute(text(f"UPDATE {sql.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(DocbeamError, match="newer release"):
        project.open()
