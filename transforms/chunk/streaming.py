"""Grouping without a barrier. A document leaves as soon as all its segments are in."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.transforms.userstate import BagStateSpec, CombiningValueStateSpec, TimerSpec, on_timer
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.timestamp import Timestamp
from msgspec.structs import replace

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import DocumentSegment, Outcome
from docbeam.transforms.coders import RecordCoder

_LARGEST_ELEMENT = 79_000_000  # bytes; Dataflow's limit on a stream is 80 MB
_WAIT_SECONDS = 3600  # then an incomplete group goes on as it is, to fail as CHUNK_MISMATCH

_PARTS = BagStateSpec("parts", RecordCoder())
_COUNT = CombiningValueStateSpec("count", combine_fn=sum)
_EXPIRY = TimerSpec("expiry", beam.TimeDomain.REAL_TIME)
_PARTS_STATE, _COUNT_STATE = beam.DoFn.StateParam(_PARTS), beam.DoFn.StateParam(_COUNT)
_EXPIRY_TIMER = beam.DoFn.TimerParam(_EXPIRY)


def keyed(element: DocumentSegment | Outcome) -> tuple[str, Any]:
    if isinstance(element, Outcome):
        return f"ended {element.document_id}", element
    return str(element.claim.attempt), element


def unkeyed(group: tuple[str, Iterable[Any]]) -> Any:
    parts = list(group[1])
    return parts[0] if isinstance(parts[0], Outcome) else parts


def within_stream_limit(element: DocumentSegment | Outcome) -> DocumentSegment | Outcome:
    """Replace a segment that a stream could not carry with a small one that fails its document."""
    if isinstance(element, Outcome) or len(RecordCoder().encode(element)) <= _LARGEST_ELEMENT:
        return element
    message = "A streaming shuffle carries at most 80 MB at once. Split the file, or use IndexDocuments."
    empty = replace(element.segment, text="", blocks=[])
    return replace(
        element, segment=empty, head=None, chunks=[], error=DocumentError(ErrorCode.LIMIT_EXCEEDED, message)
    )


class GroupAdjacent(beam.DoFn):
    """Groups segments that are still in the bundle in which their document was split. Nothing is shuffled."""

    def start_bundle(self) -> None:
        self._open: dict[int, list[DocumentSegment]] = {}

    def process(self, part: DocumentSegment | Outcome) -> Iterator[Any]:
        if isinstance(part, Outcome):
            yield part
            return
        parts = self._open.setdefault(part.claim.attempt, [])
        parts.append(part)
        if len(parts) == part.segment_count:
            yield self._open.pop(part.claim.attempt)

    def finish_bundle(self) -> Iterator[Any]:
        for parts in self._open.values():  # to fail as CHUNK_MISMATCH
            yield GlobalWindows.windowed_value(parts)


class ReleaseWhenComplete(beam.DoFn):
    """Groups the segments of a stream by key, wherever and whenever they arrive."""

    # Beam finds a DoFn's state and timers through its class.
    PARTS, COUNT, EXPIRY = _PARTS, _COUNT, _EXPIRY

    def process(
        self,
        element: tuple[str, DocumentSegment | Outcome],
        parts: Any = _PARTS_STATE,
        count: Any = _COUNT_STATE,
        expiry: Any = _EXPIRY_TIMER,
    ) -> Iterator[Any]:
        _, part = element
        if isinstance(part, Outcome):
            yield part
            return
        parts.add(part)
        count.add(1)
        arrived = list(parts.read()) if count.read() >= part.segment_count else []
        if len({each.segment.index for each in arrived}) < part.segment_count:
            expiry.set(Timestamp.now() + _WAIT_SECONDS)
            return
        for state in (parts, count, expiry):
            state.clear()
        yield arrived

    @on_timer(_EXPIRY)  # type: ignore[untyped-decorator]
    def expire(self, parts: Any = _PARTS_STATE, count: Any = _COUNT_STATE) -> Iterator[Any]:
        if arrived := list(parts.read()):
            yield arrived
        parts.clear()
        count.clear()
