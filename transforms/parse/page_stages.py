"""The Upstage and OCR stages of an ingest.

No file travels through the graph, so each opens the source again, and checks that it is the claimed one.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from docbeam.schemas.document import PageReader, ParsedDocument
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import StageResult, UnreadDocument, WholeDocument
from docbeam.transforms.calls import Call, Calls
from docbeam.transforms.counters import USAGE, Counters
from docbeam.transforms.parse import pages
from docbeam.transforms.parse.pages import PageJob
from docbeam.transforms.parse.parser import Parser
from docbeam.transforms.pools import compute_pool, service_pool
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.steps import Steps

T = TypeVar("T")

Document = WholeDocument | UnreadDocument

_COUNTED_AS = {"upstage": "parser_calls", "ocr": "ocr_pages"}


class PageStages:
    def __init__(self, steps: Steps, parser: Parser, calls: Calls, counters: Counters) -> None:
        self._steps, self._parser, self._calls, self._counters = steps, parser, calls, counters
        self._settings = steps.settings

    def read_with_upstage(self, document: Document) -> Document:
        if isinstance(document, UnreadDocument):
            document = self._on_source(document, self._with_upstage)
        return _with_pages_noted(document, "upstage")

    def read_scans(self, document: Document) -> Document:
        ref = document.claim.ref
        if isinstance(document, UnreadDocument) or (
            document.document.unread_pages
            and document.parse_fingerprint == self._steps.parse_fingerprint(ref, "upstage", "ocr")
            and not ref.copy_from  # whose source may be long gone
        ):
            document = self._on_source(document, self._with_ocr)
        return _with_pages_noted(document, "ocr")

    def _on_source(self, document: Document, work: Callable[[SourceFile, Document], Document]) -> Document:
        with SourceFile(document.claim.ref, self._settings.limits) as file:
            file.look()
            _require(file.content_hash() == document.claim.content_hash)
            return _unless_changed(file, work, file, document)

    def _with_upstage(self, file: SourceFile, document: Document) -> Document:
        job = self._compute(pages.upstage_job, self._steps.local_file(file), self._settings)
        document, replies = self._ask(file, document, job)
        if len(replies) < len(job.calls):
            return replace(self._compute(self._parser.read_here, file, document.claim), **document.notes)
        return self._parse(file, document, job, replies, self._steps.parse_fingerprint(document.claim.ref))

    def _with_ocr(self, file: SourceFile, document: Document) -> Document:
        unread = document.document.unread_pages if isinstance(document, WholeDocument) else None
        job = self._compute(pages.ocr_job, self._steps.local_file(file), unread, self._settings)
        document, replies = self._ask(file, document, job)
        if not replies:
            return document
        parsed_as = self._steps.parse_fingerprint(document.claim.ref, "upstage")
        if len(replies) < len(job.calls):  # so that no later run takes it for the finished parse
            parsed_as = fingerprint(parsed_as, list(replies))
        try:
            return self._parse(file, document, job, replies, parsed_as)
        except DocumentError as error:
            if error.code != ErrorCode.EMPTY_DOCUMENT:
                raise
            return UnreadDocument(document.claim, error, **document.notes)

    def _ask(self, file: SourceFile, document: Document, job: PageJob) -> tuple[Document, dict[int, Any]]:
        """Return the replies of the calls that succeeded, by page."""

        def make(call: Callable[[], T]) -> T:
            self._counters.add({f"{USAGE}{_COUNTED_AS[job.reader]}": 1})
            return _unless_changed(file, call)

        asked = [
            Call(fingerprint(*job.shaped_by, document.claim.content_hash, page), partial(make, call))
            for page, call in job.calls.items()
        ]
        is_local = job.reader == "ocr"
        pool = (
            compute_pool(self._settings)
            if is_local
            else service_pool("upstage", self._settings.upstage.concurrency)
        )
        # A reply holds the page's text as it is printed, which a rewrite is there to keep out of the catalog.
        document, replies = self._calls.gather(
            document, job.reader, asked, job.reply, pool, cache=not self._steps.rewrite
        )
        return document, {
            page: reply for page, reply in zip(job.calls, replies, strict=True) if reply is not None
        }

    def _parse(
        self, file: SourceFile, document: Document, job: PageJob, replies: dict[int, Any], parsed_as: str
    ) -> WholeDocument:
        def parse(assets_dir: Path) -> ParsedDocument:
            return self._steps.local_file(file).assembled(job.read(replies, assets_dir), assets_dir)

        whole = self._compute(self._parser.with_assets, file, document.claim, parsed_as, parse)
        return replace(whole, **document.notes)

    def _compute(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call on the shared threads, which bound the number of child processes."""
        return compute_pool(self._settings).submit(function, *arguments).result()


def _with_pages_noted(document: Document, reader: PageReader) -> Document:
    if isinstance(document, UnreadDocument):
        return document
    if read := [segment for segment in document.document.segments if segment.read_by == reader]:
        result = StageResult(fingerprint(document.parse_fingerprint), read)
        return replace(document, results=document.results | {reader: result})
    return document


def _unless_changed(file: SourceFile, function: Callable[..., T], *arguments: Any) -> T:
    """Call, then fail if the file has changed, or one version's pages would be kept as another's."""
    try:
        return function(*arguments)
    finally:
        _require(not file.has_changed())


def _require(same_version: bool) -> None:
    if not same_version:
        message = "The file changed while it was read. Run again once it is complete."
        raise DocumentError(ErrorCode.SOURCE_UNREADABLE, message)
