"""Makes a table of cells that come with their own row and column numbers."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from docbeam.schemas.document import Cell, Table
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.tables import flat_text, guess_header_rows
from docbeam.transforms.parse.draft import DraftBlock

_SPARSEST = 30  # places on the grid for each cell, once the grid has more than the next
_SMALL_GRID = 10_000
_PLACE = attrgetter("row", "column")

AnyItem = TypeVar("AnyItem", bound=BlockItem)


def table_item(cells: Sequence[Cell], header_end: int | None = None) -> BlockItem:
    """A table without the rows and columns in which no text begins, and with a cell in every place.

    `header_end` is the number of the first row under the header; with none, the header is guessed.
    Cells that overlap, or that leave the grid nearly empty, give a paragraph instead.
    """
    written = [cell for cell in cells if cell.text]
    rows, columns = sorted({cell.row for cell in written}), sorted({cell.column for cell in written})
    is_sparse = len(rows) * len(columns) > max(_SMALL_GRID, _SPARSEST * len(cells))
    grid = None if is_sparse or not written else _filled(_renumbered(cells, rows, columns), rows, columns)
    if grid is None:
        return BlockItem(DraftBlock("paragraph", flat_text(Table(sorted(written, key=_PLACE)))))
    header_rows = guess_header_rows(grid, len(rows)) if header_end is None else bisect_left(rows, header_end)
    return BlockItem(DraftBlock("table", "", table=Table(grid, header_rows)), type="table")


def flattened(items: Iterable[AnyItem]) -> tuple[str, list[AnyItem]]:
    """The items as the text of one cell or note, and the figures that it cannot hold."""
    lines, figures = [], []
    for item in items:
        if item.block.kind == "figure":
            item.caption = None
            figures.append(item)
        else:
            lines.append(flat_text(item.block.table) if item.block.table else item.block.text)
    return "\n".join(lines), figures


def _renumbered(cells: Sequence[Cell], rows: list[int], columns: list[int]) -> Iterable[Cell]:
    row_numbers = {row: number for number, row in enumerate(rows)}
    column_numbers = {column: number for number, column in enumerate(columns)}
    for cell in cells:
        if cell.row_span == cell.column_span == 1:
            if cell.text:
                yield Cell(cell.text, row_numbers[cell.row], column_numbers[cell.column])
            continue
        row, column = bisect_left(rows, cell.row), bisect_left(columns, cell.column)
        height = bisect_left(rows, cell.row + cell.row_span) - row
        width = bisect_left(columns, cell.column + cell.column_span) - column
        if height and width:
            yield Cell(cell.text, row, column, height, width)


def _filled(cells: Iterable[Cell], rows: list[int], columns: list[int]) -> list[Cell] | None:
    """The cells in reading order, with empty ones in the gaps. None if any two overlap."""
    width = len(columns)
    taken = bytearray(len(rows) * width)
    grid = []
    for cell in cells:
        grid.append(cell)
        first = cell.row * width + cell.column
        if cell.row_span == cell.column_span == 1 and not taken[first]:
            taken[first] = 1
            continue
        for start in range(first, first + cell.row_span * width, width):
            if any(taken[start : start + cell.column_span]):
                return None
            taken[start : start + cell.column_span] = b"\1" * cell.column_span
    place = -1
    while (place := taken.find(0, place + 1)) >= 0:
        grid.append(Cell("", *divmod(place, width)))
    return sorted(grid, key=_PLACE)
