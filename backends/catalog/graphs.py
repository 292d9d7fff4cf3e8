"""Knowledge graphs. Each run that commits one adds a version, and a document's head names the current."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Select, Table, delete, exists, func, insert, select

from docbeam.backends.catalog import attributes
from docbeam.backends.catalog.database import columns_of, reads, writes
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.graph import GRAPH_FORMAT, Entity, Graph, Passage, Triple, name_key
from docbeam.schemas.sql import (
    document_metadata,
    documents,
    kg_document_heads,
    kg_entities,
    kg_graph_versions,
    kg_names,
    kg_references,
    kg_triples,
)
from docbeam.schemas.text import sha256
from docbeam.schemas.where import Where

_heads, _versions = kg_document_heads, kg_graph_versions


class Citation(Struct, frozen=True):
    document_id: str  # the other document
    doi: str
    evidence: Passage  # in the one that cites


class StoredGraph(Struct, frozen=True):
    document_id: str
    version: int
    run_id: str
    graph: Graph
    cites: list[Citation]
    cited_by: list[Citation]

    def flattened(self) -> dict[str, Any]:
        fields = asdict(self)
        return fields | asdict(fields.pop("graph"))


class Sighting(Struct, frozen=True):
    """An entity as one document knows it."""

    document_id: str
    entity: Entity
    triples: list[Triple]


def add(db: Connection, generation: int, run_id: str, by_document: Mapping[str, Graph]) -> None:
    """Add a version of each graph, in the transaction that replaced its document and so its old head."""
    if not by_document:
        return
    own = (_versions.c.generation == generation) & _versions.c.document_id.in_(by_document)
    db.execute(delete(_versions).where(own, _versions.c.run_id == run_id))
    newest = select(_versions.c.document_id, func.max(_versions.c.version)).group_by(_versions.c.document_id)
    last = dict(db.execute(newest.where(own)).all())
    common = {"generation": generation, "run_id": run_id, "created_at": time.time()}
    versions = [
        common
        | {"document_id": name, "version": last.get(name, 0) + 1}
        | {"extractor": graph.extractor, "format": graph.format}
        for name, graph in by_document.items()
    ]
    rows: dict[Table, list[dict[str, Any]]] = defaultdict(list)
    for graph_id, name in db.execute(
        insert(_versions).returning(*_versions.c["id", "document_id"]), versions
    ):
        for table, own_rows in _parts(generation, name, by_document[name]).items():
            rows[table] += [row | {"graph_id": graph_id} for row in own_rows]
    for table, values in rows.items():
        if values:
            db.execute(insert(table), values)


def _parts(generation: int, document_id: str, graph: Graph) -> dict[Table, list[dict[str, Any]]]:
    return {
        _heads: [{"generation": generation, "document_id": document_id}],
        kg_entities: _numbered(graph.entities),
        kg_triples: _numbered(graph.triples),
        kg_references: _numbered(graph.references),
        kg_names: [
            {"position": position, "key": name}
            for position, entity in enumerate(graph.entities)
            for name in sorted({_lookup_key(name) for name in (entity.name, *entity.aliases)})
        ],
    }


def remove(db: Connection, generation: int, document_ids: Sequence[str]) -> None:
    db.execute(
        delete(_versions).where(
            _versions.c.generation == generation, _versions.c.document_id.in_(document_ids)
        )
    )


@writes
def drop_old_versions(db: Connection) -> None:
    db.execute(delete(_versions).where(~exists().where(_heads.c.graph_id == _versions.c.id)))


@reads
def current(db: Connection, generation: int, document_id: str, scope: Where = ()) -> StoredGraph | None:
    """Return the graph, with its citations to and from the documents in the scope."""
    query = select(_versions).join(_heads, _heads.c.graph_id == _versions.c.id)
    version = db.execute(query.where(_of(_heads, generation, document_id))).first()
    if version is None:
        return None
    if version.format > GRAPH_FORMAT:
        raise DocbeamError("A newer release of docbeam stored this graph. Upgrade docbeam to read it.")
    parts = {
        name: _rows(db, select(table).where(table.c.graph_id == version.id).order_by(table.c.position))
        for name, table in (("entities", kg_entities), ("triples", kg_triples), ("references", kg_references))
    }
    graph = msgspec.convert(parts | {"extractor": version.extractor}, Graph)
    citing, cited = _heads.c.document_id, document_metadata.c.document_id
    cites = _citations(
        db, generation, cited, (citing == document_id) & attributes.passes(cited, generation, scope)
    )
    cited_by = _citations(
        db, generation, citing, (cited == document_id) & attributes.passes(citing, generation, scope)
    )
    return StoredGraph(document_id, version.version, version.run_id, graph, cites, cited_by)


@reads
def sightings(db: Connection, generation: int, name: str, limit: int, scope: Where = ()) -> list[Sighting]:
    """The documents that know an entity under any spelling of this name."""
    same_entity = (kg_entities.c.graph_id == kg_names.c.graph_id) & (
        kg_entities.c.position == kg_names.c.position
    )
    query = (
        select(documents.c.document_id, kg_entities)
        .select_from(kg_names.join(kg_entities, same_entity))
        .join(_heads, _heads.c.graph_id == kg_names.c.graph_id)
        .join(documents)
        .where(kg_names.c.key == _lookup_key(name), _heads.c.generation == generation)
        .where(attributes.passes(documents.c.document_id, generation, scope))
    )
    found = []
    for row in _rows(db, query.order_by(documents.c.document_id).limit(limit)):
        about = (kg_triples.c.subject == row["name"]) | (kg_triples.c.object == row["name"])
        triples = select(kg_triples).where(kg_triples.c.graph_id == row["graph_id"], about)
        whole = row | {"entity": row, "triples": _rows(db, triples.order_by(kg_triples.c.position))}
        found.append(msgspec.convert(whole, Sighting))
    return found


def _citations(
    db: Connection, generation: int, other: ColumnElement[str], wanted: ColumnElement[bool]
) -> list[Citation]:
    """Joined when asked for, so it does not matter which of two papers came first."""
    cited = document_metadata.c
    query = (
        select(other, kg_references.c.doi, kg_references.c.evidence)
        .select_from(kg_references)
        .join(_heads, _heads.c.graph_id == kg_references.c.graph_id)
        .join(document_metadata, func.lower(cited.doi) == kg_references.c.doi)
        .where(_heads.c.generation == generation, cited.generation == generation)
        .where(_heads.c.document_id != cited.document_id, wanted)
    )
    return msgspec.convert(_rows(db, query.order_by(other)), list[Citation])


def _of(table: Table, generation: int, document_id: str) -> ColumnElement[bool]:
    return (table.c.generation == generation) & (table.c.document_id == document_id)


def _lookup_key(name: str) -> str:
    return sha256(name_key(name))[:32]  # an index refuses a long value


def _numbered(records: Sequence[Struct]) -> list[dict[str, Any]]:
    return [asdict(record) | {"position": position} for position, record in enumerate(records)]


def _rows(db: Connection, query: Select[*tuple[Any, ...]]) -> list[dict[str, Any]]:
    return [columns_of(row) for row in db.execute(query)]
