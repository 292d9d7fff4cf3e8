"""A range of a document's text as headings, paragraphs, tables and pictures, for a reader to show."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from sqlalchemy import Connection

from docbeam.backends.catalog import lookup
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.schemas.document import Block, BlockKind, Cell, Segment, Table, picture_type

MOST_CHARACTERS = 40_000

_LONGEST_WHOLE = 4000  # characters; a longer block is divided between ranges
_MOST_HEADINGS = 1000


class TableRow(Struct, frozen=True):
    row: int
    start: int
    end: int


class ExcerptBlock(Struct, frozen=True, omit_defaults=True):
    kind: BlockKind
    start: int
    text: str  # empty for a table that has cells
    page_no: int | None = None
    level: int | None = None
    title: str | None = None  # a heading's words, without markup
    picture: str | None = None  # the id of an asset that has one
    cells: list[Cell] = []  # of the header, and of `rows`
    header_rows: int = 0
    rows: list[TableRow] = []


class Heading(Struct, frozen=True):
    level: int
    title: str
    start: int
    page_no: int | None


class Excerpt(Struct, frozen=True):
    """The blocks that start from `start` up to `end`, so adjacent ranges share none."""

    start: int
    end: int
    length: int  # of the whole text
    blocks: list[ExcerptBlock]


def excerpt(db: Connection, generation: int, stored: StoredDocument, start: int, end: int | None) -> Excerpt:
    text = lookup.text(db, generation, stored.document_id) or ""
    start = min(start, len(text))
    end = max(start, min(len(text) if end is None else end, start + MOST_CHARACTERS, len(text)))
    # A picture has no text, so the last one starts where the text ends.
    wanted = range(start, end + (end == len(text)))
    pictures = {asset.id for asset in stored.assets if picture_type(asset.image_path)}
    blocks = [
        shown
        for segment in lookup.layout(db, generation, stored.document_id)
        for block in segment.blocks
        if block.start < wanted.stop and block.end >= start
        for shown in _shown(block, segment.page_no, text, wanted, pictures)
    ]
    return Excerpt(start, end, len(text), blocks)


def headings(segments: Sequence[Segment]) -> list[Heading]:
    """Return the document's headings, or its outermost ones if it has very many."""
    found = [
        Heading(block.level or 1, block.title, block.start, segment.page_no)
        for segment in segments
        for block in segment.blocks
        if block.kind == "heading" and block.title and block.role != "title"
    ]
    kept = sorted(found, key=lambda heading: heading.level)[:_MOST_HEADINGS]
    return sorted(kept, key=lambda heading: heading.start)


def _shown(
    block: Block, page_no: int | None, text: str, wanted: range, pictures: set[str]
) -> Iterator[ExcerptBlock]:
    if block.end - block.start <= _LONGEST_WHOLE:
        if block.start not in wanted:
            return
        wanted = range(block.start, block.end + 1)
    picture = block.asset if block.asset in pictures and block.kind != "caption" else None
    if block.table and (every_row := _rows(block, block.table, text)):
        if rows := [row for row in every_row if row.start in wanted]:
            first, last, header_rows = rows[0].row, rows[-1].row, block.table.header_rows
            cells = [
                cell for cell in block.table.cells if cell.row < header_rows or first <= cell.row <= last
            ]
            yield ExcerptBlock(
                "table",
                rows[0].start,
                "",
                page_no,
                picture=picture,
                cells=cells,
                header_rows=header_rows,
                rows=rows,
            )
        return
    start, end = max(block.start, wanted.start), min(block.end, wanted.stop)
    if start < end or picture:
        yield ExcerptBlock(block.kind, start, text[start:end], page_no, block.level, block.title, picture)


def _rows(block: Block, table: Table, text: str) -> list[TableRow]:
    """Return where each row stands in the text, or nothing if its lines and the rows do not pair up."""
    lines = [line.span() for line in re.finditer("^.*$", text[block.start : block.end], re.MULTILINE)]
    count = max((cell.row + cell.row_span for cell in table.cells), default=0)
    if len(lines) == count + 1 > 1:
        del lines[1]  # Markdown's line of dashes
    if len(lines) != count:
        return []
    return [TableRow(row, block.start + start, block.start + end) for row, (start, end) in enumerate(lines)]
