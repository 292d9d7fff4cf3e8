"""What a generation serves: documents, their metadata, and their chunks."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, astuple
from sqlalchemy import Connection, Row, Table, bindparam, delete, func, insert, select, update

from docbeam.backends.catalog import attributes, vectors
from docbeam.backends.catalog.database import columns_of, in_pages, reads
from docbeam.schemas import sql
from docbeam.schemas.attributes import (
    LANGUAGE_SAMPLE,
    Attribute,
    document_fields,
    is_same_metadata,
    read_attributes,
)
from docbeam.schemas.document import DOCUMENT_FORMAT, Asset, Chunk, Metadata, ParsedDocument
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.index import DocumentFields
from docbeam.schemas.jobs import ChunkSet, DocumentRef, Run
from docbeam.schemas.sql import document_chunks, document_metadata, document_units, documents
from docbeam.schemas.where import Where


class StoredDocument(msgspec.Struct, frozen=True):
    """All about a served document but its text."""

    document_id: str
    token: int
    source: str
    media_type: str
    content_hash: str
    parse_fingerprint: str
    segment_count: int
    chunk_count: int
    unit_count: int
    indexed_at: float
    unread_pages: list[int] | None
    assets: list[Asset]
    metadata: Metadata
    extra: dict[str, Any]
    rewrite: str | None = None


ONE_DOCUMENT = (documents.c.generation == bindparam("g")) & (documents.c.document_id == bindparam("d"))
_PARSED = select(documents, *list(document_metadata.c)[2:]).join(document_metadata)
_STORED = _PARSED.with_only_columns(
    *(column for column in _PARSED.selected_columns if column.name not in ("text", "segments", "as_parsed"))
)
_LISTED = _STORED.where(
    documents.c.generation == bindparam("g"), documents.c.document_id.in_(bindparam("ids"))
)
_DESCRIBED = _LISTED.with_only_columns(
    *documents.c["document_id", "source", "media_type"],
    *document_metadata.c["title_ko", "title_en", "authors_ko", "authors_en", "publication_year"],
    *document_metadata.c["derived", "extra"],
    func.substr(documents.c.text, 1, LANGUAGE_SAMPLE).label("start"),
)
_SHORT = 50  # chunks
_CHUNK_NAMES = {"index": "chunk_index", "start": "start_offset", "end": "end_offset"}
CHUNK_COLUMNS = [document_chunks.c[_CHUNK_NAMES.get(name, name)] for name in Chunk.__struct_fields__]


class StoredParse(NamedTuple):
    generation: int
    document: ParsedDocument | None  # as the parser gave it; None for a long one, which `parsed` loads


def replace(db: Connection, run: Run, chunk_sets: Sequence[ChunkSet], extras: Mapping[str, Any]) -> None:
    """Replace all that the run's generation serves of these documents. `extras` is their users' metadata."""
    from docbeam.backends.stores.term_ids import term_ids  # a run that changes nothing needs no NumPy

    remove(db, run.generation.id, [each.claim.ref.document_id for each in chunk_sets])
    rows: dict[Table, list[dict[str, Any]]] = defaultdict(list)
    for each in chunk_sets:
        ref, chunks = each.claim.ref, each.chunks
        key = {"generation": run.generation.id, "document_id": ref.document_id}
        searched = [
            key | {"vector_key": vectors.key(run.generation.model, text), "term_ids": term_ids(text)}
            for text in each.texts
        ]
        rows[documents].append(key | _document_row(each) | {"rewrite": run.rewrite})
        extra = extras.get(ref.document_id, ref.extra)
        # The rows were written with the metadata as it was at the claim.
        own = {"extra": extra, "rows_outdated": not is_same_metadata(extra, ref.extra)}
        rows[document_metadata].append(key | asdict(each.document.metadata) | own)
        rows[sql.read_attributes] += attributes.rows(
            {ref.document_id: attributes_of(each)}, generation=run.generation.id
        )
        rows[document_chunks] += [searched[chunk.index] | _chunk_row(chunk) for chunk in chunks]
        for position, unit in enumerate(each.extra_units, len(chunks)):
            rows[document_units].append(searched[position] | asdict(unit) | {"position": position})
    for table, values in rows.items():
        db.execute(insert(table), values)


def attributes_of(chunk_set: ChunkSet) -> list[Attribute]:
    document = chunk_set.document
    return read_attributes(chunk_set.claim.ref.source, document.media_type, document.metadata, document.text)


def filter_fields(
    db: Connection, generation: int, document_ids: Collection[str]
) -> dict[str, tuple[DocumentFields, list[Attribute]]]:
    """Return what each document's rows in a store should carry, and the attributes read from it."""
    found = {}
    for ids in in_pages(document_ids):
        for row in db.execute(_DESCRIBED, {"g": generation, "ids": ids}):
            about = msgspec.convert(columns_of(row), Metadata)
            read = read_attributes(row.source, row.media_type, about, row.start)
            found[row.document_id] = document_fields(row.source, about, row.extra, read), read
    return found


