"""Turns any format's draft into a `ParsedDocument`: one canonical text, with offsets into it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from docbeam.schemas.document import Block, Cell, ParsedDocument, Segment, open_heading
from docbeam.schemas.tables import table_text
from docbeam.schemas.text import canonical
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.metadata import read_metadata
from docbeam.transforms.parse.metadata.opening import mark_abstract
from docbeam.transforms.parse.table_files import write_table_files
from docbeam.transforms.parse.wraps import WrapMender


def assemble(draft: Draft, name: str, assets_dir: Path | None) -> ParsedDocument:
    mender = WrapMender(draft)
    draft = _cleaned(draft, lambda text: canonical(mender.mend(text)))
    mark_abstract(draft)
    segments, text = _laid_out(draft.segments)
    if not text.strip():
        raise no_text()
    document = ParsedDocument(
        media_type=draft.media_type,
        text=text,
        segments=segments,
        metadata=read_metadata(draft, canonical(name)),
        assets=draft.assets,
        unread_pages=draft.unread_pages,
        warnings=draft.warnings,
    )
    return write_table_files(document, assets_dir) if assets_dir else document


def _cleaned(draft: Draft, clean: Callable[[str], str]) -> Draft:
    """The draft with every string in its final form, and every table written out."""

    gaps = cache(canonical)

    def cleaned_cell(cell: Cell) -> Cell:
        text = clean(cell.text)
        return cell if text is cell.text else replace(cell, text=text)  # a sheet may have millions

    def cleaned_block(block: DraftBlock) -> DraftBlock:
        text, table = clean(block.text), block.table
        if table:
            table = replace(table, cells=[cleaned_cell(cell) if cell.text else cell for cell in table.cells])
            text = text or table_text(table.cells)
        title = block.title or (text if block.kind == "heading" else None)
        title = title and " ".join(clean(title).split())
        return replace(block, text=text, title=title, table=table, gap=gaps(block.gap))

    front = draft.front and replace(
        draft.front,
        byline=[replace(part, lines=list(map(clean, part.lines))) for part in draft.front.byline],
        imprint=list(map(clean, draft.front.imprint)),
    )
    return replace(
        draft,
        front=front,
        segments=[replace(part, blocks=list(map(cleaned_block, part.blocks))) for part in draft.segments],
        properties={key: clean(value) for key, value in draft.properties.items()},
        assets=[replace(asset, caption=asset.caption and clean(asset.caption)) for asset in draft.assets],
    )


def _laid_out(drafts: list[DraftSegment]) -> tuple[list[Segment], str]:
    """The segments and the whole text. The gap ahead of a segment's first block belongs to no segment."""
    segments: list[Segment] = []
    whole: list[str] = []
    headings: list[tuple[int, str]] = []
    offset = 0
    for index, draft in enumerate(drafts):
        open_at_start, start, first_piece = headings, offset, len(whole)
        section = headings
        blocks: list[Block] = []
        has_text = False
        for block in draft.blocks:
            if block.text and offset:
                whole.append(block.gap)
                offset += len(block.gap)
            placed = _placed(block, offset)
            headings = open_heading(headings, placed)
            if block.text and not has_text:
                has_text, start, first_piece, section = True, offset, len(whole), headings
                blocks = [replace(empty, start=start, end=start) for empty in blocks]
            blocks.append(placed)
            whole.append(block.text)
            offset = placed.end
        segments.append(
            Segment(
                index=index,
                text="".join(whole[first_piece:]),
                start=start,
                end=offset,
                page_no=draft.page_no,
                section_title=section[-1][1] if section else None,
                open_headings=open_at_start,
                blocks=blocks,
                page_size=draft.page_size,
                read_by=draft.read_by,
            )
        )
    return segments, "".join(whole)


def _placed(block: DraftBlock, start: int) -> Block:
    return Block(
        kind=block.kind,
        start=start,
        end=start + len(block.text),
        level=block.level,
        title=block.title,
        role=block.role,
        box=block.box,
        table=block.table,
        asset=block.asset,
    )
