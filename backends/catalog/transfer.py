"""Copies documents from one catalog to another: all their rows, a batch at a time."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, Table, delete, func, insert, select, text, union

from docbeam.backends.catalog import checkpoints, jobs, sources
from docbeam.backends.catalog.database import columns_of, in_pages, lock_catalog, reads, upsert, writes
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.catalog.sources import StoredSource
from docbeam.backends.catalog.workers import this_worker
from docbeam.backends.files.paths import path_key, real_path
from docbeam.schemas import sql
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.sql_graph import GRAPH_PARTS, kg_document_heads, kg_graph_versions

Rows = list[dict[str, Any]]
Relocate = Callable[[str], str]  # gives an upload's place in the copy, and any other source as it is

# In the order of their foreign keys. The first kind is for one generation, and the second for all.
_OF_GENERATION = (
    sql.documents,
    sql.document_metadata,
    sql.read_attributes,
    sql.document_chunks,
    sql.document_units,
)
_OF_DOCUMENT = (sql.document_sources, sql.own_attributes, sql.replies)
_UNHELD = {"running": "queued", "cancelling": "cancelled"}  # an upload's state, with no worker on it
_START_SEQUENCE = text(
    "INSERT INTO sqlite_sequence SELECT :name, 0 WHERE :name NOT IN (SELECT name FROM sqlite_sequence)"
)


class Record(NamedTuple):
    """A document's state, without its content."""

    document_id: str
    job: Job | None
    source: StoredSource | None
    units: int = 0

    def is_same(self, other: "Record") -> bool:
        return self._state() == other._state()

    def _state(self) -> tuple[object, ...]:
        job, source = self.job, self.source
        return (
            job and (job.ref, job.state, job.token, job.stamp, job.served_token, job.served_fingerprint),
            job and (job.served_hash, job.reported_failure),
            source and (source.ref, source.extra, source.encoding, source.removed),
        )


@reads
def ids_after(db: Connection, generation: int, after: str) -> list[str]:
    """Return a page of the ids of all documents, also the removed ones, whose metadata is kept."""
    pages = [
        select(table.c.document_id).where(table.c.document_id > after, *where).order_by(table.c.document_id)
        for table, *where in ((sql.document_sources,), (sql.jobs, sql.jobs.c.generation == generation))
    ]
    both = union(*(select(page.limit(1000).subquery()) for page in pages)).subquery()
    return list(db.scalars(select(both.c.document_id).order_by(both.c.document_id).limit(1000)))


def known(db: Connection, generation: int, ids: Sequence[str]) -> set[str]:
    """Return those of the ids that the catalog has a record of."""
    in_sources = select(sql.document_sources.c.document_id).where(sql.document_sources.c.document_id.in_(ids))
    found = set(db.scalars(in_sources))
    return found | set(jobs.load(db, generation, [name for name in ids if name not in found]))


@reads
def records(
    db: Connection, generation: int, ids: Sequence[str], relocate: Relocate = str
) -> dict[str, Record]:
    known, stored, columns = jobs.load(db, generation, ids), sources.load(db, ids), sql.documents.c
    counts = select(columns.document_id, columns.unit_count).where(
        columns.generation == generation, columns.document_id.in_(ids)
    )
    units: dict[str, int] = dict(db.execute(counts).all())

    def moved(ref: DocumentRef) -> DocumentRef:
        return replace(ref, source=relocate(ref.source))

    found = {}
    for name in ids:
        job, source = name in known and _at_rest(known[name]), stored.get(name)
        if job or source:
            found[name] = Record(
                name,
                replace(job, ref=moved(job.ref)) if job else None,
                source and replace(source, ref=moved(source.ref)),
                units.get(name, 0),
            )
    return found


def _at_rest(job: Job) -> Job | None:
    """Leave out an attempt that is under way. The copy's next ingest looks at that file again."""
    if job.state != "running":
        return job
    if job.served_token is None:
        return None
    return replace(job, state="done", token=job.served_token, stamp="", content_hash=job.served_hash or "")


def read(db: Connection, generation: int, batch: Sequence[Record], relocate: Relocate) -> dict[Table, Rows]:
    """Return the documents' rows as the copy should have them, but for their jobs."""
    ids = [record.document_id for record in batch]

    def rows(table: Table, *where: Any) -> Rows:
        return [columns_of(row) for row in db.execute(select(table).where(*where))]

    def of_generation(table: Table) -> Rows:
        return rows(table, table.c.generation == generation, table.c.document_id.in_(ids))

    found = {table: rows(table, table.c.document_id.in_(ids)) for table in _OF_DOCUMENT}
    found |= {table: of_generation(table) for table in _OF_GENERATION}
    keys = {row["vector_key"] for table in (sql.document_chunks, sql.document_units) for row in found[table]}
    found[sql.vectors] = [
        row for page in in_pages(keys) for row in rows(sql.vectors, sql.vectors.c.key.in_(page))
    ]
    graphs = [row["graph_id"] for row in of_generation(kg_document_heads)]
    found[kg_graph_versions] = rows(kg_graph_versions, kg_graph_versions.c.id.in_(graphs))
    found |= {table: rows(table, table.c.graph_id.in_(graphs)) for table in GRAPH_PARTS}
    for row in found[sql.documents]:
        row["source"] = relocate(row["source"])
    for row in found[sql.document_metadata]:
        row["rows_outdated"] = True  # until the stores have them
    for row in found[sql.document_sources]:
        if (source := relocate(row["ref"]["source"])) != row["ref"]["source"]:
            row["ref"] |= {"source": source}
            row |= {"path_key": path_key(source), "real_key": path_key(real_path(source))}
    return found