def set_rows_outdated(db: Connection, generation: int, document_ids: Collection[str], outdated: bool) -> None:
    of_generation = update(document_metadata).where(document_metadata.c.generation == generation)
    for ids in in_pages(document_ids):
        db.execute(of_generation.where(document_metadata.c.document_id.in_(ids)), {"rows_outdated": outdated})


def remove(db: Connection, generation: int, document_ids: Sequence[str]) -> None:
    for ids in in_pages(document_ids):
        db.execute(
            delete(documents).where(documents.c.generation == generation, documents.c.document_id.in_(ids))
        )


def move(db: Connection, generation: int, ref: DocumentRef) -> None:
    """Record that the same content now lies somewhere else."""
    moved = update(documents).where(ONE_DOCUMENT, documents.c.source != ref.source).values(source=ref.source)
    if db.execute(moved, {"g": generation, "d": ref.document_id}).rowcount:
        set_rows_outdated(db, generation, [ref.document_id], True)


@reads
def load(db: Connection, generation: int, document_ids: Sequence[str]) -> dict[str, StoredDocument]:
    return {
        row.document_id: _stored(row)
        for page in in_pages(document_ids)
        for row in db.execute(_LISTED, {"g": generation, "ids": page})
    }


@reads
def page(db: Connection, generation: int, after: str = "", limit: int = 500) -> list[StoredDocument]:
    query = _STORED.where(documents.c.generation == generation, documents.c.document_id > after)
    return [_stored(row) for row in db.execute(query.order_by(documents.c.document_id).limit(limit))]


@reads
def sample_ids(db: Connection, generation: int, count: int) -> list[str]:
    query = select(documents.c.document_id).where(documents.c.generation == generation)
    return list(db.scalars(query.order_by(func.random()).limit(count)))


@reads
def parsed(
    db: Connection, generation: int, document_id: str, *, enriched: bool = True
) -> ParsedDocument | None:
    row = db.execute(_PARSED.where(ONE_DOCUMENT), {"g": generation, "d": document_id}).first()
    return _parsed(row, enriched) if row else None


@reads
def stored_parses(
    db: Connection, wanted: Collection[tuple[str, str, str]]
) -> dict[tuple[str, str, str], StoredParse]:
    """Find earlier parses in any generation, by document id, content hash and parse fingerprint."""
    key = documents.c["document_id", "content_hash", "parse_fingerprint"]
    query = select(*key, documents.c.generation, documents.c.chunk_count).where(
        documents.c.generation.in_(select(sql.generations.c.id)),
        documents.c.document_id.in_({each[0] for each in wanted}),
    )
    found = {tuple(row[:3]): row for row in db.execute(query) if tuple(row[:3]) in wanted}
    short = defaultdict(list)
    for row in found.values():
        if row.chunk_count <= _SHORT:
            short[row.generation].append(row.document_id)
    loaded = {
        (generation, row.document_id): _parsed(row, enriched=False)
        for generation, ids in short.items()
        for row in db.execute(
            _PARSED.where(documents.c.generation == generation, documents.c.document_id.in_(ids))
        )
    }
    return {
        name: StoredParse(row.generation, loaded.get((row.generation, row.document_id)))
        for name, row in found.items()
    }


