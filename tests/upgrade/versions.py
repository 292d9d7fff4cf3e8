"""Which stored documents this checkout means to redo. The upgrade tests read no other internals."""

from docbeam.transforms.chunk import CHUNKER_VERSION
from docbeam.transforms.enrich import ENRICHMENT_VERSION, KNOWLEDGE_VERSION
from docbeam.transforms.parse.formats import Formats


def has_newer_step(source):
    """Whether a step that applies to this file has a higher version than it had in the release."""
    readers = {Formats().by_suffix[suffix].version for suffix in (".pdf", ".docx", ".txt", ".md")}
    return (readers, CHUNKER_VERSION, ENRICHMENT_VERSION, KNOWLEDGE_VERSION) != ({2}, 2, 1, 1)
