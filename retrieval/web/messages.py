"""What the HTTP API takes and gives, besides the results of a search."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from docbeam.backends.catalog.citations import Citation
from docbeam.backends.catalog.listing import Sort
from docbeam.backends.catalog.uploads import Kind, State
from docbeam.retrieval.excerpts import Heading
from docbeam.retrieval.knowledge.related import MOST_RELATED, Related
from docbeam.retrieval.results import KeyCount, ValueCount
from docbeam.schemas.document import Box, Metadata
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.graph import Alias, Entity, Triple
from docbeam.schemas.search import MOST_HITS, Filters, Year
from docbeam.schemas.where import MOST_CONDITIONS

Count = Annotated[int, Meta(ge=1, le=MOST_HITS)]
Name = Annotated[str, Meta(max_length=1000)]
Ids = Annotated[tuple[Name, ...], Meta(max_length=1000)]
Conditions = Annotated[
    tuple[Name, ...], Meta(max_length=MOST_CONDITIONS, description="Such as `team=legal` and `date>=2023`.")
]
Natural = Annotated[int, Meta(ge=0, le=2**62)]


class Query(Struct, forbid_unknown_fields=True):
    pass


class FilteredRequest(Query, kw_only=True):
    rerank: bool = False
    documents: Annotated[Ids | None, Meta(description="Only these ids; an empty list matches nothing.")] = (
        None
    )
    year_from: Year | None = None
    year_to: Year | None = None
    author: Annotated[Name | None, Meta(description="Part of an author's name.")] = None
    source: Annotated[Name | None, Meta(description="Part of the file's name.")] = None
    where: Conditions = ()

    def filters(self) -> Filters:
        return Filters(
            self.documents,
            self.year_from,
            self.year_to,
            self.author,
            self.source,
            names_only=True,
            where=self.where,
        )


class SearchRequest(FilteredRequest):
    query: str
    k: Count = 10
    chat: Annotated[bool, Meta(description="Use the chat model, if one is set.")] = True
    one_per_document: bool = False


class AskRequest(FilteredRequest):
    question: str
    k: Count = 5


class ListRequest(Query):
    after: Annotated[str, Meta(description="The `next` of the page before.")] = ""
    limit: Count = 100
    state: Literal["running", "done", "failed"] | None = None
    name: Annotated[Name, Meta(description="Part of the title or of the file's name.")] = ""
    sort: Sort = "id"
    descending: bool = False
    where: Conditions = ()


class CountsRequest(Query, kw_only=True):
    where: Conditions = ()
    limit: Count = 100


class ValuesRequest(CountsRequest):
    key: Name


class OwnMetadata(Query):
    metadata: dict[str, Any]


class Keys(Struct):
    keys: list[KeyCount]


class Values(Struct):
    values: list[ValueCount]


class ReindexRequest(Query):
    encoding: Annotated[Name | None, Meta(description="Read a text file in this encoding.")] = None
    ocr: Annotated[bool, Meta(description="Turn OCR on for the index first.")] = False


class JobsRequest(Query):
    limit: Count = 100


class Versioned(Query, kw_only=True):
    token: Annotated[Natural | None, Meta(description="A hit's; gives 409 if the document has changed.")] = (
        None
    )


class SectionRequest(Versioned):
    chunk_index: Natural
    step: Annotated[int, Meta(description="-1 for the section before, 1 for the one after.")] = 0


class HighlightRequest(Versioned):
    chunk_index: Natural


class PageRequest(Versioned):
    pixels: Annotated[int, Meta(ge=100, le=4000, description="Of the longer side.")] = 1600


class ExcerptRequest(Versioned):
    start: Natural = 0
    end: Natural | None = None


class EntityRequest(Query):
    name: Name
    limit: Count = 100


class RelatedRequest(Versioned):
    limit: Annotated[int, Meta(ge=1, le=MOST_RELATED)] = 10


class RelatedDocuments(Struct):
    documents: list[Related]


class DocumentGraph(Struct):
    """Offsets count in the text of the document's version with this token."""

    token: int
    version: int
    entities: list[Entity]
    triples: list[Triple]
    cites: list[Citation]
    cited_by: list[Citation]
    authors: list[str]
    aliases: list[Alias]


class Contents(Struct):
    """What a reader needs to open a document."""

    token: int
    title: str
    source: str
    media_type: str
    pages: int  # that can be drawn
    page_starts: list[int]  # where each of them starts in the text
    has_file: bool
    outdated: bool
    headings: list[Heading]


class Highlight(Struct):
    """In points from the page's top left corner."""

    page_no: int
    width: float
    height: float
    boxes: list[Box]


class Problem(Struct):
    code: str
    message: str


class Failure(Struct):
    error: Problem


class JobStatus(Struct):
    job_id: str
    kind: Kind
    document_id: str
    source: str
    state: State
    code: ErrorCode | None
    message: str | None
    retryable: bool | None
    attempts: int
    created_at: float
    updated_at: float


class JobList(Struct):
    jobs: list[JobStatus]


class DocumentStatus(Struct):
    document_id: str
    source: str
    title: str
    state: str
    searchable: bool  # an older version may be, while the latest has failed
    code: ErrorCode | None
    message: str | None
    chunks: int
    unread_pages: list[int]
    updated_at: float
    uploaded: bool  # so deleting the document deletes its file


class DocumentDetails(DocumentStatus):
    """The rest is null unless it is searchable."""

    token: int | None = None
    media_type: str | None = None
    metadata: Metadata | None = None
    extra: dict[str, Any] | None = None
    text: str | None = None


class DocumentList(Struct):
    documents: list[DocumentStatus]
    next: str | None
    total: int


class Removed(Struct):
    removed: str


class Status(Struct):
    documents: int
    chunks: int
    failed: int
    has_chat_model: bool
    upload_mb: int
    has_graphs: bool
    has_ocr: bool  # whether the server could read scans
    read_only: bool  # whether the caller's token is


class Health(Struct):
    ok: bool
