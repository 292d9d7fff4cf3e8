"""Splits a document into the segments that travel through the graph."""

from msgspec.structs import replace

from docbeam.schemas.errors import DocumentError, ErrorCode, Unavailable
from docbeam.schemas.jobs import DocumentHead, DocumentSegment, UnreadDocument, WholeDocument


def split_document(whole: WholeDocument) -> list[DocumentSegment]:
    document = whole.document
    head = DocumentHead(replace(document, segments=[]), whole.parse_fingerprint, **whole.notes)
    count = len(document.segments)
    return [
        DocumentSegment(whole.claim, part, count, None if part.index else head) for part in document.segments
    ]


def why_unread(unread: UnreadDocument) -> DocumentError:
    """Return the failure of a PDF that no stage gave any text. If one was skipped, a later try may."""
    if unread.error and not unread.skipped:
        return unread.error
    why = " ".join(unread.skipped.values()) or "No stage has read it."
    error = DocumentError(ErrorCode.MODEL_UNAVAILABLE, f"The PDF's pages could not be read. {why}")
    error.__cause__ = Unavailable(why) if unread.outage else None
    return error
