"""What a source reads off a page, before any layout is known."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from docbeam.transforms.parse.pdf.geometry import Floats, Rect
from docbeam.transforms.parse.pdf.model import Shape

Point = tuple[float, float]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

WHITE = 0xFFFFFF
MAX_RULE_THICKNESS = 3.5  # points; a rectangle no thicker than this is a rule

_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|medi(?!um)|cmbx|cmb\d|cmssbx|sfbx|sfsx|gtre|hdlm|mjre)"
    r"|[a-z\d-](?:Bd|E?B|BI)$|TB$"
)
_ITALIC = re.compile(r"(?i:ital|obli|slant|cmti|cmsl|sfti)|[a-z-]It$|TI$")


class Font(Struct, frozen=True):
    name: str
    bold: bool
    italic: bool


class Spans(Struct):
    """Stretches of glyphs in one type on one baseline; an array entry each."""

    fonts: list[Font]
    font_of: Integers
    sizes: Floats
    origins: Floats  # (x, y) of a point on the baseline
    angles: Floats  # degrees anticlockwise
    fake_bold: Flags  # stroked or overprinted, to look bold


class PageContent(Struct):
    """Glyphs are in content order, an array entry each, with the spaces between them."""

    width: float
    height: float
    rotation: int  # clockwise quarter turns that a viewer applies
    codes: Integers
    boxes: Floats
    span_of: Integers
    unmapped: Flags  # the font does not say which character this is
    spans: Spans
    shapes: list[Shape]
    incomplete: bool = False  # the page has much text that its source could not give
    doubtful: bool = False  # it may have a little

    @property
    def letters(self) -> int:
        return int(np.count_nonzero((self.codes > ord(" ")) & (self.codes != 0x3000) & ~self.unmapped))


def unreadable_content() -> PageContent:
    """Stands for a page that cannot be opened, at the size of A4."""
    numbers, flags = np.zeros(0, np.int64), np.zeros(0, bool)
    spans = Spans([], numbers, np.zeros(0), np.zeros((0, 2)), np.zeros(0), flags)
    return PageContent(595, 842, 0, numbers, np.zeros((0, 4)), numbers, flags, spans, [], incomplete=True)


@lru_cache(maxsize=1024)
def font_named(name: str) -> Font:
    name = name.rpartition("+")[2]
    return Font(name, bool(_BOLD.search(name)), bool(_ITALIC.search(name)))


def outline_shapes(points: Sequence[Point], stroked: bool, fill: int | None) -> Iterator[Shape]:
    """The shapes of one subpath of straight segments."""
    xs, ys = zip(*points, strict=True)
    box = Rect(min(xs), min(ys), max(xs), max(ys))
    if min(box.width, box.height) <= MAX_RULE_THICKNESS:
        yield Shape(*box.edges, "rule", 0 if stroked or fill is None else fill)
        return
    sides = [
        Rect(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)) for (x0, y0), (x1, y1) in pairwise(points)
    ]
    square = [side for side in sides if min(side.width, side.height) < 0.6]
    if len(square) < len(sides):
        if stroked or fill != WHITE:
            yield Shape(*box.edges, "curve")
    else:
        if fill is not None:
            yield Shape(*box.edges, "fill", fill)
        if stroked:
            yield from (Shape(*side.edges, "rule") for side in square)
