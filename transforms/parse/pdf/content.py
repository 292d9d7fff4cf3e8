"""What a source reads off a page, before any layout is known."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from docbeam.transforms.parse.pdf.geometry import Floats, Rect
from docbeam.transforms.parse.pdf.model import Shape

Point = tuple[float, float]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

WHITE = 0xFFFFFF
GAP = "\ufffd"  # stands for a glyph whose character is unknown
MAX_RULE_THICKNESS = 3.5  # points; a rectangle no thicker than this is a rule
_MAX_SLANT = 0.6  # points by which a horizontal or vertical side may stray

_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|medi(?!um)|cmbx|cmb\d|cmssbx|sfbx|sfsx|gtre|hdlm|mjre)"
    r"|[a-z\d-](?:Bd|E?B|BI)$|TB$"
)
_ITALIC = re.compile(r"(?i:ital|obli|slant|cmti|cmmi|hwpeq|cmsl|sfti)|[a-z-]It$|TI$")


class Font(Struct, frozen=True):
    name: str
    bold: bool
    italic: bool
    full_name: str  # with the tag of its subset


class Field(Rect, gc=False):
    """What a form field or a typed note shows."""

    text: str


class Spans(Struct):
    """Stretches of glyphs in one type on one baseline; an array entry each."""

    fonts: list[Font]
    font_of: Integers
    sizes: Floats
    origins: Floats  # (x, y) of a point on the baseline
    angles: Floats  # degrees anticlockwise
    fake_bold: Flags  # stroked or overprinted, to look bold
    faint: Flags = field(default_factory=lambda: np.zeros(0, bool))  # translucent or pale
    colours: Integers = field(default_factory=lambda: np.zeros(0, np.int64))

    def __post_init__(self) -> None:
        self.faint, self.colours = np.zeros(len(self.sizes), bool), np.zeros(len(self.sizes), np.int64)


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
    unseen: Flags = field(default_factory=lambda: np.zeros(0, bool))  # glyphs that a reader cannot see
    corrected: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # glyphs that a font misnamed
    inserted: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # glyphs read from outlines
    fields: list[Field] = []
    strikes: list[Rect] = []  # strike-outs that are annotations
    outlines: list[Rect] = []  # text that is drawn as outlines, and could not be read

    def __post_init__(self) -> None:
        self.unseen = np.zeros(len(self.codes), bool)

    def insert_glyphs(self, glyphs: list[tuple[int, str, Rect]]) -> None:
        """Add characters with their boxes, each beside the glyph with the given index and in its type."""
        glyphs = sorted(glyphs, key=lambda glyph: glyph[2].left)
        beside = np.array([index for index, _, _ in glyphs])
        boxes = np.array([box.edges for _, _, box in glyphs])
        at = beside + (boxes[:, 0] > self.boxes[beside, 0])
        order = np.argsort(np.concatenate([at - 0.5, np.arange(len(self.codes))]), kind="stable")
        no = np.zeros(len(glyphs), bool)
        self.codes = np.concatenate([[ord(character) for _, character, _ in glyphs], self.codes])[order]
        self.boxes = np.concatenate([boxes, self.boxes])[order]
        self.span_of = np.concatenate([self.span_of[beside], self.span_of])[order]
        self.unmapped, self.unseen = (
            np.concatenate([no, flags])[order] for flags in (self.unmapped, self.unseen)
        )
        self.corrected = np.argsort(order)[self.corrected + len(glyphs)]
        self.inserted = np.flatnonzero(order < len(glyphs))

    @property
    def letters(self) -> int:
        return int(
            np.count_nonzero(
                (self.codes > ord(" ")) & (self.codes != 0x3000) & (self.codes < 0xE000) & ~self.unmapped
            )
        )


def is_white_space(codes: Integers) -> Flags:
    """Return which codes are a space, or one of the line ends that PDFium supplies."""
    found: Flags = (codes == ord(" ")) | (codes == ord("\n")) | (codes == ord("\r"))
    return found


def unreadable_content() -> PageContent:
    """Stands for a page that cannot be opened, at the size of A4."""
    numbers, flags = np.zeros(0, np.int64), np.zeros(0, bool)
    spans = Spans([], numbers, np.zeros(0), np.zeros((0, 2)), np.zeros(0), flags)
    return PageContent(595, 842, 0, numbers, np.zeros((0, 4)), numbers, flags, spans, [], incomplete=True)


@lru_cache(maxsize=1024)
def font_named(full_name: str) -> Font:
    name = full_name.rpartition("+")[2]
    return Font(name, bool(_BOLD.search(name)), bool(_ITALIC.search(name)), full_name)


def outline_shapes(points: Sequence[Point], stroked: bool, fill: int | None) -> Iterator[Shape]:
    """Yield the shapes of one subpath of straight segments."""
    xs, ys = zip(*points, strict=True)
    edges = left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
    if min(right - left, bottom - top) <= MAX_RULE_THICKNESS:
        yield Shape(*edges, "rule", 0 if stroked or fill is None else fill)
    elif any(abs(x1 - x0) >= _MAX_SLANT <= abs(y1 - y0) for (x0, y0), (x1, y1) in pairwise(points)):
        if stroked or fill != WHITE:
            yield Shape(*edges, "curve")
    else:
        if fill is not None:
            yield Shape(*edges, "fill", fill)
        for (x0, y0), (x1, y1) in pairwise(points) if stroked else ():
            left, right = (x1, x0) if x1 < x0 else (x0, x1)
            yield Shape(left, y1, right, y0, "rule") if y1 < y0 else Shape(left, y0, right, y1, "rule")
