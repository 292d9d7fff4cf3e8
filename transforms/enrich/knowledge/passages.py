"""Gives a span of the canonical text its words, page and chunk."""

from bisect import bisect_right
from collections.abc import Sequence

from docbeam.schemas.document import Chunk, ParsedDocument
from docbeam.schemas.doi import find_dois
from docbeam.schemas.graph import Passage, Reference
from docbeam.transforms.enrich.knowledge.findings import Name

_LONGEST_STRETCH = 3000  # characters


class Passages:
    def __init__(self, text: str, chunks: Sequence[Chunk]) -> None:
        self.text = text
        self._chunks = sorted(chunks, key=lambda chunk: chunk.start)
        self._starts = [chunk.start for chunk in self._chunks]

    def around(self, first: Name, second: Name) -> Passage:
        """Return the stretch that holds both names; or, where they are far apart, the second."""
        start, end = min(first.start, second.start), max(first.end, second.end)
        if end - start > _LONGEST_STRETCH:
            return self.at(second.start, second.end)
        return self.at(start, end + (self.text[end : end + 1] == ")"))

    def at(self, start: int, end: int) -> Passage:
        chunk = self._chunks[max(bisect_right(self._starts, start) - 1, 0)]
        return Passage(start, end, self.text[start:end], chunk.page_no, chunk.index)


def references(document: ParsedDocument, passages: Passages) -> list[Reference]:
    """Return the DOIs that the text names, other than its own."""
    found: dict[str, Reference] = {}
    for start, doi in find_dois(document.text):
        found.setdefault(doi.lower(), Reference(doi.lower(), passages.at(start, start + len(doi))))
    found.pop((document.metadata.doi or "").lower(), None)
    return list(found.values())
