"""Groups lines into paragraphs. A heading, a caption and a list item each come out as one."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.pdf.geometry import bounding_box
from docbeam.transforms.parse.pdf.line_ends import LineEnd
from docbeam.transforms.parse.pdf.model import Line, Passage
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, caption_start
from docbeam.transforms.parse.wording import HANGUL

_WORD = re.compile(r"[A-Za-z][a-z]{3}|[A-Z]{4}|[\u0400-\u06ff\u3040-\ud7a3]")
_MAX_PIECES = 200  # lines of one formula
_SAME_SIZE = 0.6  # points
_UNUSED_WIDTH = 0.2  # of a short line's width; its column may be so much wider
# Type sizes.
_MIN_PITCH, _USUAL_PITCH, _WIDEST_PITCH = 0.5, 1.4, 2.6
_LINE_GAP = 1.2  # between two passages that may be one
_PIECE_GAP, _PIECE_WIDTH = 4, 5  # beside a piece of a formula, and of the piece
_SHARED_HEIGHT, _SHARED_WIDTH = 0.1, 2
_FULL_LINE, _INDENT = 12, 3


def build_paragraphs(lines: list[Line], body_size: float) -> list[Passage]:
    upright = sorted((line for line in lines if line.upright), key=lambda line: line.top)
    below = _lines_below(upright)
    pitches = _usual_pitches(below)
    paragraphs = [[line] for line in lines if not line.upright]
    taken: set[Line] = set()
    for first in upright:
        if first in taken:
            continue
        paragraph = [first]
        right = first.right
        while (line := below.get(paragraph[-1])) and line not in taken:
            right, following = max(right, line.right), below.get(line)
            end = LineEnd(paragraph, line, _right_edge(right, first, following), body_size)
            if not end.continues(pitches.get(round(end.size), _USUAL_PITCH * end.size), following):
                break
            taken.add(line)
            paragraph.append(line)
        paragraphs.append(paragraph)
    return _rejoined([_passage(paragraph) for paragraph in paragraphs])


def _passage(lines: list[Line]) -> Passage:
    passage = Passage(*bounding_box(lines).edges, lines)
    text = lines[0].text
    if shows := caption_start(text):
        passage.kind, passage.shows = "caption", shows
    elif BULLET.match(text) or ENUMERATOR.match(text):
        passage.kind, passage.level = "list_item", 1
    return passage


def _rejoined(passages: list[Passage]) -> list[Passage]:
    """Put the pieces of a formula or a word back together, and a caption with its translation."""
    kept: list[Passage] = []
    for passage in sorted(passages, key=lambda passage: passage.lines[0].order):
        if kept and (
            _is_translation(kept[-1], passage)
            or _ends_word(kept[-1], passage)
            or _is_piece(kept[-1], passage)
        ):
            kept[-1].absorb(passage)
            kept[-1].lines.sort(key=lambda line: line.order)
        else:
            kept.append(passage)
    return kept


def _is_translation(caption: Passage, other: Passage) -> bool:
    return (
        caption.kind == other.kind == "caption"
        and caption.overlap_x(other) > 0
        and caption.overlap_y(other) > -_LINE_GAP * caption.size
        and bool(HANGUL.search(caption.text)) != bool(HANGUL.search(other.text))
    )


def _ends_word(before: Passage, after: Passage) -> bool:
    """Whether they hold the halves of a word, which a formula or a stray mark has parted."""
    last, first = before.lines[-1], after.lines[0]
    return (
        last.text[-1] == "-"
        and last.text[-2:-1].islower()
        and first.text[0].islower()
        and after.kind == "paragraph"
        and last.overlap_x(first) > 0
        and 0 < first.y - last.y < _WIDEST_PITCH * first.size
    )


def _is_piece(before: Passage, after: Passage) -> bool:
    size = min(before.size, after.size)
    along, aside = before.overlap_x(after) / size, before.overlap_y(after) / size
    if aside < -_LINE_GAP or along < -_PIECE_GAP or len(before.lines) > _MAX_PIECES:
        return False
    if not any(_WORD.search(line.text) for line in (*after.lines, *before.lines)):
        return True
    if after.kind == "caption" or max(before.size, after.size) > 2 * size or not after.lines[0].upright:
        return False
    is_small = min(before.width, after.width) < _PIECE_WIDTH * size
    return aside > _SHARED_HEIGHT and (along > _SHARED_WIDTH or (along > -1 and is_small))


def _lines_below(lines: list[Line]) -> dict[Line, Line]:
    """Return, for each line, the next one down that lies under it."""
    below = {}
    for index, line in enumerate(lines):
        lowest, highest = line.top + _WIDEST_PITCH * line.size, line.top + _MIN_PITCH * line.size
        for later in range(index + 1, len(lines)):
            other = lines[later]
            if other.top > lowest:
                break
            if other.top > highest and other.left < line.right and other.right > line.left:
                below[line] = other
                break
    return below


def _usual_pitches(below: dict[Line, Line]) -> dict[int, float]:
    """Return, by type size, the commonest distance from a full line to the next."""
    counts: dict[int, Counter[float]] = defaultdict(Counter)
    for line, other in below.items():
        is_full = line.right > max(other.right - line.size, line.left + _FULL_LINE * line.size)
        if is_full and line.text[-1] != "." and abs(other.size - line.size) < _SAME_SIZE:
            counts[round(line.size)][round(2 * (other.bottom - line.bottom)) / 2] += 1
    return {size: pitches.most_common(1)[0][0] for size, pitches in counts.items()}


def _right_edge(right: float, first: Line, following: Line | None) -> float:
    """Return the column's right edge. Two short lines do not show it, but the line under them may."""
    if following and abs(following.size - first.size) < _SAME_SIZE and following.bold == first.bold:
        in_column = following.left > first.left - _INDENT * first.size
        widest = right + _UNUSED_WIDTH * (right - first.left)
        return max(right, min(following.right, widest)) if in_column else right
    return right
