"""What a format's reader hands back from the child process: blocks of text, with no offsets yet."""

from typing import Literal

from msgspec import Struct

from docbeam.schemas.document import Asset, BlockKind, Box, PageReader, ParseWarning, Table

# Stands for a line end that may be inside a Korean word. Assembly turns each into a space or into
# nothing, so that all readers share one copy of the language model. A Unicode noncharacter.
WRAP = "\ufdd0"


class DraftBlock(Struct):
    kind: BlockKind
    text: str  # may be empty for a figure, and for a table, whose text then comes from its cells
    level: int | None = None
    title: str | None = None  # a heading's words, where `text` holds markup too
    role: Literal["title", "abstract"] | None = None
    box: Box | None = None
    table: Table | None = None
    asset: str | None = None
    gap: str = "\n\n"  # what stands between the block before and this one
    is_margin: bool = False  # a page header or footer, which is not the opening of the text


class DraftSegment(Struct):
    blocks: list[DraftBlock]
    page_no: int | None = None
    page_size: tuple[float, float] | None = None
    read_by: PageReader | None = None


class BylinePart(Struct):
    """Lines under the title that are in one type. A tab is a wide gap, and a comma may be a footnote mark."""

    lines: list[str]
    style: str


class FrontMatter(Struct):
    """What metadata is read from, beyond the blocks."""

    byline: list[BylinePart]
    imprint: list[str]  # running heads, and the small print around the text of the first page
    page_no: int = 1
    is_cover: bool = False  # a title page, with no running text


class Draft(Struct):
    media_type: str
    segments: list[DraftSegment]
    # The file's own properties, under the keys title, author, subject, keywords and created.
    properties: dict[str, str] = {}
    assets: list[Asset] = []
    unread_pages: list[int] = []
    front: FrontMatter | None = None  # with none, it is taken from the blocks
    warnings: list[ParseWarning] = []
