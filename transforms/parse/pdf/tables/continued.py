"""A table that runs over a page break gets its header again, as a word processor would repeat it."""

from itertools import pairwise

from msgspec.structs import replace

from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box
from docbeam.transforms.parse.pdf.model import Grid, GridCell, Page, Passage
from docbeam.transforms.parse.pdf.tables.cells import is_number

_SAME_EDGE = 0.1  # of the table's width; without rules, a table is only as wide as its text
_NOTE_SIZE = 0.93  # times that of the body
_FOOT = 0.7  # of the page's height; a table that ends above this had room to go on


def repeat_headers(pages: list[Page], body_size: float) -> None:
    for page, following in pairwise(pages):
        # Footnotes may stand under the table.
        flow = [p for p in page.passages if not p.lines or p.size > _NOTE_SIZE * body_size]
        last, first = flow[-1] if flow else None, following.passages[0] if following.passages else None
        if last and last.grid and first and first.grid and _runs_over(last, page, first):
            _put_header(last.grid, first.grid)


def _runs_over(last: Passage, page: Page, first: Passage) -> bool:
    has_own_caption = first.caption is not None and first.caption.y < first.y
    return (
        not has_own_caption
        and last.bottom > _FOOT * page.height
        and abs(last.width - first.width) < _SAME_EDGE * last.width
    )


def _put_header(before: Grid, after: Grid) -> None:
    header = [cell for cell in before.cells if cell.row < before.header_rows]
    if _columns(before) != _columns(after) or not _starts_with_data(before, after):
        return
    rows = max(cell.row + cell.row_span for cell in header)
    after.cells = header + [replace(cell, row=cell.row + rows) for cell in after.cells]
    after.header_rows = rows


def _starts_with_data(before: Grid, after: Grid) -> bool:
    """Whether its first row is in the same columns, and no more like the header than like the last row."""
    header, last, first = _row(before, 0), _row(before, before.cells[-1].row), _row(after, 0)
    ours, theirs = _extents(before), _extents(after)
    if any(min(ours[c][1], theirs[c][1]) < max(ours[c][0], theirs[c][0]) for c in ours.keys() & theirs):
        return False
    if any(
        column in header and cell.lines[0].text == header[column].lines[0].text
        for column, cell in first.items()
    ):
        return False

    def unlike(row: dict[int, GridCell]) -> float:
        shared = row.keys() & first
        return sum(_look(row[column]) != _look(first[column]) for column in shared) / max(len(shared), 1)

    return unlike(last) <= unlike(header)


def _columns(grid: Grid) -> int:
    return max(cell.column + cell.column_span for cell in grid.cells)


def _row(grid: Grid, row: int) -> dict[int, GridCell]:
    return {cell.column: cell for cell in grid.cells if cell.row == row and cell.lines}


def _extents(grid: Grid) -> dict[int, tuple[float, float]]:
    """Return where each column lies from the table's own edge, since facing pages have other margins."""
    boxes: dict[int, Rect] = {}
    for cell in grid.cells:
        if cell.lines and cell.column_span == 1:
            boxes[cell.column] = bounding_box([*cell.lines, boxes.get(cell.column, cell.lines[0])])
    return {column: (box.left - grid.left, box.right - grid.left) for column, box in boxes.items()}


def _look(cell: GridCell) -> tuple[bool, bool, str]:
    line = cell.lines[0]
    return is_number(line.text), line.bold, line.font
