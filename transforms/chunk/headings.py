"""A heading alone is no chunk, unless nothing else would carry its text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from docbeam.schemas.document import Chunk, ParsedDocument

_LONGEST_CONTEXT = 500  # characters


def without_bare_headings(document: ParsedDocument, chunks: Sequence[Chunk]) -> list[Chunk]:
    """Drop each chunk of headings alone, if the next chunk lies under them. That one gets them as context."""
    blocks = [block for segment in document.segments for block in segment.blocks if block.start < block.end]
    starts, ends = [block.start for block in blocks], [block.end for block in blocks]
    kept: list[Chunk] = []
    for chunk in sorted(chunks, key=lambda chunk: -chunk.start):
        covered = blocks[bisect_right(ends, chunk.start) : bisect_left(starts, chunk.end)]
        is_carried = kept and all(
            block.kind == "heading"
            and document.text[block.start : block.end].strip() in chunk.text
            and (block.role == "title" or block.title in kept[-1].section_path)
            for block in covered
        )
        context = f"{chunk.text}\n{kept[-1].context}".strip() if is_carried else ""
        if context and len(context) <= _LONGEST_CONTEXT and not chunk.assets:
            kept[-1] = replace(kept[-1], context=context)
        else:
            kept.append(chunk)
    return kept[::-1]
