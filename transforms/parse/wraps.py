"""Turns each `WRAP` mark into a space or into nothing."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from docbeam.backends.models.spacing import space_odds
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.draft import WRAP, Draft
from docbeam.transforms.parse.sandbox import run_isolated

Wrap = tuple[str, str]  # the words on either side

_LONGEST_WORD = 20
_CONTEXT = 2  # syllables on either side of a wrap
_USAGE_ODDS = 6.0  # what it counts for that the document spells the same syllables one way elsewhere
# Where text wraps at any syllable, two wraps in three are inside a word.
_FEW_JOINS, _ENOUGH_WRAPS = 0.12, 10
_WRAPS_A_CALL = 1000  # so that no document is too long for the child's time limit

_model_lock = threading.Lock()  # with one caller at a time, one child holds the model


class WrapMender:
    def __init__(self, draft: Draft) -> None:
        texts = list(_texts(draft))
        wraps = {wrap for text in texts if WRAP in text for wrap in _wraps(text.split(WRAP))}
        usage = _usage(texts, {_context(wrap) for wrap in wraps}) if wraps else Counter()
        self._joins = {
            wrap
            for wrap, odds in _scored(list(filter(all, wraps)))
            if odds + _USAGE_ODDS * max(-1, min(usage[_context(wrap)], 1)) < 0
        }
        if len(wraps) >= _ENOUGH_WRAPS and len(self._joins) <= _FEW_JOINS * len(wraps):
            self._joins.clear()  # the document wraps between words only

    def mend(self, text: str) -> str:
        if WRAP not in text:
            return text
        first, *rest = lines = text.split(WRAP)
        spaces = ("" if wrap in self._joins or not all(wrap) else " " for wrap in _wraps(lines))
        return first + "".join(space + line for space, line in zip(spaces, rest, strict=True))


def _scored(wraps: list[Wrap]) -> Iterator[tuple[Wrap, float]]:
    """Score the wraps in a child process: Kiwi holds the GIL, and would keep the parsers waiting for work."""
    for start in range(0, len(wraps), _WRAPS_A_CALL):
        batch = wraps[start : start + _WRAPS_A_CALL]
        with _model_lock:
            odds = run_isolated(Limits(), space_odds, batch, pool="spacing")
        yield from zip(batch, odds, strict=True)


def _texts(draft: Draft) -> Iterator[str]:
    for segment in draft.segments:
        for block in segment.blocks:
            yield block.text
            yield from (cell.text for cell in block.table.cells) if block.table else ()


def _wraps(lines: list[str]) -> Iterator[Wrap]:
    for before, after in pairwise(lines):
        yield re.split(r"\s", before[-_LONGEST_WORD:])[-1], re.split(r"\s", after[:_LONGEST_WORD])[0]


def _context(wrap: Wrap) -> Wrap:
    return wrap[0][-_CONTEXT:], wrap[1][:_CONTEXT]


def _usage(texts: list[str], contexts: set[Wrap]) -> Counter[Wrap]:
    """How much more often the document writes each context apart than together, away from line ends."""
    usage: Counter[Wrap] = Counter()
    words: Counter[str] = Counter()
    starts = {after for _, after in contexts}  # which few words have, and which is quick to look up
    for line in (line for text in texts for line in text.split(WRAP)):
        in_line = line.split()
        words.update(in_line)
        usage.update(_context(pair) for pair in pairwise(in_line) if pair[1][:_CONTEXT] in starts)
    for word, count in words.items():
        for cut in range(1, min(len(word), _LONGEST_WORD)):
            if word[cut : cut + _CONTEXT] in starts:
                usage[_context((word[:cut], word[cut:]))] -= count
    return usage
