"""Pass 5: lines become paragraphs. A heading, a caption and a list item each come out as one."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.pdf.geometry import bounding_box
from docbeam.transforms.parse.pdf.line_ends import LineEnd
from docbeam.transforms.parse.pdf.model import Line, Passage
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, caption_start
from docbeam.transforms.parse.wording import HANGUL

_WORD = re.compile(r"[A-Za-z][a-z]{3}|[A-Z]{4}|[\u0400-\u06ff\u3040-\ud7a3]")
_MOST_PIECES = 200
_WIDEST_PITCH = 2.6  # of the type size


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
            if not end.continues(pitches.get(round(end.size), 1.4 * end.size), following):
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
    """Puts the pieces of a formula or a word back together, and a caption with its translation."""
    kept: list[Passage] = []
    for passage in sorted(passages, key=lambda passage: passage.lines[0].order):
        if kept and any(test(kept[-1], passage) for test in (_is_translation, _ends_word, _is_piece)):
            kept[-1].absorb(passage)
            kept[-1].lines.sort(key=lambda line: line.order)
        else:
            kept.append(passage)
    return kept


def _is_translation(caption: Passage, other: Passage) -> bool:
    return (
        caption.kind == other.kind == "caption"
        and caption.overlap_x(other) > 0
        and caption.overlap_y(other) > -1.2 * caption.size
        and bool(HANGUL.search(caption.text)) != bool(HANGUL.search(other.text))
    )


def _ends_word(before: Passage, after: Passage) -> bool:
    """A formula or a stray mark between two lines may have parted the halves of a word."""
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
    if aside < -1.2 or along < -4 or len(before.lines) > _MOST_PIECES:
        return False
    if not any(_WORD.search(line.text) for line in (*after.lines, *before.lines)):
        return True
    if after.kind == "caption" or max(before.size, after.size) > 2 * size or not after.lines[0].upright:
        return False
    return aside > 0.1 and (along > 2 or (along > -1 and min(before.width, after.width) < 5 * size))


def _lines_below(lines: list[Line]) -> dict[Line, Line]:
    """For each line, the next one down that lies under it."""
    below = {}
    for index, line in enumerate(lines):
        lowest, highest = line.top + _WIDEST_PITCH * line.size, line.top + 0.5 * line.size
        for later in range(index + 1, len(lines)):
            other = lines[later]
            if other.top > lowest:
                break
            if other.top > highest and other.left < line.right and other.right > line.left:
                below[line] = other
                break
    return below


def _usual_pitches(below: dict[Line, Line]) -> dict[int, float]:
    """By type size, the commonest distance from a full line to the next."""
    counts: dict[int, Counter[float]] = defaultdict(Counter)
    for line, other in below.items():
        wraps = line.right > max(other.right - line.size, line.left + 12 * line.size) and line.text[-1] != "."
        if wraps and abs(other.size - line.size) < 0.6:
            counts[round(line.size)][round(2 * (other.bottom - line.bottom)) / 2] += 1
    return {size: pitches.most_common(1)[0][0] for size, pitches in counts.items()}


def _right_edge(right: float, first: Line, following: Line | None) -> float:
    """Two short lines do not show how wide their column is, but the line under them may."""
    if following and abs(following.size - first.size) < 0.6 and following.bold == first.bold:
        in_column = following.left > first.left - 3 * first.size
        return max(right, min(following.right, right + 0.2 * (right - first.left))) if in_column else right
    return right
