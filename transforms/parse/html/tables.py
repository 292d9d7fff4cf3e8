"""Places the cells of an HTML table on a grid, and tells tables of data from those that lay out a page."""

from collections.abc import Iterator

from docbeam.transforms.parse.html.visible import Node
from docbeam.transforms.parse.office.markup import number

Row = tuple[Node, list[Node]]  # its section of the table, and its cells

_WIDEST_SPAN = 1000  # as in browsers
_LONGEST_CELL = 1500  # characters
_STRUCTURE = {"table", "h1", "h2", "h3"}


def rows_of(table: Node) -> list[Row]:
    sections = sorted(table.nodes(), key=lambda section: {"thead": -1, "tfoot": 1}.get(section.tag, 0))
    return [
        (section, [cell for cell in row.nodes() if cell.tag in ("td", "th")])
        for section in sections
        for row in section.nodes()
        if row.tag == "tr" and section.tag != "caption"
    ]


def is_layout(table: Node, rows: list[Row]) -> bool:
    if table.element.attr("role") in ("presentation", "none") or all(len(cells) < 2 for _, cells in rows):
        return True
    cells = [cell for _, cells in rows for cell in cells]
    if any(cell.tag == "th" for cell in cells):
        return False
    if sum(cell.length > 0 for cell in cells) < 2 or any(cell.length > _LONGEST_CELL for cell in cells):
        return True
    holders = [cell for cell in cells if any(node.tag in _STRUCTURE for node in cell.descendants())]
    return 2 * sum(cell.length for cell in holders) > table.length


def placed_cells(rows: list[Row]) -> Iterator[tuple[Node, int, int, int, int]]:
    """Each cell with its row, its column and its two spans."""
    ends = {section: row + 1 for row, (section, _) in enumerate(rows)}
    reaching: dict[int, tuple[int, int]] = {}  # by first column: the row and column where a tall cell ends
    for row, (section, cells) in enumerate(rows):
        column = 0
        for cell in cells:
            while (above := reaching.get(column)) and above[0] > row:
                column = above[1]
            rows_left, stated = ends[section] - row, number(cell.element.attr("rowspan"))
            height = rows_left if stated == 0 else min(max(stated or 1, 1), rows_left)
            width = min(max(number(cell.element.attr("colspan")) or 1, 1), _WIDEST_SPAN)
            yield cell, row, column, height, width
            if height > 1:
                reaching[column] = row + height, column + width
            column += width


def header_end(rows: list[Row]) -> int | None:
    """How many rows are marked as the header. None if the table marks none of its cells."""
    if not any(section.tag == "thead" or any(cell.tag == "th" for cell in cells) for section, cells in rows):
        return None
    in_body = (
        row
        for row, (section, cells) in enumerate(rows)
        if section.tag != "thead" and any(cell.tag == "td" and cell.length for cell in cells)
    )
    return next(in_body, 1)
