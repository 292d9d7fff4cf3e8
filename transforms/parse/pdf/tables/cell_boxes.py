"""Finds the cells that a table's rules enclose.

pdfplumber's table finder gives the same cells, but importing it and its search cost 3% of all parsing.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, x_range, y_range
from docbeam.transforms.parse.pdf.tables.rules import SNAP, Rules

_MAX_CROSSINGS = 3000  # in one band; the time may grow with their square
_SLACK = 1.5 * SNAP  # points by which a rule may fall short of another

# For each point, the numbers of the horizontal rules and of the vertical ones that meet there.
Crossings = dict[tuple[float, float], tuple[set[int], set[int]]]


def cell_boxes(lattice: Rules) -> list[Rect]:
    """Return the cells, by their left and then their top edges."""
    left, top, right, bottom = lattice.box.edges
    # Closing the outline gives an open-sided table its outer cells.
    horizontal = [*lattice.horizontal, Rect(left, top, right, top), Rect(left, bottom, right, bottom)]
    vertical = [*lattice.vertical, Rect(left, top, left, bottom), Rect(right, top, right, bottom)]
    rows = [
        (group[0].top, bounding_box(parts))
        for group in split_at_gaps(horizontal, lambda rule: (rule.top, rule.top), SNAP)
        for parts in split_at_gaps(group, x_range, SNAP)
    ]
    columns = [
        (group[0].left, bounding_box(parts))
        for group in split_at_gaps(vertical, lambda rule: (rule.left, rule.left), SNAP)
        for parts in split_at_gaps(group, y_range, SNAP)
    ]
    # No cell crosses a rule of the full width, so the bands between those are searched one at a time.
    cuts = [y for y, rule in rows if rule.left <= left and rule.right >= right]
    bands: dict[int, Crossings] = defaultdict(lambda: defaultdict(lambda: (set(), set())))
    for (row, (y, across)), (column, (x, down)) in product(enumerate(rows), enumerate(columns)):
        if (
            across.left - _SLACK <= x <= across.right + _SLACK
            and down.top - _SLACK <= y <= down.bottom + _SLACK
        ):
            for band in (bisect_left(cuts, y), bisect_right(cuts, y)):
                bands[band][x, y][0].add(row)
                bands[band][x, y][1].add(column)
    if len(rows) < 2 or any(len(band) > _MAX_CROSSINGS for band in bands.values()):
        return [lattice.box]
    return [Rect(*cell) for cell in sorted(cell for band in bands.values() for cell in _cells(band))]


def _cells(crossings: Crossings) -> Iterator[tuple[float, float, float, float]]:
    """Yield the smallest closed box that has each crossing as its top left corner."""
    xs_at: dict[float, list[float]] = defaultdict(list)
    ys_at: dict[float, list[float]] = defaultdict(list)
    for x, y in sorted(crossings):
        xs_at[y].append(x)
        ys_at[x].append(y)
    for (left, top), (rows, columns) in crossings.items():
        rights = [x for x in xs_at[top] if x > left and rows & crossings[x, top][0]]
        bottoms = [y for y in ys_at[left] if y > top and columns & crossings[left, y][1]]
        for bottom, right in product(bottoms, rights):
            corner = crossings.get((right, bottom))
            if corner and corner[0] & crossings[left, bottom][0] and corner[1] & crossings[right, top][1]:
                yield left, top, right, bottom
                break