@writes
def write(
    db: Connection,
    generation: int,
    run_id: str,
    batch: Sequence[Record],
    found: dict[Table, Rows],
    replaced: Collection[str],
) -> None:
    """Replace these documents whole. Each of `replaced` gets a clean-up, for its older version."""
    lock_catalog(db)
    ids = [record.document_id for record in batch]
    for table in (sql.jobs, kg_graph_versions):
        db.execute(delete(table).where(table.c.generation == generation, table.c.document_id.in_(ids)))
    for table in (sql.document_sources, sql.replies):
        db.execute(delete(table).where(table.c.document_id.in_(ids)))
    revisions = checkpoints.add(db, generation, len(batch))
    copies = [
        replace(record.job, revision=revision, lease_until=0).row(generation)
        for record, revision in zip(batch, revisions, strict=True)
        if record.job
    ]
    for table in (sql.vectors, sql.replies):
        if found[table]:
            db.execute(upsert(db, table).on_conflict_do_nothing(), found[table])
    _insert(db, sql.jobs, copies)
    for table in (sql.document_sources, sql.own_attributes, *_OF_GENERATION):
        _insert(db, table, found[table])
    _write_graphs(db, generation, found)
    released = {"generation": generation, "run_id": run_id, "worker": this_worker(), "lease_until": 0}
    _insert(db, sql.attempts, [released | {"document_id": name} for name in ids if name in replaced])


def _write_graphs(db: Connection, generation: int, found: dict[Table, Rows]) -> None:
    """The versions get new ids, which nothing outside the catalog knows."""
    versions, columns = found[kg_graph_versions], kg_graph_versions.c
    if not versions:
        return
    adding = insert(kg_graph_versions).returning(columns.document_id, columns.id)
    heads: dict[str, int] = dict(db.execute(adding, [_without(row, "id") for row in versions]).all())
    new_ids = {row["id"]: heads[row["document_id"]] for row in versions}
    rows = [
        {"generation": generation, "document_id": name, "graph_id": graph} for name, graph in heads.items()
    ]
    _insert(db, kg_document_heads, rows)
    for table in GRAPH_PARTS:
        _insert(db, table, [row | {"graph_id": new_ids[row["graph_id"]]} for row in found[table]])


def last_token(db: Connection, generation: int) -> int:
    columns = sql.jobs.c
    highest = select(func.max(columns.token), func.max(columns.as_of)).where(columns.generation == generation)
    return max(value or 0 for value in db.execute(highest).one())


@writes
def prepare(db: Connection, generation: Generation, token: int) -> None:
    """Add the generation under its own number, and have later numbers and tokens follow the original's."""
    lock_catalog(db)
    row = {
        "id": generation.id,
        "name": generation.name,
        "state": "building",
        "model": generation.model,
        "settings": generation.settings,
        "created_at": time.time(),
    }
    db.execute(upsert(db, sql.generations).on_conflict_do_nothing(), row)
    for table, reached in ((sql.generations, generation.id), (sql.attempts, token)):
        values = {"name": table.name, "reached": reached}
        if db.dialect.name == "sqlite":
            db.execute(_START_SEQUENCE, values)
            db.execute(text("UPDATE sqlite_sequence SET seq = max(seq, :reached) WHERE name = :name"), values)
        else:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            db.execute(select(func.setval(sequence, func.greatest(reached, func.nextval(sequence)))))


def upload_page(db: Connection, after: int) -> Rows:
    query = select(sql.uploads).where(sql.uploads.c.number > after).order_by(sql.uploads.c.number)
    return [columns_of(row) for row in db.execute(query.limit(1000))]


@writes
def write_uploads(db: Connection, page: Rows, relocate: Relocate) -> None:
    """An upload that is under way goes back in the queue."""
    db.execute(delete(sql.uploads).where(sql.uploads.c.id.in_([row["id"] for row in page])))
    rows = [
        _without(row, "number")
        | {"ref": row["ref"] | {"source": relocate(row["ref"]["source"])}}
        | {"state": _UNHELD.get(row["state"], row["state"]), "lease_until": 0}
        for row in page
    ]
    _insert(db, sql.uploads, rows)


@writes
def copy_history(db: Connection, origin: Connection, before: float) -> None:
    """Copy the exclusions, and the history of the runs that had ended by then."""
    db.execute(delete(sql.exclusions))
    _insert(db, sql.exclusions, [columns_of(row) for row in origin.execute(select(sql.exclusions))])
    columns = sql.runs.c
    ended = select(sql.runs).where(columns.summary.is_not(None), columns.finished_at < before)
    if rows := [columns_of(row) for row in origin.execute(ended)]:
        db.execute(upsert(db, sql.runs).on_conflict_do_nothing(), rows)


def _insert(db: Connection, table: Table, rows: Rows) -> None:
    if rows:
        db.execute(insert(table), rows)


def _without(row: dict[str, Any], column: str) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != column}
