"""Decides which documents need work, from their stamps alone: no file is opened."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from docbeam.backends.catalog import jobs, runs
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.files import files_at, is_remote
from docbeam.schemas.errors import ErrorCode, Unavailable
from docbeam.schemas.jobs import DocumentRef, Outcome, Run
from docbeam.transforms.identity import document_id, parse_fingerprint, result_fingerprint
from docbeam.transforms.worker import Worker, io_pool

Verdict = Literal["new", "changed", "retry", "settings", "unchanged", "failed"]


def plan(worker: Worker, refs: Sequence[DocumentRef]) -> list[DocumentRef]:
    """Put the documents on the run's list, and give back those that need work."""
    run, catalog = worker.run, worker.catalog
    with worker.timed("plan"):
        refs = with_stamps(refs)
        known = jobs.load(catalog, run.generation.id, [ref.document_id for ref in refs])
        entries = [_entry(run, ref, known.get(ref.document_id)) for ref in refs]
        holders = runs.enlist(catalog, run.id, entries)
        pending = {}
        for ref, outcome in entries:
            if holders[ref.document_id] != ref.source:
                runs.record(catalog, run.id, _duplicate(ref))
            elif outcome.status == "pending":
                pending[ref.document_id] = ref
    return list(pending.values())


def judge(run: Run, ref: DocumentRef, job: Job | None) -> Verdict:
    if job is None or job.state == "removed":
        return "new"
    if not ref.stamp or (job.stamp, job.ref.source, job.ref.manifest) != (
        ref.stamp,
        ref.source,
        ref.manifest,
    ):
        return "changed"
    wanted = result_fingerprint(ref, parse_fingerprint(ref, run.settings), run.settings, run.generation.model)
    if job.state != "done":
        return "failed" if job.would_fail_again(run, wanted) else "retry"
    return "unchanged" if job.served_fingerprint == wanted and not run.force else "settings"


def with_stamps(refs: Sequence[DocumentRef]) -> list[DocumentRef]:
    """A listing brings stamps along; a manifest does not."""
    remote = any(not ref.stamp and is_remote(ref.source) for ref in refs)
    return list((io_pool().map if remote else map)(_with_stamp, refs))


def _with_stamp(ref: DocumentRef) -> DocumentRef:
    if not ref.stamp:
        with suppress(OSError, Unavailable):  # the read stage meets the same fault, and records it
            if info := files_at(ref.source).stat(ref.source):
                return replace(ref, size=info.size, stamp=info.stamp if info.settled else "")
    return ref


def _entry(run: Run, ref: DocumentRef, job: Job | None) -> tuple[DocumentRef, Outcome]:
    verdict = judge(run, ref, job)
    if job and verdict == "failed":
        return ref, job.failure(ref.source)
    if job and verdict == "settings":
        ref = replace(ref, content_hash=job.content_hash)
    return ref, Outcome(ref.document_id, ref.source, "unchanged" if verdict == "unchanged" else "pending")


def _duplicate(ref: DocumentRef) -> Outcome:
    message = f"Another source of this run has the id {ref.document_id}. Rename one, or give each its own id."
    own_key = f"{ref.document_id}#{document_id(ref.source, None)}"
    return Outcome(own_key, ref.source, "failed", ErrorCode.DUPLICATE_ID, message)
