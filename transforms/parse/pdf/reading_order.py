"""Puts a page's passages in the order in which they are read."""

from itertools import pairwise

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import bounding_box, y_range
from docbeam.transforms.parse.pdf.model import Passage
from docbeam.transforms.parse.pdf.patterns import ends_sentence, is_hangul, is_prose_line

Span = tuple[float, float]

_OVERHANG = 5.0  # points by which a line may jut into the gutter
_DEEPEST = 40
_MIN_COLUMN_WIDTH = 9  # type sizes
_NOTE_SIZE = 0.95  # of the body's
_NOTE_BAND = 0.6  # of the page's height, under which footnotes stand


def in_reading_order(passages: list[Passage], depth: int = 0) -> list[Passage]:
    """Cut the page into columns where a gutter runs all the way down, or else into bands, and so on."""
    if len(passages) < 2:
        return passages
    parts = _columns(passages)
    if len(parts) == 1:
        parts = _bands(passages)
    if len(parts) == 1 or depth > _DEEPEST:
        return _as_drawn(passages)
    return [passage for part in parts for passage in in_reading_order(part, depth + 1)]


def with_paragraphs_unbroken(passages: list[Passage], page_height: float, body_size: float) -> list[Passage]:
    """Move a column's footnotes to the end of the page, and floats out of the middle of a sentence."""

    def is_text(passage: Passage) -> bool:
        return passage.kind in ("paragraph", "list_item") and passage.size > _NOTE_SIZE * body_size

    def is_note(passage: Passage) -> bool:
        if (
            passage.kind not in ("paragraph", "list_item")
            or is_text(passage)
            or passage.top < _NOTE_BAND * page_height
        ):
            return False
        return not any(other.top > passage.top and other.overlap_x(passage) > 0 for other in texts)

    texts = list(filter(is_text, passages))
    ordered: list[Passage] = []
    notes: list[Passage] = []
    last_text = None
    for passage in passages:
        if is_text(passage) and last_text is not None:
            between = ordered[last_text + 1 :]
            if between and _goes_on(ordered[last_text], passage):
                notes += filter(is_note, between)
                ordered[last_text + 1 :] = [passage, *(each for each in between if not is_note(each))]
                last_text = len(ordered) - 1 if ordered[-1] is passage else None
                continue
        last_text = len(ordered) if is_text(passage) else last_text
        ordered.append(passage)
    return ordered + notes


def _goes_on(before: Passage, after: Passage) -> bool:
    """Whether the first breaks off in the middle of a sentence, and the second takes it up."""
    last, first = before.lines[-1], after.lines[0]
    if (
        len(before.lines) < 2
        or ends_sentence(last.text)
        or not is_prose_line(last)
        or after.kind != "paragraph"
    ):
        return False
    is_justified = last.right > before.right - last.size / 2 and first.left < after.left + first.size / 2
    is_korean = (
        is_hangul(first.text[0]) and is_justified and (first.font, first.size) == (last.font, last.size)
    )
    return first.text[0].islower() or is_korean


def _core(passage: Passage) -> Span:
    overhang = min(_OVERHANG, (passage.right - passage.left) / 4)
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
        passage.kind in ("table", "figure")
        or (len(passage.lines) > 1 and passage.width > _MIN_COLUMN_WIDTH * passage.size)
        for passage in passages
    )


def _drawn_in_turn(left: list[Passage], right: list[Passage]) -> bool:
    before, after = ([line.order for passage in side for line in passage.lines] for side in (left, right))
    return not before or not after or max(before) < min(after) or max(after) < min(before)


def _bands(passages: list[Passage]) -> list[list[Passage]]:
    """Return strips from the top down. Those that share a gutter stay together, so columns are read whole."""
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
