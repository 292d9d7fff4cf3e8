"""The Beam coder and type hints of the records that travel through the graph."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import apache_beam as beam
from apache_beam.typehints.typehints import UnionConstraint
from msgspec.structs import replace

from docbeam.schemas.document import Chunk, Segment
from docbeam.schemas.jobs import (
    ChunkSet,
    DocumentRef,
    DocumentSegment,
    Outcome,
    UnreadDocument,
    WholeDocument,
)

Piece = TypeVar("Piece", Segment, Chunk)


class RecordCoder(beam.coders.Coder):
    """Encodes a document's text once. Segments and chunks that are slices of it keep only their offsets."""

    def encode(self, record: Any) -> bytes:
        return pickle.dumps(_on_pieces(record, _without_text), pickle.HIGHEST_PROTOCOL)

    def decode(self, encoded: bytes) -> Any:
        return _on_pieces(pickle.loads(encoded), _with_text)

    @classmethod
    def from_type_hint(cls, hint: Any, registry: Any) -> "RecordCoder":
        return cls()

    def is_deterministic(self) -> bool:
        return False

    def to_type_hint(self) -> Any:
        return Any


class _RecordUnion(UnionConstraint):
    """A union of records. It is a class of its own, because Beam finds a coder by the hint's class."""

    __hash__ = UnionConstraint.__hash__

    def bind_type_variables(self, bindings: Any) -> "_RecordUnion":
        return self  # Beam's own gives a plain union


def one_of(*records: type) -> Any:
    """Return the type hint for a collection of these records."""
    return records[0] if len(records) == 1 else _RecordUnion(records)


def _on_pieces(record: Any, change: Callable[[Any, str, int], Any]) -> Any:
    if isinstance(record, WholeDocument):
        document = record.document
        segments = [change(segment, document.text, 0) for segment in document.segments]
        record = replace(record, document=replace(document, segments=segments))
        if isinstance(record, ChunkSet):
            record = replace(record, chunks=[change(chunk, document.text, 0) for chunk in record.chunks])
    elif isinstance(record, DocumentSegment):
        text, start = (
            (record.head.document.text, 0) if record.head else (record.segment.text, record.segment.start)
        )
        segment = change(record.segment, text, 0) if record.head else record.segment
        record = replace(
            record, segment=segment, chunks=[change(chunk, text, start) for chunk in record.chunks]
        )
    return record


def _without_text(piece: Piece, text: str, start: int) -> Piece:
    return replace(piece, text=None) if piece.text == text[piece.start - start : piece.end - start] else piece


def _with_text(piece: Piece, text: str, start: int) -> Piece:
    return replace(piece, text=text[piece.start - start : piece.end - start]) if piece.text is None else piece


for _hint in (DocumentRef, WholeDocument, UnreadDocument, DocumentSegment, ChunkSet, Outcome, _RecordUnion):
    beam.coders.registry.register_coder(_hint, RecordCoder)
