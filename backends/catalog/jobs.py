"""The life of one document in one generation: claim, then commit or fail; or remove.

A token is open while its job is running under it. Once closed it never commits, which is what
makes it safe to delete whatever was written under it.
"""

import time
from collections.abc import Sequence
from typing import Any, Literal, cast

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Row, bindparam, insert, select, update

from docbeam.backends.catalog import documents, generations, graphs, runs
from docbeam.backends.catalog.database import columns_of, in_pages, reads, upsert, writes
from docbeam.backends.catalog.workers import lease_expired, this_worker
from docbeam.schemas import sql
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.index import Sweep, fingerprint
from docbeam.schemas.jobs import ChunkSet, Claim, DocumentRef, Outcome, Run, Status
from docbeam.schemas.sql import attempts, jobs


class Job(msgspec.Struct, frozen=True):
    document_id: str
    ref: DocumentRef
    state: Literal["running", "done", "failed", "removed"]
    token: int
    attempts: int
    stamp: str
    content_hash: str
    fingerprint: str
    run_id: str
    worker: str
    lease_until: float
    updated_at: float
    error_code: ErrorCode | None
    error_message: str | None
    reported_failure: str | None
    served_token: int | None
    served_hash: str | None
    served_fingerprint: str | None
    as_of: int | None
    revision: int | None

    @property
    def sweep(self) -> Sweep:
        below = self.token if self.state == "running" else self.token + 1
        return Sweep(self.document_id, below, self.served_token)

    def is_open(self, token: int) -> bool:
        return self.state == "running" and self.token == token

    def would_fail_again(self, run: Run, settings_fingerprint: str) -> bool:
        """Given the same content."""
        permanent = self.state == "failed" and self.error_code and not self.error_code.retryable
        insisting = run.force or run.retry_failures
        return bool(
            permanent and not insisting and self.fingerprint == _with_limits(run, settings_fingerprint)
        )

    def failure(self, source: str) -> Outcome:
        return Outcome(self.document_id, source, "failed", self.error_code, self.error_message)


# Built once: these run for every document, and building costs more than running.
_ONE_JOB = (jobs.c.generation == bindparam("g")) & (jobs.c.document_id == bindparam("d"))
_LOCK = select(jobs).where(_ONE_JOB).with_for_update()
_CHANGE = update(jobs).where(_ONE_JOB)
_NEW_ATTEMPT = insert(attempts).returning(attempts.c.id)
_GENERATION_STATE = select(sql.generations.c.state).where(sql.generations.c.id == bindparam("g"))
_BLANK = {
    **dict.fromkeys(["stamp", "content_hash", "fingerprint", "run_id", "worker"], ""),
    **dict.fromkeys(["token", "attempts", "lease_until", "updated_at"], 0),
    "state": "removed",
}
_NO_ERROR = dict.fromkeys(["error_code", "error_message", "reported_failure"])


@reads
def load(db: Connection, generation: int, document_ids: Sequence[str]) -> dict[str, Job]:
    query = select(jobs).where(jobs.c.generation == generation)
    return {
        row.document_id: as_job(row)
        for page in in_pages(document_ids)
        for row in db.execute(query.where(jobs.c.document_id.in_(page)))
    }


@reads
def page(db: Connection, generation: int, after: str = "", limit: int = 1000) -> list[Job]:
    query = select(jobs).where(jobs.c.generation == generation, jobs.c.document_id > after)
    return [as_job(row) for row in db.execute(query.order_by(jobs.c.document_id).limit(limit))]


@writes
def claim(
    db: Connection,
    run: Run,
    ref: DocumentRef,
    content_hash: str,
    settings_fingerprint: str,
    as_of: int | None = None,
) -> tuple[Claim, Outcome | None]:
    """Open an attempt at this content. With an outcome, there is nothing to do but settle it.

    `as_of` is given for a copy from another generation, which is only as fresh as its original.
    """
    job = _lock_or_add(db, run, ref)
    attempt = _new_attempt(db, run, ref.document_id)
    wanted = _with_limits(run, settings_fingerprint)
    same_work = (job.content_hash, job.fingerprint) == (content_hash, wanted)
    token = job.token if same_work and job.state == "running" else attempt
    claimed = Claim(ref, attempt, token, content_hash, settings_fingerprint, as_of or attempt)
    change: dict[str, Any] = {
        **_holder(run),
        "source": ref.source,
        "ref": replace(ref, stamp="", content_hash="", copy_from=None),
        "manifest": ref.manifest,
        "stamp": ref.stamp,
        "attempts": job.attempts + 1,
    }
    if as_of and as_of < (job.as_of or 0):
        return claimed, _finish(db, run, ref, "superseded")
    if not run.force and (job.served_hash, job.served_fingerprint) == (content_hash, settings_fingerprint):
        change |= {"content_hash": content_hash, "fingerprint": wanted, "as_of": claimed.as_of}
        _change(db, run, job, **change, **_NO_ERROR, state="done", token=attempt)
        documents.move(db, run.generation.id, ref)
        return claimed, _finish(db, run, ref, "unchanged")
    if same_work and job.would_fail_again(run, settings_fingerprint):
        _change(db, run, job, **change)
        return claimed, runs.record(db, run.id, job.failure(ref.source))
    held = token != attempt and job.run_id != run.id and not lease_expired(job.worker, job.lease_until)
    if held and run.supervised:
        return claimed, _finish(db, run, ref, "busy")
    _change(
        db, run, job, **change, state="running", token=token, content_hash=content_hash, fingerprint=wanted
    )
    return claimed, None


