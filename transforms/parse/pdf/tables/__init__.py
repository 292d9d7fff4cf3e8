"""Pass 2: finds a page's tables, and takes their text out of the flow."""

from collections import Counter

from docbeam.transforms.parse.pdf.geometry import Rect, around
from docbeam.transforms.parse.pdf.model import Grid, Line, Shape
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR
from docbeam.transforms.parse.pdf.tables.aligned import read_aligned
from docbeam.transforms.parse.pdf.tables.cells import is_number
from docbeam.transforms.parse.pdf.tables.regions import rule_less, stacks, with_rows_beyond
from docbeam.transforms.parse.pdf.tables.ruled import is_crowded, read_ruled, without_title_and_notes
from docbeam.transforms.parse.pdf.tables.rules import Rules, lattices, read_rules


def find_tables(runs: list[Line], shapes: list[Shape]) -> tuple[list[Grid], list[Line]]:
    """The tables, and the runs that are in none of them."""
    typed_rules = [run for run in runs if len(run.text) > 12 and not run.text.strip("-_=─ ")]
    rules = read_rules(shapes + [Shape(run.left, run.y, run.right, run.y, "rule") for run in typed_rules])
    pictures = [shape for shape in shapes if shape.kind in ("curve", "image")]
    runs = [run for run in runs if run not in typed_rules]
    grids: list[Grid] = []

    def keep(grid: Grid | None) -> None:
        if grid and _is_table(grid) and not _is_picture(grid, pictures):
            grids.append(grid)
            runs[:] = [run for run in runs if not grid.holds(run)]

    # The smallest first, so that a table inside a frame or another table is read on its own.
    for stack in sorted(stacks(lattices(rules), runs), key=lambda stack: _box_of(stack).area):
        keep(_read_stack(stack, runs, rules))
    for box in rule_less(runs):
        grid = read_aligned(box, _inside(box, runs), rules.within(box))
        if grid and _is_regular(grid) and not any(other.shared_area(grid) for other in grids):
            keep(grid)
    return grids, runs


def _box_of(stack: list[Rules]) -> Rect:
    return around(lattice.box for lattice in stack)


def _inside(box: Rect, runs: list[Line]) -> list[Line]:
    return [run for run in runs if box.holds(run)]


def _read_stack(stack: list[Rules], runs: list[Line], rules: Rules) -> Grid | None:
    box = _box_of(stack)
    inside = _inside(box, runs)
    if len(inside) < 3:
        return None
    if len(stack) == 1:
        lattice = without_title_and_notes(stack[0], inside)
        box = lattice.box
        if any(box.left + 6 < rule.left < box.right - 6 for rule in lattice.plumb):
            grid = read_ruled(lattice, _inside(box, inside))
            if not grid or not is_crowded(grid):
                return grid
        elif len(lattice.level) < 3:  # a plain frame, in which the rule-less search may find a table
            return None
    else:
        box = with_rows_beyond(box, runs)
    grid = read_aligned(box, _inside(box, runs), rules.within(box))
    return grid if grid and _paired_share(grid) >= 0.5 else None


def _filled_per_row(grid: Grid) -> Counter[int]:
    return Counter(cell.row for cell in grid.cells if cell.lines)


def _paired_share(grid: Grid) -> float:
    counts = _filled_per_row(grid).values()
    return sum(count > 1 for count in counts) / len(counts)


def _is_table(grid: Grid) -> bool:
    if sum(count > 1 for count in _filled_per_row(grid).values()) < 2:
        return False
    # Bullets, or the line numbers of a listing, beside one column of text.
    firsts = [cell.lines[0].text for cell in grid.cells if cell.column == 0 and cell.lines]
    markers = sum(
        len(text) < 5 and bool(BULLET.match(text + " ") or ENUMERATOR.match(text.replace(":", ".") + " "))
        for text in firsts
    )
    return markers < 0.6 * len(firsts) or _paired_share(grid) == 1 and grid.cells[-1].column > 1


def _is_picture(grid: Grid, pictures: list[Shape]) -> bool:
    inside = [shape for shape in pictures if grid.holds(shape) and shape.area < 0.9 * grid.area]
    filled = _filled_per_row(grid).total()
    return len(inside) > filled or sum(shape.area for shape in inside) > 0.3 * grid.area


def _is_regular(grid: Grid) -> bool:
    """With no rules to go by, the places must hold figures, or else nearly all hold one short line."""
    body = [cell for cell in grid.cells if cell.row >= grid.header_rows]
    filled = [cell for cell in body if cell.lines]
    rows, columns = grid.cells[-1].row + 1, max(cell.column for cell in grid.cells) + 1
    if rows < 3 or columns < 3 or len(filled) < 0.6 * len(body):
        return False
    if sum(cell.column_span > 1 for cell in filled) > 0.1 * len(filled):
        return False
    numbers = sum(is_number(cell.lines[0].text) for cell in filled)
    short = sum(len(cell.lines) == 1 and len(cell.lines[0].text) < 40 for cell in filled)
    return numbers > 0.4 * len(filled) or (rows > 3 and short > 0.9 * len(body))
