"""A Word table as cells on a grid."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from docbeam.schemas.document import Cell, Table
from docbeam.transforms.parse.blocks.tables import guess_header_rows
from docbeam.transforms.parse.docx.markup import W, child, content, is_on, value
from docbeam.transforms.parse.office.markup import Element, number

_WIDEST_SPAN = 1000
_WIDEST_BANNER = 3


@dataclass
class _Place:
    texts: list[str]
    row: int
    left: int
    right: int
    rows: int = 1


def layout_cells(table: Element, is_heading: Callable[[Element], bool]) -> list[Element]:
    """The cells of a table that only frames ordinary text: one cell, or one row or column with a heading."""
    rows = [_cells_of(row) for row in _rows(table)]
    cells = [cell for row in rows for cell in row]
    if len(cells) == 1:
        return cells
    in_line = len(cells) == len(rows) or (len(rows) == 1 and len(cells) <= _WIDEST_BANNER)
    paragraphs = (paragraph for cell in cells for paragraph in cell.iterchildren(W + "p"))
    return cells if in_line and any(map(is_heading, paragraphs)) else []


def read_table(table: Element, text_of: Callable[[Element], str]) -> Table:
    places: list[_Place] = []
    above: dict[int, _Place] = {}
    rows = _rows(table)
    for index, row in enumerate(rows):
        left = _span(value(row, "trPr", "gridBefore"), least=0)
        current: dict[int, _Place] = {}
        place = None
        for cell in _cells_of(row):
            right, text = left + _span(value(cell, "tcPr", "gridSpan"), least=1), text_of(cell)
            if place and place.row == index and _continues(cell, "hMerge"):
                place.right = right
            elif place and place.left < right <= place.right:
                pass  # covered by a cell from above that was merged across in the old way
            elif (over := above.get(left)) and _continues(cell, "vMerge") and _fits(over, cell, right):
                place = current[left] = over
                place.rows += 1
            else:
                place = current[left] = _Place([], index, left, right)
                places.append(place)
            place.texts.append(text)
            left = right
        above = current

    # Grid lines at which no cell begins only record widths.
    edges = sorted({place.left for place in places})
    cells = [
        Cell(
            "\n".join(filter(None, place.texts)),
            place.row,
            column := bisect_left(edges, place.left),
            place.rows,
            bisect_left(edges, place.right) - column,
        )
        for place in places
    ]
    return Table(cells, _header_rows(rows, cells))


def _rows(table: Element) -> list[Element]:
    rows = (row for row in content(table, {W + "tr"}) if child(row, "trPr", "del") is None)
    return [row for row in rows if _cells_of(row)]


def _cells_of(row: Element) -> list[Element]:
    return list(content(row, {W + "tc"}))


def _span(text: str | None, least: int) -> int:
    return max(least, min(number(text) or 0, _WIDEST_SPAN))


def _continues(cell: Element, merge: str) -> bool:
    return child(cell, "tcPr", merge) is not None and value(cell, "tcPr", merge) != "restart"


def _fits(over: _Place, cell: Element, right: int) -> bool:
    return over.right == right or (over.right > right and child(cell, "tcPr", "hMerge") is not None)


def _header_rows(rows: list[Element], cells: list[Cell]) -> int:
    marked = next((index for index, row in enumerate(rows) if not is_on(row, "trPr", "tblHeader")), 0)
    return max(marked, guess_header_rows(cells, len(rows)))
