"""Which documents' rows in the search stores lag behind the catalog, after a change of metadata or layout."""

import time
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, exists, insert, select

from docbeam.backends.catalog import attributes, checkpoints, documents, jobs, sources
from docbeam.backends.catalog.database import reads, writes
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.catalog.workers import this_worker
from docbeam.schemas import sql
from docbeam.schemas.attributes import is_same_metadata
from docbeam.schemas.index import DocumentFields, Generation

_columns = sql.document_metadata.c
_OUTDATED = select(_columns.document_id).where(_columns.generation == bindparam("g"), _columns.rows_outdated)
_ARE_CURRENT = select(exists().where(_columns.generation == bindparam("g")) & ~exists(_OUTDATED))


@reads
def are_current(db: Connection, generation: int) -> bool:
    """Whether the stores can apply a filter. An empty generation may still have the earlier layout."""
    return bool(db.scalar(_ARE_CURRENT, {"g": generation}))


@reads
def find(db: Connection, generation: int, among: Collection[str] | None, after: str, limit: int) -> list[str]:
    """Return a page of their ids. `among` must itself fit a statement."""
    query = _OUTDATED.where(_columns.document_id > after).order_by(_columns.document_id).limit(limit)
    if among is not None:
        query = query.where(_columns.document_id.in_(among))
    return list(db.scalars(query, {"g": generation}))


@writes
def add_cleanups(db: Connection, generation: int, document_ids: Sequence[str], seconds: float) -> list[int]:
    """Rows that are written again may land after their version was swept, so each needs a clean-up."""
    holder = {"generation": generation, "run_id": "", "worker": this_worker()}
    rows = [holder | {"document_id": name, "lease_until": time.time() + seconds} for name in document_ids]
    return list(db.scalars(insert(sql.attempts).returning(sql.attempts.c.id), rows))


@writes
def mark_written(
    db: Connection, generation: Generation, written: Mapping[str, tuple[int, DocumentFields]]
) -> list[Job]:
    """Record which token and fields each document's rows got. Return the jobs that were replaced meanwhile.

    Fields that have changed since leave the rows outdated, even if a faster writer had caught them up.
    """
    checkpoints.lock_for_changes(db, generation)
    current = jobs.load(db, generation.id, list(written), lock=True)
    sources.load(db, list(written), lock=True)
    served = [name for name, job in current.items() if job.served_token == written[name][0]]
    now = documents.filter_fields(db, generation.id, served)
    same = [name for name in served if is_same_metadata(now[name][0], written[name][1])]
    documents.set_rows_outdated(db, generation.id, set(served) - set(same), True)
    if same:
        documents.set_rows_outdated(db, generation.id, same, False)
        attributes.replace_read(db, generation.id, {name: now[name][1] for name in same})
        # A new revision makes the embedded index replay them, and readers refresh the other stores.
        numbered = zip(same, checkpoints.add(db, generation.id, len(same)), strict=True)
        db.execute(
            jobs.UPDATE_JOB, [{"g": generation.id, "d": name, "revision": each} for name, each in numbered]
        )
    return [job for name, job in current.items() if name not in now]
