"""A run's records: its documents and its counters. Reports come from here on every runner."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Literal

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, select, text, update

from docbeam.backends.catalog.database import columns_of, lock_catalog, reads, upsert, writes
from docbeam.backends.catalog.workers import is_dead, this_worker
from docbeam.schemas.errors import TRANSIENT, DocbeamError, ErrorCode, Unavailable
from docbeam.schemas.jobs import DocumentRef, Outcome, Status
from docbeam.schemas.sql import (
    documents,
    generations,
    jobs,
    run_counters,
    run_documents,
    run_passed_over,
    runs,
)

RunState = Literal["running", "detached", "finished", "stopped"]

_KEPT_RUNS, _KEPT_IN_HISTORY = 100, 1000
# What the outcome of a twin or a late attempt must not undo.
_NOT_OUTRANKED = """NOT (
    excluded.status = 'unchanged' AND run_documents.status = 'indexed'
    OR excluded.status IN ('busy', 'superseded')
        AND run_documents.status IN ('indexed', 'unchanged', 'removed')
    OR excluded.status = 'superseded' AND run_documents.status = 'failed'
)"""
_IS_OPEN = runs.c.state.in_(["running", "detached"])
_FAILURE = jobs.c.error_code + ":" + jobs.c.content_hash


class RunRecord(msgspec.Struct, frozen=True):
    id: str
    state: RunState
    worker: str
    config: dict[str, Any]
    started_at: float
    finished_at: float | None
    summary: dict[str, Any] | None = None

    @property
    def generation(self) -> int | None:
        number: int | None = self.config.get("run", {}).get("generation", {}).get("id")
        return number

    @property
    def is_live(self) -> bool:
        return self.state == "detached" or (self.state == "running" and not is_dead(self.worker))


class Failure(msgspec.Struct, frozen=True):
    document_id: str
    source: str
    code: ErrorCode
    message: str
    known: bool  # an earlier run reported it, for the same content


@writes
def start(db: Connection, run_id: str, config: dict[str, Any], summary: dict[str, Any] | None = None) -> None:
    """Record a run, and delete the lists of killed runs and the oldest records.

    A run whose config says `exclusive` overlaps no other: whichever comes second is refused.
    """
    lock_catalog(db)
    for earlier in map(as_record, db.execute(select(runs).where(_IS_OPEN)).all()):
        if not earlier.is_live:
            killed = earlier.summary and earlier.summary | {"killed": True}
            db.execute(update(runs).where(runs.c.id == earlier.id).values(summary=killed))
            end(db, earlier.id, "stopped")
        elif earlier.id != run_id:
            _refuse_overlap(config, earlier)
    newest = select(runs.c.id).order_by(runs.c.started_at.desc()).correlate(None)
    in_history = newest.where(runs.c.summary.is_not(None)).limit(_KEPT_IN_HISTORY)
    db.execute(
        delete(runs).where(
            ~_IS_OPEN, runs.c.id.not_in(newest.limit(_KEPT_RUNS)), runs.c.id.not_in(in_history)
        )
    )
    row = {
        "id": run_id,
        "state": "running",
        "worker": this_worker(),
        "config": config,
        "summary": summary,
        "started_at": time.time(),
    }
    db.execute(upsert(db, runs).on_conflict_do_nothing(), row)


def _refuse_overlap(config: dict[str, Any], live: RunRecord) -> None:
    if_dead = f"if it is dead, end it with `docbeam finish {live.id} --abandon`."
    if config.get("exclusive"):
        raise DocbeamError(
            f"A run is in progress, and this command overlaps none. Run again after it ends; {if_dead}"
        )
    if live.config.get("exclusive"):
        command = (live.summary or {}).get("command", "index clean")
        raise Unavailable(f"`docbeam {command}` is in progress. Run again after it ends; {if_dead}")


@writes
def set_state(db: Connection, run_id: str, state: RunState) -> None:
    db.execute(update(runs).where(runs.c.id == run_id).values(state=state))


@reads
def is_detached(db: Connection, run_id: str) -> bool:
    return bool(db.scalar(select(runs.c.state).where(runs.c.id == run_id)) == "detached")


@writes
def end(db: Connection, run_id: str, state: RunState) -> None:
    db.execute(update(runs).where(runs.c.id == run_id).values(state=state, finished_at=time.time()))
    clear_documents(db, run_id)


@writes
def clear_documents(db: Connection, run_id: str) -> None:
    for table in (run_documents, run_passed_over):
        db.execute(delete(table).where(table.c.run_id == run_id))


@reads
def recent(db: Connection) -> list[RunRecord]:
    """Return the runs that are open, and the latest others, the newest first."""
    newest = select(runs.c.id).order_by(runs.c.started_at.desc()).limit(_KEPT_RUNS).correlate(None)
    query = select(runs).where(_IS_OPEN | runs.c.id.in_(newest)).order_by(runs.c.started_at.desc())
    return [as_record(row) for row in db.execute(query)]


def as_record(row: Row[*tuple[Any, ...]]) -> RunRecord:
    return msgspec.convert(columns_of(row), RunRecord)


def enlist(db: Connection, run_id: str, entries: Sequence[tuple[DocumentRef, Outcome]]) -> dict[str, str]:
    """Put documents on the run's list, and return the source that holds each id. Rows' text is left out."""
    rows = [
        {**_row(run_id, outcome), "ref": replace(ref, text=None) if outcome.status == "pending" else None}
        for ref, outcome in entries
    ]
    statement = upsert(db, run_documents)
    changed_again = (statement.excluded.status == "pending") & (
        statement.excluded.source == run_documents.c.source
    )
    changes = {name: statement.excluded[name] for name in ("status", "ref", "error_code", "error_message")}
    db.execute(
        statement.on_conflict_do_update(
            index_elements=["run_id", "document_id"], set_=changes, where=changed_again
        ),
        sorted(rows, key=itemgetter("document_id")),  # so that two workers with ids in common cannot deadlock
    )
    holders = select(run_documents.c.document_id, run_documents.c.source).where(
        run_documents.c.run_id == run_id,
        run_documents.c.document_id.in_([row["document_id"] for row in rows]),
    )
    return {row.document_id: row.source for row in db.execute(holders)}


@writes
def record(db: Connection, run_id: str, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    statement = upsert(db, run_documents)
    changes = {name: statement.excluded[name] for name in ("source", "status", "error_code", "error_message")}
    db.execute(
        statement.on_conflict_do_update(
            index_elements=["run_id", "document_id"], set_=changes, where=text(_NOT_OUTRANKED)
        ),
        [_row(run_id, outcome) for outcome in sorted(outcomes, key=attrgetter("document_id"))],
    )


def forget(db: Connection, run_id: str, document_ids: Sequence[str]) -> None:
    db.execute(
        delete(run_documents).where(
            run_documents.c.run_id == run_id, run_documents.c.document_id.in_(document_ids)
        )
    )


@reads
def unfinished(
    db: Connection, run_id: str, after: str = "", *, failed_too: bool, among: Sequence[str] | None = None
) -> list[DocumentRef]:
    """Return a page of the documents that are not done yet, and perhaps of the transient failures."""
    wanted: ColumnElement[bool] = run_documents.c.status.in_(["pending", "busy"])
    if failed_too:
        wanted |= run_documents.c.error_code.in_(TRANSIENT)
    query = select(run_documents.c.ref).where(
        run_documents.c.run_id == run_id,
        run_documents.c.document_id > after if among is None else run_documents.c.document_id.in_(among),
        run_documents.c.ref.is_not(None),
        wanted,
    )
    refs = db.scalars(query.order_by(run_documents.c.document_id).limit(1000))
    return [msgspec.convert(ref, DocumentRef) for ref in refs]


@reads
def statuses(db: Connection, run_id: str) -> dict[Status, int]:
    query = select(run_documents.c.status, func.count()).where(run_documents.c.run_id == run_id)
    return dict(db.execute(query.group_by(run_documents.c.status)).all())


@reads
def failures(db: Connection, run_id: str, generation: int) -> list[Failure]:
    job = (jobs.c.generation == generation) & (jobs.c.document_id == run_documents.c.document_id)
    any_generation = jobs.alias()
    known = exists().where(
        any_generation.c.generation.in_(select(generations.c.id)),
        any_generation.c.document_id == jobs.c.document_id,
        any_generation.c.reported_failure == _FAILURE,
        jobs.c.error_code != ErrorCode.INTERNAL_ERROR,  # a bug of ours is never old news
    )
    query = (
        select(run_documents, known.label("known"))
        .outerjoin(jobs, job)
        .where(run_documents.c.run_id == run_id, run_documents.c.status == "failed")
    )
    return [
        Failure(row.document_id, row.source, ErrorCode(row.error_code), row.error_message, bool(row.known))
        for row in db.execute(query.order_by(run_documents.c.source))
    ]


@writes
def mark_reported(db: Connection, run_id: str, generation: int) -> None:
    """A failure becomes old news only once a report has named it, not when a killed run met it."""
    failed = select(run_documents.c.document_id).where(
        run_documents.c.run_id == run_id, run_documents.c.status == "failed"
    )
    named = (jobs.c.generation == generation) & (jobs.c.state == "failed") & jobs.c.document_id.in_(failed)
    db.execute(update(jobs).where(named).values(reported_failure=_FAILURE))


@reads
def written(db: Connection, run_id: str, generation: int) -> tuple[int, int]:
    """The segments and the chunks of the documents that the run indexed."""
    sums = select(func.sum(documents.c.segment_count), func.sum(documents.c.chunk_count))
    query = sums.join(run_documents, run_documents.c.document_id == documents.c.document_id).where(
        run_documents.c.run_id == run_id,
        run_documents.c.status == "indexed",
        documents.c.generation == generation,
    )
    segments, chunks = db.execute(query).one()
    return int(segments or 0), int(chunks or 0)


@reads
def lacking(
    db: Connection, run_id: str, generation: int, what: Literal["unread_pages", "skipped", "warnings"]
) -> list[tuple[str, str, Any]]:
    """Return the id, the source and that column of each of the run's documents that has a value in it."""
    # As a join, SQLite would walk the whole index for a run of one document.
    listed = select(run_documents.c.document_id).where(
        run_documents.c.run_id == run_id, run_documents.c.status != "failed"
    )
    query = select(documents.c.document_id, documents.c.source, documents.c[what]).where(
        documents.c.generation == generation,
        documents.c.document_id.in_(listed),
        documents.c[what].is_not(None),
    )
    return [(row.document_id, row.source, getattr(row, what)) for row in db.execute(query)]


@writes
def count(db: Connection, run_id: str, amounts: Mapping[str, float]) -> None:
    statement = upsert(db, run_counters)
    adding = statement.on_conflict_do_update(
        index_elements=["run_id", "name"], set_={"value": run_counters.c.value + statement.excluded.value}
    )
    rows = [
        {"run_id": run_id, "name": f"{name}\t{this_worker()}", "value": amounts[name]}
        for name in sorted(amounts)
    ]
    db.execute(adding, rows)


@reads
def counters(db: Connection, run_id: str) -> dict[str, float]:
    query = select(run_counters.c.name, run_counters.c.value).where(run_counters.c.run_id == run_id)
    totals: dict[str, float] = defaultdict(float)
    for name, value in db.execute(query):
        totals[name.rsplit("\t", 1)[0]] += value
    return dict(totals)


def _row(run_id: str, outcome: Outcome) -> dict[str, Any]:
    return {
        "run_id": run_id,
        "document_id": outcome.document_id,
        "source": outcome.source,
        "status": outcome.status,
        "error_code": outcome.code,
        "error_message": outcome.message,
    }
