"""Builds a document's graph from what an extractor found in its bundles."""

from collections.abc import Sequence

from docbeam.schemas.document import Chunk, ParsedDocument
from docbeam.schemas.graph import Graph, name_key
from docbeam.transforms.enrich.knowledge import bibliography
from docbeam.transforms.enrich.knowledge.body import Body, body_of
from docbeam.transforms.enrich.knowledge.concepts import Centrality
from docbeam.transforms.enrich.knowledge.definitions import find_definitions
from docbeam.transforms.enrich.knowledge.findings import Findings
from docbeam.transforms.enrich.knowledge.front import authors_of, from_metadata
from docbeam.transforms.enrich.knowledge.merge import merge
from docbeam.transforms.enrich.knowledge.passages import Passages, references
from docbeam.transforms.enrich.knowledge.selection import select


def build_graph(
    document: ParsedDocument,
    chunks: Sequence[Chunk],
    extracted: Findings,
    extractor: str,
    body: Body | None = None,
) -> Graph:
    """`body` is the document's, if the caller has it already."""
    body = body or body_of(document)
    metadata, passages, centrality = document.metadata, Passages(document.text, chunks), Centrality(document)
    found = from_metadata(document)
    found.definitions += find_definitions(body.text)
    found.add(extracted, 0)
    if extractor == "local":
        found = select(document, found, centrality, body.is_technical)
    entities, triples, aliases = merge(found, passages, centrality)
    people = {name_key(name): each.name for each in entities for name in (each.name, *each.aliases)}
    authors = [people[key] for key in map(name_key, authors_of(metadata)) if key in people]
    entries = bibliography.entries(document, body.references)
    return Graph(
        extractor,
        entities,
        triples,
        references(document, passages),
        aliases=aliases,
        authors=list(dict.fromkeys(authors)),
        titles=list(filter(None, [metadata.title_ko, metadata.title_en])),
        bibliography=[passages.at(*span) for span in entries],
    )
