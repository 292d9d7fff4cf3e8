"""Cuts a document that has no pages into segments."""

from collections.abc import Iterable

from docbeam.transforms.parse.draft import DraftBlock, DraftSegment


def split_at_headings(blocks: Iterable[DraftBlock]) -> list[DraftSegment]:
    """A segment from each heading to the next. The items of a list are set on consecutive lines."""
    segments = [DraftSegment([])]
    has_text, previous = False, None
    for block in blocks:
        if block.kind == "heading" and has_text:
            segments.append(DraftSegment([]))
        if block.kind == previous == "list_item":
            block.gap = "\n"
        segments[-1].blocks.append(block)
        has_text, previous = has_text or bool(block.text or block.table), block.kind
    return segments
