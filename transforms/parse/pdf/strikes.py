"""Finds the glyphs that a line is drawn through."""

from typing import NamedTuple

import numpy as np

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.content import WHITE, Flags, PageContent
from docbeam.transforms.parse.pdf.geometry import Floats, Rect, bounding_box, x_range
from docbeam.transforms.parse.pdf.glyphs import Glyphs

# Type sizes.
_LOWEST, _HIGHEST = 0.14, 0.5  # over the baseline
_MAX_THICKNESS = 0.25
_MAX_OVERHANG = 1.0  # beyond the text; a longer line belongs to a chart or a table
_SAME_LINE = 0.5  # between the pieces of one line
_SLACK = 0.25  # of a glyph's width
_SAME_HEIGHT, _MIN_LENGTH = 0.5, 1.0  # points
_FEW_GLYPHS = 2  # a line through so few must fit them exactly
_MAX_RULES = 3000


class RunPlaces(NamedTuple):
    left: Floats
    right: Floats
    baseline: Floats
    size: Floats


def struck_glyphs(content: PageContent, glyphs: Glyphs, runs: RunPlaces) -> Flags:
    """Return which glyphs are struck out, and take the lines that do it out of the page's shapes."""
    struck = np.zeros(len(glyphs.codes), bool)
    rules: list[Rect] = [
        shape
        for shape in content.shapes
        if shape.kind == "rule"
        and shape.colour != WHITE
        and shape.right - shape.left > 2 * (shape.bottom - shape.top) + _MIN_LENGTH
    ]
    if not (rules := content.strikes + rules[:_MAX_RULES]):
        return struck
    left, top, right, bottom = np.array([rule.edges for rule in rules]).T[:, :, None]
    middle = (top + bottom) / 2
    crosses = (runs.baseline - _HIGHEST * runs.size < middle) & (middle < runs.baseline - _LOWEST * runs.size)
    crosses &= (left < runs.right) & (runs.left < right) & (bottom - top < _MAX_THICKNESS * runs.size)
    used: set[int] = set()
    for y in set(middle[crosses.any(axis=1), 0].round(1).tolist()):
        rise = (glyphs.baseline - y) / glyphs.size
        on_line = np.flatnonzero((rise > _LOWEST) & (rise < _HIGHEST))
        if not len(on_line):
            continue
        em = glyphs.size[on_line].max()
        level = [rules[index] for index in np.flatnonzero(np.abs(middle - y) < _SAME_HEIGHT).tolist()]
        for pieces in split_at_gaps(level, x_range, _SAME_LINE * em):
            line = bounding_box(pieces)
            lefts, rights = glyphs.left[on_line], glyphs.right[on_line]
            shares = (np.minimum(rights, line.right) - np.maximum(lefts, line.left)) / (rights - lefts + 1e-6)
            covered = on_line[shares > 1 - _SLACK]
            # A line that stops in the middle of a glyph only happens to cross it.
            if len(covered) == np.count_nonzero(shares > _SLACK) and _is_strike(line, glyphs[covered], em):
                beside = (
                    np.abs(glyphs.baseline - glyphs.baseline[covered[0]]) < _HIGHEST * em
                )  # with its scripts
                struck |= (
                    beside
                    & (glyphs.left >= glyphs.left[covered].min())
                    & (glyphs.right <= glyphs.right[covered].max())
                )
                used.update(map(id, pieces))
    if used:
        content.shapes = [shape for shape in content.shapes if id(shape) not in used]
    return struck


def _is_strike(line: Rect, covered: Glyphs, em: float) -> bool:
    text = "".join(map(chr, covered.codes.tolist()))
    if not any(map(str.isalnum, text)) or (len(text) == 1 and not text.isdigit()):
        return False
    if (
        len(covered.codes) <= _FEW_GLYPHS
        and abs(line.width - np.ptp([*covered.left, *covered.right])) > _SLACK * em
    ):
        return False
    inked = (covered.right - covered.left).sum()
    overhang = max(covered.left.min() - line.left, line.right - covered.right.max())
    return bool(
        overhang < _MAX_OVERHANG * em and inked > line.width / 2 and line.height < 2 * _MAX_THICKNESS * em
    )
