"""Looks names up across the current graphs of the documents in a scope."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Select, Table, select

from docbeam.backends.catalog import attributes
from docbeam.backends.catalog.database import columns_of, in_pages
from docbeam.backends.catalog.graphs import lookup_key
from docbeam.schemas.graph import Alias, Entity, Triple
from docbeam.schemas.sql_graph import (
    kg_alias_keys,
    kg_aliases,
    kg_document_heads,
    kg_entities,
    kg_graph_versions,
    kg_names,
    kg_triples,
)
from docbeam.schemas.where import Where

_heads = kg_document_heads.c
_MOST_ALIASES = 2000


class Sighting(Struct, frozen=True):
    """An entity as one document knows it."""

    document_id: str
    entity: Entity
    triples: list[Triple]


class StatedAlias(Alias, frozen=True):
    document_id: str  # which holds the evidence


class Holder(NamedTuple):
    document_id: str
    score: float  # how central the entity is to it
    is_author: bool


def sightings(
    db: Connection, generation: int, names: Collection[str], limit: int, scope: Where
) -> list[Sighting]:
    """Return the entities that have one of the names, those most central to their documents first."""
    query = _named(select(_heads.document_id, kg_entities), kg_entities, kg_names, generation, names, scope)
    order = kg_entities.c.score.desc(), _heads.document_id
    rows = db.execute(query.order_by(*order).limit(limit * len(names)))
    found = []
    for row in list({(row.graph_id, row.position): row for row in rows}.values())[:limit]:
        about = (kg_triples.c.subject == row.name) | (kg_triples.c.object == row.name)
        triples = select(kg_triples).where(kg_triples.c.graph_id == row.graph_id, about)
        told = list(map(columns_of, db.execute(triples.order_by(kg_triples.c.position))))
        whole = {"document_id": row.document_id, "entity": columns_of(row), "triples": told}
        found.append(msgspec.convert(whole, Sighting))
    return found


def holders(
    db: Connection, generation: int, names: Collection[str], limit: int, scope: Where
) -> list[Holder]:
    """Return up to `limit` documents that have an entity of one of the names, in no order."""
    columns = _heads.document_id, *kg_entities.c["name", "score"], kg_graph_versions.c.authors
    query = _named(select(*columns), kg_entities, kg_names, generation, names, scope)
    query = query.join(kg_graph_versions, kg_graph_versions.c.id == _heads.graph_id)
    found = {
        row.document_id: Holder(row.document_id, row.score, row.name in (row.authors or ()))
        for row in db.execute(query.limit(limit * len(names)))
    }
    return list(found.values())[:limit]


def aliases(db: Connection, generation: int, names: Iterable[str], scope: Where) -> list[StatedAlias]:
    """Return each place where a document gives one of the names another."""
    found: dict[tuple[str, int], dict[str, Any]] = {}
    for page in in_pages(names):
        query = _named(
            select(_heads.document_id, kg_aliases), kg_aliases, kg_alias_keys, generation, page, scope
        )
        found |= {
            (row.document_id, row.position): columns_of(row) for row in db.execute(query.limit(_MOST_ALIASES))
        }
    return msgspec.convert([found[place] for place in sorted(found)], list[StatedAlias])


def _named(
    query: Select[*tuple[Any, ...]],
    table: Table,
    keys: Table,
    generation: int,
    names: Iterable[str],
    scope: Where,
) -> Select[*tuple[Any, ...]]:
    same_row = (table.c.graph_id == keys.c.graph_id) & (table.c.position == keys.c.position)
    return (
        query.select_from(keys)
        .join(table, same_row)
        .join(kg_document_heads, _heads.graph_id == keys.c.graph_id)
        # The sum keeps SQLite from walking all of a generation's documents instead of the index of keys.
        .where(keys.c.key.in_(set(map(lookup_key, names))), _heads.generation + 0 == generation)
        .where(attributes.passes(_heads.document_id, generation, scope))
    )
