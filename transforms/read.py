"""The read stage: claim a version of a document, parse it, and give its segments."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed, wait
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from docbeam.backends import artifacts, interrupt
from docbeam.backends.catalog import documents, jobs, replies
from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import Claim, DocumentHead, DocumentRef, DocumentSegment, Outcome
from docbeam.transforms import write
from docbeam.transforms.identity import parse_fingerprint, result_fingerprint
from docbeam.transforms.source_file import SourceFile
from docbeam.transforms.worker import USAGE, Worker

_READS = 3  # of a file that keeps changing

Read = list[DocumentSegment] | Outcome


def read_documents(worker: Worker, refs: Sequence[DocumentRef]) -> Iterator[DocumentSegment | Outcome]:
    largest_first = sorted(refs, key=lambda ref: -ref.size)  # so that none is left to finish alone
    futures = [worker.pool.submit(read_document, worker, ref) for ref in largest_first]
    try:
        for future in as_completed(futures):
            result = future.result()
            yield from result if isinstance(result, list) else [result]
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
    parsed_as = parse_fingerprint(file.ref, worker.run.settings)
    claim, outcome = _claim(worker, file.ref, content_hash, parsed_as)
    result: Read | DocumentError
    try:
        result = outcome or _segments(claim, _parse(worker, file, claim, parsed_as), parsed_as)
    except DocumentError as error:
        result = error
    changed = file.has_changed()
    if changed or outcome:
        write.settle(worker, {claim.attempt: claim.ref.document_id})
    if changed:
        return None
    return write.fail(worker, claim, result) if isinstance(result, DocumentError) else result


def _parse(worker: Worker, file: SourceFile, claim: Claim, parsed_as: str) -> ParsedDocument:
    ref = claim.ref
    if worker.run.force != "parse" and (
        stored := documents.same_parse(worker.catalog, ref.document_id, claim.content_hash, parsed_as)
    ):
        return stored
    with tempfile.TemporaryDirectory(prefix="docbeam-") as folder:
        document = file.parse(worker.run.settings, Path(folder), partial(_remembered, worker, ref))
        # The folder is named after the content, so it must not get another version's pictures.
        if document.assets and not file.has_changed():
            kept_in = artifacts.asset_folder(ref.document_id, claim.content_hash, parsed_as)
            artifacts.write_assets(worker.workspace, kept_in, Path(folder))
    return document


def _remembered(worker: Worker, ref: DocumentRef, key: str, call: Callable[[], bytes]) -> bytes:
    if known := replies.load(worker.catalog, [key]):
        return known[key]
    worker.count({f"{USAGE}parser_calls": 1})
    return replies.offer(worker.catalog, key, call(), ref.document_id)


def _copy(worker: Worker, ref: DocumentRef, generation: int) -> Read:
    """Take the version that another generation serves. The source may be long gone."""
    with worker.catalog.reading() as db:
        job = jobs.load(db, generation, [ref.document_id])[ref.document_id]
        stored = documents.load(db, generation, [ref.document_id]).get(ref.document_id)
        document = documents.parsed(db, generation, ref.document_id, enriched=False)
    if stored is None or document is None:
        return write.remove(worker, [job.ref], job.as_of)[0]
    ref = replace(job.ref, stamp=job.stamp if job.state == "done" else "")
    claim, outcome = _claim(worker, ref, stored.content_hash, stored.parse_fingerprint, job.as_of)
    if outcome:
        write.settle(worker, {claim.attempt: ref.document_id})
    return outcome or _segments(claim, document, stored.parse_fingerprint)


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


def _segments(claim: Claim, document: ParsedDocument, parsed_as: str) -> list[DocumentSegment]:
    head = DocumentHead(replace(document, segments=[]), parsed_as)
    count = len(document.segments)
    return [DocumentSegment(claim, part, count, None if part.index else head) for part in document.segments]
