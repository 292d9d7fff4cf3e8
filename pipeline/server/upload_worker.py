"""Takes queued uploads through the same graph as any other ingest."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.catalog import generations, jobs, uploads
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.catalog.uploads import Upload
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline import ingest
from docbeam.pipeline.run.request import Request, again
from docbeam.pipeline.server.upload_files import delete_unused
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode, Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import Stage
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.plugins import chosen_plugins
from docbeam.transforms.steps import formats_with

_BATCH = 20
_CUT_SHORT = "Indexing was cut short at each attempt. See the server's log, then upload the file again."
_REMOVED = "The document was removed before its turn came. Upload or ingest it again."

log = logging.getLogger(__name__)


class UploadWorker:
    def __init__(self, workspace: Workspace, choices: Choices) -> None:
        self._workspace, self._choices = workspace, choices
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._unreleased: list[tuple[Upload, Exception | None]] = []  # each with what it failed with

    @contextmanager
    def polling(self) -> Iterator[None]:
        """On the way out, a job under way is stopped and goes back in the queue."""
        thread = threading.Thread(target=self._poll, name="docbeam-uploads", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.wake()
            with interrupt.stopping():
                thread.join()

    def formats(self) -> Formats:
        """Return the formats that an upload may have. Refused if this server lacks a plug-in of the index."""
        serving = generations.serving(self._workspace.catalog)
        return formats_with(chosen_plugins(self._choices, serving.settings.plugins if serving else {}))

    def wake(self) -> None:
        self._woken.set()

    def work(self) -> bool:
        """Take one batch. False if there is none."""
        catalog, settings = self._workspace.catalog, self._workspace.settings.jobs
        self._release()
        batch = uploads.take(catalog, _BATCH, settings.lease_seconds) if uploads.any_open(catalog) else []
        try:
            self._index(
                [job for job in batch if job.state == "running" and job.attempts <= settings.attempts]
            )
            for job in batch:
                self._close(job)
        except Exception as error:
            self._unreleased = [(job, None if self._stopping.is_set() else error) for job in batch]
            self._release()
            raise
        return bool(batch)

    def remove(self, document_id: str) -> bool:
        """Whether the index knew the document."""
        if known := self.job_of(document_id) is not None:
            with self._open() as workspace:
                ingest.remove(workspace, [document_id])
        delete_unused(self._workspace, document_id)
        return known

    def job_of(self, document_id: str) -> Job | None:
        with self._workspace.catalog.reading() as db:
            serving = generations.serving(db)
            job = jobs.load(db, serving.id, [document_id]).get(document_id) if serving else None
        return job if job and job.state != "removed" else None

    def _release(self) -> None:
        """Give back the jobs of a batch that failed. On a full disk that takes more than one try."""
        catalog, attempts = self._workspace.catalog, self._workspace.settings.jobs.attempts
        while self._unreleased:
            job, error = self._unreleased[-1]
            if error and job.attempts >= attempts:
                uploads.finish(catalog, job.id, "failed", *_explain(error))
                delete_unused(self._workspace, job.ref.document_id)
            uploads.release(catalog, job, counted=error is not None)
            self._unreleased.pop()

    def _poll(self) -> None:
        pause = self._workspace.settings.serve.poll_seconds
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                if not self.work():
                    self._woken.wait(pause)
            except Exception as error:
                if not self._stopping.is_set():
                    log.error(
                        "Uploads wait: %s", error, exc_info=not isinstance(error, DocbeamError | OSError)
                    )
                    self._stopping.wait(pause)

    def _index(self, batch: list[Upload]) -> None:
        refs = [ref for job in batch if (ref := self._current_ref(job))]
        if not refs:
            return
        with self._open() as workspace:
            first, parse = batch[0], workspace.settings.parse
            parse = replace(
                parse, encoding=first.ref.encoding or parse.encoding, ocr=parse.ocr or first.kind == "ocr"
            )
            workspace.settings = replace(workspace.settings, parse=parse)
            force: Stage | None = None if first.kind == "upload" else "parse"
            report = ingest.ingest(workspace, Request(documents=refs, force=force))
        if report.errors:
            raise Unavailable(report.errors[0])
        failures = {failure.document_id: failure for failure in report.failures}
        for job in batch:
            if failure := failures.get(job.ref.document_id):
                uploads.finish(self._workspace.catalog, job.id, "failed", failure.code, failure.message)
            else:
                uploads.finish(self._workspace.catalog, job.id, "done")

    def _current_ref(self, job: Upload) -> DocumentRef | None:
        """While a re-index waited, its document may have been replaced, or removed by a command."""
        if job.kind == "upload":
            return job.ref
        if known := self.job_of(job.ref.document_id):
            ref = again(self._workspace, known)
            if job.ref.encoding and ref.content_type:  # whose charset would win
                return replace(ref, content_type=ref.content_type.partition(";")[0])
            return ref
        uploads.finish(self._workspace.catalog, job.id, "failed", ErrorCode.SOURCE_MISSING, _REMOVED)
        return None

    def _close(self, job: Upload) -> None:
        catalog = self._workspace.catalog
        # Still running here means that it was taken once too often, by servers that died.
        uploads.finish(catalog, job.id, "failed", ErrorCode.INTERRUPTED, _CUT_SHORT)
        now = uploads.load(catalog, job.id)
        if now and now.state == "cancelling":
            self.remove(job.ref.document_id)
            uploads.finish(catalog, job.id, "cancelled")
        delete_unused(self._workspace, job.ref.document_id)

    def _open(self) -> Workspace:
        """Anew for each run. After a promotion the new generation's settings hold, not the server's."""
        workspace = Workspace.open(self._workspace.output, self._choices, must_exist=False)
        now, then = workspace.opened_on, self._workspace.opened_on
        if now and (not then or now.id != then.id):
            workspace.settings = workspace.settings.with_spec(now.settings)
        if "local" in workspace.settings.stores:
            workspace.local = self._workspace.local  # or each run would read the index's whole journal
        return workspace


def _explain(error: Exception) -> tuple[ErrorCode, str]:
    if isinstance(error, DocumentError):
        return error.code, error.message
    if isinstance(error, Unavailable):
        return ErrorCode.STORE_UNAVAILABLE, str(error)
    return ErrorCode.INTERRUPTED, str(error) if isinstance(error, DocbeamError) else _CUT_SHORT
