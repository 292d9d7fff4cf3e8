"""Pass 5: lines become paragraphs. A heading, a caption and a list item each come out as one."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.pdf.geometry import around
from docbeam.transforms.parse.pdf.model import Line, Passage
from docbeam.transforms.parse.pdf.numbering import section_number
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, SENTENCE_END, caption_type

_WIDEST_PITCH = 2.6  # of the type size
_LABEL = re.compile(r"(?i)(?:key\s?words?|index terms|주\s?제\s?어|키\s?워\s?드|핵\s?심\s?어)\s*[:：—–-]")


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
            if not _continues(paragraph, line, below.get(id(line)), right, pitches, body_size):
                break
            taken.add(id(line))
            paragraph.append(line)
        paragraphs.append(paragraph)
    return [_passage(paragraph) for paragraph in paragraphs]


def _passage(lines: list[Line]) -> Passage:
    passage = Passage(*around(lines).edges, lines)
    text = lines[0].text
    if shows := caption_type(text):
        passage.kind, passage.shows = "caption", shows
    elif BULLET.match(text) or ENUMERATOR.match(text):
        passage.kind, passage.level = "list_item", 1
    return passage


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


def _continues(
    paragraph: list[Line],
    line: Line,
    following: Line | None,
    right: float,
    pitches: dict[int, float],
    body_size: float,
) -> bool:
    first, last = paragraph[0], paragraph[-1]
    size = last.size
    mid_sentence = line.text[0].islower() and not SENTENCE_END.search(last.text)
    if abs(line.size - size) > (0.22 if mid_sentence else 0.085) * size:
        return False
    is_display = last.bold or size > 1.15 * body_size
    pitch = max(pitches.get(round(size), 1.4 * size), 1.6 * size if is_display else size)
    if line.bottom - last.bottom > pitch + (0.55 if mid_sentence else 0.25) * size:
        return False
    if BULLET.match(line.text) and not (
        line.text[0] in "-–—*∗o·"
        and last.right > right - size
        and first.text[0] != line.text[0]
        and not SENTENCE_END.search(last.text)
    ):
        return False
    if line.bold != last.bold and not (mid_sentence and last.right > right - 2 * size):
        return False
    if _starts_item(line.text) and (SENTENCE_END.search(last.text) or is_display or _starts_item(first.text)):
        return False
    if abs(line.left - last.left) > size / 2 and abs(line.x - last.x) < size / 3:
        # Centred lines; a short one over a long one is a heading over its text, unless both stand out.
        return is_display or last.width > 0.5 * line.width or bool(caption_type(first.text))
    if (
        following
        and abs(following.size - size) < 0.6
        and following.bold == last.bold
        and following.left > line.left - 3 * size
    ):
        right = max(right, min(following.right, right + 0.2 * (right - first.left)))
    word = line.text.split(None, 1)[0]
    if last.right + (line.right - line.left) * len(word) / len(line.text) + 2 * size < right:
        return False  # the next word would have fitted
    if len(paragraph) <= 2 and line.font != last.font and section_number(first.text) and not mid_sentence:
        return line.italic == last.italic and following is not None and following.font == last.font
    shifted = abs(line.left - last.left) > 0.6 * size
    if shifted and len(paragraph) == 1:
        return (
            line.left < last.left
            or not SENTENCE_END.search(last.text)
            or _starts_item(last.text)
            or last.right > right - size
        )
    return (
        not shifted
        or mid_sentence
        or (line.left < last.left and not SENTENCE_END.search(last.text) and last.right > right - size)
    )


def _starts_item(text: str) -> bool:
    return bool(ENUMERATOR.match(text) or section_number(text) or caption_type(text) or _LABEL.match(text))
