"""What a search gives back. Offsets count code points of the document's canonical text."""

from typing import Any

from msgspec import Struct

from docbeam.schemas.document import AssetType, Cell, Metadata
from docbeam.schemas.graph import Passage


class SectionMetadata(Struct, frozen=True):
    section_title: str | None  # the outermost heading over the chunk
    subsection_title: str | None  # the innermost one, where there are several
    section_path: list[str]


class PaperMetadata(Struct, frozen=True):
    title: str  # the first known title, or else the file's name
    title_ko: str | None
    title_en: str | None
    authors_ko: list[str] | None
    authors_en: list[str] | None
    affiliations: list[str] | None
    keywords_ko: list[str] | None
    keywords_en: list[str] | None
    publication_year: int | None
    journal_or_conference: str | None
    doi: str | None
    summary: str | None
    toc_tree: str
    extra: dict[str, Any]
    derived: dict[str, Any]  # by enricher plug-ins


class RelatedImage(Struct, frozen=True):
    asset_id: str
    image_path: str
    description: str | None
    type: AssetType
    page_no: int | None


class RelatedTable(Struct, frozen=True):
    asset_id: str
    table_image: str | None
    table_data: str  # one line a row
    description: str | None
    page_no: int | None
    cells: list[Cell]
    header_rows: int
    truncated: bool  # a long table gives only its first rows


class PageStart(Struct, frozen=True):
    page_no: int
    start: int


class Hit(Struct, frozen=True):
    document_id: str
    source: str
    page_no: int | None
    relevance_score: float  # from 0 to 1; comparable within one result
    source_query: str
    section_content: str
    section_metadata: SectionMetadata
    paper_metadata: PaperMetadata
    related_images: list[RelatedImage]
    related_tables: list[RelatedTable]
    token: int  # the version of the document that all of this comes from
    chunk_index: int
    start: int
    end: int
    content_start: int  # where `section_content` starts
    content_pages: list[PageStart]
    also_in: list[str] = []  # the documents whose copies of this passage were left out
    llm_score: int | None = None
    outdated: bool = False  # a newer version of the file failed, so this older one still serves

    @property
    def passage(self) -> str:
        """The matching chunk alone."""
        return self.section_content[self.start - self.content_start : self.end - self.content_start]


class Expansion(Struct, frozen=True):
    """Another name for a term of the query, and the passage that gives it."""

    term: str
    alias: str
    document_id: str
    evidence: Passage


class SearchResult(Struct, frozen=True):
    query: str
    hits: list[Hit]
    rewrites: list[str] = []
    skipped: list[str] = []  # each step that was left out, and why
    expansions: list[Expansion] = []


class Citation(Struct, frozen=True):
    label: str  # as it stands in the answer, between square brackets
    document_id: str
    source: str
    title: str
    page_no: int | None
    hit: int  # its place among the answer's hits, from 0


class Answer(Struct, frozen=True):
    question: str
    answered: bool
    answer: str  # where `answered` is false, this says why
    citations: list[Citation]
    hits: list[Hit]
    skipped: list[str] = []


class Section(Struct, frozen=True):
    document_id: str
    token: int
    section_path: list[str]
    chunk_index: int  # of its first chunk
    page_no: int | None
    start: int
    end: int
    text: str
    has_previous: bool
    has_next: bool


class Document(Struct, frozen=True):
    document_id: str
    token: int
    source: str
    title: str
    media_type: str
    metadata: Metadata
    extra: dict[str, Any]
    text: str


class KeyCount(Struct, frozen=True):
    key: str
    documents: int


class ValueCount(Struct, frozen=True):
    value: str  # as a condition takes it
    documents: int
