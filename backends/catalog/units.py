"""Committed search units with their vectors: for the embedded index, for export and for checks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Table, select

from docbeam.backends.catalog.database import in_pages, reads
from docbeam.backends.catalog.documents import CHUNK_COLUMNS, as_chunk, filter_fields
from docbeam.schemas.document import Chunk
from docbeam.schemas.index import SearchUnit, UnitKey
from docbeam.schemas.sql import document_chunks, document_units, documents, jobs, vectors

_UNITS_A_PAGE = 5000


class Change(NamedTuple):
    document_id: str
    token: int | None  # None for a removal
    revision: int
    units: list[SearchUnit]


@reads
def changes(db: Connection, generation: int, after_revision: int) -> list[Change]:
    """The next commits and removals in their order, as many as fit a bounded amount of memory."""
    query = (
        select(jobs.c.document_id, jobs.c.served_token, jobs.c.revision, documents.c.unit_count)
        .outerjoin(documents)
        .where(jobs.c.generation == generation, jobs.c.revision > after_revision)
    )
    taken, room = [], _UNITS_A_PAGE
    for row in db.execute(query.order_by(jobs.c.revision).limit(1000)).all():
        taken.append(row)
        room -= row.unit_count or 0
        if room <= 0:
            break
    units = of_documents(db, generation, [row.document_id for row in taken])
    return [Change(row.document_id, row.served_token, row.revision, units[row.document_id]) for row in taken]


@reads
def first_and_last(db: Connection, generation: int) -> list[str]:
    """Return the ids of the served documents with the oldest and the newest commit."""
    served = select(jobs.c.document_id).where(
        jobs.c.generation == generation, jobs.c.revision.is_not(None), jobs.c.served_token.is_not(None)
    )
    orders = (jobs.c.revision.asc(), jobs.c.revision.desc())
    return list({name for order in orders for name in db.scalars(served.order_by(order).limit(1))})


@reads
def of_documents(db: Connection, generation: int, document_ids: Sequence[str]) -> dict[str, list[SearchUnit]]:
    """Each document's units, in the order of their positions."""
    units: dict[str, list[SearchUnit]] = {document_id: [] for document_id in document_ids}
    fields = {name: own for name, (own, _) in filter_fields(db, generation, document_ids).items()}
    for row in _with_vectors(db, document_chunks, generation, document_ids):
        key, text = UnitKey(row.document_id, row.token, row.chunk_index), as_chunk(row).search_text
        place = row.page_no, row.section_title, row.section_path
        units[row.document_id].append(
            SearchUnit(key, "chunk", text, row.vector, *place, fields[row.document_id], row.term_ids)
        )
    for row in _with_vectors(db, document_units, generation, document_ids):
        key = UnitKey(row.document_id, row.token, row.position)
        units[row.document_id].append(
            SearchUnit(
                key, row.kind, row.text, row.vector, document=fields[row.document_id], term_ids=row.term_ids
            )
        )
    return units


@reads
def embedded_chunks(db: Connection, generation: int, document_id: str) -> list[tuple[Chunk, bytes]]:
    return [
        (as_chunk(row), row.vector) for row in _with_vectors(db, document_chunks, generation, [document_id])
    ]


def _with_vectors(
    db: Connection, table: Table, generation: int, document_ids: Sequence[str]
) -> list[Row[*tuple[Any, ...]]]:
    columns = (
        [*CHUNK_COLUMNS, table.c.document_id, table.c.term_ids] if table is document_chunks else list(table.c)
    )
    query = (
        select(*columns, documents.c.token, vectors.c.vector)
        .select_from(table.join(documents).join(vectors))
        .where(table.c.generation == generation)
        .order_by(*table.primary_key)
    )
    return [
        row for ids in in_pages(document_ids) for row in db.execute(query.where(table.c.document_id.in_(ids)))
    ]
