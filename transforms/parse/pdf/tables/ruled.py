"""Reads a table whose cells are all drawn, with pdfplumber's table finder."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import groupby
from typing import Any

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, x_range, y_range
from docbeam.transforms.parse.pdf.lines import text_rows
from docbeam.transforms.parse.pdf.model import Grid, GridCell, Line
from docbeam.transforms.parse.pdf.patterns import caption_start
from docbeam.transforms.parse.pdf.tables.cells import chunk_rows, grid_of, is_number, split_at_rules
from docbeam.transforms.parse.pdf.tables.rules import SNAP, Rules

_MAX_CROSSINGS = 3000  # in one band; the finder's time grows with their square
_CROSSING_SLACK = 1.5 * SNAP  # points
_MAX_HEADER_ROWS, _TALL_CELL_LINES = 4, 3
_MIN_UNRULED_ROWS = 3  # the two lines of a wrapped label may be in line with two rows by chance
_BLANK_LINE, _IN_LINE = 0.8, 0.15  # type sizes
# Characters.
_LONGEST_HEADER, _LONGEST_TOTALS = 150, 30  # in a row that no upright rule divides
_FIGURE_ALLOWANCE = 10  # for each figure in a row of totals
# Shares.
_MIN_FILLED = 0.25  # of the cells; a chart's gridlines make cells too, but empty ones
_MAX_CROWDED = 0.3  # of the values
_FULL_ROWS = 0.7  # of the lines in tall cells


def read_ruled(lattice: Rules, runs: list[Line]) -> Grid | None:
    boxes = _cell_boxes(lattice)
    xs = sorted({x for box in boxes for x in (box.left, box.right)})
    ys = sorted({y for box in boxes for y in (box.top, box.bottom)})
    cells: dict[tuple[int, int], GridCell] = {}
    for box in boxes:
        row, column = bisect_left(ys, box.top), bisect_left(xs, box.left)
        cell = GridCell(
            [], row, column, bisect_left(ys, box.bottom) - row, bisect_left(xs, box.right) - column
        )
        for step in range(cell.row_span):
            cells |= {(row + step, column + along): cell for along in range(cell.column_span)}
    for run in runs:
        for part in split_at_rules(run, lattice.vertical):
            row, column = bisect_right(ys, part.y) - 1, bisect_right(xs, part.x) - 1
            row, column = max(row, 0), max(column, 0)
            cells.setdefault((row, column), GridCell([], row, column)).lines.append(part)
    filled = list({id(cell): cell for cell in cells.values() if cell.lines}.values())
    if not filled:
        return None
    filled = [part for cell in filled for part in _by_rows(cell, filled)]
    grid = grid_of(lattice.box, [part for cell in filled for part in _divided(cell)], 0)
    roomy = sum(min(box.width, box.height) > 2 * SNAP for box in boxes)
    if len(filled) < _MIN_FILLED * roomy and not _has_headers(grid):
        return None
    grid.header_rows = _header_rows(grid)
    return grid


def _by_rows(cell: GridCell, cells: list[GridCell]) -> list[GridCell]:
    """Split a cell over several rows that has a label in line with each: it only lacks their rules."""
    if cell.row_span < _MIN_UNRULED_ROWS or len(labels := text_rows(cell.lines)) != cell.row_span:
        return [cell]
    for row, label in enumerate(labels, cell.row):
        if _is_fragment(" ".join(run.text for run in label)):
            return [cell]
        beside = (other.lines[0] for other in cells if other.row == row and other.row_span == 1)
        if not any(abs(line.y - label[0].y) < _IN_LINE * line.size for line in beside):
            return [cell]
    return [
        GridCell(label, row, cell.column, 1, cell.column_span) for row, label in enumerate(labels, cell.row)
    ]


def _is_fragment(text: str) -> bool:
    return text.count("(") != text.count(")") or text.endswith((",", "-")) or text[0].islower()


def _divided(cell: GridCell) -> list[GridCell]:
    """Split a cell over several columns whose labels are far apart: it only lacks their rules."""
    labels = split_at_gaps(cell.lines, x_range, 2 * cell.lines[0].size)
    span, uneven = divmod(cell.column_span, len(labels))
    if uneven or any(len(label[0].text) < 2 for label in labels):  # a Korean label may be spaced out
        return [cell]
    return [
        GridCell(label, cell.row, cell.column + span * index, cell.row_span, span)
        for index, label in enumerate(labels)
    ]


def without_title_and_notes(lattice: Rules, runs: list[Line]) -> Rules:
    """Leave out the caption and the notes, which a frame often holds in rows that no rule divides."""
    box = lattice.box
    inner = [rule for rule in lattice.vertical if box.left + 2 * SNAP < rule.left < box.right - 2 * SNAP]
    if not inner:
        return lattice
    body = bounding_box(inner)
    above = [run for run in runs if run.y < body.top]
    below = [run for run in runs if run.y > body.bottom]
    is_title = (
        any(caption_start(run.text) for run in above) or sum(len(run.text) for run in above) > _LONGEST_HEADER
    )
    words = sum(-_FIGURE_ALLOWANCE if is_number(run.text) else len(run.text) for run in below)
    is_notes = words > _LONGEST_TOTALS
    top, bottom = body.top if is_title else box.top, body.bottom if is_notes else box.bottom
    kept = lattice.within(Rect(box.left, top, box.right, bottom))
    return Rules(
        kept.horizontal,
        [Rect(r.left, max(r.top, top), r.right, min(r.bottom, bottom)) for r in kept.vertical],
    )


def is_crowded(grid: Grid) -> bool:
    """Whether the rules leave rows or columns undivided, so that cells hold several values each."""
    crowded = total = 0
    for cell in grid.cells:
        if cell.row >= grid.header_rows or cell.row + cell.row_span > grid.cells[-1].row:
            values = [value for line in cell.lines for value in line.text.split("\t")]
            numbers = sum(is_number(value) and value[0] != "(" for value in values)
            total += max(numbers, bool(values))
            crowded += numbers if numbers > 1 and 2 * numbers >= len(values) else 0
    last_row = [cell for cell in grid.cells if cell.row == grid.cells[-1].row]
    one_tall_body = grid.cells[-1].row <= 1 and all(len(cell.lines) >= _TALL_CELL_LINES for cell in last_row)
    return (
        crowded > _MAX_CROWDED * total or (one_tall_body and _lines_agree(last_row)) or _has_spaced_rows(grid)
    )


def _has_spaced_rows(grid: Grid) -> bool:
    """Whether a blank line runs through most of the ruled rows, with a new label under it."""
    spaced = 0
    for _, cells in groupby(grid.cells, lambda cell: cell.row):
        label, *others = cells
        if label.row >= grid.header_rows and label.lines and label.row_span == 1:
            lines = label.lines + [line for cell in others for line in cell.lines]
            parts = split_at_gaps(lines, y_range, _BLANK_LINE * lines[0].size)
            spaced += sum(0 < sum(line in label.lines for line in part) < len(part) for part in parts) > 1
    return 2 * spaced > grid.cells[-1].row


def _lines_agree(cells: list[GridCell]) -> bool:
    rows = chunk_rows([line for cell in cells for line in cell.lines], [])
    return sum(len(row) >= len(cells) for row in rows) > _FULL_ROWS * len(rows)


def _cell_boxes(lattice: Rules) -> list[Rect]:
    from pdfplumber.table import edges_to_intersections, intersections_to_cells  # slow to import

    left, top, right, bottom = lattice.box.edges
    # Closing the outline gives an open-sided table its outer cells.
    horizontal = [*lattice.horizontal, Rect(left, top, right, top), Rect(left, bottom, right, bottom)]
    vertical = [*lattice.vertical, Rect(left, top, left, bottom), Rect(right, top, right, bottom)]
    edges: list[dict[str, Any]] = []
    for group in split_at_gaps(horizontal, lambda rule: (rule.top, rule.top), SNAP):
        for parts in split_at_gaps(group, lambda rule: (rule.left, rule.right), SNAP):
            span, y = bounding_box(parts), group[0].top
            edges.append({"orientation": "h", "x0": span.left, "x1": span.right, "top": y, "bottom": y})
    if len(edges) < 2:
        return [lattice.box]
    # No cell crosses a rule of the full width, so the finder gets the bands between those one at a time.
    cuts = [edge["top"] for edge in edges if edge["x0"] <= left and edge["x1"] >= right]
    for group in split_at_gaps(vertical, lambda rule: (rule.left, rule.left), SNAP):
        for parts in split_at_gaps(group, lambda rule: (rule.top, rule.bottom), SNAP):
            span, x = bounding_box(parts), group[0].left
            edges.append({"orientation": "v", "x0": x, "x1": x, "top": span.top, "bottom": span.bottom})
    crossings = edges_to_intersections(edges, _CROSSING_SLACK, _CROSSING_SLACK)
    bands: dict[int, dict[Any, Any]] = defaultdict(dict)
    for point, crossing in crossings.items():
        for band in (bisect_left(cuts, point[1]), bisect_right(cuts, point[1])):
            bands[band][point] = crossing
    if any(len(band) > _MAX_CROSSINGS for band in bands.values()):
        return [lattice.box]
    return [
        Rect(*cell)
        for cell in sorted(cell for band in bands.values() for cell in intersections_to_cells(band))
    ]


def _has_headers(grid: Grid) -> bool:
    """Whether it names its columns, as even a sparse table such as a form does."""
    first_row = [cell for cell in grid.cells if cell.row == 0]
    return len(first_row) > 2 and all(cell.lines for cell in first_row[1:])


def _header_rows(grid: Grid) -> int:
    """Count the first row, with the rows that its cells reach into or stand over."""
    last_row, count = grid.cells[-1].row, 1
    for cell in grid.cells:
        if cell.row < count:
            count = max(count, cell.row + cell.row_span + (cell.column_span > 1 and cell.column > 0))
    return count if count <= min(last_row, _MAX_HEADER_ROWS) else 1
