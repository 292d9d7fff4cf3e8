"""Tells whether a passage adds nothing to one that ranks higher."""

import re
from functools import cached_property
from itertools import pairwise

from docbeam.backends.stores.terms import terms

_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+")


class Wording:
    def __init__(self, text: str) -> None:
        self._text = text
        words = _WORD.findall(text.casefold()) or [text]
        self._pairs = set(pairwise(["", *words]))

    def repeats(self, better: "Wording", query: str, threshold: float) -> bool:
        """Forms and yearly reports differ in few words, so other figures or other matches keep both."""
        shared = len(self._pairs & better._pairs)
        return (
            2 * shared >= threshold * (len(self._pairs) + len(better._pairs))
            and self._numbers == better._numbers
            and not (self._terms - better._terms).intersection(terms(query))
        )

    @cached_property
    def _numbers(self) -> list[str]:
        return _NUMBER.findall(self._text)

    @cached_property
    def _terms(self) -> set[str]:
        return set(terms(self._text))
