"""Puts a document's chunked segments together again, and checks that they make the whole document."""

from collections.abc import Iterable

from msgspec.structs import replace

from docbeam.schemas.document import Chunk, Segment
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import ChunkSet, DocumentSegment
from docbeam.schemas.text import sha256
from docbeam.transforms.chunk import Chunker, chunk_segment, number_chunks
from docbeam.transforms.failures import blaming_docbeam


def with_chunks(part: DocumentSegment, chunker: Chunker) -> DocumentSegment:
    """Fill in the segment's chunks, or else the error that its document will fail with."""
    segment = part.segment
    try:
        _require(len(segment.text) == segment.end - segment.start, "differ from the text")
        with blaming_docbeam():
            return replace(part, chunks=chunk_segment(segment, chunker))
    except DocumentError as error:
        return replace(part, error=error)


def assemble_chunk_set(parts: Iterable[DocumentSegment], chunker: Chunker) -> ChunkSet:
    """A segment may come twice, as a bundle may run twice, but it must be the same both times."""
    by_index: dict[int, DocumentSegment] = {}
    for part in parts:
        if part.error:
            raise part.error
        first = by_index.setdefault(part.segment.index, part)
        _require((first.segment, first.chunks) == (part.segment, part.chunks), "came in two versions")
    head = by_index[0].head if 0 in by_index else None
    if head is None or sorted(by_index) != list(range(by_index[0].segment_count)):
        raise _mismatch("did not all arrive")
    ordered = [by_index[index] for index in range(len(by_index))]
    text = head.document.text
    for part in ordered:
        _require(text[part.segment.start : part.segment.end] == part.segment.text, "differ from the text")
        _check_chunks(text, part.segment, part.chunks)
    document = replace(head.document, segments=[part.segment for part in ordered])
    chunks = number_chunks(document, [chunk for part in ordered for chunk in part.chunks], chunker)
    return ChunkSet(ordered[0].claim, document, head.parse_fingerprint, chunks, **head.notes)


def _check_chunks(text: str, segment: Segment, chunks: list[Chunk]) -> None:
    covered = segment.start
    for chunk in chunks:
        _require(segment.start <= chunk.start < chunk.end <= segment.end, "have a chunk outside them")
        same = text[chunk.start : chunk.end] == chunk.text and sha256(chunk.text) == chunk.sha256
        _require(same, "have a chunk that differs from the text")
        _require(not text[covered : chunk.start].strip(), "have text that is in no chunk")
        covered = max(covered, chunk.end)
    _require(not text[covered : segment.end].strip(), "have text that is in no chunk")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise _mismatch(problem)


def _mismatch(problem: str) -> DocumentError:
    return DocumentError(
        ErrorCode.CHUNK_MISMATCH,
        f"The document's segments {problem}. Run again; in a pipeline of your own, check the steps "
        "between parsing and grouping. To change text, use plugins.rewrite.",
    )
