"""Finds the entries of a list of references, and the footnotes that cite a work."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docbeam.schemas.document import Block, ParsedDocument
from docbeam.transforms.enrich.knowledge.findings import Span
from docbeam.transforms.parse.wording import squash

_HEADING = re.compile(
    r"(?:\d{1,2}|[ivxⅰ-ⅻ]{1,4})?(?:references?|bibliography|workscited|literaturecited|[참인][고조용](?:문헌|자료))+"
)
_LONGEST_HEADING = 40  # characters
_MARKER = re.compile(r"\s*(?:[-*] )?(?:\[ ?\d{1,3} ?\]|\d{1,3}[.)] )")
_NEXT_ENTRY = re.compile(r"(?<=[.\d)]) (?=\[ ?\d{1,3} ?\] )|\n(?=\s*(?:\[ ?\d{1,3} ?\]|\d{1,3}[.)]|[-*]) )")
_YEAR = re.compile(r"\b(?:19|20)\d\d(?!\d)")
_CITES = re.compile(r"[“\"「『《].{8,}[”\"」』》]|\bet al\b|\b[A-Z]\. ?[A-Z]|\b(?:pp|[Vv]ol)\.")
_LONGEST_ENTRY, _MAX_ENTRIES = 1000, 2000


def reference_list(document: ParsedDocument) -> list[Block]:
    """Return the blocks under a heading such as References, as far as the next heading."""
    found, inside = [], False
    for block in (block for segment in document.segments for block in segment.blocks):
        text = document.text[block.start : block.end]
        if len(text) <= _LONGEST_HEADING and _HEADING.fullmatch(squash(text)):
            inside = True
        elif block.kind == "heading":
            inside = False
        elif inside and block.kind in ("paragraph", "list_item"):
            found.append(block)
    return found


def entries(document: ParsedDocument, listed: list[Block]) -> list[Span]:
    """`listed` is the list of references. Elsewhere a block must look like a citation."""
    text, spans = document.text, list[Span]()
    for block in listed:
        before = text[slice(*spans[-1])] if spans else "."
        goes_on = not before.rstrip().endswith(".") and not _MARKER.match(text, block.start)
        if goes_on and block.end - spans[-1][0] < _LONGEST_ENTRY and not _YEAR.search(before[-12:]):
            spans[-1] = spans[-1][0], block.end
        else:
            spans.append((block.start, block.end))
    starts = {block.start for block in listed}
    for block in (block for segment in document.segments for block in segment.blocks):
        own = text[block.start : block.end]
        if block.start not in starts and _MARKER.match(own) and _YEAR.search(own) and _CITES.search(own):
            spans.append((block.start, block.end))
    return [entry for span in sorted(spans) for entry in _split(text, *span)][:_MAX_ENTRIES]


def _split(text: str, start: int, end: int) -> Iterator[Span]:
    cuts = [start, *(match.end() for match in _NEXT_ENTRY.finditer(text, start, end)), end]
    for first, last in pairwise(cuts):
        yield first, first + len(text[first : min(last, first + _LONGEST_ENTRY)].rstrip())
