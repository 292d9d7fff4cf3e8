"""The table of one generation, and its rows in PostgreSQL's binary form."""

import hashlib
import struct
from collections.abc import Iterable, Sized
from functools import lru_cache
from typing import Any

import numpy as np
import psycopg
from psycopg.sql import SQL, Composed, Identifier

from docbeam.backends.stores import sparse
from docbeam.backends.stores.common import STORE_FORMAT, unit_fields
from docbeam.schemas.index import Generation, SearchUnit

Connection = psycopg.Connection[Any]

MOST_DIMENSIONS = 16_000
FORMAT_MARK = "docbeam format "
_OIDS = {4: 23, 8: 20}  # of the integer types, by their size
# A binary COPY hands each column's bytes to the column's own type, so `bytea` passes them through.
_COPIED = {
    "document_id": "text", "token": "int8", "position": "int4", "kind": "text", "page_no": "int4",
    "section_title": "text", "text": "text", "source": "text", "title": "text", "section_path": "text[]",
    "metadata": "jsonb", "tags": "bytea", "embedding": "bytea", "terms": "bytea", "weights": "bytea",
}  # fmt: skip

_TABLE = """
CREATE TABLE {table} (
    document_id text COLLATE "C" NOT NULL,
    token bigint NOT NULL,
    position integer NOT NULL,
    kind text NOT NULL,
    page_no integer,
    section_title text,
    text text NOT NULL,
    embedding vector({dimension}) NOT NULL,
    terms integer[] NOT NULL,
    weights sparsevec NOT NULL,
    PRIMARY KEY (document_id, token, position)
);
-- Ranking reads `weights` of many rows, so that column stays in the row and the others make room.
ALTER TABLE {table} ALTER weights SET STORAGE MAIN, ALTER terms SET STORAGE EXTERNAL;
CREATE INDEX ON {table} USING gin (terms) WITH (gin_pending_list_limit = 1024)
"""
# What format 2 adds. A filter reads `tags` of many rows, so it holds their hashes and stays in the row.
_ADDED = """
ALTER TABLE {table} ADD source text, ADD title text, ADD section_path text[], ADD metadata jsonb,
    ADD tags bigint[] NOT NULL DEFAULT '{{}}';
ALTER TABLE {table} ALTER tags SET STORAGE MAIN;
CREATE INDEX ON {table} USING gin (tags) WITH (gin_pending_list_limit = 128);
COMMENT ON TABLE {table} IS {mark}
"""


def statement(text: str, generation: Generation, **parts: Any) -> Composed:
    return SQL(text).format(table=Identifier(generation.name), alias=Identifier(generation.alias), **parts)


def indexed_type(generation: Generation) -> str | None:
    """The type under which HNSW takes these vectors. Wider ones are scanned."""
    dimension = generation.model.dimension
    return "vector" if dimension <= 2000 else "halfvec" if dimension <= 4000 else None


def as_indexed(generation: Generation, expression: str) -> str:
    halved = indexed_type(generation) == "halfvec"
    return f"({expression}::halfvec({generation.model.dimension}))" if halved else expression


def create_table(db: Connection, generation: Generation) -> None:
    db.execute(statement(_TABLE, generation, dimension=generation.model.dimension))
    add_columns(db, generation)
    if kind := indexed_type(generation):
        hnsw = generation.settings.pgvector
        index = (
            f"CREATE INDEX ON {{table}} USING hnsw ({as_indexed(generation, 'embedding')} {kind}_cosine_ops) "
            f"WITH (m = {hnsw.m}, ef_construction = {hnsw.ef_construction})"
        )
        db.execute(statement(index, generation))


def add_columns(db: Connection, generation: Generation) -> None:
    db.execute(statement(_ADDED, generation, mark=f"{FORMAT_MARK}{STORE_FORMAT}"))


@lru_cache(maxsize=64)  # all units of a document have the same
def tag_hashes(tags: tuple[str, ...]) -> list[int]:
    return [
        int.from_bytes(hashlib.blake2b(tag.encode(), digest_size=8).digest(), signed=True) for tag in tags
    ]


def row(generation: Generation, unit: SearchUnit) -> tuple[Any, ...]:
    keywords = sparse.unit_vector(generation, unit)
    count = len(keywords.indices)
    return (
        *unit_fields(unit).values(),
        _integer_array(tag_hashes(unit.document.tags), 8),
        struct.pack(">hh", len(unit.vector) // 4, 0)
        + np.frombuffer(unit.vector, "<f4").astype(">f4").tobytes(),
        _integer_array(keywords.indices, 4),
        struct.pack(">3i", sparse.DIMENSIONS, count, 0)
        + keywords.indices.astype(">i4").tobytes()
        + keywords.weights.astype(">f4").tobytes(),
    )


def copy_rows(db: Connection, generation: Generation, rows: Iterable[tuple[Any, ...]]) -> None:
    columns = SQL(", ").join(map(Identifier, _COPIED))
    command = statement("COPY {table} ({columns}) FROM STDIN (FORMAT BINARY)", generation, columns=columns)
    with db.cursor().copy(command) as copy:
        copy.set_types(list(_COPIED.values()))
        for each in rows:
            copy.write_row(each)


def _integer_array(values: Sized, size: int) -> bytes:
    """psycopg would dump each element by itself, which takes longer than the rest of the row."""
    elements = np.empty(len(values), [("size", ">i4"), ("value", f">i{size}")])
    elements["size"], elements["value"] = size, values
    return struct.pack(">5i", 1, 0, _OIDS[size], len(values), 1) + elements.tobytes()
