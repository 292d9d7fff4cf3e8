"""Joins the lines of a passage into its text, and mends broken words."""

import re
from itertools import pairwise

from msgspec.structs import replace

from docbeam.schemas.document import BlockKind
from docbeam.transforms.parse.draft import WRAP
from docbeam.transforms.parse.notation import STRIKE
from docbeam.transforms.parse.pdf.model import Line, Page
from docbeam.transforms.parse.pdf.patterns import BULLET, ENUMERATOR, is_hangul

_HEAD = re.compile(r"(?<![^\W\d_])[^\W\d_]++(?:-[^\W\d_]+)*(?=[-‐]$)")
_TAIL = re.compile(r"[^\W\d_]+")
_BROKEN = re.compile(r"-\n\S+")
_UNSPACED = re.compile("[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff60]{2}")
_ADDRESS = re.compile(r"(?:https?:|www\.|doi\.org/|\b10\.\d{4,}/)\S*(?:[/_=-]|(?<=https:)|\.)$|https?:$")
_PUNCTUATION = '.,;:!?()[]"“”‘’'
# First parts that are hyphenated more often than not, and hardly ever begin a longer word.
_COMPOUND_HEAD = re.compile("self|well|non|high|low|large|small|long|real|state|cross|one|two|three")
_OBJECT_PARTICLES = "을를"  # which nearly always end a word
_MIN_KEPT_SPACES, _KEPT_SHARE = 3, 0.25  # of the line ends between two syllables
_WORD_REACH, _ADDRESS_REACH = 40, 200  # characters back from the end of a line
_SHORT_WORD = 3  # letters; half of a broken word may spell one by chance
_BODY_SIZE = 0.93  # times that of the body; smaller type is a note


class Joiner:
    """Judges each line end by what the rest of the document does."""

    def __init__(self, pages: list[Page]) -> None:
        texts = []
        spaced = wraps = 0
        for page in pages:
            for passage in page.passages:
                texts.append("\n".join([line.text for line in passage.lines]))
                for line, following in pairwise(passage.lines):
                    if is_hangul(line.text[-1]) and is_hangul(following.text[0]):
                        wraps += 1
                        spaced += line.ends_in_space
        text = _BROKEN.sub("-", " ".join(texts)).lower()  # the halves of a broken word are no words
        for mark in _PUNCTUATION:
            text = text.replace(mark, " ")
        self._words = set(text.split())
        # Some producers keep the space at which a line was wrapped, and then its absence tells too.
        self._keeps_spaces = spaced >= max(_MIN_KEPT_SPACES, _KEPT_SHARE * wraps)

    def join(self, lines: list[Line], kind: BlockKind) -> str:
        if not lines:
            return ""
        if any(line.text.startswith(STRIKE) for line in lines):
            lines = _with_strikes_joined(lines)
        pieces = [lines[0].text]
        for line, following in pairwise(lines):
            is_apart = kind == "figure" and (following.y <= line.y or following.overlap_x(line) <= 0)
            if not is_apart and self._is_soft_hyphen(line.text, following.text):
                pieces[-1] = pieces[-1][:-1]
            elif kind == "figure":  # its lines are mostly separate labels
                pieces.append(" ")
            elif kind == "table" and (BULLET.match(following.text) or ENUMERATOR.match(following.text)):
                pieces.append("\n")
            else:
                pieces.append(self._between(line, following.text, kind not in ("heading", "table")))
            pieces.append(following.text)
        return "".join(pieces).replace("\t", " ")

    def may_break_word(self, line: Line, following: Line) -> bool:
        is_korean = is_hangul(line.text[-1]) and is_hangul(following.text[0]) and not line.ends_in_space
        return is_korean or (bool(_HEAD.search(line.text[-_WORD_REACH:])) and following.text[0].islower())

    def _is_soft_hyphen(self, before: str, after: str) -> bool:
        head = _HEAD.search(before[-_WORD_REACH:]) if before[-1] in "-‐" else None
        if not head or not (tail := _TAIL.match(after)):
            return False
        if is_hangul(head[0][-1]) or is_hangul(after[0]) or _ADDRESS.search(before[-_ADDRESS_REACH:]):
            return False
        first, second = head[0].lower().rpartition("-")[2], tail[0].lower()
        if first + second in self._words:
            return True
        if f"{head[0].lower()}-{second}" in self._words or after[0].isupper() != head[0][-1].isupper():
            return False
        first_is_word = _COMPOUND_HEAD.fullmatch(first) or (len(first) > _SHORT_WORD and first in self._words)
        return not (first_is_word and len(second) > _SHORT_WORD and second in self._words)

    def _between(self, line: Line, after: str, is_running: bool) -> str:
        end, start = line.text[-1], after[0]
        if line.ends_in_space and end != "-":
            return " "
        if end in "([“‘「『〈《" and line.text[-2:-1].strip():
            return ""
        if (is_hangul(start) and end not in ".,:;!?-–—/") or (is_hangul(end) and start == "("):
            # In a heading or a cell, the writer may have broken the line, in place of a space.
            is_sure = self._keeps_spaces and is_running and end not in _OBJECT_PARTICLES
            return "" if is_sure and is_hangul(end) and is_hangul(start) else WRAP
        if end == "제" and start.isdigit():  # as in 제5조
            return WRAP
        if end in "-‐–—/" and line.text[-2:-1].strip():
            return " " if after.startswith(("and ", "or ")) else ""
        if _UNSPACED.match(end + start) or (is_hangul(end) and start in ".,)?!"):
            return ""
        return (
            ""
            if end in "_=.:" and _ADDRESS.search(line.text[-_ADDRESS_REACH:]) and not start.isupper()
            else " "
        )


def finish_broken_words(pages: list[Page], joiner: Joiner, body_size: float) -> None:
    """Where a column or a page ends in the middle of a word, the rest of the word joins it there."""
    body = (
        (page, passage)
        for page in pages
        for passage in page.passages
        if passage.kind in ("paragraph", "list_item", "heading") and passage.size > _BODY_SIZE * body_size
    )
    for (page, passage), (next_page, following) in pairwise(body):
        if passage.kind == "heading" or following.kind != "paragraph" or len(passage.lines) == 1:
            continue
        last, first = passage.lines[-1], following.lines[0]
        # A Korean wrap may well be between two words, and then each must stay on its own page.
        carries_over = following.top < passage.y if page is next_page else not is_hangul(first.text[0])
        word, _, rest = first.text.replace("\t", " ").partition(" ")
        is_full = last.right > passage.right - last.size / 2
        if is_full and carries_over and rest and joiner.may_break_word(last, first):
            passage.lines.append(replace(first, text=word))
            first.text = rest


def _with_strikes_joined(lines: list[Line]) -> list[Line]:
    """Return the lines with one pair of marks around struck text that runs over several."""
    joined = [replace(line) for line in lines]
    for line, following in pairwise(joined):
        if (
            line.text.endswith(STRIKE)
            and following.text.startswith(STRIKE)
            and line.text.strip("~")
            and following.text.strip("~")
        ):
            line.text, following.text = line.text.removesuffix(STRIKE), following.text.removeprefix(STRIKE)
    return joined
