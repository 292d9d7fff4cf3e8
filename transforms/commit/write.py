"""The write stage: new units into the stores, then the commit, and only then the old units out."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import wait
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from docbeam.backends import artifacts, interrupt
from docbeam.backends.catalog import cleanups, jobs
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.files import is_remote
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode, Unavailable
from docbeam.schemas.index import SearchUnit, UnitKey
from docbeam.schemas.jobs import ChunkSet, Claim, DocumentRef, Outcome
from docbeam.transforms.worker import Worker, io_pool

T = TypeVar("T")

log = logging.getLogger(__name__)


def commit_documents(worker: Worker, chunk_sets: Sequence[ChunkSet]) -> list[Outcome]:
    """The stores take the batch in one request. Each document then commits whole, or not at all."""
    interrupt.check()
    try:
        with worker.timed("write"):
            worker.patiently(partial(_stage, worker, chunk_sets))
    except DocbeamError as error:
        if len(chunk_sets) > 1 and not isinstance(error, Unavailable):  # perhaps just one of them is refused
            return [outcome for each in chunk_sets for outcome in commit_documents(worker, [each])]
        failure = DocumentError(ErrorCode.STORE_UNAVAILABLE, str(error))
        failure.__cause__ = error
        return [fail(worker, each.claim, failure) for each in chunk_sets]
    with worker.timed("write"):
        with worker.catalog.together() as catalog:
            outcomes = [jobs.commit(catalog, worker.run, each) for each in chunk_sets]
        settle(worker, {each.claim.attempt: each.claim.ref.document_id for each in chunk_sets})
    return outcomes


def fail(worker: Worker, claim: Claim, error: DocumentError) -> Outcome:
    leave_to_runner(worker, error)
    return close_as_failed(worker, claim, error)


def close_as_failed(worker: Worker, claim: Claim, error: DocumentError) -> Outcome:
    outcome = jobs.fail(worker.catalog, worker.run, claim, error)
    settle(worker, {claim.attempt: claim.ref.document_id})
    return outcome


def leave_to_runner(worker: Worker, error: DocumentError) -> None:
    """With no driver to come back to it, an outage fails the bundle, which the runner then retries."""
    if worker.run.unattended and (
        error.code == ErrorCode.MODEL_UNAVAILABLE or isinstance(error.__cause__, Unavailable)
    ):
        raise Unavailable(error.message)


def remove(worker: Worker, refs: Sequence[DocumentRef], as_of: int | None = None) -> list[Outcome]:
    removals = [jobs.remove(worker.catalog, worker.run, ref, as_of) for ref in refs]
    settle(worker, {attempt: outcome.document_id for attempt, outcome in removals})
    return [outcome for _, outcome in removals]


def settle(worker: Worker, attempts: Mapping[int, str]) -> None:
    """Clear away the dead versions of these attempts' documents, and record how each stands.

    It goes by the catalog alone, so anyone may do it for anyone, any number of times. If a store
    is down, the attempts stay on the books and a later run settles them.
    """
    generation, workspace = worker.run.generation, worker.workspace
    current = list(jobs.load(worker.catalog, generation.id, list(set(attempts.values()))).values())
    sweeps = [job.sweep for job in current if _may_have_dead_versions(job)]
    try:
        _each(worker, partial(_settle_files, worker), current)
        if sweeps:
            for store in workspace.server_stores(generation.settings).values():
                worker.patiently(partial(store.sweep, generation, sweeps))
    except DocbeamError as error:
        log.debug("A clean-up is put off: %s", error)
        cleanups.defer(worker.catalog, list(attempts))
        return
    cleanups.complete(worker.catalog, list(attempts))


def recover(worker: Worker) -> None:
    """Finish the clean-ups that dead or stopped attempts still owe."""
    abandoned = cleanups.take_abandoned(worker.catalog, worker.run.generation.id)
    for attempts in in_pages(abandoned, 500):
        settle(worker, {attempt: abandoned[attempt] for attempt in attempts})


def search_units(chunk_set: ChunkSet) -> list[SearchUnit]:
    claim = chunk_set.claim
    described = [
        *(("chunk", chunk.search_text, chunk.page_no, chunk.section_title) for chunk in chunk_set.chunks),
        *((unit.kind, unit.text, None, None) for unit in chunk_set.extra_units),
    ]
    return [
        SearchUnit(UnitKey(claim.ref.document_id, claim.token, position), kind, text, vector, page_no, title)
        for position, ((kind, text, page_no, title), vector) in enumerate(
            zip(described, chunk_set.vectors, strict=True)
        )
    ]


def _stage(worker: Worker, chunk_sets: Sequence[ChunkSet]) -> None:
    generation, workspace = worker.run.generation, worker.workspace
    stores = workspace.server_stores(generation.settings).values()
    units = [unit for each in chunk_sets for unit in search_units(each)] if stores else []
    # Keyword weights go by the size that these chunks were cut to, which this run may have changed.
    as_cut = replace(generation, settings=replace(generation.settings, chunk=worker.run.settings.chunk))
    writes = [io_pool().submit(store.write, as_cut, units) for store in stores]
    try:
        _each(worker, partial(artifacts.write_stages, workspace, generation), chunk_sets)
    finally:
        wait(writes)  # or one could land after the sweep that follows a failure
    for each in writes:
        each.result()


def _may_have_dead_versions(job: Job) -> bool:
    return job.attempts > 1 or job.state != "done"


def _settle_files(worker: Worker, job: Job) -> None:
    generation, record = worker.run.generation, None
    if job.state != "running":
        details: dict[str, Any] = {"source": job.ref.source, "run_id": job.run_id, "attempts": job.attempts}
        if job.state == "failed":
            details |= {
                "code": job.error_code,
                "message": job.error_message,
                "older_version_served": bool(job.served_token),
            }
        token = job.served_token if job.state == "done" and job.served_token else job.token
        record = artifacts.write_record(
            worker.workspace, generation, job.document_id, token, job.state, details
        )
    if _may_have_dead_versions(job):
        artifacts.sweep(worker.workspace, generation, job.sweep, record)


def _each(worker: Worker, action: Callable[[T], None], items: Iterable[T]) -> None:
    list((io_pool().map if is_remote(worker.run.output) else map)(action, items))
