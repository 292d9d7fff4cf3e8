"""Ends attempts. New units go into the stores, then comes the commit, and only then do the old go out."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from docbeam.backends import artifacts, interrupt
from docbeam.backends.catalog import checkpoints, claims, cleanups, documents, jobs
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.files import is_remote
from docbeam.backends.retry import OutageAllowance
from docbeam.backends.row_updates import try_to_update_rows
from docbeam.backends.workspace import Workspace
from docbeam.schemas.attributes import document_fields
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode, Unavailable, ValueRefused
from docbeam.schemas.index import SearchUnit, UnitKey, UnitKind
from docbeam.schemas.jobs import ChunkSet, Claim, DocumentRef, Outcome, Run
from docbeam.transforms.counters import Counters
from docbeam.transforms.embed import checksum
from docbeam.transforms.failures import log_traceback
from docbeam.transforms.pools import io_map, io_pool

_CHECKPOINT_SECONDS, _RECOVERY_SECONDS = 300, 600
_FOREIGN_VECTORS = (
    "Its vectors are not those that EmbedChunks made for its texts, so queries could not be compared with "
    "them. Put steps that change text ahead of EmbedChunks, "
    "and name your own model with embed.model or embed.url."
)

log = logging.getLogger(__name__)


class Committer:
    def __init__(self, run: Run, workspace: Workspace, counters: Counters) -> None:
        self._run, self._workspace, self._counters = run, workspace, counters
        self._catalog, self._generation = workspace.catalog, run.generation
        self.outage = OutageAllowance(run.settings.jobs.outage_seconds)
        self._next_checkpoint, self._next_recovery = 0.0, time.monotonic() + _RECOVERY_SECONDS

    def commit(self, chunk_sets: Sequence[ChunkSet]) -> list[Outcome]:
        """Store each chunk set whole, or not at all."""
        interrupt.check()
        sound, refused = [], []
        for each in chunk_sets:
            if all(isinstance(vector, bytes) for vector in each.vectors) and each.checksum == checksum(each):
                sound.append(each)
            else:
                refused.append((each.claim, DocumentError(ErrorCode.PLUGIN_FAILED, _FOREIGN_VECTORS)))
        with self._counters.timed("write"):
            return (self._commit(sound) if sound else []) + self.fail(refused)

    def fail(self, failures: Sequence[tuple[Claim, DocumentError]]) -> list[Outcome]:
        """Record these failures. The claims are closed even if an outage then fails the bundle."""
        if not failures:
            return []
        for claim, error in failures:
            log_traceback(claim.ref.source, error)
        outcomes = claims.fail(self._catalog, self._run, failures)
        self.run_cleanups({claim.attempt: claim.ref.document_id for claim, _ in failures})
        for _, error in failures:
            self.raise_if_outage(error)
        return outcomes

    def raise_if_outage(self, error: DocumentError) -> None:
        """Fail the bundle for an outage if no driver will come back to the document. The runner retries."""
        if self._run.is_unattended and error.is_outage:
            raise Unavailable(error.message)

    def remove(self, refs: Sequence[DocumentRef], as_of: int | None = None) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for page in in_pages(refs, 500):
            removed = claims.remove(self._catalog, self._run, page, as_of)
            self._note_checkpoint_if_due()
            self.run_cleanups({attempt: outcome.document_id for attempt, outcome in removed.items()})
            outcomes += removed.values()
        return outcomes

    def run_cleanups(self, attempts: Mapping[int, str]) -> None:
        """Delete the dead versions of these attempts' documents, and write how each stands.

        It goes by the catalog alone, so anyone may do it for anyone, any number of times. If a store
        is down, the clean-ups stay pending and a later run does them.
        """
        if not attempts:
            return
        current = jobs.load(self._catalog, self._generation.id, list(set(attempts.values()))).values()
        sweeps = [job.sweep for job in current if _may_have_dead_versions(job)]
        try:
            self._each_file(self._update_files, [job for job in current if job.has_artifacts])
            for store in self._workspace.server_stores(self._generation.settings).values() if sweeps else ():
                self.outage.retry(partial(store.sweep, self._generation, sweeps))
        except DocbeamError as error:
            log.debug("A clean-up is deferred: %s", error)
            cleanups.defer(self._catalog, list(attempts))
        else:
            cleanups.complete(self._catalog, list(attempts))

    def recover(self) -> None:
        """Run the clean-ups that dead or stopped attempts have left."""
        abandoned = cleanups.take_abandoned(self._catalog, self._generation.id)
        for attempts in in_pages(abandoned, 500):
            self.run_cleanups({attempt: abandoned[attempt] for attempt in attempts})

    def recover_if_due(self) -> None:
        if time.monotonic() >= self._next_recovery:
            self._next_recovery = time.monotonic() + _RECOVERY_SECONDS
            self.recover()

    def note_checkpoint(self) -> None:
        """Tell each server store the catalog's latest checkpoint, by which a restored catalog is noticed."""
        self._next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
        stores = self._workspace.server_stores(self._generation.settings).values()
        if stores and (latest := checkpoints.latest(self._catalog, self._generation.id).id):
            for store in stores:
                with suppress(DocbeamError):  # it keeps an earlier one, which the catalog knows too
                    store.set_checkpoint(self._generation, latest)

    def write_units(self, chunk_sets: Sequence[ChunkSet]) -> None:
        """Write the units to each store in one request, and the stage files meanwhile."""
        generation, settings = self._generation, self._run.settings
        stores = self._workspace.server_stores(generation.settings).values()
        units = [unit for each in chunk_sets for unit in search_units(each)] if stores else []
        # Keyword weights go by the size that these chunks were cut to, which this run may have changed.
        as_cut = replace(generation, settings=replace(generation.settings, chunk=settings.chunk))
        writes = [io_pool().submit(store.write, as_cut, units) for store in stores]
        try:
            if settings.artifacts == "all":
                write = partial(artifacts.write_stages, self._workspace, generation)
                self._each_file(write, chunk_sets, artifacts.chunk_tables(generation, chunk_sets))
        finally:
            wait(writes)  # or one could land after the sweep that follows a failure
        for each in writes:
            each.result()

    def _commit(self, chunk_sets: Sequence[ChunkSet]) -> list[Outcome]:
        try:
            self.outage.retry(partial(self.write_units, chunk_sets))
        except DocbeamError as error:
            return self._isolate(chunk_sets, error)
        try:
            outcomes = claims.commit(self._catalog, self._run, chunk_sets)
        except ValueRefused as error:
            return self._isolate(chunk_sets, error)
        self._note_checkpoint_if_due()
        self.run_cleanups({each.claim.attempt: each.claim.ref.document_id for each in chunk_sets})
        try_to_update_rows(self._workspace, self._generation, [each.document_id for each in outcomes])
        return outcomes

    def _isolate(self, chunk_sets: Sequence[ChunkSet], error: DocbeamError) -> list[Outcome]:
        """Commit each alone after a refusal, which may be for just one of them."""
        if len(chunk_sets) > 1 and not isinstance(error, Unavailable):
            return [outcome for each in chunk_sets for outcome in self._commit([each])]
        failure = DocumentError(ErrorCode.STORE_UNAVAILABLE, str(error))
        failure.__cause__ = error
        self.raise_if_outage(failure)  # with the claims open, since the runner may retry this stage alone
        return self.fail([(each.claim, failure) for each in chunk_sets])

    def _note_checkpoint_if_due(self) -> None:
        if time.monotonic() >= self._next_checkpoint:
            self.note_checkpoint()

    def _update_files(self, job: Job) -> None:
        record = None
        if job.state != "running" and self._run.settings.artifacts == "all":
            details: dict[str, Any] = {
                "source": job.ref.source,
                "run_id": job.run_id,
                "attempts": job.attempts,
            }
            if job.state == "failed":
                details |= {
                    "code": job.error_code,
                    "message": job.error_message,
                    "older_version_served": bool(job.served_token),
                }
            token = job.served_token if job.state == "done" and job.served_token else job.token
            record = artifacts.write_record(
                self._workspace, self._generation, job.document_id, token, job.state, details
            )
        if _may_have_dead_versions(job):
            artifacts.sweep(self._workspace, self._generation, job.sweep, record)

    def _each_file(self, action: Callable[..., None], *items: Iterable[Any]) -> None:
        io_map(action, *items, remote=is_remote(self._run.output))


def search_units(chunk_set: ChunkSet) -> list[SearchUnit]:
    ref, token, chunks = chunk_set.claim.ref, chunk_set.claim.token, chunk_set.chunks
    read = documents.attributes_of(chunk_set)
    fields = document_fields(ref.source, chunk_set.document.metadata, ref.extra, read)
    described: list[tuple[UnitKind, str, int | None, str | None, list[str]]] = [
        *(
            ("chunk", each.search_text, each.page_no, each.section_title, each.section_path)
            for each in chunks
        ),
        *((each.kind, each.text, None, None, []) for each in chunk_set.extra_units),
    ]
    return [
        SearchUnit(
            UnitKey(ref.document_id, token, position), kind, text, vector, page_no, title, path, fields
        )
        for position, ((kind, text, page_no, title, path), vector) in enumerate(
            zip(described, chunk_set.vectors, strict=True)
        )
    ]


def _may_have_dead_versions(job: Job) -> bool:
    return job.attempts > 1 or job.state != "done"
