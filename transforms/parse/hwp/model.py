"""A Hangul document as both of its file formats describe it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from docbeam.transforms.parse.blocks.pictures import Picture

Head: TypeAlias = Literal["none", "outline", "number", "bullet"]

# In the order of their codes in HWP 5.
HEADS: tuple[Head, ...] = ("none", "outline", "number", "bullet")


class Font(NamedTuple):
    size: int = 1000  # in hundredths of a point
    bold: bool = False
    raised: bool = False
    struck: bool = False


class Shape(NamedTuple):
    """A paragraph's format."""

    head: Head = "none"
    depth: int = 0
    list_id: int = 0  # of a numbering or a bullet
    centred: bool = False


class NumberLevel(NamedTuple):
    pattern: str  # `^2` stands for the count of the second level
    format: str
    start: int


class Text(Struct):
    text: str
    font: Font


class Paragraph(Struct):
    shape: Shape
    style: str
    parts: list["Part"]


class Note(Struct):
    kind: Literal["footnote", "endnote"]
    paragraphs: list[Paragraph]


class Margin(Struct):
    """A page header or footer."""

    paragraphs: list[Paragraph]


class SectionStart(Struct):
    outline_id: int  # the numbering of the section's outline paragraphs


class TableCell(Struct):
    paragraphs: list[Paragraph]
    row: int
    column: int
    row_span: int
    column_span: int
    is_header: bool


class Grid(Struct):
    cells: list[TableCell]


class TextBox(Struct):
    paragraphs: list[Paragraph]


class Figure(Struct):
    picture: Picture | None = None
    chart: str = ""


class Anchored(Struct):
    """A table, or a drawing with everything that is grouped in it."""

    content: list[Grid | TextBox | Figure]
    in_line: bool  # set like a character, and not floating
    caption: list[Paragraph]
    caption_first: bool


Part: TypeAlias = Text | Note | Margin | SectionStart | Anchored


class Document(NamedTuple):
    paragraphs: Iterable[Paragraph]
    numberings: dict[int, list[NumberLevel]]
    bullets: dict[int, str]
    properties: dict[str, str]


def plain_box(text: str) -> TextBox:
    return TextBox([Paragraph(Shape(), "", [Text(text, Font())])])
