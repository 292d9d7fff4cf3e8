"""What is added to a chunk set before it is embedded."""

from msgspec.structs import replace

from docbeam.schemas.document import Metadata
from docbeam.schemas.jobs import ChunkSet, ExtraUnit

# Raise it whenever the same chunk set would be enriched differently.
ENRICHMENT_VERSION = 1

_LONGEST_PARENT = 2000


def enrich(chunk_set: ChunkSet) -> ChunkSet:
    text = _parent_text(chunk_set.document.metadata)
    parent = [ExtraUnit("document", text, chunk_index=0)] if text else []
    return replace(chunk_set, extra_units=[*chunk_set.extra_units, *parent])


def _parent_text(metadata: Metadata) -> str:
    """What the document as a whole is about: its title, keywords and summary."""
    keywords = ", ".join([*(metadata.keywords_ko or []), *(metadata.keywords_en or [])])
    lines = [metadata.title_ko, metadata.title_en, keywords, metadata.summary]
    return "\n".join(filter(None, lines))[:_LONGEST_PARENT]
