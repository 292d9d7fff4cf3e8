"""The keys and values that filters see, and filters as SQL. Both are only ever parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    delete,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    true,
)

from docbeam.backends.catalog.database import in_pages
from docbeam.schemas import sql
from docbeam.schemas.attributes import Attribute, is_read
from docbeam.schemas.where import Clause, Span, Where

_OWN, _READ = sql.own_attributes, sql.read_attributes
# For conditions, so that they may stand in a query on the tables themselves.
_INNER = {table: table.alias(f"inner_{table.name}") for table in (_OWN, _READ)}


def replace_own(db: Connection, by_document: Mapping[str, Sequence[Attribute]]) -> None:
    for ids in in_pages(by_document):
        db.execute(delete(_OWN).where(_OWN.c.document_id.in_(ids)))
    if found := rows(by_document):
        db.execute(insert(_OWN), found)


def replace_read(db: Connection, generation: int, by_document: Mapping[str, Sequence[Attribute]]) -> None:
    for ids in in_pages(by_document):
        db.execute(delete(_READ).where(_READ.c.generation == generation, _READ.c.document_id.in_(ids)))
    if found := rows(by_document, generation=generation):
        db.execute(insert(_READ), found)


def rows(by_document: Mapping[str, Sequence[Attribute]], **common: int) -> list[dict[str, Any]]:
    return [
        {"document_id": name, "key": key, "value": value, "order_key": order, **common}
        for name, own in by_document.items()
        for key, value, order in own
    ]


def passes(document_id: ColumnElement[str], generation: int, where: Where) -> ColumnElement[bool]:
    """Return the condition that the document in this column of the caller's query passes the filter."""
    condition: ColumnElement[bool] = true()
    for clause in where:
        table = _INNER[_table_of(clause.key)]
        has_key = exists().where(table.c.document_id == document_id, _of_key(table, generation, clause.key))
        has_key = has_key.correlate_except(table)
        has_value = has_key.where(_matches(table, clause))
        condition &= has_key & ~has_value if clause.negated else has_value
    return condition


def is_passing(db: Connection, generation: int, document_id: str, where: Where) -> bool:
    return not where or bool(db.scalar(select(passes(literal(document_id, Text), generation, where))))


def key_counts(db: Connection, generation: int, where: Where, limit: int) -> list[tuple[str, int]]:
    """Count the served documents that have each key. The user's own keys come first, the commonest ahead."""
    found: list[tuple[str, int]] = []
    for table in (_OWN, _READ):
        count = func.count(table.c.document_id.distinct())
        query = _served(select(table.c.key, count), table, generation, where).group_by(table.c.key)
        found += db.execute(query.order_by(count.desc(), table.c.key).limit(limit))
    return found[:limit]


def value_counts(
    db: Connection, generation: int, key: str, where: Where, limit: int
) -> list[tuple[str, int]]:
    """Count the served documents that have each value of the key, the commonest first."""
    table = _table_of(key)
    query = _served(select(table.c.value, func.count()), table, generation, where)
    query = query.where(table.c.key == key, table.c.value != "").group_by(table.c.value)
    order = func.count().desc(), func.min(table.c.order_key), table.c.value
    return list(db.execute(query.order_by(*order).limit(limit)))


def example(
    db: Connection, generation: int, key: str, scope: Where, spans: Sequence[Span] = ()
) -> str | None:
    """Return some value of the key in a document of the scope; with spans, one whose order key is in them."""
    table = _table_of(key)
    is_present = exists().where(
        sql.jobs.c.generation == generation,
        sql.jobs.c.document_id == table.c.document_id,
        sql.jobs.c.state != "removed",
    )
    query = select(table.c.value).where(
        _of_key(table, generation, key), is_present, passes(table.c.document_id, generation, scope)
    )
    if not spans:
        value: str | None = db.scalar(query.limit(1))
        return value
    query = query.where(table.c.value != "").limit(1)
    found = (db.scalar(query.where(_within(table.c.order_key, span))) for span in spans)
    return next(filter(None, found), None)


def _table_of(key: str) -> Table:
    return _READ if is_read(key) else _OWN


def _of_key(table: Any, generation: int, key: str) -> ColumnElement[bool]:
    named: ColumnElement[bool] = table.c.key == key
    return named & (table.c.generation == generation) if is_read(key) else named


def _matches(table: Any, clause: Clause) -> ColumnElement[bool]:
    listed = [table.c.value.in_(clause.values)] if clause.values else []
    # As an expression, or SQLite would walk the whole range of the index on it, once for each document.
    order_key = table.c.order_key.concat("")
    return or_(*listed, *(_within(order_key, span) for span in clause.spans))


def _within(order_key: ColumnElement[str], span: Span) -> ColumnElement[bool]:
    return (order_key >= span[0]) & (order_key < span[1])


def _served(query: Select[str, int], table: Table, generation: int, where: Where) -> Select[str, int]:
    is_served = exists().where(
        sql.documents.c.generation == generation, sql.documents.c.document_id == table.c.document_id
    )
    return query.where(
        is_served if table is _OWN else table.c.generation == generation,
        passes(table.c.document_id, generation, where),
    )
