"""The records that travel through the graph, in the order that they appear in it."""

from typing import Any, Literal

from msgspec import Struct

from docbeam.schemas.document import Chunk, ParsedDocument, Segment
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.graph import Graph
from docbeam.schemas.index import Generation, UnitKind
from docbeam.schemas.settings import Settings, Stage

# "busy": another live run holds the document. "superseded": a newer version or a removal won.
Status = Literal["pending", "indexed", "unchanged", "removed", "failed", "busy", "superseded"]

ROW = "row://"


# Who runs the graph, and so who deals with what it leaves undone:
#   driver    docbeam feeds it in waves, and comes back to busy and failed documents
#   job       a cluster has it as one batch job, so an outage is left to the runner's retries
#   stream    the same without an end; it follows promotions and rollbacks
#   catch_up  it copies documents to a generation, even a retired one, ahead of a switch
#   plain     nobody does: a pipeline of the user's own, or a removal
Mode = Literal["driver", "job", "stream", "catch_up", "plain"]


class Plugin(Struct, frozen=True):
    """A user's function, in a form that another process can load."""

    name: str
    fingerprint: str
    modules: dict[str, tuple[str, bytes]] = {}  # the path and source of each that is not installed
    packages: tuple[str, ...] = ()  # the installed ones that it imports
    pickled: bytes | None = None  # for a function given as an object; empty if it cannot be pickled


class Run(Struct, frozen=True):
    """All that a worker needs to know. It travels in the job graph, so it holds no secret."""

    id: str
    output: str
    settings: Settings
    generation: Generation
    mode: Mode = "plain"
    force: Stage | None = None  # redo this stage and those after it
    plugins: dict[str, Plugin] = {}  # by slot; never stored

    @property
    def is_unattended(self) -> bool:
        return self.mode in ("job", "stream")

    @property
    def rewrite(self) -> str | None:
        """The fingerprint of its rewrite plug-in."""
        return self.plugins["rewrite"].fingerprint if "rewrite" in self.plugins else None


class Source(Struct, frozen=True):
    kind: Literal["file", "folder", "glob", "manifest"]
    location: str  # an absolute path or a URI; for a glob, the folder that its pattern starts from
    pattern: str = ""

    def __str__(self) -> str:
        return f"{self.location}/{self.pattern}" if self.pattern else self.location


class DocumentRef(Struct, frozen=True, omit_defaults=True):
    document_id: str
    source: str  # a path, a URI, or `row://ID` for text that has no file
    content_type: str | None = None
    extra: dict[str, Any] = {}  # the user's own metadata
    manifest: str | None = None  # the one that listed it
    given_id: bool = False  # by a manifest or an upload, instead of derived from the source
    size: int = 0
    stamp: str = ""  # changes whenever the content may have; empty when unknown
    content_hash: str = ""  # known from an earlier run, and good for as long as the stamp is
    copy_from: int | None = None  # take what this generation serves, instead of reading the source
    sets_extra: bool = False  # an empty `extra` then clears the metadata, instead of leaving it
    text: str | None = None  # a row's
    object_type: str | None = None  # the Content-Type that a bucket keeps for the source
    encoding: str | None = None  # the one that last read it, if it is not UTF-8
    resolved: bool = False  # matched with what the catalog knows of the document
    retry: bool = False  # even after a permanent failure
    remove_if_missing: bool = False
    invalid: str | None = None  # why the row or message that it stands for names no document

    @property
    def is_row(self) -> bool:
        return self.source.startswith(ROW)

    def stored(self) -> "DocumentRef":
        """Return the part that holds beyond one run, and that the catalog keeps."""
        return DocumentRef(
            self.document_id,
            self.source,
            self.content_type,
            manifest=self.manifest,
            given_id=self.given_id,
            size=self.size,
            object_type=self.object_type,
        )


class FailedAttempt(Struct, frozen=True):
    code: ErrorCode
    message: str
    content_hash: str
    fingerprint: str


class Claim(Struct, frozen=True):
    """The right to commit one version of one document."""

    ref: DocumentRef
    attempt: int
    token: int
    content_hash: str
    fingerprint: str
    as_of: int  # orders versions across generations: the token under which the source was seen
    newer_failure: FailedAttempt | None = None  # for the copy of an older version, which does not mend it


class Outcome(Struct, frozen=True):
    """How a document ended. Later stages pass it on untouched."""

    document_id: str
    source: str
    status: Status
    code: ErrorCode | None = None
    message: str | None = None


class StageResult(Struct, frozen=True):
    fingerprint: str  # of the settings that shaped it
    value: Any


class StageNotes(Struct, frozen=True, kw_only=True):
    """What the optional stages leave on a document."""

    as_parsed: dict[str, Any] = {}  # the document's fields that they changed, as the parser gave them
    skipped: dict[str, str] = {}  # those that failed, and why
    results: dict[str, StageResult] = {}  # by the artifact folder that each goes to
    outage: bool = False  # whether one was skipped because its service is away

    @property
    def notes(self) -> dict[str, Any]:
        """To hand on to the document's next record."""
        return {name: getattr(self, name) for name in StageNotes.__struct_fields__}


class UnreadDocument(StageNotes, frozen=True):
    """A claimed PDF with no text yet, which Upstage or OCR may still give it."""

    claim: Claim
    error: DocumentError | None = None  # what it fails with otherwise


class WholeDocument(StageNotes, frozen=True):
    claim: Claim
    document: ParsedDocument
    parse_fingerprint: str


class DocumentHead(StageNotes, frozen=True):
    """What belongs to no one segment."""

    document: ParsedDocument  # without its segments
    parse_fingerprint: str


class DocumentSegment(Struct, frozen=True):
    claim: Claim
    segment: Segment
    segment_count: int
    head: DocumentHead | None = None  # rides with the first segment
    chunks: list[Chunk] = []  # filled by the chunk stage
    error: DocumentError | None = None  # which fails the document once its segments are grouped


class ExtraUnit(Struct, frozen=True):
    """Searchable text that is no chunk. A hit on it leads to the chunk at `chunk_index`."""

    kind: UnitKind
    text: str
    chunk_index: int


class ChunkSet(WholeDocument, frozen=True):
    """A document with all its chunks, ready to be embedded and committed."""

    chunks: list[Chunk]
    extra_units: list[ExtraUnit] = []
    vectors: list[bytes] = []  # one for each of `texts`, filled by the embed stage
    graph: Graph | None = None
    checksum: int | None = None  # of the texts and vectors, as the embed stage left them

    @property
    def texts(self) -> list[str]:
        return [chunk.search_text for chunk in self.chunks] + [unit.text for unit in self.extra_units]
