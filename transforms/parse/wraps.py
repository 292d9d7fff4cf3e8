"""Turns each `WRAP` mark into a space or into nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from docbeam.backends.models.spacing import space_odds
from docbeam.transforms.parse.draft import WRAP, Draft

Wrap = tuple[str, str]  # the text on either side

_REACH = 15  # characters of it
_LONGEST_WORD = 20
_CONTEXT = 2  # syllables on either side of a wrap
_USAGE_ODDS = 6.0  # what it counts for that the document spells the same syllables one way elsewhere
# Where text wraps at any syllable, two wraps in three are inside a word.
_FEW_JOINS, _ENOUGH_WRAPS = 0.12, 10
_SURE = -6.5  # where it wraps between words as a rule, neither usage nor grammar alone makes a join
# An opening quote, or a dot between the items of a list.
_NO_SPACE_AFTER = re.compile(r"""(?:\s['"]|\S[·․・ㆍ‧])\Z""")


class WrapMender:
    def __init__(self, draft: Draft) -> None:
        texts = list(_texts(draft))
        wraps = {wrap for text in texts if WRAP in text for wrap in _wraps(text.split(WRAP))}
        contexts = {wrap: _context(wrap) for wrap in wraps if _is_open(wrap)}
        usage = _usage(texts, set(contexts.values())) if contexts else Counter()
        odds = {
            wrap: space_odds(*wrap) + _USAGE_ODDS * max(-1, min(usage[context], 1))
            for wrap, context in contexts.items()
        }
        joins = sum(each < 0 for each in odds.values())
        wraps_between_words = len(wraps) >= _ENOUGH_WRAPS and joins <= _FEW_JOINS * len(wraps)
        self._joins = {wrap for wrap in odds if odds[wrap] < (_SURE if wraps_between_words else 0)}

    def mend(self, text: str) -> str:
        if WRAP not in text:
            return text
        first, *rest = lines = text.split(WRAP)
        spaces = ("" if wrap in self._joins or not _is_open(wrap) else " " for wrap in _wraps(lines))
        return first + "".join(space + line for space, line in zip(spaces, rest, strict=True))


def _texts(draft: Draft) -> Iterator[str]:
    for segment in draft.segments:
        for block in segment.blocks:
            yield block.text
            yield from (cell.text for cell in block.table.cells) if block.table else ()


def _wraps(lines: list[str]) -> Iterator[Wrap]:
    return ((before[-_REACH:], after[:_REACH]) for before, after in pairwise(lines))


def _is_open(wrap: Wrap) -> bool:
    """Whether a space may be missing there."""
    before, after = wrap
    return bool(before[-1:].strip() and after[:1].strip()) and not _NO_SPACE_AFTER.search(before)


def _context(wrap: Wrap) -> Wrap:
    return wrap[0][-_CONTEXT:].lstrip(), wrap[1][:_CONTEXT].rstrip()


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