@writes
def commit(db: Connection, run: Run, chunk_set: ChunkSet) -> Outcome:
    """Replace the whole chunk set if the claim still holds, and otherwise change nothing."""
    claimed = chunk_set.claim
    job = _lock(db, run, claimed.ref.document_id)
    if not job.is_open(claimed.token):
        return _too_late(db, run, claimed, job)
    documents.replace(db, run.generation, chunk_set)
    if chunk_set.graph:
        graphs.add(db, run.generation.id, job.document_id, run.id, chunk_set.graph)
    outcome = _finish(db, run, claimed.ref, "indexed")
    _change(
        db,
        run,
        job,
        **_NO_ERROR,
        state="done",
        served_token=claimed.token,
        served_hash=claimed.content_hash,
        # With a stage skipped it is not what the settings ask for, so the next run comes back to it.
        served_fingerprint=f"{claimed.fingerprint}-partial" if chunk_set.skipped else claimed.fingerprint,
        as_of=claimed.as_of,
        revision=_next_revision(db, run),
    )
    return outcome


@writes
def fail(db: Connection, run: Run, claimed: Claim, error: DocumentError) -> Outcome:
    """Close the claim. What the document served before, it goes on serving."""
    job = _lock(db, run, claimed.ref.document_id)
    if not job.is_open(claimed.token):
        return _too_late(db, run, claimed, job)
    _change(db, run, job, state="failed", error_code=error.code, error_message=error.message)
    return runs.record(
        db, run.id, Outcome(job.document_id, claimed.ref.source, "failed", error.code, error.message)
    )


@writes
def remove(db: Connection, run: Run, ref: DocumentRef, as_of: int | None = None) -> tuple[int, Outcome]:
    """Leave a tombstone under a new token, so that a late attempt cannot bring the document back."""
    job = _lock_or_add(db, run, ref)
    attempt = _new_attempt(db, run, ref.document_id)
    documents.remove(db, run.generation.id, ref.document_id)
    graphs.remove(db, run.generation.id, ref.document_id)
    outcome = Outcome(ref.document_id, ref.source, "removed")
    if job.served_token:
        runs.record(db, run.id, outcome)
    else:
        runs.forget(db, run.id, ref.document_id)
    _change(
        db,
        run,
        job,
        **_holder(run),
        **_NO_ERROR,
        **dict.fromkeys(["served_token", "served_hash", "served_fingerprint"]),
        state="removed",
        token=attempt,
        attempts=job.attempts + 1,
        stamp="",
        as_of=as_of or attempt,
        revision=_next_revision(db, run),
    )
    return attempt, outcome


def as_job(row: Row[*tuple[Any, ...]]) -> Job:
    return msgspec.convert(columns_of(row), Job)


def _with_limits(run: Run, settings_fingerprint: str) -> str:
    """Limits shape no result, but a change to them may mend a failure."""
    return fingerprint(settings_fingerprint, run.settings.limits)


def _holder(run: Run) -> dict[str, Any]:
    lease_until = time.time() + run.settings.jobs.lease_seconds
    return {"run_id": run.id, "worker": this_worker(), "lease_until": lease_until}


def _lock(db: Connection, run: Run, document_id: str) -> Job:
    row = db.execute(_LOCK, {"g": run.generation.id, "d": document_id}).first()
    if row is None:
        raise generations.GenerationClosed
    return as_job(row)


def _lock_or_add(db: Connection, run: Run, ref: DocumentRef) -> Job:
    _require_writable(db, run)
    blank = {**_BLANK, "generation": run.generation.id, "document_id": ref.document_id, "source": ref.source}
    db.execute(upsert(db, jobs).on_conflict_do_nothing(), {**blank, "ref": ref})
    return _lock(db, run, ref.document_id)


def _new_attempt(db: Connection, run: Run, document_id: str) -> int:
    """Called with the job locked, so a document's tokens only grow."""
    attempt = {"generation": run.generation.id, "document_id": document_id, **_holder(run)}
    return cast(int, db.execute(_NEW_ATTEMPT, attempt).scalar_one())


def _change(db: Connection, run: Run, job: Job, **columns: Any) -> None:
    db.execute(_CHANGE, {"g": run.generation.id, "d": job.document_id, "updated_at": time.time(), **columns})


def _next_revision(db: Connection, run: Run) -> int:
    """Taken last, as it makes other commits wait. Under its lock no promotion can slip in."""
    revision = generations.next_revision(db)
    _require_writable(db, run)
    return revision


def _require_writable(db: Connection, run: Run) -> None:
    state = db.scalar(_GENERATION_STATE, {"g": run.generation.id})
    if state not in ("serving", "building") and not (state == "retired" and run.catching_up):
        raise generations.GenerationClosed


def _too_late(db: Connection, run: Run, claimed: Claim, job: Job) -> Outcome:
    """The token was closed by a twin of this attempt, or by something newer."""
    if job.served_token == claimed.token:
        return _finish(db, run, claimed.ref, "indexed")
    if job.token == claimed.token and job.state == "failed":
        return runs.record(db, run.id, job.failure(claimed.ref.source))
    return _finish(db, run, claimed.ref, "superseded")


def _finish(db: Connection, run: Run, ref: DocumentRef, status: Status) -> Outcome:
    return runs.record(db, run.id, Outcome(ref.document_id, ref.source, status))
