"""The Upstage and OCR stages, which read a PDF's pages where our own parser cannot or should not.

No file travels through the graph, so each opens the source again, and checks that it is the claimed one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from docbeam.backends.models.upstage import Element
from docbeam.schemas.document import PageReader
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import UnreadDocument, WholeDocument
from docbeam.transforms.commit import write
from docbeam.transforms.enrich import calls, notes
from docbeam.transforms.identity import parse_fingerprint
from docbeam.transforms.parse import ocr, read, upstage
from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.worker import USAGE, Worker, service_pool

T = TypeVar("T")

Document = WholeDocument | UnreadDocument


def read_with_upstage(worker: Worker, document: Document) -> read.Read:
    needed = isinstance(document, UnreadDocument)
    return _stage(worker, document, "upstage", _with_upstage if needed else None)


def read_scans(worker: Worker, document: Document) -> read.Read:
    ref = document.claim.ref
    needed = isinstance(document, UnreadDocument) or (
        document.document.unread_pages
        and document.parse_fingerprint == parse_fingerprint(ref, worker.run.settings, "upstage", "ocr")
        and not ref.copy_from  # whose source may be long gone
    )
    return _stage(worker, document, "ocr", _with_ocr if needed else None)


def _stage(
    worker: Worker,
    document: Document,
    stage: PageReader,
    work: Callable[[Worker, SourceFile, Document], Document] | None,
) -> read.Read:
    claim = document.claim
    try:
        if work:
            with SourceFile(claim.ref, worker.run.settings.limits) as file:
                file.look()
                _require(file.content_hash() == claim.content_hash)
                document = _unless_changed(file, work, worker, file, document)
    except DocumentError as error:
        return write.fail(worker, claim, error)
    if isinstance(document, UnreadDocument):
        return document
    pages = [segment for segment in document.document.segments if segment.read_by == stage]
    return notes.leave(worker, document, stage, **{stage: pages})


def _with_upstage(worker: Worker, file: SourceFile, document: Document) -> Document:
    settings, claim, local = worker.run.settings, document.claim, file.local()

    def ask(pages: range) -> list[Element]:
        worker.count({f"{USAGE}parser_calls": 1})
        return _unless_changed(file, upstage.ask, local, pages, settings)

    asked = [
        calls.Call(fingerprint(settings.upstage.model, claim.content_hash, pages.start), partial(ask, pages))
        for pages in _compute(worker, upstage.batches, local, settings)
    ]
    pool = service_pool("upstage", settings.upstage.concurrency)
    document, replies = calls.gather(worker, document, "upstage", asked, list[Element], pool)
    answered = [reply for reply in replies if reply is not None]
    if len(answered) < len(asked):
        return replace(_compute(worker, read.read_here, worker, file, claim), **document.notes)
    parse = partial(upstage.parse, local, answered, settings)
    return _compute(
        worker, read.with_assets, worker, file, claim, parse_fingerprint(claim.ref, settings), parse
    )


def _with_ocr(worker: Worker, file: SourceFile, document: Document) -> Document:
    settings, claim, local = worker.run.settings, document.claim, file.local()
    parsed = document.document if isinstance(document, WholeDocument) else None

    def ask(page: int) -> list[Line]:
        worker.count({f"{USAGE}ocr_pages": 1})
        return _unless_changed(file, ocr.ask, local, page, settings)

    pages = _compute(worker, ocr.pages_to_read, local, parsed, settings)
    shaped_by = ("ocr", ocr.OCR_VERSION, settings.parse.ocr_languages, claim.content_hash)
    asked = [calls.Call(fingerprint(*shaped_by, page), partial(ask, page)) for page in pages]
    document, replies = calls.gather(worker, document, "ocr", asked, list[Line], worker.pool)
    recognised = {page: lines for page, lines in zip(pages, replies, strict=True) if lines is not None}
    if not recognised:
        return document
    parsed_as = parse_fingerprint(claim.ref, settings, "upstage")
    if len(recognised) < len(pages):  # so that no later run takes it for the finished parse
        parsed_as = fingerprint(parsed_as, list(recognised))
    parse = partial(local.parse_here, settings, recognised=recognised)
    try:
        return replace(
            _compute(worker, read.with_assets, worker, file, claim, parsed_as, parse), **document.notes
        )
    except DocumentError as error:
        if error.code != ErrorCode.EMPTY_DOCUMENT:
            raise
        return UnreadDocument(claim, error, **document.notes)


def _compute(worker: Worker, function: Callable[..., T], *arguments: Any) -> T:
    """On the shared threads, which bound the number of child processes."""
    return worker.pool.submit(function, *arguments).result()


def _unless_changed(file: SourceFile, function: Callable[..., T], *arguments: Any) -> T:
    """Or one version's pages would be cached, or committed, as another's."""
    try:
        return function(*arguments)
    finally:
        _require(not file.has_changed())


def _require(same_version: bool) -> None:
    if not same_version:
        message = "The file changed while it was read. Run again once it is complete."
        raise DocumentError(ErrorCode.SOURCE_UNREADABLE, message)
