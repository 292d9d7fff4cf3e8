"""A document's record in one generation: its latest attempt, and its last commit."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, Row, bindparam, select, update

from docbeam.backends.catalog.database import columns_of, in_pages, reads
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.index import Sweep, fingerprint
from docbeam.schemas.jobs import DocumentRef, Outcome, Run
from docbeam.schemas.sql import jobs

UPDATE_JOB = update(jobs).where(jobs.c.generation == bindparam("g"), jobs.c.document_id == bindparam("d"))


class Job(msgspec.Struct, frozen=True):
    document_id: str
    ref: DocumentRef
    state: Literal["running", "done", "failed", "removed"] = "removed"
    token: int = 0
    attempts: int = 0
    stamp: str = ""
    content_hash: str = ""
    fingerprint: str = ""
    run_id: str = ""
    worker: str = ""
    lease_until: float = 0
    updated_at: float = 0
    error_code: ErrorCode | None = None
    error_message: str | None = None
    reported_failure: str | None = None
    served_token: int | None = None
    served_hash: str | None = None
    served_fingerprint: str | None = None
    as_of: int | None = None
    revision: int | None = None
    has_artifacts: bool = False  # whether any attempt may have written stage files

    @property
    def sweep(self) -> Sweep:
        below = self.token if self.state == "running" else self.token + 1
        return Sweep(self.document_id, below, self.served_token)

    def is_open(self, token: int) -> bool:
        return self.state == "running" and self.token == token

    def would_fail_again(self, run: Run, ref: DocumentRef, result_fingerprint: str) -> bool:
        """Whether its failure is permanent, given the same content."""
        permanent = self.state == "failed" and self.error_code and not self.error_code.retryable
        same = self.fingerprint == attempt_fingerprint(run, result_fingerprint)
        return bool(permanent and same and not (run.force or ref.retry))

    def failure(self, source: str) -> Outcome:
        return Outcome(self.document_id, source, "failed", self.error_code, self.error_message)

    def row(self, generation: int) -> dict[str, Any]:
        place = {"generation": generation, "source": self.ref.source, "manifest": self.ref.manifest}
        return msgspec.structs.asdict(self) | place


@reads
def load(
    db: Connection, generation: int, document_ids: Sequence[str], *, lock: bool = False
) -> dict[str, Job]:
    """Locks are taken in id order, so that two batches with documents in common cannot deadlock."""
    query = select(jobs).where(jobs.c.generation == generation)
    if lock:
        query = query.order_by(jobs.c.document_id).with_for_update()
    return {
        row.document_id: as_job(row)
        for page in in_pages(sorted(document_ids))
        for row in db.execute(query.where(jobs.c.document_id.in_(page)))
    }


@reads
def page(db: Connection, generation: int, after: str = "", limit: int = 1000) -> list[Job]:
    query = select(jobs).where(jobs.c.generation == generation, jobs.c.document_id > after)
    return [as_job(row) for row in db.execute(query.order_by(jobs.c.document_id).limit(limit))]


def as_job(row: Row[*tuple[Any, ...]]) -> Job:
    columns = columns_of(row)
    columns["ref"].pop("extra", None)  # catalog 0001 kept a copy here, which may be outdated
    return msgspec.convert(columns, Job)


def attempt_fingerprint(run: Run, result_fingerprint: str) -> str:
    """Limits shape no result, but a change to them may mend a failure."""
    return fingerprint(result_fingerprint, run.settings.limits)
