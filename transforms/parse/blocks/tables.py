"""What is done to a table once its cells are on a grid."""

from itertools import groupby

from docbeam.schemas.document import Cell, Table

_TALLEST_GUESSED_HEADER = 3
_SPARSEST = 100  # places on the grid for each cell; Word itself allows 63 columns


def is_sparse(table: Table) -> bool:
    """Whether writing the grid out in full would cost far more than the file's own cells do."""
    width = max(cell.column + cell.column_span for cell in table.cells)
    return width * (table.cells[-1].row + 1) > _SPARSEST * len(table.cells)


def flat_text(table: Table) -> str:
    """For a table inside a cell, where the bars of the outer table must stay unambiguous."""
    rows = groupby((cell for cell in table.cells if cell.text), key=lambda cell: cell.row)
    return ";\n".join(" / ".join(cell.text for cell in cells) for _, cells in rows)


def guess_header_rows(cells: list[Cell], height: int) -> int:
    """One, or as many as the first row's cells span where that row groups the columns under it."""
    tallest = max((cell.row_span for cell in cells if cell.row == 0), default=1)
    grouped = any(cell.row == 0 and cell.column_span > 1 for cell in cells)
    return tallest if grouped and tallest <= min(_TALLEST_GUESSED_HEADER, height - 1) else 1
