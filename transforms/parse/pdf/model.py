"""What the passes hand one another. Coordinates are those of the page turned so that its text is upright."""

from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from docbeam.schemas.document import AssetType, BlockKind, Box
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, rotate_boxes

ShapeKind = Literal["rule", "fill", "curve", "image"]


class Line(Rect, gc=False):
    """Words on one baseline, in the type that most of them have. A tab in the text is a wide gap."""

    text: str
    size: float
    font: str
    bold: bool
    italic: bool
    order: int  # its place in the page's content stream
    word_edges: list[float]  # left, right, left, right...; emptied once the tables are found
    without_marks: str  # the text with commas in the place of each superscript, or empty where there is none
    ends_in_space: bool
    upright: bool
    faint: bool = False
    colour: int = 0
    turns: int = 0  # for a line from OCR, the clockwise quarter turns that set its page upright

    def part(self, text: str) -> "Line":
        """Return a line for the first words of this one."""
        right = self.left + self.width * len(text) / len(self.text)
        return replace(self, text=text, right=right, without_marks="")


class Shape(Rect, gc=False):
    """A rule is a horizontal or vertical line, a fill a painted rectangle, and a curve any other path."""

    kind: ShapeKind
    colour: int = 0


class Drawing(Rect, gc=False):
    """Shapes that lie together."""

    images: int
    curves: int
    shapes: int


class GridCell(Struct):
    lines: list[Line]
    row: int
    column: int
    row_span: int = 1
    column_span: int = 1


class Grid(Rect, gc=False):
    cells: list[GridCell]
    header_rows: int


class Passage(Rect, gc=False):
    """A block in the making."""

    lines: list[Line]
    kind: BlockKind = "paragraph"
    level: int | None = None
    role: Literal["title", "abstract"] | None = None
    grid: Grid | None = None
    shows: AssetType | None = None  # what a table or a figure is, or what a caption speaks of
    caption: "Passage | None" = None
    runs_in: bool = False  # it begins on the line of the heading before it

    @property
    def text(self) -> str:
        """Good enough to match patterns against; `joining` makes the text that is kept."""
        return " ".join([line.text for line in self.lines])

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def all_lines(self) -> list[Line]:
        return [line for cell in self.grid.cells for line in cell.lines] if self.grid else self.lines

    def absorb(self, other: "Passage") -> None:
        self.lines += other.lines
        self.left, self.top, self.right, self.bottom = bounding_box([self, other]).edges


class Page(Struct):
    number: int
    width: float
    height: float
    turns_to_view: int  # clockwise quarter turns from here to the page as a viewer shows it
    lines: list[Line]
    grids: list[Grid] = []
    drawings: list[Drawing] = []
    margins: list[Line] = []  # running headers and footers
    passages: list[Passage] = []
    unread: bool = False  # it shows something, and has no usable text
    outlines: list[Rect] = []  # text that is drawn as outlines, and was not read
    watermarks: list[str] = []
    read_by_ocr: bool = False

    def box(self, rect: Rect) -> Box:
        edges = [rect.left, rect.top, rect.right, rect.bottom]
        if not (0 <= rect.left <= rect.right <= self.width and 0 <= rect.top <= rect.bottom <= self.height):
            edges = np.clip(edges, 0, [self.width, self.height] * 2).tolist()
        if self.turns_to_view:
            edges = rotate_boxes(np.array([edges]), self.turns_to_view, self.width, self.height)[0].tolist()
        return Box(*[round(float(edge), 1) for edge in edges])
