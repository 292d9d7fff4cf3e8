"""Which stored documents this checkout means to redo. The upgrade tests read no other internals."""

from docbeam.transforms.chunk import CHUNKER_VERSION
from docbeam.transforms.enrich import ENRICHMENT_VERSION, KNOWLEDGE_VERSION
from docbeam.transforms.parse import PARSER_VERSION


def has_newer_step(source):
    """Whether a step that applies to this file has a higher version than it had in the release."""
    return (PARSER_VERSION, CHUNKER_VERSION, ENRICHMENT_VERSION, KNOWLEDGE_VERSION) != (2, 2, 1, 1)
