"""Faults that are not the document's, and faults that are one document's alone."""

import time

import psutil
import pytest

import docbeam
from docbeam.backends import interrupt
from docbeam.backends.catalog import uploads
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse import sandbox
from tests.project import prose, wait_for
from tests.retrieval.model_server import Raw
from tests.retrieval.served import serving


def test_a_bug_in_a_reader_is_logged_retried_and_never_old_news(project):
    project.write("a.md", "# Title\n\nText.")
    (project.folder / "broken").mkdir()
    (project.folder / "broken/markdown_it.py").write_text("raise ImportError('a broken installation')")
    for _ in range(2):
        done = project.cli("ingest", "docs", PYTHONPATH=str(project.folder / "broken"))
        assert (done.returncode, "INTERNAL_ERROR" in done.stdout) == (3, True)
        assert done.stderr.count("Traceback") == 1 and "a broken installation" in done.stderr
    assert project.ingest().documents.indexed == 1


@pytest.mark.parametrize("status", [400, 500])
def test_a_text_that_the_embedding_server_fails_on_costs_one_document(remote, models, status):
    for number in range(6):
        remote.write(f"{number}.txt", prose(number) + " poison" * (number == 3))
    models.script = lambda call: Raw(status) if "poison" in " ".join(call.body["input"]) else None
    report = remote.ingest(settings={"jobs.attempts": 1})
    assert (report.documents.indexed, [each.source[-5:] for each in report.failures]) == (5, ["3.txt"])


def test_a_server_that_fails_on_everything_is_not_asked_once_for_each_document(remote, models):
    remote.ingest()
    for number in range(30):
        remote.write(f"{number}.txt", prose(number, 1, 1))
    models.script = lambda call: Raw(500)
    models.calls.clear()
    assert remote.ingest(settings={"jobs.attempts": 1}).documents.failed == 30
    assert len(models.calls) <= 3


def test_correcting_an_objects_content_type_redoes_it(project, gcs, monkeypatch):
    """The emulator gives a patched object a new generation, which Cloud Storage does not."""
    from docbeam.backends.files import gcs as client

    real, declared = client._info, ["application/pdf"]
    monkeypatch.setattr(
        client, "_info", lambda *arguments: real(*arguments)._replace(content_type=declared[0])
    )
    gcs.write("in/a.txt", "Text.")
    assert [each.code for each in project.ingest(f"{gcs.url}/in").failures] == ["UNSUPPORTED_FORMAT"]
    declared[0] = "text/plain"
    assert project.ingest(f"{gcs.url}/in").documents.indexed == 1
    declared[0] = "application/octet-stream"
    assert project.ingest(f"{gcs.url}/in").documents.unchanged == 1


@pytest.mark.parametrize("known_before", [True, False])
def test_a_failed_newest_version_still_shows_after_a_rebuild_and_a_rollback(project, known_before):
    def failures():
        return [(each["code"], each["searchable"]) for each in project.json("status")["failures"]]

    project.write("a.txt", "The old walrus.")
    project.ingest()
    project.write("a.txt", b"\xff")
    if known_before:
        project.ingest()
    if not project.ingest(rebuild=True).promoted:
        project.json("index", "promote", "--force")
    assert (failures(), project.served()) == ([("TEXT_DECODE_FAILED", True)], {"a.txt": "The old walrus."})
    project.json("index", "rollback")
    assert failures() == [("TEXT_DECODE_FAILED", True)]
    project.write("a.txt", "Mended.")
    project.ingest()
    project.json("index", "rollback")
    assert (failures(), project.served()) == ([], {"a.txt": "Mended."})


def test_documents_commit_while_others_are_unread_so_memory_is_bounded(remote, monkeypatch):
    from docbeam.transforms.parse.file import LocalFile

    for number in range(16):
        remote.write(f"{number}.txt", f"Document {number}. " + "word " * 200_000)
    remote.settings |= {"chunk.size": 100_000, "workers": 1}
    real, served = LocalFile.assembled, []

    def assembled(*arguments):
        served.append(len(list(remote.output.glob("documents/*"))))
        return real(*arguments)

    monkeypatch.setattr(LocalFile, "assembled", assembled)
    assert remote.ingest().documents.indexed == 16
    assert max(parsed - committed for parsed, committed in enumerate(served)) < 12


def test_an_upload_is_taken_again_as_soon_as_a_full_disk_has_room(project, monkeypatch):
    faults = {"ingest": 1, "release": 1}

    def failing_once(name, real):
        def call(*arguments, **options):
            if faults.pop(name, None):
                raise docbeam.DocbeamError("The disk is full.")
            return real(*arguments, **options)

        return call

    from docbeam.pipeline import ingest

    monkeypatch.setattr(ingest, "ingest", failing_once("ingest", ingest.ingest))
    monkeypatch.setattr(uploads, "release", failing_once("release", uploads.release))
    with serving(project) as client:
        job = client.send_file("a.txt", "Text.").json()["job_id"]
        wait_for(lambda: client.get(f"/jobs/{job}").json()["state"] == "done", seconds=40)


def test_a_second_interrupt_leaves_later_runs_alone():
    try:
        with pytest.raises(KeyboardInterrupt), interrupt.stopping():
            raise KeyboardInterrupt
        interrupt.check()
    finally:
        interrupt._requested.clear()


def test_an_idle_parser_is_ended(monkeypatch):
    import os

    monkeypatch.setattr(sandbox, "_IDLE_SECONDS", 0.2)
    monkeypatch.setattr(sandbox, "_expiry", None)
    child, started = sandbox.run_isolated(Limits(), os.getpid), time.monotonic()
    wait_for(lambda: not psutil.pid_exists(child), seconds=20)
    assert time.monotonic() - started > 0.15
