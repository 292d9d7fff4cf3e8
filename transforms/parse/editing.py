"""Changes the text of a parsed document's blocks, and keeps every offset and heading path right."""

from collections.abc import Callable

from msgspec.structs import replace

from docbeam.schemas.document import Block, ParsedDocument, open_heading
from docbeam.transforms.parse.metadata import table_of_contents

Edit = Callable[[Block, str], tuple[Block, str]]  # from a block and its text to their new forms


def edit_blocks(document: ParsedDocument, edit: Edit) -> ParsedDocument:
    """Apply an edit to each block. The white space between blocks stays as it is."""
    pieces: list[str] = []
    read = written = 0

    def copy_to(offset: int) -> int:
        nonlocal read, written
        pieces.append(document.text[read:offset])
        read, written = offset, written + len(pieces[-1])
        return written

    segments, headings = [], list[tuple[int, str]]()
    for segment in document.segments:
        start, first_piece = copy_to(segment.start), len(pieces)
        blocks, opening, section = [], headings, None
        for old in segment.blocks:
            at = copy_to(old.start)
            block, text = edit(old, document.text[old.start : old.end])
            pieces.append(text)
            read, written = old.end, at + len(text)
            blocks.append(replace(block, start=at, end=written))
            headings = open_heading(headings, block)
            if section is None and text:
                section = headings
        end, section = copy_to(segment.end), opening if section is None else section
        placed = replace(segment, text="".join(pieces[first_piece:]), start=start, end=end, blocks=blocks)
        segments.append(
            replace(placed, open_headings=opening, section_title=section[-1][1] if section else None)
        )
    copy_to(len(document.text))
    metadata = replace(document.metadata, toc=table_of_contents(segments))
    return replace(document, text="".join(pieces), segments=segments, metadata=metadata)
