"""The catalog's tables for knowledge graphs. On PostgreSQL they have a schema of their own."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text

from docbeam.schemas.sql import Serial, generation_key, keyed_by, metadata, required

kg_graph_versions = Table(
    "kg_graph_versions",
    metadata,
    Column("id", Serial, primary_key=True),
    generation_key(nullable=False),
    required("document_id", Text),
    required("version", Integer),
    required("run_id", Text),
    required("extractor", Text),
    required("format", Integer),
    required("created_at", Double),
    Column("authors", JSON),  # names of its entities
    Index("kg_versions_by_document", "generation", "document_id", "version", unique=True),
)

kg_document_heads = Table(
    "kg_document_heads",
    metadata,
    *keyed_by("documents"),
    Column("graph_id", BigInteger, ForeignKey("kg_graph_versions.id"), nullable=False, index=True),
)


def _graph_part(name: str, *columns: Column[Any] | Index) -> Table:
    graph = ForeignKey("kg_graph_versions.id", ondelete="CASCADE")
    key = (
        Column("graph_id", BigInteger, graph, primary_key=True),
        Column("position", Integer, primary_key=True),
    )
    return Table(name, metadata, *key, *columns)


kg_entities = _graph_part(
    "kg_entities",
    required("name", Text),
    required("type", Text),
    required("aliases", JSON),
    required("mentions", JSON),
    Column("score", Double, nullable=False, server_default="0"),
)
kg_triples = _graph_part(
    "kg_triples",
    required("subject", Text),
    required("predicate", Text),
    required("object", Text),
    required("evidence", JSON),
)
kg_references = _graph_part(
    "kg_references", required("doi", Text), required("evidence", JSON), Index("kg_references_by_doi", "doi")
)
# Each spelling of the entity at `position`, hashed.
kg_names = _graph_part("kg_names", Column("key", Text, primary_key=True), Index("kg_names_by_key", "key"))
kg_aliases = _graph_part(
    "kg_aliases",
    required("name", Text),
    required("alias", Text),
    required("type", Text),
    required("evidence", JSON),
)
# Both names of the alias at `position`, hashed.
kg_alias_keys = _graph_part(
    "kg_alias_keys", Column("key", Text, primary_key=True), Index("kg_alias_keys_by_key", "key")
)
# The document's own titles. `key` is how each starts.
kg_titles = _graph_part(
    "kg_titles", required("title", Text), required("key", Text), Index("kg_titles_by_key", "key")
)
kg_bibliography = _graph_part("kg_bibliography", required("evidence", JSON))
# How a title might start in the entry at `position`.
kg_bibliography_keys = _graph_part(
    "kg_bibliography_keys", Column("key", Text, primary_key=True), Index("kg_bibliography_keys_by_key", "key")
)

GRAPH_PARTS = (
    kg_entities,
    kg_triples,
    kg_references,
    kg_names,
    kg_aliases,
    kg_alias_keys,
    kg_titles,
    kg_bibliography,
    kg_bibliography_keys,
)
ALL_TABLES = tuple(metadata.tables)  # the names of these and of the catalog's others
