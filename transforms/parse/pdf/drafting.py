"""Finished passages become the blocks and assets of a draft."""

from collections import Counter

from docbeam.schemas.document import Asset, Cell, Table
from docbeam.transforms.parse.draft import DraftBlock, DraftSegment
from docbeam.transforms.parse.pdf.geometry import rotated_size
from docbeam.transforms.parse.pdf.joining import Joiner
from docbeam.transforms.parse.pdf.model import Grid, Page, Passage
from docbeam.transforms.parse.pdf.patterns import without_footnote_marks


def draft_page(page: Page, joiner: Joiner) -> tuple[DraftSegment, list[Asset]]:
    blocks = {id(passage): _block(passage, page, joiner) for passage in page.passages}
    assets = []
    counts: Counter[str] = Counter()
    for passage in page.passages:
        if passage.kind not in ("table", "figure") or not passage.shows:
            continue
        counts[passage.shows] += 1
        block, caption = blocks[id(passage)], blocks.get(id(passage.caption))
        block.asset = f"{passage.shows}_p{page.number}_{counts[passage.shows]}"
        if caption:
            caption.asset = block.asset
        text, caption_box = (caption.text, caption.box) if caption else (None, None)
        assets.append(Asset(block.asset, passage.shows, page.number, text, block.box, caption_box))
    width, height = rotated_size(page.turns_to_view, page.width, page.height)
    size = round(width, 1), round(height, 1)
    return DraftSegment(list(blocks.values()), page.number, size, "ocr" if page.read_by_ocr else None), assets


def _block(passage: Passage, page: Page, joiner: Joiner) -> DraftBlock:
    text = joiner.join(passage.lines, passage.kind)
    title = without_footnote_marks(text, passage.lines) if passage.kind == "heading" else None
    table = _table(passage.grid, joiner) if passage.grid else None
    return DraftBlock(
        passage.kind,
        text,
        passage.level,
        title,
        passage.role,
        page.box(passage),
        table,
        gap=" " if passage.runs_in else "\n\n",
    )


def _table(grid: Grid, joiner: Joiner) -> Table:
    cells = [
        Cell(joiner.join(cell.lines, "table"), cell.row, cell.column, cell.row_span, cell.column_span)
        for cell in grid.cells
    ]
    return Table(cells, grid.header_rows)
