"""Pending clean-ups of dead versions. Each claim and each removal adds one, which its worker then runs."""

import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, Table, delete, func, select, update

from docbeam.backends.catalog import jobs as job_rows
from docbeam.backends.catalog.database import in_pages, reads, writes
from docbeam.backends.catalog.workers import is_dead, lease_expired, this_worker
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.jobs import Run
from docbeam.schemas.sql import attempts, jobs

_RELEASED = 0


@writes
def take_abandoned(db: Connection, generation: int) -> dict[int, str]:
    """The document of each attempt whose holder is gone. Claims that dead holders left are closed.

    A claim whose lease has merely run out stays open, since its holder may still commit.
    """
    pending = db.execute(select(attempts).where(attempts.c.generation == generation)).all()
    abandoned = {row.id: row.document_id for row in pending if lease_expired(row.worker, row.lease_until)}
    still_open = set()
    for job in job_rows.load(db, generation, sorted(set(abandoned.values()))).values():
        if job.state == "running" and not (_is_orphan(job) and _close(db, generation, job)):
            still_open.add(job.document_id)
    return {attempt: document for attempt, document in abandoned.items() if document not in still_open}


@writes
def complete(db: Connection, attempt_ids: Sequence[int]) -> None:
    for ids in in_pages(attempt_ids):
        db.execute(delete(attempts).where(attempts.c.id.in_(ids)))


@writes
def defer(db: Connection, attempt_ids: Sequence[int]) -> None:
    """Release these clean-ups so that another worker can run them."""
    for ids in in_pages(attempt_ids):
        db.execute(update(attempts).where(attempts.c.id.in_(ids)).values(lease_until=_RELEASED))


@writes
def release(db: Connection, run_id: str, generation: int) -> None:
    """Give up a run's leases, so that nobody waits for them even if this process lives on."""
    held = select(attempts.c.document_id).where(attempts.c.run_id == run_id)
    mine = (jobs.c.generation == generation) & jobs.c.document_id.in_(held) & (jobs.c.run_id == run_id)
    db.execute(update(jobs).where(mine).values(lease_until=_RELEASED))
    db.execute(update(attempts).where(attempts.c.run_id == run_id).values(lease_until=_RELEASED))


@writes
def renew(db: Connection, run: Run) -> None:
    """Extend the leases that this process holds in the run."""
    until = time.time() + run.settings.jobs.lease_seconds

    def held(table: Table) -> ColumnElement[bool]:
        return (
            (table.c.run_id == run.id)
            & (table.c.worker == this_worker())
            & (table.c.lease_until != _RELEASED)
        )

    # Rows that others have locked are skipped: waiting for them, in no order, could deadlock.
    in_generation = jobs.c.generation == run.generation.id
    running = select(jobs.c.document_id).where(
        in_generation,
        jobs.c.document_id.in_(select(attempts.c.document_id).where(held(attempts))),
        held(jobs),
    )
    free_jobs = jobs.c.document_id.in_(running.with_for_update(skip_locked=True, of=jobs))
    db.execute(update(jobs).where(in_generation, free_jobs).values(lease_until=until))
    free_attempts = attempts.c.id.in_(
        select(attempts.c.id).where(held(attempts)).with_for_update(skip_locked=True)
    )
    db.execute(update(attempts).where(free_attempts).values(lease_until=until))


@reads
def count_open(db: Connection, run_id: str) -> int:
    return db.scalar(select(func.count()).where(attempts.c.run_id == run_id)) or 0


def _is_orphan(job: job_rows.Job) -> bool:
    return job.lease_until == _RELEASED or is_dead(job.worker)


def _close(db: Connection, generation: int, job: job_rows.Job) -> bool:
    untouched = (jobs.c.attempts == job.attempts) & (jobs.c.state == "running")
    closing = update(jobs).where(
        jobs.c.generation == generation, jobs.c.document_id == job.document_id, untouched
    )
    message = "The run stopped before this document was done. Run the same command again."
    return bool(
        db.execute(
            closing.values(state="failed", error_code=ErrorCode.INTERRUPTED, error_message=message)
        ).rowcount
    )
