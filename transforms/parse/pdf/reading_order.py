"""Pass 7: a page's passages in the order in which they are read."""

from itertools import pairwise

from docbeam.transforms.parse.pdf.geometry import bounding_box, split_at_gaps, y_range
from docbeam.transforms.parse.pdf.model import Passage

Span = tuple[float, float]

_OVERHANG = 5.0  # points by which a line may jut into the gutter
_DEEPEST = 40


def in_reading_order(passages: list[Passage], depth: int = 0) -> list[Passage]:
    """Cuts the page into columns where a gutter runs all the way down, or else into bands, and so on."""
    if len(passages) < 2:
        return passages
    parts = _columns(passages)
    if len(parts) == 1:
        parts = _bands(passages)
    if len(parts) == 1 or depth > _DEEPEST:
        return _as_drawn(passages)
    return [passage for part in parts for passage in in_reading_order(part, depth + 1)]


def _core(passage: Passage) -> Span:
    overhang = min(_OVERHANG, passage.width / 4)
    return passage.left + overhang, passage.right - overhang


def _columns(passages: list[Passage]) -> list[list[Passage]]:
    columns = split_at_gaps(passages, _core, 0)
    kept = [columns[0].copy()]
    for left, right in pairwise(columns):
        # Labels beside their values, and numbers beside their equations, are read across.
        is_abreast = bounding_box(left).overlap_y(bounding_box(right)) > 0
        if is_abreast and ((_is_column(left) and _is_column(right)) or _drawn_in_turn(left, right)):
            kept.append(right.copy())
        else:
            kept[-1] += right
    return kept


def _is_column(passages: list[Passage]) -> bool:
    return any(
        passage.kind in ("table", "figure") or (len(passage.lines) > 1 and passage.width > 9 * passage.size)
        for passage in passages
    )


def _drawn_in_turn(left: list[Passage], right: list[Passage]) -> bool:
    before, after = ([line.order for passage in side for line in passage.lines] for side in (left, right))
    return not before or not after or max(before) < min(after) or max(after) < min(before)


def _bands(passages: list[Passage]) -> list[list[Passage]]:
    """Strips from the top down. Those that share a gutter stay together, so that columns are read whole."""
    strips = split_at_gaps(passages, y_range, -1)
    bands: list[list[Passage]] = []
    columns: list[Span] = []  # of the last band
    for strip in strips:
        columns = _merged([*columns, *map(_core, strip)])
        if bands and len(columns) > 1 and len(bands[-1]) + len(strip) < len(passages):
            bands[-1] += strip
        else:
            bands.append(strip)
            columns = list(map(_core, strip))
    return bands


def _merged(spans: list[Span]) -> list[Span]:
    groups = split_at_gaps(spans, lambda span: span, 0)
    return [(group[0][0], max([end for _, end in group])) for group in groups]


def _as_drawn(passages: list[Passage]) -> list[Passage]:
    if all(passage.lines for passage in passages):
        return sorted(passages, key=lambda passage: passage.lines[0].order)
    return sorted(passages, key=lambda passage: (passage.top, passage.left))
