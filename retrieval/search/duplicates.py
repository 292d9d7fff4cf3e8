"""Finds the passages that only repeat one that ranks higher."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import chain, pairwise

from docbeam.backends.stores.terms import terms

# A number with its separators, a Korean syllable (since spacing is free), a word, or a sign that can
# change what a sentence says, such as a minus, a comparison, a check box or a strike-through.
_TOKEN = re.compile(r"""\d+(?:[.,:]\d+)*|[가-힣]|[^\W\d_가-힣]+|-(?=\d)|[^\w\s.,;:!'"‘’“”()*#|`•·–—-]""")
_OTHER_BYTES = bytes(code for code in range(128) if not chr(code).isalnum())


class Passage:
    """A text without what differs between copies: letter case, spacing, punctuation and markup."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Copies agree in this, and it is far quicker to get than the tokens.
        self.letters_and_digits = text.casefold().encode("ascii", "ignore").translate(None, _OTHER_BYTES)

    @cached_property
    def tokens(self) -> list[str]:
        return _TOKEN.findall(self._text.casefold()) or [self._text]

    @cached_property
    def numbers(self) -> tuple[str, ...]:
        return tuple(token for token in self.tokens if token[:1].isdigit())

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(["", *self.tokens]))

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self._text))


class ShownPassages:
    """The passages of the hits selected so far.

    One word can turn a sentence round, so with a `threshold` of 1 only the same words in the same order
    are a copy. Below 1, so is a passage that has this share of the word pairs and the same numbers.
    """

    def __init__(self, query: str, threshold: float) -> None:
        self._query_terms, self._threshold = set(terms(query)), threshold
        self._shown: list[Passage] = []
        self._by_letters: dict[bytes, list[int]] = defaultdict(list)
        # By numbers, then by word pair, so that few passages need to be compared.
        self._by_pair: dict[tuple[str, ...], dict[tuple[str, str], list[int]]] = defaultdict(dict)

    def add(self, passage: Passage) -> None:
        self._by_letters[passage.letters_and_digits].append(len(self._shown))
        for pair in passage.pairs if self._threshold < 1 else ():
            self._by_pair[passage.numbers].setdefault(pair, []).append(len(self._shown))
        self._shown.append(passage)

    def find_original(self, passage: Passage) -> int | None:
        """Return the place of the shown passage that this one repeats."""
        if self._threshold == 1:
            alike = self._by_letters.get(passage.letters_and_digits, ())
            return next((place for place in alike if self._shown[place].tokens == passage.tokens), None)
        holders = self._by_pair.get(passage.numbers, {})
        shared = Counter(chain.from_iterable(filter(None, map(holders.get, passage.pairs))))
        for place in sorted(shared):
            shown = self._shown[place]
            is_alike = 2 * shared[place] >= self._threshold * (len(passage.pairs) + len(shown.pairs))
            if is_alike and not (passage.terms - shown.terms) & self._query_terms:
                return place
        return None
