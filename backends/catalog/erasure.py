"""Deletes what the catalog still knows of removed documents. Only while no other run is in progress."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, exists, select, text, update

from docbeam.backends.catalog import runs as run_records
from docbeam.backends.catalog.database import Catalog, reads, writes
from docbeam.backends.catalog.jobs import Job, as_job
from docbeam.backends.catalog.uploads import OPEN
from docbeam.schemas.sql import (
    attempts,
    document_sources,
    generations,
    jobs,
    run_counters,
    runs,
    uploads,
)
from docbeam.schemas.sql_graph import ALL_TABLES

_other = jobs.alias("other")
_IN_ANY_GENERATION = _other.c.generation.in_(select(generations.c.id))
_QUALIFIED_NAMES = text(
    "SELECT (pg_identify_object('pg_class'::regclass, name, 0)).identity "
    "FROM unnest(CAST(:tables AS regclass[])) AS name"
)


@reads
def outlived(db: Connection, serving: int, generation: int, after: str) -> list[Job]:
    """Return a page of the generation's documents that the serving one has removed since."""
    listed_before = exists().where(runs.c.id == jobs.c.run_id, runs.c.started_at < _other.c.updated_at)
    removed = exists().where(
        _other.c.generation == serving,
        _other.c.document_id == jobs.c.document_id,
        _other.c.state == "removed",
        (jobs.c.token < _other.c.token) | listed_before,
    )
    query = select(jobs).where(
        jobs.c.generation == generation, jobs.c.state != "removed", jobs.c.document_id > after, removed
    )
    return [as_job(row) for row in db.execute(query.order_by(jobs.c.document_id).limit(1000))]


@reads
def erasable(db: Connection) -> list[str]:
    """Return the ids of the documents that no generation holds, and that no open upload will bring back."""
    found = set[str]()
    for table in (document_sources, jobs, uploads):
        name = table.c.document_id
        held = exists().where(_IN_ANY_GENERATION, _other.c.document_id == name, _other.c.state != "removed")
        coming = name.in_(select(uploads.c.document_id).where(uploads.c.state.in_(OPEN)).correlate(None))
        found.update(db.scalars(select(name).where(~held, ~coming)))
    return sorted(found)


@reads
def has_pending_cleanups(db: Connection, document_ids: Sequence[str]) -> bool:
    return bool(db.scalar(select(exists().where(attempts.c.document_id.in_(document_ids)))))


@writes
def erase(db: Connection, document_ids: Sequence[str]) -> None:
    db.execute(
        delete(jobs).where(
            jobs.c.generation.in_(select(generations.c.id)), jobs.c.document_id.in_(document_ids)
        )
    )
    db.execute(delete(uploads).where(uploads.c.document_id.in_(document_ids), uploads.c.state.not_in(OPEN)))
    db.execute(delete(document_sources).where(document_sources.c.document_id.in_(document_ids)))


@writes
def forget_scopes(db: Connection, counter_prefix: str) -> None:
    """Delete the names of sources and documents from the records of past runs."""
    for record in map(run_records.as_record, db.execute(select(runs)).all()):
        summary = record.summary and record.summary | {"named": []}
        config: dict[str, object] = record.config | {"scope": {}}
        db.execute(update(runs).where(runs.c.id == record.id).values(config=config, summary=summary))
    db.execute(delete(run_counters).where(run_counters.c.name.startswith(counter_prefix)))


def vacuum(catalog: Catalog) -> None:
    """Let go of deleted rows. SQLite rewrites its file; PostgreSQL marks their room as free."""
    if catalog.is_sqlite:
        catalog.outside_transaction("VACUUM")
        return
    with catalog.reading() as db:  # where the search path is set
        names = db.scalars(_QUALIFIED_NAMES, {"tables": list(ALL_TABLES)}).all()
    catalog.outside_transaction(f"VACUUM (INDEX_CLEANUP ON) {', '.join(names)}")
