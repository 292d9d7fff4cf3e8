"""What the query side reads from the catalog. Every function joins the caller's snapshot."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import JSON, Connection, Row, Select, Table, bindparam, column, func, select, tuple_

from docbeam.backends.catalog.database import in_pages
from docbeam.backends.catalog.documents import as_chunk
from docbeam.backends.catalog.jobs import Job, as_job
from docbeam.schemas.document import Chunk, Segment
from docbeam.schemas.search import Filters
from docbeam.schemas.sql import document_chunks, document_metadata, document_units, documents, jobs, vectors
from docbeam.schemas.text import canonical

Place = tuple[str, int]  # a document's id, and a position among its units


class Version(NamedTuple):
    token: int
    revision: int
    chunk_count: int
    unit_count: int


class Unit(NamedTuple):
    chunk_index: int  # the chunk that it is, or leads to
    text: str
    vector: bytes
    is_chunk: bool = True


def passing(
    db: Connection, generation: int, filters: Filters, among: Collection[str] | None = None
) -> set[str]:
    """The ids of the documents that the filters let through."""
    query = (
        select(documents.c.document_id).join(document_metadata).where(documents.c.generation == generation)
    )
    if filters.year_from is not None:
        query = query.where(document_metadata.c.publication_year >= filters.year_from)
    if filters.year_to is not None:
        query = query.where(document_metadata.c.publication_year <= filters.year_to)
    if filters.documents:
        query = query.where(documents.c.document_id.in_([canonical(each) for each in filters.documents]))
    if among is not None:
        query = query.where(documents.c.document_id.in_(list(among)))
    if filters.author or filters.source:
        return _passing_by_name(db, query, filters)
    return set(db.scalars(query))


def _passing_by_name(db: Connection, query: Select[Any], filters: Filters) -> set[str]:
    """In Python, since the databases disagree on case beyond ASCII, and paths may be decomposed."""
    author, source = (_folded(text or "") for text in (filters.author, filters.source))
    names = (documents.c.source, document_metadata.c.authors_ko, document_metadata.c.authors_en)
    return {
        document_id
        for document_id, location, korean, english in db.execute(query.add_columns(*names))
        if source in _folded(location.rpartition("/")[2] if filters.names_only else location)
        and (not author or any(author in _folded(name) for name in (korean or []) + (english or [])))
    }


def _folded(text: str) -> str:
    return canonical(text).casefold().strip()


_VERSIONS = (
    select(
        documents.c.document_id,
        documents.c.token,
        jobs.c.revision,
        documents.c.chunk_count,
        documents.c.unit_count,
    )
    .join(jobs)
    .where(documents.c.generation == bindparam("g"), documents.c.document_id.in_(bindparam("ids")))
)


def versions(db: Connection, generation: int, document_ids: Iterable[str]) -> dict[str, Version]:
    return {
        row[0]: Version(*row[1:])
        for ids in in_pages(list(document_ids))
        for row in db.execute(_VERSIONS, {"g": generation, "ids": ids})
    }


def units(
    db: Connection, generation: int, chunks: Iterable[Place], others: Iterable[Place]
) -> dict[Place, Unit]:
    found = {
        (row.document_id, row.chunk_index): Unit(
            row.chunk_index, f"{row.context}\n{row.text}" if row.context else row.text, row.vector
        )
        for row in _at(db, _CHUNK_UNITS, generation, chunks)
    }
    for row in _at(db, _OTHER_UNITS, generation, others):
        found[row.document_id, row.position] = Unit(row.chunk_index, row.text, row.vector, is_chunk=False)
    return found


def chunks(db: Connection, generation: int, places: Iterable[Place]) -> dict[Place, Chunk]:
    return {(row.document_id, row.chunk_index): as_chunk(row) for row in _at(db, _CHUNKS, generation, places)}


def segment(db: Connection, generation: int, document_id: str, index: int) -> Segment | None:
    """Without its text. The database picks it out, so a long document's layout is not sent whole."""
    query = select(documents.c.segments[index]).where(
        documents.c.generation == generation, documents.c.document_id == document_id
    )
    stored = db.scalar(query)
    return msgspec.convert(stored, Segment) if stored else None


def text(db: Connection, generation: int, document_id: str) -> str | None:
    query = select(documents.c.text).where(
        documents.c.generation == generation, documents.c.document_id == document_id
    )
    found: str | None = db.scalar(query)
    return found


def listing(db: Connection, generation: int, state: str | None, after: str, limit: int) -> list[Job]:
    wanted = jobs.c.state == state if state else jobs.c.state != "removed"
    query = select(jobs).where(jobs.c.generation == generation, wanted, jobs.c.document_id > after)
    return [as_job(row) for row in db.execute(query.order_by(jobs.c.document_id).limit(limit))]


def _by_place(table: Table, query: Select[Any]) -> dict[str, Select[Any]]:
    """The places go in as one JSON array, so that each is one probe of the key and the plan is cached."""
    position = list(table.primary_key)[-1]
    statements = {}
    for dialect, elements in (("sqlite", func.json_each), ("postgresql", func.json_array_elements)):
        places = elements(bindparam("places", type_=JSON)).table_valued(column("value", JSON))
        wanted = select(places.c.value[0].as_string(), places.c.value[1].as_integer())
        statements[dialect] = query.where(
            table.c.generation == bindparam("g"), tuple_(table.c.document_id, position).in_(wanted)
        )
    return statements


def _at(
    db: Connection, statements: dict[str, Select[Any]], generation: int, places: Iterable[Place]
) -> Sequence[Row[*tuple[Any, ...]]]:
    wanted = list(places)
    return (
        db.execute(statements[db.dialect.name], {"g": generation, "places": wanted}).all() if wanted else []
    )


_CHUNKS = _by_place(document_chunks, select(document_chunks))
_CHUNK_UNITS = _by_place(
    document_chunks,
    select(document_chunks.c["document_id", "chunk_index", "context", "text"], vectors.c.vector).join(
        vectors
    ),
)
_OTHER_UNITS = _by_place(document_units, select(document_units, vectors.c.vector).join(vectors))
