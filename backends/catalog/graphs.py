"""Knowledge graphs. Each run that commits one adds a version, and a document's head names the current."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, Table, delete, exists, func, insert, select

from docbeam.backends.catalog import citations
from docbeam.backends.catalog.citations import Citation
from docbeam.backends.catalog.database import columns_of, reads, writes
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.graph import GRAPH_FORMAT, Graph, name_key
from docbeam.schemas.sql_graph import (
    kg_alias_keys,
    kg_aliases,
    kg_bibliography,
    kg_bibliography_keys,
    kg_document_heads,
    kg_entities,
    kg_graph_versions,
    kg_names,
    kg_references,
    kg_titles,
    kg_triples,
)
from docbeam.schemas.text import sha256
from docbeam.schemas.titles import entry_keys, title_key
from docbeam.schemas.where import Where

_heads, _versions = kg_document_heads, kg_graph_versions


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
        | {"extractor": graph.extractor, "format": graph.format, "authors": graph.authors}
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
        kg_names: _keys(map(lookup_key, (each.name, *each.aliases)) for each in graph.entities),
        kg_aliases: _numbered(graph.aliases),
        kg_alias_keys: _keys(map(lookup_key, (each.name, each.alias)) for each in graph.aliases),
        kg_titles: [
            {"position": position, "title": title, "key": title_key(title) or ""}
            for position, title in enumerate(graph.titles)
        ],
        kg_bibliography: [
            {"position": position, "evidence": entry} for position, entry in enumerate(graph.bibliography)
        ],
        kg_bibliography_keys: _keys(entry_keys(entry.text) for entry in graph.bibliography),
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
    own = (_heads.c.generation == generation) & (_heads.c.document_id == document_id)
    if (version := db.execute(query.where(own)).first()) is None:
        return None
    if version.format > GRAPH_FORMAT:
        raise DocbeamError("A newer release of docbeam stored this graph. Upgrade docbeam to read it.")

    def rows(table: Table) -> list[dict[str, Any]]:
        query = select(table).where(table.c.graph_id == version.id).order_by(table.c.position)
        return list(map(columns_of, db.execute(query)))

    fields = {
        "extractor": version.extractor,
        "format": version.format,
        "authors": version.authors or [],
        "entities": rows(kg_entities),
        "triples": rows(kg_triples),
        "references": rows(kg_references),
        "aliases": rows(kg_aliases),
        "titles": [row["title"] for row in rows(kg_titles)],
        "bibliography": [row["evidence"] for row in rows(kg_bibliography)],
    }
    return StoredGraph(
        document_id,
        version.version,
        version.run_id,
        msgspec.convert(fields, Graph),
        citations.cites(db, generation, document_id, scope),
        citations.cited_by(db, generation, document_id, scope),
    )


def lookup_key(name: str) -> str:
    return sha256(name_key(name))[:32]  # an index refuses a long value


def _numbered(records: Sequence[Struct]) -> list[dict[str, Any]]:
    return [asdict(record) | {"position": position} for position, record in enumerate(records)]


def _keys(of_each: Iterable[Iterable[str]]) -> list[dict[str, Any]]:
    return [
        {"position": position, "key": key} for position, own in enumerate(of_each) for key in sorted(set(own))
    ]
