"""Builds a document's graph from what an extractor found in its bundles."""

from collections.abc import Sequence

from docbeam.schemas.document import Chunk, ParsedDocument
from docbeam.schemas.graph import Graph, name_key
from docbeam.transforms.enrich.knowledge import bibliography
from docbeam.transforms.enrich.knowledge.concepts import Centrality
from docbeam.transforms.enrich.knowledge.definitions import find_definitions
from docbeam.transforms.enrich.knowledge.findings import Findings
from docbeam.transforms.enrich.knowledge.front import authors_of, from_metadata
from docbeam.transforms.enrich.knowledge.merge import merge
from docbeam.transforms.enrich.knowledge.passages import Passages, references
from docbeam.transforms.enrich.knowledge.selection import is_technical, select


def own_text(document: ParsedDocument) -> str:
    """Return the text with its references and the labels of its figures blanked. Offsets stay as they are."""
    figures = [block for segment in document.segments for block in segment.blocks if block.kind == "figure"]
    pieces, done = [], 0
    for block in sorted(figures + bibliography.reference_list(document), key=lambda block: block.start):
        pieces += [document.text[done : block.start], " " * (block.end - block.start)]
        done = block.end
    return "".join([*pieces, document.text[done:]])


def build_graph(
    document: ParsedDocument, chunks: Sequence[Chunk], extracted: Findings, extractor: str
) -> Graph:
    metadata, passages, centrality = document.metadata, Passages(document.text, chunks), Centrality(document)
    found = from_metadata(document)
    found.definitions += find_definitions(own_text(document))
    found.add(extracted, 0)
    if extractor == "local":
        found = select(document, found, centrality, is_technical(document))
    entities, triples, aliases = merge(found, passages, centrality)
    people = {name_key(name): each.name for each in entities for name in (each.name, *each.aliases)}
    authors = [people[key] for key in map(name_key, authors_of(metadata)) if key in people]
    entries = bibliography.entries(document, bibliography.reference_list(document))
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
