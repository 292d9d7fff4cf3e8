"""A parsed document and its chunks. Every offset counts code points of the canonical text."""

from typing import Any, Literal

from msgspec import Struct

DOCUMENT_FORMAT = 1

BlockKind = Literal["heading", "paragraph", "list_item", "table", "figure", "caption"]
AssetType = Literal["chart", "figure", "table"]
PageReader = Literal["ocr", "upstage"]

_PICTURE_TYPES = {"jpg": "image/jpeg"} | {name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp")}


class Box(Struct, frozen=True):
    """In points, from the top left corner of the page as a viewer shows it."""

    left: float
    top: float
    right: float
    bottom: float


class Cell(Struct, frozen=True, omit_defaults=True):
    text: str
    row: int
    column: int
    row_span: int = 1
    column_span: int = 1


class Table(Struct, frozen=True):
    """In the canonical text a table is one line a row, so its first `header_rows` lines are the header."""

    cells: list[Cell]
    header_rows: int = 1


class Block(Struct, frozen=True, omit_defaults=True):
    kind: BlockKind
    start: int
    end: int
    level: int | None = None  # a heading's depth or a list item's nesting, from 1
    title: str | None = None  # a heading's words, without markup
    role: Literal["title", "abstract"] | None = None
    box: Box | None = None
    table: Table | None = None
    asset: str | None = None  # the id of the asset that this block is, or is the caption of


class Segment(Struct, frozen=True):
    """A PDF page, a DOCX from one heading to the next, or a whole text file."""

    index: int
    text: str
    start: int
    end: int
    page_no: int | None
    section_title: str | None
    # The (level, title) of the headings still open where the segment starts, outermost first.
    open_headings: list[tuple[int, str]]
    blocks: list[Block]
    page_size: tuple[float, float] | None = None
    read_by: PageReader | None = None  # None where the text is the file's own


def picture_type(path: str | None) -> str | None:
    """Return the media type of a picture that browsers and chat models both take. A DOCX may hold others."""
    return _PICTURE_TYPES.get((path or "").rpartition(".")[2].lower())


class Asset(Struct, frozen=True):
    """A figure or a table. Paths are relative to the document's asset folder."""

    id: str
    type: AssetType
    page_no: int | None
    caption: str | None
    box: Box | None = None
    caption_box: Box | None = None
    image_path: str | None = None
    csv_path: str | None = None
    description: str | None = None  # by a model that can see


class TocEntry(Struct):
    level: int
    title: str
    page: int | None
    subsections: list["TocEntry"]


class Metadata(Struct):
    """An unknown field is null. `origins` says where each known one came from."""

    title_ko: str | None = None
    title_en: str | None = None
    authors_ko: list[str] | None = None
    authors_en: list[str] | None = None
    affiliations: list[str] | None = None
    keywords_ko: list[str] | None = None
    keywords_en: list[str] | None = None
    publication_year: int | None = None
    journal_or_conference: str | None = None
    doi: str | None = None
    summary: str | None = None
    toc: list[TocEntry] = []
    origins: dict[str, str] = {}
    derived: dict[str, Any] = {}  # what plug-ins added, beyond the fields above


class ParseWarning(Struct, frozen=True):
    """Something that a reader left out or could not read. Reports show it."""

    code: str
    message: str


class ParsedDocument(Struct, frozen=True):
    media_type: str
    text: str
    segments: list[Segment]
    metadata: Metadata
    assets: list[Asset] = []
    unread_pages: list[int] = []  # pages that are damaged, or have text that only OCR could read
    format: int = DOCUMENT_FORMAT
    warnings: list[ParseWarning] = []


class Chunk(Struct, frozen=True):
    index: int
    text: str
    start: int
    end: int
    page_no: int | None
    section_title: str | None
    section_path: list[str]
    sha256: str
    segment_index: int
    # Embedded ahead of the text: headings that have no chunk, or the header of a table that began earlier.
    context: str = ""
    assets: list[str] = []

    @property
    def search_text(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text


def open_heading(headings: list[tuple[int, str]], block: Block) -> list[tuple[int, str]]:
    """The headings that are open after this block."""
    if block.kind != "heading" or block.role == "title" or not block.title:
        return headings
    level = block.level or 1
    return [*(heading for heading in headings if heading[0] < level), (level, block.title)]


def page_ranges(pages: list[int]) -> str:
    spans: list[list[int]] = []
    for page in pages:
        if spans and spans[-1][1] == page - 1:
            spans[-1][1] = page
        else:
            spans.append([page, page])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
