"""The lines that a page draws, merged, and the lattices that they form."""

import numpy as np
from msgspec import Struct

from docbeam.transforms.parse.pdf.content import WHITE
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, clusters
from docbeam.transforms.parse.pdf.model import Shape

SNAP = 3.0  # points; lines nearer than this meet
# Points.
_MERGE_GAP = 2.5
_MIN_WIDTH, _MIN_HEIGHT = 12, 7  # of a horizontal and of a vertical rule
_PROBE = 0.7  # beyond the side of a fill, where its colour may go on
_MAX_SHAPES = 1500  # a page with more rules or fills than this is a map or a plan


class Rules(Struct):
    horizontal: list[Rect]
    vertical: list[Rect]

    def within(self, box: Rect) -> "Rules":
        return Rules(
            [rule for rule in self.horizontal if rule.overlap_y(box) > -SNAP and rule.overlap_x(box) > SNAP],
            [rule for rule in self.vertical if rule.overlap_x(box) > -SNAP and rule.overlap_y(box) > SNAP],
        )

    @property
    def box(self) -> Rect:
        return bounding_box(self.horizontal + self.vertical)


def read_rules(shapes: list[Shape]) -> Rules:
    """Return drawn lines and, where those make no grid, the edges between two colours."""
    fills = [shape for shape in shapes if shape.kind == "fill" and shape.colour != WHITE][:_MAX_SHAPES]
    strokes: list[Rect] = [
        shape
        for shape in shapes
        if shape.kind == "rule"
        and (shape.colour != WHITE or any(fill.contains_centre(shape, SNAP) for fill in fills))
    ]
    rules = _merged(strokes)
    if not fills:
        return rules
    grids = [
        lattice.box
        for lattice in lattices(rules)
        if len(lattice.horizontal) > 2 and len(lattice.vertical) > 2
    ]
    edges = _colour_edges([fill for fill in fills if not any(grid.contains_centre(fill) for grid in grids)])
    return _merged(strokes + edges) if edges else rules


def lattices(rules: Rules) -> list[Rules]:
    """Return groups of rules that cross. A horizontal rule that meets no other is a group of one."""
    if not (rules.horizontal and rules.vertical):
        return [Rules([rule], []) for rule in rules.horizontal]
    horizontal = np.array([rule.edges for rule in rules.horizontal]).T[:, :, None]
    vertical = np.array([rule.edges for rule in rules.vertical]).reshape(-1, 4).T
    meets = (horizontal[0] <= vertical[2] + SNAP) & (vertical[0] <= horizontal[2] + SNAP)
    meets &= (horizontal[1] <= vertical[3] + SNAP) & (vertical[1] <= horizontal[3] + SNAP)
    crossed = meets.any(axis=1)
    found = [Rules([rules.horizontal[index]], []) for index in np.flatnonzero(~crossed)]
    while crossed.any():
        members = np.arange(len(crossed)) == crossed.argmax()
        while (grown := meets[:, meets[members].any(axis=0)].any(axis=1)).sum() > members.sum():
            members = grown
        uprights = np.flatnonzero(meets[members].any(axis=0))
        found.append(
            Rules(
                [rules.horizontal[i] for i in np.flatnonzero(members)], [rules.vertical[i] for i in uprights]
            )
        )
        crossed &= ~members
    return found


def _merged(strokes: list[Rect]) -> Rules:
    wide = [rule for rule in strokes if rule.right - rule.left > rule.bottom - rule.top]
    tall = [rule for rule in strokes if rule.right - rule.left < rule.bottom - rule.top]
    horizontal, vertical = (map(bounding_box, clusters(each, _MERGE_GAP)) for each in (wide, tall))
    rules = Rules(
        [
            Rect(rule.left, rule.y, rule.right, rule.y)
            for rule in horizontal
            if rule.height < 2 * SNAP and rule.width > _MIN_WIDTH
        ],
        [
            Rect(rule.x, rule.top, rule.x, rule.bottom)
            for rule in vertical
            if rule.width < 2 * SNAP and rule.height > _MIN_HEIGHT
        ],
    )
    return rules if len(rules.horizontal) + len(rules.vertical) <= _MAX_SHAPES else Rules([], [])


def _colour_edges(fills: list[Shape]) -> list[Rect]:
    if not fills:
        return []
    left, top, right, bottom = np.array([fill.edges for fill in fills]).T
    colours = np.array([fill.colour for fill in fills])
    x, y, step = (left + right) / 2, (top + bottom) / 2, _PROBE
    edges: list[Rect] = []
    for beyond_x, beyond_y, side in (
        (x, top - step, (left, top, right, top)),
        (x, bottom + step, (left, bottom, right, bottom)),
        (left - step, y, (left, top, left, bottom)),
        (right + step, y, (right, top, right, bottom)),
    ):
        px, py = beyond_x[:, None], beyond_y[:, None]
        goes_on = (
            (left <= px) & (px <= right) & (top <= py) & (py <= bottom) & (colours == colours[:, None])
        ).any(axis=1)
        edges += [Rect(*edge) for edge in np.stack(side, axis=1)[~goes_on].tolist()]
    return edges
