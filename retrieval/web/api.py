"""The operations of the HTTP API. Their docstrings and types make the OpenAPI document."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol, TypeVar

from msgspec.structs import asdict
from sqlalchemy import Connection

from docbeam.backends import own_metadata
from docbeam.backends.catalog import (
    attributes,
    documents,
    generations,
    graphs,
    jobs,
    listing,
    lookup,
    surveys,
    uploads,
)
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.catalog.uploads import Upload
from docbeam.backends.workspace import NoIndex
from docbeam.retrieval import excerpts, filtering, reader
from docbeam.retrieval.answer import answer
from docbeam.retrieval.excerpts import Excerpt
from docbeam.retrieval.index import Index
from docbeam.retrieval.knowledge.entity import EntityView
from docbeam.retrieval.knowledge.related import NO_GRAPH, related
from docbeam.retrieval.reader import NotFound
from docbeam.retrieval.results import Answer, SearchResult, Section
from docbeam.retrieval.search.hits import asset_location, title_of
from docbeam.retrieval.web import messages, public
from docbeam.retrieval.web.messages import DocumentDetails, DocumentList, JobList, JobStatus
from docbeam.schemas.document import picture_type
from docbeam.schemas.jobs import ROW
from docbeam.schemas.text import canonical, file_name
from docbeam.schemas.where import Where, parse_where

F = TypeVar("F", bound=Callable[..., Any])


class Intake(Protocol):
    """The operations that need the indexing side, which this package does not import."""

    def upload(
        self,
        file: Path,
        name: str,
        content_type: str | None,
        document_id: str | None,
        metadata: dict[str, Any] | None,
    ) -> Upload: ...

    def reindex(self, document_id: str, encoding: str | None, ocr: bool) -> Upload: ...

    def has_ocr(self) -> bool: ...

    def delete(self, document_id: str) -> None: ...

    def draw_page(self, document: StoredDocument, page_no: int, pixels: int) -> bytes: ...

    def open_source(self, document: StoredDocument) -> BinaryIO: ...


class Received(NamedTuple):
    """A file from a multipart form."""

    file: Path
    name: str
    content_type: str | None
    document_id: str | None
    metadata: dict[str, Any] | None


class Picture(NamedTuple):
    content: bytes
    media_type: str


class Download(NamedTuple):
    content: BinaryIO
    name: str
    media_type: str


class Operation(NamedTuple):
    method: str
    path: str
    status: int
    function: Callable[..., Any]  # takes the path's parameters, and `request` if it has one
    reads_only: bool


OPERATIONS: list[Operation] = []


def _route(method: str, path: str, status: int = 200, *, reads_only: bool = False) -> Callable[[F], F]:
    def register(function: F) -> F:
        OPERATIONS.append(Operation(method, path, status, function, reads_only or method == "GET"))
        return function

    return register


class Api:
    def __init__(self, index: Index, intake: Intake, *, read_only: bool = False) -> None:
        self.workspace, self._scope, self._read_only = index.workspace, index.scope, read_only
        self._index, self._intake = index, intake
        self._catalog, self._output = index.workspace.catalog, index.workspace.output

    def for_reader(self, scope: Where) -> "Api":
        return Api(self._index.within(scope), self._intake, read_only=True)

    @_route("GET", "/health")
    def health(self) -> messages.Health:
        """Whether the server can reach its catalog. It needs no token."""
        generations.uid(self._catalog)
        return messages.Health(ok=True)

    @_route("GET", "/status")
    def status(self) -> messages.Status:
        """What the index holds."""
        with self._catalog.reading() as db:
            serving = generations.serving(db)
            totals = documents.totals(db, serving.id if serving else 0, self._scope)
            failed = surveys.states(db, serving.id, self._scope).get("failed", 0) if serving else 0
        settings = self.workspace.settings
        return messages.Status(
            totals["documents"],
            totals["chunks"],
            failed,
            bool(settings.chat.model),
            settings.serve.upload_mb,
            bool(serving and serving.settings.knowledge.enabled),
            self._intake.has_ocr(),
            self._read_only,
        )

    @_route("GET", "/search")
    @_route("POST", "/search", reads_only=True)
    def search(self, request: messages.SearchRequest) -> SearchResult:
        """Find the passages that match a query."""
        options = {"chat": request.chat, "one_per_document": request.one_per_document}
        return public.search_result(self._search(request.query, request.k, request, **options))

    @_route("POST", "/ask", reads_only=True)
    def ask(self, request: messages.AskRequest) -> Answer:
        """Answer a question from the hits alone, with citations."""
        found = self._search(request.question, request.k, request)
        return public.answer(answer(found, self.workspace.settings.chat))

    @_route("POST", "/documents", 202)
    def upload(self, request: Received) -> JobStatus:
        """Upload a file of any format that is read. With the id of a document, it replaces that one."""
        return public.job_status(self._intake.upload(*request), self._output)

    @_route("GET", "/documents")
    def list_documents(self, request: messages.ListRequest) -> DocumentList:
        """The documents, failed ones included."""
        where = parse_where(request.where)
        with self._catalog.reading() as db:
            if not (serving := generations.serving(db)):
                return DocumentList([], None, 0)
            filtering.check(db, serving.id, where, self._scope)
            options: dict[str, Any] = asdict(request) | {"where": self._scope + where}
            page = listing.page(db, serving.id, **options)
            found = jobs.load(db, serving.id, page.document_ids)
            stored = documents.load(db, serving.id, page.document_ids)
        listed = [
            public.document_status(found[each], stored.get(each), self._output) for each in page.document_ids
        ]
        return DocumentList(listed, page.next, page.total)

    @_route("GET", "/documents/{document_id}")
    def show(self, document_id: str) -> DocumentDetails:
        """One document's state, metadata and whole text."""
        with self._catalog.reading() as db:
            generation, job = self._job_of(db, document_id)
            stored = documents.load(db, generation, [document_id]).get(document_id)
            text = lookup.text(db, generation, document_id)
        status = asdict(public.document_status(job, stored, self._output))
        if stored:
            status |= {key: getattr(stored, key) for key in ("token", "media_type", "metadata", "extra")}
        return DocumentDetails(**status, text=text)

    @_route("PUT", "/documents/{document_id}/metadata")
    def replace_metadata(self, document_id: str, request: messages.OwnMetadata) -> messages.OwnMetadata:
        """Replace your own metadata of a document. It holds at once; nothing is parsed or embedded."""
        return self._change_metadata(document_id, request, merge=False)

    @_route("PATCH", "/documents/{document_id}/metadata")
    def update_metadata(self, document_id: str, request: messages.OwnMetadata) -> messages.OwnMetadata:
        """Change only the given keys of your own metadata. `null` removes one."""
        return self._change_metadata(document_id, request, merge=True)

    @_route("GET", "/keys")
    def keys(self, request: messages.CountsRequest) -> messages.Keys:
        """The keys that `where` can name, each with the number of documents that have it."""
        return messages.Keys(self._index.key_counts(**asdict(request)))

    @_route("GET", "/values")
    def values(self, request: messages.ValuesRequest) -> messages.Values:
        """The values of a key, each with the number of documents that have it, the commonest first."""
        return messages.Values(self._index.value_counts(**asdict(request)))

    @_route("DELETE", "/documents/{document_id}")
    def delete(self, document_id: str) -> messages.Removed:
        """Take a document out of the index, and cancel its jobs. Only an uploaded file is itself deleted."""
        self._intake.delete(document_id)
        return messages.Removed(document_id)

    @_route("POST", "/documents/{document_id}/reindex", 202)
    def reindex(self, document_id: str, request: messages.ReindexRequest) -> JobStatus:
        """Read, chunk and embed a document again."""
        return public.job_status(
            self._intake.reindex(document_id, request.encoding, request.ocr), self._output
        )

    @_route("GET", "/documents/{document_id}/contents")
    def contents(self, document_id: str, request: messages.Versioned) -> messages.Contents:
        """A document's title and headings, and the ways in which it can be shown."""
        with self._catalog.reading() as db:
            generation, stored = reader.served(db, self._scope, document_id, request.token)
            segments = lookup.layout(db, generation, stored.document_id)
            version = lookup.versions(db, generation, [stored.document_id])[stored.document_id]
        return messages.Contents(
            token=stored.token,
            title=title_of(stored),
            source=file_name(stored.source),
            media_type=stored.media_type,
            pages=_page_count(stored),
            page_starts=[segment.start for segment in segments[: _page_count(stored)]],
            has_file=_has_file(stored),
            outdated=version.outdated,
            headings=excerpts.headings(segments),
        )

    @_route("GET", "/documents/{document_id}/excerpt")
    def excerpt(self, document_id: str, request: messages.ExcerptRequest) -> Excerpt:
        """The headings, paragraphs, tables and pictures in a range of at most 40,000 characters."""
        with self._catalog.reading() as db:
            generation, stored = reader.served(db, self._scope, document_id, request.token)
            return excerpts.excerpt(db, generation, stored, request.start, request.end)

    @_route("GET", "/documents/{document_id}/file")
    def file(self, document_id: str, request: messages.Versioned) -> Download:
        """The original file, as an attachment, while it is still the one that was indexed."""
        stored = self._stored(document_id, request.token)
        if not _has_file(stored):
            raise NotFound("The document has no file to give: it is a row, or its text was rewritten.")
        return Download(self._intake.open_source(stored), file_name(stored.source), stored.media_type)

    @_route("GET", "/documents/{document_id}/section")
    def section(self, document_id: str, request: messages.SectionRequest) -> Section:
        """The whole section that holds a chunk, or one near it."""
        return reader.section(
            self.workspace, self._scope, document_id, request.chunk_index, request.step, request.token
        )

    @_route("GET", "/documents/{document_id}/highlight")
    def highlight(self, document_id: str, request: messages.HighlightRequest) -> messages.Highlight:
        """Where a chunk of a PDF stands on its page."""
        with self._catalog.reading() as db:
            generation, stored = reader.served(db, self._scope, document_id, request.token)
            place = (document_id, min(request.chunk_index, stored.chunk_count))
            chunk = lookup.chunks(db, generation, [place]).get(place)
            on = lookup.segments(db, generation, document_id, [chunk.segment_index] if chunk else [])
        segment = next(iter(on), None)
        if not (chunk and segment and segment.page_no and segment.page_size):
            raise NotFound("The document has no such chunk on a page.")
        within = (block for block in segment.blocks if block.start < chunk.end and block.end > chunk.start)
        return messages.Highlight(
            segment.page_no, *segment.page_size, [block.box for block in within if block.box]
        )

    @_route("GET", "/documents/{document_id}/pages/{page_no}")
    def page(self, document_id: str, page_no: str, request: messages.PageRequest) -> Picture:
        """A page of a PDF, from 1, as a picture."""
        stored = self._stored(document_id, request.token)
        number = int(page_no) if page_no.isdecimal() and len(page_no) < 10 else 0
        if not 1 <= number <= _page_count(stored):
            raise NotFound("The document has no such page.")
        return Picture(self._intake.draw_page(stored, number, request.pixels), "image/png")

    @_route("GET", "/documents/{document_id}/images/{asset_id}")
    def image(self, document_id: str, asset_id: str, request: messages.Versioned) -> Picture:
        """The picture of a figure or a table. Hits link here."""
        stored = self._stored(document_id, request.token)
        path = next((asset.image_path for asset in stored.assets if asset.id == asset_id), None) or ""
        if media_type := picture_type(path):
            with suppress(FileNotFoundError):
                return Picture(
                    self.workspace.files.read(asset_location(self._output, stored, path)), media_type
                )
        raise NotFound("The document has no such picture that a browser can show.")

    @_route("GET", "/documents/{document_id}/graph")
    def graph(self, document_id: str, request: messages.Versioned) -> messages.DocumentGraph:
        """A document's knowledge graph, and the documents that it cites or is cited by."""
        with self._catalog.reading() as db:
            generation, stored = reader.served(db, self._scope, document_id, request.token)
            found = graphs.current(db, generation, stored.document_id, self._scope)
        if found is None:
            raise NotFound(NO_GRAPH)
        return messages.DocumentGraph(
            stored.token,
            found.version,
            found.graph.entities,
            found.graph.triples,
            found.cites,
            found.cited_by,
            found.graph.authors,
            found.graph.aliases,
        )

    @_route("GET", "/documents/{document_id}/related")
    def related(self, document_id: str, request: messages.RelatedRequest) -> messages.RelatedDocuments:
        """The documents that share concepts or authors with this one, cite it or are cited by it."""
        found = related(self.workspace, self._scope, document_id, request.limit, request.token)
        return messages.RelatedDocuments(found)

    @_route("GET", "/entities")
    def entity(self, request: messages.EntityRequest) -> EntityView:
        """An entity's names, documents and neighbours, across the corpus."""
        return self._index.entity(request.name, request.limit)

    @_route("GET", "/jobs")
    def list_jobs(self, request: messages.JobsRequest) -> JobList:
        """The latest upload and re-index jobs, newest first."""
        return JobList(self._jobs(request.limit))

    @_route("GET", "/jobs/{job_id}")
    def job(self, job_id: str) -> JobStatus:
        """How a job stands. It has ended once it is done, failed or cancelled."""
        if not (found := self._jobs(1, job_id)):
            raise NotFound("There is no such job.")
        return found[0]

    def _jobs(self, limit: int, job_id: str | None = None) -> list[JobStatus]:
        with self._catalog.reading() as db:
            serving = generations.serving(db)
            found = uploads.recent(db, serving.id if serving else 0, self._scope, limit, job_id)
        return [public.job_status(job, self._output) for job in found]

    def _job_of(self, db: Connection, document_id: str) -> tuple[int, Job]:
        """Return the serving generation's number, and its record of a document that may have failed."""
        serving = generations.serving(db)
        job = jobs.load(db, serving.id, [document_id]).get(document_id) if serving else None
        if not serving or not job or job.state == "removed":
            raise NotFound
        if not attributes.is_passing(db, serving.id, document_id, self._scope):
            raise NotFound
        return serving.id, job

    def _change_metadata(
        self, document_id: str, request: messages.OwnMetadata, *, merge: bool
    ) -> messages.OwnMetadata:
        with self._catalog.reading() as db:
            self._job_of(db, document_id)
        return messages.OwnMetadata(
            own_metadata.change(self.workspace, document_id, request.metadata, merge=merge)
        )

    def _search(self, text: str, k: int, request: messages.FilteredRequest, **options: bool) -> SearchResult:
        try:
            return self._index.search(text, k, filters=request.filters(), rerank=request.rerank, **options)
        except NoIndex:
            return SearchResult(canonical(text), [])

    def _stored(self, document_id: str, token: int | None) -> StoredDocument:
        with self._catalog.reading() as db:
            return reader.served(db, self._scope, document_id, token)[1]


def _has_file(stored: StoredDocument) -> bool:
    """A source is withheld where a rewrite ran, since it would show what that masked."""
    return not (stored.rewrite or stored.source.startswith(ROW))


def _page_count(stored: StoredDocument) -> int:
    return stored.segment_count if stored.media_type == "application/pdf" and _has_file(stored) else 0
