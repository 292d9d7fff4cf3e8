"""Grouping on a stream. A document leaves when all its segments are in, whatever the clock says."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
from apache_beam.transforms.userstate import BagStateSpec, CombiningValueStateSpec, TimerSpec, on_timer
from apache_beam.utils.timestamp import Timestamp

from docbeam.schemas.jobs import DocumentSegment, Outcome

_PATIENCE_SECONDS = 3600  # then an incomplete group goes on as it is, to fail as CHUNK_MISMATCH

_PARTS = BagStateSpec("parts", beam.coders.PickleCoder())
_COUNT = CombiningValueStateSpec("count", combine_fn=sum)
_EXPIRY = TimerSpec("expiry", beam.TimeDomain.REAL_TIME)
_PARTS_STATE, _COUNT_STATE = beam.DoFn.StateParam(_PARTS), beam.DoFn.StateParam(_COUNT)
_EXPIRY_TIMER = beam.DoFn.TimerParam(_EXPIRY)

Group = tuple[str, list[Any]]


class ReleaseWhenComplete(beam.DoFn):
    # Beam finds a DoFn's state and timers through its class.
    PARTS, COUNT, EXPIRY = _PARTS, _COUNT, _EXPIRY

    def process(
        self,
        element: tuple[str, DocumentSegment | Outcome],
        parts: Any = _PARTS_STATE,
        count: Any = _COUNT_STATE,
        expiry: Any = _EXPIRY_TIMER,
    ) -> Iterator[Group]:
        key, part = element
        if isinstance(part, Outcome):
            yield key, [part]
            return
        parts.add(part)
        count.add(1)
        arrived = list(parts.read()) if count.read() >= part.segment_count else []
        if len({each.segment.index for each in arrived}) < part.segment_count:
            expiry.set(Timestamp.now() + _PATIENCE_SECONDS)
            return
        for state in (parts, count, expiry):
            state.clear()
        yield key, arrived

    @on_timer(_EXPIRY)  # type: ignore[untyped-decorator]
    def expire(self, parts: Any = _PARTS_STATE, count: Any = _COUNT_STATE) -> Iterator[Group]:
        if arrived := list(parts.read()):
            yield "", arrived
        parts.clear()
        count.clear()
