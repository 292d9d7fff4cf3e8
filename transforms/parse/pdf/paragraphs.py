"""Pass 5: lines become paragraphs. A heading, a caption and a list item each come out as one."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.pdf.geometry import around
from docbeam.transforms.parse.pdf.model import Line, Passage
from docbeam.transforms.parse.pdf.numbering import section_number
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, caption_type, ends_sentence
from docbeam.transforms.parse.wording import HANGUL, KEYWORDS_LABEL

_WORD = re.compile(r"[A-Za-z][a-z]{3}|[A-Z]{4}|[\u0400-\u06ff\u3040-\ud7a3]")
_MOST_PIECES = 200
_WIDEST_PITCH = 2.6  # of the type size


def build_paragraphs(lines: list[Line], body_size: float) -> list[Passage]:
    upright = sorted((line for line in lines if line.upright), key=lambda line: line.top)
    below = _lines_below(upright)
    pitches = _usual_pitches(upright, below)
    paragraphs = [[line] for line in lines if not line.upright]
    taken: set[int] = set()
    for first in upright:
        if id(first) in taken:
            continue
        paragraph = [first]
        right = first.right
        while (line := below.get(id(paragraph[-1]))) and id(line) not in taken:
            right = max(right, line.right)
            size = paragraph[-1].size
            following = below.get(id(line))
            edge = _right_edge(right, first, following)
            if _is_title_of(paragraph, line, following, edge) or not _continues(
                paragraph, line, edge, pitches.get(round(size), 1.4 * size), body_size
            ):
                break
            taken.add(id(line))
            paragraph.append(line)
        paragraphs.append(paragraph)
    return _rejoined([_passage(paragraph) for paragraph in paragraphs])


def _passage(lines: list[Line]) -> Passage:
    passage = Passage(*around(lines).edges, lines)
    text = lines[0].text
    if shows := caption_type(text):
        passage.kind, passage.shows = "caption", shows
    elif BULLET.match(text) or ENUMERATOR.match(text):
        passage.kind, passage.level = "list_item", 1
    return passage


def _rejoined(passages: list[Passage]) -> list[Passage]:
    """Puts the pieces of a formula back together, and a caption with its translation."""
    kept: list[Passage] = []
    for passage in sorted(passages, key=lambda passage: passage.lines[0].order):
        if kept and (_is_translation(kept[-1], passage) or _is_piece(kept[-1], passage)):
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


def _is_piece(before: Passage, after: Passage) -> bool:
    size = min(before.size, after.size)
    if _is_formula(after) and _is_formula(before):
        return before.overlap_y(after) > -1.2 * size and before.overlap_x(after) > -4 * size
    if (
        before.overlap_y(after) < 0.1 * size
        or before.overlap_x(after) < -size
        or len(before.lines) > _MOST_PIECES
    ):
        return False
    if after.kind == "caption" or max(before.size, after.size) > 2 * size or not after.lines[0].upright:
        return False
    return before.overlap_x(after) > 2 * size or min(before.width, after.width) < 5 * size


def _is_formula(passage: Passage) -> bool:
    return len(passage.lines) <= _MOST_PIECES and not any(
        _WORD.search(line.text) for line in reversed(passage.lines)
    )


def _lines_below(lines: list[Line]) -> dict[int, Line]:
    """For each line, the next one down that lies under it."""
    below = {}
    for index, line in enumerate(lines):
        lowest, highest = line.top + _WIDEST_PITCH * line.size, line.top + 0.5 * line.size
        for later in range(index + 1, len(lines)):
            other = lines[later]
            if other.top > lowest:
                break
            if other.top > highest and other.left < line.right and other.right > line.left:
                below[id(line)] = other
                break
    return below


def _usual_pitches(lines: list[Line], below: dict[int, Line]) -> dict[int, float]:
    """By type size, the commonest distance from a full line to the next."""
    counts: dict[int, Counter[float]] = defaultdict(Counter)
    for line in lines:
        other = below.get(id(line))
        wraps = other and line.right > other.right - line.size and line.right - line.left > 12 * line.size
        if other and wraps and abs(other.size - line.size) < 0.6 and line.text[-1] != ".":
            counts[round(line.size)][round(2 * (other.bottom - line.bottom)) / 2] += 1
    return {size: pitches.most_common(1)[0][0] for size, pitches in counts.items()}


def _right_edge(right: float, first: Line, following: Line | None) -> float:
    """Two short lines do not show how wide their column is, but the line under them may."""
    if following and abs(following.size - first.size) < 0.6 and following.bold == first.bold:
        in_column = following.left > first.left - 3 * first.size
        return max(right, min(following.right, right + 0.2 * (right - first.left))) if in_column else right
    return right


def _is_title_of(paragraph: list[Line], line: Line, following: Line | None, right: float) -> bool:
    """Whether these are the lines of a numbered heading that fills its column, and `line` starts its text."""
    last = paragraph[-1]
    if len(paragraph) > 2 or line.text[0].islower() or not (number := section_number(paragraph[0].text)):
        return False
    step = line.size / 2
    is_first_line = (
        following is not None
        and line.left - following.left > step
        and line.right > right - step
        and not _starts_item(following.text)
    )
    in_other_type = line.italic != last.italic or (
        line.font != last.font and len(number.path) > 1 and last.right < right - step
    )
    return (
        is_first_line
        or in_other_type
        or (last.bold and not line.bold and number.scheme != "bracketed" and last.right < right - step)
    )


def _continues(paragraph: list[Line], line: Line, right: float, pitch: float, body_size: float) -> bool:
    """`right` is the right edge of the column, and `pitch` the usual distance between lines of this size."""
    first, last = paragraph[0], paragraph[-1]
    size = last.size
    is_display = last.bold or size > 1.15 * body_size
    is_full = last.right > right - 1.5 * size and last.right - last.left > 10 * size
    is_ended = ends_sentence(last.text)
    # Korean has no small letters to show that a sentence goes on.
    is_korean_wrap = is_full and last.right > right - 0.6 * size and bool(HANGUL.search(last.text))
    mid_sentence = not is_ended and (line.text[0].islower() or is_korean_wrap)

    if abs(line.size - size) > (0.22 if mid_sentence else 0.085) * size:
        return False
    if (
        line.bottom - last.bottom
        > max(pitch, 1.6 * size * is_display) + (0.45 if mid_sentence else 0.25) * size
    ):
        return False
    is_one_display = size > 1.15 * body_size and line.font == last.font
    if (
        line.bold != last.bold
        and not is_one_display
        and not (is_full and (mid_sentence or (len(paragraph) > 2 and not is_ended)))
    ):
        return False
    is_dash = line.text[0] in "-–—*∗o·" and is_full and not is_ended and line.text[0] != first.text[0]
    if BULLET.match(line.text) and not is_dash:
        return False
    if _starts_item(line.text) and (is_ended or is_display or _is_sibling(first.text, line.text)):
        return False

    shift = (line.left - last.left) / size
    if abs(shift) > 0.5 and abs(line.x - last.x) < size / 3:
        # Centred lines; a short one over a long one is a heading over its text, unless both stand out.
        return is_display or last.width > 0.5 * line.width or bool(caption_type(first.text))
    next_word = line.width * len(line.text.split(None, 1)[0]) / len(line.text)
    if last.right + next_word + 2 * size < right and not (mid_sentence and last.text[-1] == "-"):
        return False
    if abs(shift) <= 0.6 or mid_sentence:
        return True
    if len(paragraph) == 1:  # an indented first line, or a hanging one
        return shift < 0 or is_full or not is_ended
    return shift < 0 and is_full and not is_ended


def _starts_item(text: str) -> bool:
    return bool(
        ENUMERATOR.match(text) or section_number(text) or caption_type(text) or KEYWORDS_LABEL.match(text)
    )


def _is_sibling(item: str, other: str) -> bool:
    return bool(caption_type(other)) if caption_type(item) else _starts_item(item)
