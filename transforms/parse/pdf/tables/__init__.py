"""Finds a page's tables, and takes their text out of the flow."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.pdf.content import WHITE
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box
from docbeam.transforms.parse.pdf.model import Grid, Line, Shape
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, caption_start
from docbeam.transforms.parse.pdf.tables.aligned import read_aligned
from docbeam.transforms.parse.pdf.tables.cells import is_number, split_between_panels
from docbeam.transforms.parse.pdf.tables.regions import (
    captioned_regions,
    math_share,
    rule_stacks,
    unruled_regions,
    with_rows_beyond,
)
from docbeam.transforms.parse.pdf.tables.ruled import is_crowded, read_ruled, without_title_and_notes
from docbeam.transforms.parse.pdf.tables.rules import Rules, lattices, read_rules

_LINE_NUMBER = re.compile(r"\d{1,3}:(?!\d)")
_SHORTEST_TYPED_RULE, _LONGEST_MARKER, _LONGEST_SHORT_CELL = 13, 4, 39  # characters
# Points.
_INNER_RULE = 6  # from a frame's sides
_PLOT_WIDTH, _LEGEND_REACH = 30, 10
_CAPTION_REACH = 5  # type sizes
_MIN_RUNS, _MIN_ROWS, _MIN_COLUMNS, _MIN_LONE_HEADER, _MIN_BARS = 3, 3, 3, 4, 5
_CELLS_A_BAR = 8
_MAX_DRAWN_BETWEEN = 1.5  # times a region's own runs
# Shares.
_MAX_MATH = 0.3  # of the runs
_MIN_PAIRED = 0.5  # of the rows, which have two filled cells
_MOST_ROWS = 0.6
_BACKGROUND, _MAX_DRAWN = 0.9, 0.3  # of the table's area
_MIN_FILLED, _MAX_SPANNING, _MIN_FIGURES, _MIN_SHORT = 0.6, 0.1, 0.4, 0.9  # of the cells


def find_tables(runs: list[Line], shapes: list[Shape]) -> tuple[list[Grid], list[Line]]:
    """Return the tables, and the runs that are in none of them."""
    typed_rules = dict.fromkeys(
        run for run in runs if len(run.text) >= _SHORTEST_TYPED_RULE and not run.text.strip("-_=─ ")
    )
    rules = read_rules(shapes + [Shape(run.left, run.y, run.right, run.y, "rule") for run in typed_rules])
    runs = split_between_panels([run for run in runs if run not in typed_rules], rules)
    grids: list[Grid] = []

    def keep(grid: Grid | None) -> None:
        if grid and _is_table(grid) and not _is_picture(grid, shapes):
            grids.append(grid)
            runs[:] = [run for run in runs if not grid.contains_centre(run)]

    # The smallest first, so that a table inside a frame or another table is read on its own.
    for stack in sorted(rule_stacks(lattices(rules), runs), key=lambda stack: _box_of(stack).area):
        # A frame around a table and other text has no cells of its own.
        if not (any(map(_box_of(stack).contains_centre, grids)) and not _has_columns(stack)):
            keep(_read_stack(stack, runs, rules))
    for box in unruled_regions(runs):
        inside = _inside(box, runs)
        if any(map(box.shared_area, grids)) or not _drawn_together(inside, runs):
            continue
        grid = read_aligned(box, inside, rules.within(box))
        if grid and _is_regular(grid, runs) and not _is_legend(grid, shapes):
            keep(grid)
    for box in list(captioned_regions(runs, grids)):
        if not any(map(box.shared_area, grids)):
            keep(read_aligned(box, _inside(box, runs), rules.within(box)))
    return grids, runs


def _box_of(stack: list[Rules]) -> Rect:
    return bounding_box(lattice.box for lattice in stack)


def _has_columns(stack: list[Rules]) -> bool:
    box = _box_of(stack)
    return any(
        box.left + _INNER_RULE < rule.left < box.right - _INNER_RULE
        for each in stack
        for rule in each.vertical
    )


def _inside(box: Rect, runs: list[Line]) -> list[Line]:
    return [run for run in runs if box.contains_centre(run)]


def _drawn_together(inside: list[Line], runs: list[Line]) -> bool:
    """Whether little else is drawn between them. Short lines of two page columns may line up by chance."""
    orders = [run.order for run in inside]
    first, last = min(orders, default=0), max(orders, default=0)
    return sum(first <= run.order <= last for run in runs) <= _MAX_DRAWN_BETWEEN * len(inside)


def _read_stack(stack: list[Rules], runs: list[Line], rules: Rules) -> Grid | None:
    box = _box_of(stack)
    inside = _inside(box, runs)
    if len(inside) < _MIN_RUNS or (
        len(stack) == 2 and math_share(inside) > _MAX_MATH
    ):  # the bars of two fractions
        return None
    if len(stack) == 1:
        lattice = without_title_and_notes(stack[0], inside)
        box = lattice.box
        if _has_columns([lattice]):
            grid = read_ruled(lattice, _inside(box, inside))
            if not grid or not is_crowded(grid):
                return grid
        elif len(lattice.horizontal) <= 2:  # a plain frame, in which the rule-less search may find a table
            return None
    else:
        box = with_rows_beyond(box, runs)
    grid = read_aligned(box, _inside(box, runs), rules.within(box))
    return grid if grid and _paired_share(grid) >= _MIN_PAIRED else None


def _filled_per_row(grid: Grid) -> Counter[int]:
    return Counter(cell.row for cell in grid.cells if cell.lines)


def _paired_share(grid: Grid) -> float:
    counts = _filled_per_row(grid).values()
    return sum(count > 1 for count in counts) / len(counts)


def _is_table(grid: Grid) -> bool:
    counts = _filled_per_row(grid)
    if sum(count > 1 for count in counts.values()) < 2 and (len(counts) < 2 or counts[0] < _MIN_LONE_HEADER):
        return False
    firsts = [cell.lines[0].text for cell in grid.cells if cell.column == 0 and cell.lines]
    is_listing = sum(bool(_LINE_NUMBER.match(text)) for text in firsts) > _MOST_ROWS * len(firsts)
    markers = sum(
        len(text) <= _LONGEST_MARKER and bool(BULLET.match(text + " ") or ENUMERATOR.match(text + " "))
        for text in firsts
    )
    is_list = markers > _MOST_ROWS * len(firsts) and counts.total() <= 2 * len(counts)
    return not (is_listing or is_list)


def _is_picture(grid: Grid, shapes: list[Shape]) -> bool:
    """Whether the cells are only a chart's gridlines, or the boxes of a diagram."""
    inside = [
        shape
        for shape in shapes
        if shape.kind != "rule" and grid.contains_centre(shape) and shape.area < _BACKGROUND * grid.area
    ]
    drawn = [shape for shape in inside if shape.kind != "fill"]
    filled = _filled_per_row(grid).total()
    plots = sum(shape.kind == "curve" and shape.width > _PLOT_WIDTH for shape in drawn)
    if (
        len(drawn) > filled
        or plots > max(2, filled / 2)
        or sum(shape.area for shape in drawn) > _MAX_DRAWN * grid.area
    ):
        return True
    # Bars stand on one line and differ in length, as shaded cells never do.
    lengths: dict[tuple[int, ...], set[int]] = defaultdict(set)
    for bar in (shape for shape in inside if shape.kind == "fill" and shape.colour != WHITE):
        lengths[0, round(bar.bottom), round(bar.width)].add(round(bar.height))
        lengths[1, round(bar.left), round(bar.height)].add(round(bar.width))
    return any(len(found) > max(_MIN_BARS - 1, filled / _CELLS_A_BAR) for found in lengths.values())


