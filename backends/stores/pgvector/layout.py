"""The table of one generation, and its rows in PostgreSQL's binary form."""

import struct
from collections.abc import Iterable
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
_INT4 = 23  # the type's oid
# A binary COPY hands each column's bytes to the column's own type, so `bytea` passes them through.
_COPY_TYPES = ["text", "int8", "int4", "text", "int4", "text", "text", "bytea", "bytea", "bytea"]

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
CREATE INDEX ON {table} USING gin (terms) WITH (gin_pending_list_limit = 1024);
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
    mark = f"{FORMAT_MARK}{STORE_FORMAT}"
    db.execute(statement(_TABLE, generation, dimension=generation.model.dimension, mark=mark))
    if kind := indexed_type(generation):
        hnsw = generation.settings.pgvector
        index = (
            f"CREATE INDEX ON {{table}} USING hnsw ({as_indexed(generation, 'embedding')} {kind}_cosine_ops) "
            f"WITH (m = {hnsw.m}, ef_construction = {hnsw.ef_construction})"
        )
        db.execute(statement(index, generation))


def row(generation: Generation, unit: SearchUnit) -> tuple[Any, ...]:
    keywords = sparse.unit_vector(generation, unit)
    count = len(keywords.indices)
    sized = np.full((count, 2), 4, ">i4")
    sized[:, 1] = keywords.indices
    return (
        *unit_fields(unit).values(),
        struct.pack(">hh", len(unit.vector) // 4, 0)
        + np.frombuffer(unit.vector, "<f4").astype(">f4").tobytes(),
        struct.pack(">5i", 1, 0, _INT4, count, 1) + sized.tobytes(),
        struct.pack(">3i", sparse.DIMENSIONS, count, 0)
        + keywords.indices.astype(">i4").tobytes()
        + keywords.weights.astype(">f4").tobytes(),
    )


def copy_rows(db: Connection, generation: Generation, rows: Iterable[tuple[Any, ...]]) -> None:
    with db.cursor().copy(statement("COPY {table} FROM STDIN (FORMAT BINARY)", generation)) as copy:
        copy.set_types(_COPY_TYPES)
        for each in rows:
            copy.write_row(each)
