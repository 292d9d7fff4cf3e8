"""What the query side reads from the catalog. Every function joins the caller's snapshot."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    JSON,
    Connection,
    LargeBinary,
    Row,
    Select,
    Table,
    Text,
    bindparam,
    cast,
    column,
    func,
    select,
    true,
    tuple_,
)

from docbeam.backends.catalog import attributes
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.catalog.documents import CHUNK_COLUMNS, ONE_DOCUMENT, as_chunk
from docbeam.schemas.document import Chunk, Segment
from docbeam.schemas.index import UnitKind
from docbeam.schemas.search import Filters
from docbeam.schemas.sql import document_chunks, document_metadata, document_units, documents, jobs, vectors
from docbeam.schemas.text import canonical, file_name, folded, unspaced_name
from docbeam.schemas.where import Where

Place = tuple[str, int]  # a document's id, and a position among its units


class Version(NamedTuple):
    token: int
    revision: int
    chunk_count: int
    unit_count: int
    outdated: bool  # its file has a newer version, which failed
    source: str
    title: str  # in both languages, a line each


class Unit(NamedTuple):
    kind: UnitKind
    chunk_index: int  # the chunk that it is, or leads to
    text: str
    vector: bytes
    term_ids: bytes | None


class Outline(NamedTuple):
    """Where a chunk stands. Equal paths are equal as text, so they are left undecoded."""

    chunk_index: int
    segment_index: int
    section_path: str


def passing(
    db: Connection, generation: int, filters: Filters, where: Where, among: Collection[str] | None = None
) -> Iterator[str]:
    """Give the ids of the documents that pass `where`, and the filters' ids, author and source."""
    query = select(documents.c.document_id).where(
        documents.c.generation == generation, attributes.passes(documents.c.document_id, generation, where)
    )
    if filters.author:
        query = query.join(document_metadata)
    if filters.documents is not None:
        listed = set(map(canonical, filters.documents))
        among = listed if among is None else listed.intersection(among)
    if among is None:
        yield from _passing_by_name(db, query, filters)
    for ids in in_pages(among or ()):
        yield from _passing_by_name(db, query.where(documents.c.document_id.in_(ids)), filters)


def _passing_by_name(db: Connection, query: Select[Any], filters: Filters) -> Iterator[str]:
    """In Python, since the databases disagree on case beyond ASCII, and paths may be decomposed."""
    author, source = _unspaced(filters.author or ""), _folded(filters.source or "")
    authors = document_metadata.c["authors_ko", "authors_en"] if author else ()
    with db.execute(query.add_columns(documents.c.source, *authors)) as rows:
        for document_id, location, *names in rows:
            if source and source not in _folded(file_name(location) if filters.names_only else location):
                continue
            if not author or any(author in _unspaced(name) for each in names for name in each or ()):
                yield document_id


def _folded(text: str) -> str:
    return folded(text).strip()


def _unspaced(name: str) -> str:
    return unspaced_name(_folded(name))


_VERSIONS = (
    select(
        documents.c.document_id,
        documents.c.token,
        jobs.c.revision,
        documents.c.chunk_count,
        documents.c.unit_count,
        jobs.c.state == "failed",
        documents.c.source,
        func.coalesce(document_metadata.c.title_ko, "")
        + "\n"
        + func.coalesce(document_metadata.c.title_en, ""),
    )
    .select_from(documents.join(jobs).join(document_metadata))
    .where(documents.c.generation == bindparam("g"), documents.c.document_id.in_(bindparam("ids")))
)


def versions(db: Connection, generation: int, document_ids: Iterable[str]) -> dict[str, Version]:
    return {
        row[0]: Version(*row[1:])
        for ids in in_pages(document_ids)
        for row in db.execute(_VERSIONS, {"g": generation, "ids": ids})
    }


def units(
    db: Connection, generation: int, chunks: Iterable[Place], others: Iterable[Place]
) -> dict[Place, Unit]:
    found = {
        (document_id, index): Unit(
            "chunk", index, f"{context}\n{text}" if context else text, vector, term_ids
        )
        for document_id, index, context, text, vector, term_ids in _at(db, _CHUNK_UNITS, generation, chunks)
    }
    for document_id, position, *unit in _at(db, _OTHER_UNITS, generation, others):
        found[document_id, position] = Unit(*unit)
    return found


def chunks(db: Connection, generation: int, places: Iterable[Place]) -> dict[Place, Chunk]:
    return {(row[-1], row[0]): as_chunk(row) for row in _at(db, _CHUNKS, generation, places)}


def outline(db: Connection, generation: int, document_id: str) -> list[Outline]:
    """In the order of the text."""
    table = document_chunks.c
    query = select(table.chunk_index, table.segment_index, cast(table.section_path, Text)).where(
        table.generation == generation, table.document_id == document_id
    )
    return list(map(Outline._make, db.execute(query.order_by(table.start_offset, table.chunk_index)).all()))


def segments(db: Connection, generation: int, document_id: str, indexes: Collection[int]) -> list[Segment]:
    """Without their text. A document's layout is one long value, so ask for all that is needed at once."""
    if not indexes:
        return []
    key = {"g": generation, "d": document_id}
    if db.dialect.name == "sqlite":  # which would parse all of it, several times slower than this skips
        stored = db.scalar(_LAYOUT_BYTES, key) or b"[]"
        every = msgspec.json.decode(stored, type=list[msgspec.Raw])
        return [msgspec.json.decode(every[index], type=Segment) for index in indexes if index < len(every)]
    each = (
        func.json_array_elements(documents.c.segments)
        .table_valued(column("value", JSON), with_ordinality="number")
        .render_derived()
    )
    query = select(each.c.value).select_from(documents).join(each, true())
    wanted = each.c.number.in_([index + 1 for index in indexes])
    return msgspec.convert(db.scalars(query.where(ONE_DOCUMENT, wanted), key).all(), list[Segment])


def layout(db: Connection, generation: int, document_id: str) -> list[Segment]:
    """Return all of a document's segments, without their text."""
    query = select(cast(documents.c.segments, Text)).where(ONE_DOCUMENT)
    return msgspec.json.decode(
        db.scalar(query, {"g": generation, "d": document_id}) or "[]", type=list[Segment]
    )


def text(db: Connection, generation: int, document_id: str) -> str | None:
    query = select(documents.c.text).where(ONE_DOCUMENT)
    found: str | None = db.scalar(query, {"g": generation, "d": document_id})
    return found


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


def _with_vector(table: Table, *columns: str) -> dict[str, Select[Any]]:
    query = select(*table.c[("document_id", *columns)], vectors.c.vector, table.c.term_ids)
    return _by_place(table, query.join(vectors))


_LAYOUT_BYTES = select(cast(documents.c.segments, LargeBinary)).where(ONE_DOCUMENT)
_CHUNKS = _by_place(document_chunks, select(*CHUNK_COLUMNS, document_chunks.c.document_id))
_CHUNK_UNITS = _with_vector(document_chunks, "chunk_index", "context", "text")
_OTHER_UNITS = _with_vector(document_units, "position", "kind", "chunk_index", "text")