@reads
def not_rewritten(db: Connection, generation: int, rewrite: str, after: str = "") -> list[StoredDocument]:
    """Return a page of the documents that serve text which this rewrite has not seen."""
    query = _STORED.where(
        documents.c.generation == generation,
        documents.c.rewrite.is_distinct_from(rewrite),
        documents.c.document_id > after,
    )
    return [_stored(row) for row in db.execute(query.order_by(documents.c.document_id).limit(500))]


def count_not_rewritten(db: Connection, generation: int, rewrite: str | None) -> int:
    """With no fingerprint to compare, count those that no rewrite has seen."""
    other = documents.c.rewrite.is_distinct_from(rewrite) if rewrite else documents.c.rewrite.is_(None)
    return db.scalar(select(func.count()).where(documents.c.generation == generation, other)) or 0


@reads
def parses(db: Connection, document_id: str) -> list[tuple[str, str]]:
    """The content hash and parse fingerprint of the document in each generation."""
    query = select(documents.c.content_hash, documents.c.parse_fingerprint).where(
        documents.c.generation.in_(select(sql.generations.c.id)), documents.c.document_id == document_id
    )
    return [(row.content_hash, row.parse_fingerprint) for row in db.execute(query)]


@reads
def chunks(db: Connection, generation: int, document_id: str) -> list[Chunk]:
    query = select(*CHUNK_COLUMNS).where(
        document_chunks.c.generation == generation, document_chunks.c.document_id == document_id
    )
    return [as_chunk(row) for row in db.execute(query.order_by(document_chunks.c.chunk_index))]


@reads
def totals(db: Connection, generation: int, where: Where = ()) -> dict[str, int]:
    sums = [func.sum(documents.c[f"{name}_count"]) for name in ("segment", "chunk", "unit")]
    wanted = (
        documents.c.generation == generation,
        attributes.passes(documents.c.document_id, generation, where),
    )
    row = db.execute(select(func.count(), *sums).where(*wanted)).one()
    names = ("documents", "segments", "chunks", "units")
    return {name: int(value or 0) for name, value in zip(names, row, strict=True)}


def as_chunk(row: Sequence[Any]) -> Chunk:
    """The row starts with `CHUNK_COLUMNS`."""
    return Chunk(*row[: len(CHUNK_COLUMNS)])


def _document_row(chunk_set: ChunkSet) -> dict[str, Any]:
    claim, document = chunk_set.claim, chunk_set.document
    return {
        "token": claim.token,
        "source": claim.ref.source,
        "media_type": document.media_type,
        "content_hash": claim.content_hash,
        "parse_fingerprint": chunk_set.parse_fingerprint,
        "segment_count": len(document.segments),
        "chunk_count": len(chunk_set.chunks),
        "unit_count": len(chunk_set.vectors),
        "indexed_at": time.time(),
        "format": document.format,
        "unread_pages": document.unread_pages or None,
        "warnings": document.warnings or None,
        "skipped": chunk_set.skipped or None,
        "as_parsed": chunk_set.as_parsed or None,
        "assets": document.assets,
        "segments": [msgspec.structs.replace(segment, text="") for segment in document.segments],
        "text": document.text,
    }


def _chunk_row(chunk: Chunk) -> dict[str, Any]:
    return {column.name: value for column, value in zip(CHUNK_COLUMNS, astuple(chunk), strict=True)}


def _stored(row: Row[*tuple[Any, ...]]) -> StoredDocument:
    columns = columns_of(row)
    return msgspec.convert(columns | {"metadata": columns}, StoredDocument)


def _parsed(row: Row[*tuple[Any, ...]], enriched: bool) -> ParsedDocument:
    if row.format > DOCUMENT_FORMAT:
        raise DocbeamError("A newer release of docbeam stored this document. Upgrade docbeam to read it.")
    columns = columns_of(row)
    segments = [segment | {"text": row.text[segment["start"] : segment["end"]]} for segment in row.segments]
    lists = {"segments": segments, "unread_pages": row.unread_pages or [], "warnings": row.warnings or []}
    whole = columns | {"metadata": columns} | lists
    return msgspec.convert(whole if enriched else whole | (row.as_parsed or {}), ParsedDocument)
