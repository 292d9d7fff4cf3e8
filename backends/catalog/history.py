"""The history of runs, and how far a run in progress has come."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, case, func, select, update

from docbeam.backends.catalog.database import reads, writes
from docbeam.backends.catalog.runs import RunRecord, as_record
from docbeam.schemas.sql import jobs, run_documents, runs


class Amount(NamedTuple):
    documents: int = 0
    size: float = 0


class Work(NamedTuple):
    """The documents that a run found to need work."""

    total: Amount
    left: Amount
    recent: Amount  # ended since a given time


@writes
def add_to_summary(db: Connection, run_id: str, fields: dict[str, Any]) -> None:
    """A run that has no summary is no part of the history, and stays out of it."""
    if (summary := db.scalar(select(runs.c.summary).where(runs.c.id == run_id))) is not None:
        db.execute(update(runs).where(runs.c.id == run_id).values(summary=summary | fields))


@reads
def latest(db: Connection, limit: int | None = None) -> list[RunRecord]:
    query = select(runs).where(runs.c.summary.is_not(None)).order_by(runs.c.started_at.desc())
    return [as_record(row) for row in db.execute(query.limit(limit))]


@reads
def work(db: Connection, run_id: str, generation: int, since: float) -> Work:
    job = (jobs.c.generation == generation) & (jobs.c.document_id == run_documents.c.document_id)
    stage = case(
        (run_documents.c.status.in_(["pending", "busy"]), "left"),
        (jobs.c.updated_at >= since, "recent"),
        else_="earlier",
    )
    listed = (
        select(stage.label("stage"), run_documents.c.ref["size"].as_float().label("size"))
        .select_from(run_documents.outerjoin(jobs, job))
        .where(run_documents.c.run_id == run_id, run_documents.c.ref.is_not(None))
        .subquery()
    )
    sums = select(listed.c.stage, func.count(), func.sum(listed.c.size)).group_by(listed.c.stage)
    found = {name: Amount(count, size or 0) for name, count, size in db.execute(sums)}
    total = Amount(sum(each.documents for each in found.values()), sum(each.size for each in found.values()))
    return Work(total, found.get("left", Amount()), found.get("recent", Amount()))
