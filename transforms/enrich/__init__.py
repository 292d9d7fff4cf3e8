"""The enrich stage: the registry of built-in enrichers, and what every chunk set is given."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from docbeam.schemas.document import Metadata
from docbeam.schemas.jobs import ChunkSet, ExtraUnit
from docbeam.schemas.settings import Settings

# Raise it whenever the same chunk set would be enriched differently.
ENRICHMENT_VERSION = 1
KNOWLEDGE_VERSION = 2

_LONGEST_PARENT = 2000


class Enricher(NamedTuple):
    # `module:function` in this package, imported only where it runs. It takes an `EnrichContext` and a
    # document, and returns the document.
    function: str
    fingerprint: Callable[[Settings], object]  # the settings that shape its result; false while it is off


def _knowledge(settings: Settings) -> object:
    knowledge = settings.knowledge
    model = settings.enrich.model if knowledge.extractor == "chat" else knowledge.model
    return knowledge.enabled and (KNOWLEDGE_VERSION, knowledge.extractor, model, knowledge.expressions)


# In the order in which they run. The repair runs ahead of chunking, and the others on chunk sets.
ENRICHERS = {
    "repair": Enricher(
        "repair:repair_document", lambda settings: settings.enrich.repair and settings.enrich.model
    ),
    "metadata": Enricher(
        "summary:read_metadata", lambda settings: settings.enrich.metadata and settings.enrich.model
    ),
    "doi": Enricher("doi:look_up_doi", lambda settings: settings.doi.lookup),
    "figures": Enricher(
        "figures:describe_figures", lambda settings: settings.enrich.figures and settings.enrich.model
    ),
    "knowledge": Enricher("knowledge:extract_knowledge", _knowledge),
}


def optional_stages(settings: Settings) -> dict[str, object]:
    """Return the fingerprint of each enricher that is on. Upstage and OCR shape the parse instead."""
    shapes = {name: enricher.fingerprint(settings) for name, enricher in ENRICHERS.items()}
    return {name: shape for name, shape in shapes.items() if shape}


def on_chunk_sets(settings: Settings) -> list[str]:
    return [name for name in optional_stages(settings) if name != "repair"]


def add_parent_unit(chunk_set: ChunkSet) -> ChunkSet:
    text = parent_text(chunk_set.document.metadata)
    parent = [ExtraUnit("document", text, chunk_index=0)] if text else []
    return replace(chunk_set, extra_units=[*chunk_set.extra_units, *parent])


def parent_text(metadata: Metadata) -> str:
    """What the document as a whole is about: its title, keywords and summary."""
    keywords = ", ".join([*(metadata.keywords_ko or []), *(metadata.keywords_en or [])])
    lines = [metadata.title_ko, metadata.title_en, keywords, metadata.summary]
    return "\n".join(filter(None, lines))[:_LONGEST_PARENT]
