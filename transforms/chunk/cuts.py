"""Where to cut a section that is too long.

Among the boundaries of the best kind, the cut falls where the text around it has the lowest hash.
It depends on the content there, not on the distance from the start, so after an edit the cuts
fall back into their old places and the vectors of the other chunks are reused.
"""

import math
import re
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from docbeam.schemas.document import Block, Segment

Span = tuple[int, int]

_SENTENCE = re.compile(r"""[.!?…]["'”’)\]]?\s+(?![a-z0-9\s])|(?<=[가-힣])[.!?]\s+|[。！？]\s*""")
_LINE = re.compile(r"\n+")
_WORD = re.compile(r"\s+")
_AROUND = 32


class _Boundaries(NamedTuple):
    places: Sequence[int] | re.Pattern[str]
    margin: int  # the least that a cut may leave on either side


def split(segment: Segment, blocks: Sequence[Block], span: Span, size: int) -> Iterator[Span]:
    """Pieces of at most `size`, without white space at their ends. Offsets are the document's."""
    base, text, margin = segment.start, segment.text, max(1, size // 8)
    paragraphs = [block.start - base for before, block in pairwise(blocks) if not _inseparable(before, block)]
    tables = [block for block in blocks if block.kind == "table"]
    kinds = [
        _Boundaries(paragraphs, margin),
        # A table that fits stays whole, even if that leaves a scrap beside it.
        _Boundaries(
            [
                edge - base
                for table in tables
                if table.end - table.start <= size
                for edge in (table.start, table.end)
            ],
            1,
        ),
        _Boundaries(
            [
                row.end()
                for table in tables
                for row in _LINE.finditer(text, table.start - base, table.end - base)
            ],
            margin,
        ),
        *(_Boundaries(pattern, margin) for pattern in (_SENTENCE, _LINE, _WORD)),
    ]
    for start, end in _split(text, (span[0] - base, span[1] - base), size, kinds):
        yield start + base, end + base


def _inseparable(before: Block, block: Block) -> bool:
    return before.kind == "heading" or (before.asset is not None and before.asset == block.asset)


def _split(text: str, span: Span, size: int, kinds: Sequence[_Boundaries]) -> Iterator[Span]:
    start, end = _trimmed(text, span)
    if end - start <= size or not kinds:
        count = math.ceil((end - start) / size)
        for part in range(count):
            yield _trimmed(
                text, (start + (end - start) * part // count, start + (end - start) * (part + 1) // count)
            )
        return
    places, margin = kinds[0]
    if isinstance(places, re.Pattern):
        places = array("L", (match.end() for match in places.finditer(text, start, end)))
    else:
        places = places[bisect_left(places, start) : bisect_right(places, end)]
    hashes = array("I", (zlib.crc32(text[max(0, at - _AROUND) : at + _AROUND].encode()) for at in places))
    waiting = [(start, end)]
    while waiting:
        start, end = _trimmed(text, waiting.pop())
        low, high = bisect_left(places, start + margin), bisect_right(places, end - margin)
        if end - start <= size or low >= high:
            yield from _split(text, (start, end), size, kinds[1:])
            continue
        # Of equal hashes, one from the middle on: repetitive text is then halved, not peeled.
        middle = (low + high) // 2
        cut = places[min(chain(range(middle, high), range(low, middle)), key=hashes.__getitem__)]
        waiting += [(cut, end), (start, cut)]


def _trimmed(text: str, span: Span) -> Span:
    start, end = span
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end