def _is_legend(grid: Grid, shapes: list[Shape]) -> bool:
    """Whether the cells are a chart's labels, which line up too, but among its bars and marks."""
    marks = sum(
        grid.contains_centre(shape, _LEGEND_REACH)
        and shape.width < grid.width / 2
        and (shape.kind != "rule" or shape.height > shape.width)
        for shape in shapes
        if shape.colour != WHITE
    )
    return marks > grid.cells[-1].row


def _is_regular(grid: Grid, runs: list[Line]) -> bool:
    """Whether the cells of a table with no rules hold figures, or else nearly all hold one short line."""
    body = [cell for cell in grid.cells if cell.row >= grid.header_rows]
    filled = [cell for cell in body if cell.lines]
    rows, columns = grid.cells[-1].row + 1, max(cell.column for cell in grid.cells) + 1
    # Two columns may as well be a table of contents or a list of terms.
    has_caption = any(
        run.overlap_y(grid) > -_CAPTION_REACH * run.size and caption_start(run.text) == "table"
        for run in runs
    )
    if rows < _MIN_ROWS or columns < _MIN_COLUMNS - has_caption or len(filled) < _MIN_FILLED * len(body):
        return False
    if sum(cell.column_span > 1 for cell in filled) > _MAX_SPANNING * len(filled):
        return False
    numbers = sum(is_number(cell.lines[0].text) for cell in filled)
    short = sum(len(cell.lines) == 1 and len(cell.lines[0].text) <= _LONGEST_SHORT_CELL for cell in filled)
    return numbers > _MIN_FIGURES * len(filled) or (rows > _MIN_ROWS and short > _MIN_SHORT * len(body))
