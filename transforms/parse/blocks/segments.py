"""Puts blocks into segments."""

from collections.abc import Iterable
from itertools import pairwise

from docbeam.transforms.parse.draft import DraftBlock, DraftSegment


def one_segment(blocks: Iterable[DraftBlock], page_no: int | None = None) -> DraftSegment:
    """The items of a list are set on consecutive lines."""
    segment = DraftSegment(list(blocks), page_no)
    for previous, block in pairwise(segment.blocks):
        if block.kind == previous.kind == "list_item":
            block.gap = "\n"
    return segment


def split_at_headings(blocks: Iterable[DraftBlock]) -> list[DraftSegment]:
    """A segment from each heading to the next."""
    sections: list[list[DraftBlock]] = [[]]
    has_text = False
    for block in blocks:
        if block.kind == "heading" and has_text:
            sections.append([])
        sections[-1].append(block)
        has_text = has_text or bool(block.text or block.table)
    return list(map(one_segment, sections))
