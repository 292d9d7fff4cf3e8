"""The queue of jobs that came over HTTP. It is in the catalog, so it outlives the server."""

import time
import uuid
from typing import Any, Literal

import msgspec
from sqlalchemy import ColumnElement, Connection, exists, func, insert, select, update

from docbeam.backends.catalog import attributes
from docbeam.backends.catalog.database import columns_of, lock_catalog, reads, writes
from docbeam.backends.catalog.workers import lease_expired, this_worker
from docbeam.schemas.attributes import is_read, own_attributes, tags_of
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.sql import jobs, uploads
from docbeam.schemas.where import Where, tag_filter

Kind = Literal["upload", "reindex", "ocr"]  # "ocr" turns OCR on for the index, and then re-indexes
# "cancelling": its document was deleted while it ran, so whatever it indexed must go again.
State = Literal["queued", "running", "cancelling", "done", "failed", "cancelled"]

_HELD = ("running", "cancelling")
OPEN = ("queued", *_HELD)


class Upload(msgspec.Struct, frozen=True):
    id: str
    kind: Kind
    ref: DocumentRef
    state: State
    attempts: int
    worker: str
    lease_until: float
    error_code: ErrorCode | None
    error_message: str | None
    created_at: float
    updated_at: float

    def can_run_with(self, other: "Upload") -> bool:
        return (self.kind, self.ref.encoding) == (other.kind, other.ref.encoding)


def new_id() -> str:
    return uuid.uuid4().hex


@writes
def add(db: Connection, job_id: str, kind: Kind, ref: DocumentRef) -> Upload:
    if not load(db, job_id):
        now = time.time()
        row = {"id": job_id, "kind": kind, "document_id": ref.document_id, "ref": ref, "state": "queued"}
        blank = {"attempts": 0, "worker": "", "lease_until": 0, "created_at": now, "updated_at": now}
        db.execute(insert(uploads), row | blank)
    return _where(db, uploads.c.id == job_id)[0]


@reads
def load(db: Connection, job_id: str) -> Upload | None:
    return next(iter(_where(db, uploads.c.id == job_id)), None)


@reads
def recent(
    db: Connection, generation: int, scope: Where, limit: int, job_id: str | None = None
) -> list[Upload]:
    """Return the latest jobs, or the one with this id, of the documents in the scope.

    A job that brings other metadata is about a file that may be out of the scope, so that must pass too.
    """
    query = select(uploads).order_by(uploads.c.number.desc())
    if job_id is not None:
        query = query.where(uploads.c.id == job_id)
    if scope:
        name = uploads.c.document_id
        is_present = exists().where(
            jobs.c.generation == generation, jobs.c.document_id == name, jobs.c.state != "removed"
        )
        query = query.where(is_present, attributes.passes(name, generation, scope))
    own = tag_filter(tuple(clause for clause in scope if not is_read(clause.key)))
    found = map(_upload, db.execute(query.limit(limit)))
    return [
        job for job in found if not job.ref.sets_extra or own.passes(tags_of(own_attributes(job.ref.extra)))
    ]


@reads
def of_document(db: Connection, document_id: str) -> list[Upload]:
    return _where(db, uploads.c.document_id == document_id)


@reads
def any_open(db: Connection) -> bool:
    return bool(db.scalar(select(exists().where(uploads.c.state.in_(OPEN)))))


def count_open(db: Connection) -> int:
    return db.scalar(select(func.count()).where(uploads.c.state.in_(OPEN))) or 0


@writes
def take(db: Connection, limit: int, lease_seconds: float) -> list[Upload]:
    """The oldest free jobs of one kind. A document's jobs go one at a time, in the order that they came."""
    lock_catalog(db)  # its lock keeps two servers from taking the same job
    earlier = uploads.alias("earlier")
    behind = exists().where(
        earlier.c.document_id == uploads.c.document_id,
        earlier.c.number < uploads.c.number,
        earlier.c.state.in_(OPEN),
    )
    free = [
        job
        for job in _where(db, uploads.c.state.in_(OPEN) & ~behind, 10 * limit)
        if job.state == "queued" or lease_expired(job.worker, job.lease_until)
    ]
    # One that was tried before goes alone, so that it cannot take others down with it again.
    batch = [job for job in free if job.can_run_with(free[0]) and not job.attempts][:limit]
    batch = free[:1] if free and free[0].attempts else batch
    lease = {"worker": this_worker(), "lease_until": time.time() + lease_seconds}
    for job in batch:
        state = "running" if job.state == "queued" else job.state
        _change(db, uploads.c.id == job.id, state=state, attempts=job.attempts + 1, **lease)
    return _where(db, uploads.c.id.in_([job.id for job in batch]))


@writes
def finish(
    db: Connection, job_id: str, state: State, code: ErrorCode | None = None, message: str | None = None
) -> bool:
    """False if the job was cancelled meanwhile, or has ended already."""
    held = uploads.c.state == ("cancelling" if state == "cancelled" else "running")
    return _change(db, (uploads.c.id == job_id) & held, state=state, error_code=code, error_message=message)


@writes
def release(db: Connection, job: Upload, *, counted: bool) -> None:
    """Let go of a job without an outcome, so that it is taken again."""
    one = uploads.c.id == job.id
    _change(db, one & uploads.c.state.in_(_HELD), lease_until=0, attempts=job.attempts - (not counted))
    _change(db, one & (uploads.c.state == "running"), state="queued")


@writes
def cancel(db: Connection, document_id: str) -> bool:
    """Whether the document had an open job."""
    lock_catalog(db)
    own = uploads.c.document_id == document_id
    queued = _change(db, own & (uploads.c.state == "queued"), state="cancelled")
    return _change(db, own & (uploads.c.state == "running"), state="cancelling") or queued


def _change(db: Connection, which: ColumnElement[bool], **columns: Any) -> bool:
    return bool(db.execute(update(uploads).where(which).values(updated_at=time.time(), **columns)).rowcount)


def _where(db: Connection, which: ColumnElement[bool], limit: int | None = None) -> list[Upload]:
    return [
        _upload(row)
        for row in db.execute(select(uploads).where(which).order_by(uploads.c.number).limit(limit))
    ]


def _upload(row: Any) -> Upload:
    return msgspec.convert(columns_of(row), Upload)
