"""The read stage: claim a version of a document, parse it, and in the end give its segments."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed, wait
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from docbeam.backends import artifacts, interrupt
from docbeam.backends.catalog import documents, jobs
from docbeam.schemas.document import PageReader, ParsedDocument
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import (
    Claim,
    DocumentHead,
    DocumentRef,
    DocumentSegment,
    Outcome,
    UnreadDocument,
    WholeDocument,
)
from docbeam.transforms.commit import write
from docbeam.transforms.identity import parse_fingerprint, result_fingerprint
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.worker import Worker

_READS = 3  # of a file that keeps changing

Read = WholeDocument | UnreadDocument | Outcome


def read_documents(worker: Worker, refs: Sequence[DocumentRef]) -> Iterator[Read]:
    largest_first = sorted(refs, key=lambda ref: -ref.size)  # so that none is left to finish alone
    futures = [worker.pool.submit(read_document, worker, ref) for ref in largest_first]
    try:
        for future in as_completed(futures):
            yield future.result()
    finally:
        wait([future for future in futures if not future.cancel()])  # so that none claims after the run


def read_document(worker: Worker, ref: DocumentRef) -> Read:
    interrupt.check()
    with worker.timed("parse"):
        if ref.copy_from:
            return _copy(worker, ref, ref.copy_from)
        for _ in range(_READS):
            with SourceFile(ref, worker.run.settings.limits) as file:
                if (result := _read_version(worker, file)) is not None:
                    return result
        message = "The file kept changing while it was read. Run again once it is complete."
        return refuse(worker, ref, DocumentError(ErrorCode.SOURCE_UNREADABLE, message))


def _read_version(worker: Worker, file: SourceFile) -> Read | None:
    """None if the source changed meanwhile.

    It is looked at again after the claim, so whoever claims last has seen the latest content.
    """
    try:
        file.look()
        content_hash = file.content_hash()
    except DocumentError as error:
        deleted = error.code == ErrorCode.SOURCE_MISSING and worker.run.remove_missing
        ended = write.remove(worker, [file.ref])[0] if deleted else refuse(worker, file.ref, error)
        return None if error.code == ErrorCode.SOURCE_MISSING and file.has_changed() else ended
    claim, outcome = _claim(worker, file.ref, content_hash, parse_fingerprint(file.ref, worker.run.settings))
    result: Read | DocumentError
    try:
        result = outcome or _first_reading(worker, file, claim)
    except DocumentError as error:
        result = error
    changed = file.has_changed()
    if changed or outcome:
        write.settle(worker, {claim.attempt: claim.ref.document_id})
    if changed:
        return None
    return write.fail(worker, claim, result) if isinstance(result, DocumentError) else result


def _first_reading(worker: Worker, file: SourceFile, claim: Claim) -> WholeDocument | UnreadDocument:
    settings = worker.run.settings
    if stored := _stored(worker, claim):
        return stored
    if settings.parse.pdf_parser == "upstage" and file.local().is_pdf:
        return UnreadDocument(claim)
    return read_here(worker, file, claim)


def read_here(worker: Worker, file: SourceFile, claim: Claim) -> WholeDocument | UnreadDocument:
    """With our own parser. The pages that it cannot read are left to the OCR stage."""
    settings = worker.run.settings
    has_others = settings.parse.ocr or settings.parse.pdf_parser == "upstage"
    if has_others and (
        stored := _stored(worker, claim, "upstage") or _stored(worker, claim, "upstage", "ocr")
    ):
        return stored
    parsed_as = parse_fingerprint(claim.ref, settings, "upstage", "ocr")
    try:
        return with_assets(worker, file, claim, parsed_as, partial(file.local().parse_here, settings))
    except DocumentError as error:
        if error.code != ErrorCode.OCR_REQUIRED:
            raise
        return UnreadDocument(claim, error)


def with_assets(
    worker: Worker, file: SourceFile, claim: Claim, parsed_as: str, parse: Callable[[Path], ParsedDocument]
) -> WholeDocument:
    """Parse, and keep the pictures and CSV files that come of it."""
    with tempfile.TemporaryDirectory(prefix="docbeam-") as folder:
        document = parse(Path(folder))
        # The folder is named after the content, so it must not get another version's pictures.
        if document.assets and not file.has_changed():
            kept_in = artifacts.asset_folder(claim.ref.document_id, claim.content_hash, parsed_as)
            artifacts.write_assets(worker.workspace, kept_in, Path(folder))
    return WholeDocument(claim, document, parsed_as)


def _stored(worker: Worker, claim: Claim, *without: PageReader) -> WholeDocument | None:
    if worker.run.force == "parse":
        return None
    parsed_as = parse_fingerprint(claim.ref, worker.run.settings, *without)
    document = documents.same_parse(worker.catalog, claim.ref.document_id, claim.content_hash, parsed_as)
    return WholeDocument(claim, document, parsed_as) if document else None


def _copy(worker: Worker, ref: DocumentRef, generation: int) -> Read:
    """Take the version that another generation serves. The source may be long gone."""
    with worker.catalog.reading() as db:
        job = jobs.load(db, generation, [ref.document_id])[ref.document_id]
        stored = documents.load(db, generation, [ref.document_id]).get(ref.document_id)
        document = documents.parsed(db, generation, ref.document_id, enriched=False)
    if stored is None or document is None:
        return write.remove(worker, [job.ref], job.as_of)[0]
    ref = replace(job.ref, stamp=job.stamp if job.state == "done" else "", copy_from=generation)
    settings, as_good_as = worker.run.settings, stored.parse_fingerprint
    if not document.unread_pages and as_good_as == parse_fingerprint(ref, settings, "upstage", "ocr"):
        as_good_as = parse_fingerprint(ref, settings, "upstage")  # OCR would have found nothing to do
    claim, outcome = _claim(worker, ref, stored.content_hash, as_good_as, job.as_of)
    if outcome:
        write.settle(worker, {claim.attempt: ref.document_id})
    return outcome or WholeDocument(claim, document, stored.parse_fingerprint)


def refuse(worker: Worker, ref: DocumentRef, error: DocumentError) -> Outcome:
    """Record a failure that came before there was any content to claim."""
    write.leave_to_runner(worker, error)
    claim, outcome = _claim(worker, ref, f"unread:{error.code}", parse_fingerprint(ref, worker.run.settings))
    if outcome:
        write.settle(worker, {claim.attempt: ref.document_id})
    return outcome or write.fail(worker, claim, error)


def _claim(
    worker: Worker, ref: DocumentRef, content_hash: str, parsed_as: str, as_of: int | None = None
) -> tuple[Claim, Outcome | None]:
    run = worker.run
    wanted = result_fingerprint(ref, parsed_as, run.settings, run.generation.model)
    return jobs.claim(worker.catalog, run, ref, content_hash, wanted, as_of)


def split_document(
    worker: Worker, read: WholeDocument | UnreadDocument
) -> list[DocumentSegment] | list[Outcome]:
    if isinstance(read, UnreadDocument):
        return [_give_up(worker, read)]
    document = read.document
    head = DocumentHead(replace(document, segments=[]), read.parse_fingerprint, **read.notes)
    count = len(document.segments)
    return [
        DocumentSegment(read.claim, part, count, None if part.index else head) for part in document.segments
    ]


def _give_up(worker: Worker, unread: UnreadDocument) -> Outcome:
    """With no text at all there is nothing to index. If a stage was skipped, a later try may find some."""
    error = unread.error
    if unread.skipped or not error:
        why = " ".join(unread.skipped.values()) or "No stage has read it."
        error = DocumentError(ErrorCode.MODEL_UNAVAILABLE, f"The PDF's pages could not be read. {why}")
    # Closed first, since a retry under the same token would have to agree that its calls failed.
    outcome = write.close_as_failed(worker, unread.claim, error)
    write.leave_to_runner(worker, error)
    return outcome
