"""Tells whether a Korean query is about anything in the index. Its scores alone cannot.

Pairs of syllables match endings and parts of other words by accident. And a multilingual model puts all
Korean that it cannot read near one point, so such a query gets high cosines with lists of names and the like.
"""

import re
from collections.abc import Sequence

import numpy as np

from docbeam.backends.stores.terms import terms
from docbeam.retrieval.search.candidates import Candidate, vectors_of
from docbeam.retrieval.search.matching import Query

NONSENSE = "가나다라마바사"

_HANGUL = re.compile("[가-힣]+")
_FEW_DOCUMENTS = 5
_ABOVE_THE_FLOOR = 4 / 3  # the best of a hundred candidates is above the floor by chance


def is_korean(text: str) -> bool:
    return bool(_HANGUL.search(text))


def is_answered(query: Query, candidates: Sequence[Candidate], floor: float) -> bool:
    if query.vector is None or query.nonsense is None or not candidates or not floor:
        return True
    if _shares_words(query.keywords, [each for each in candidates if each.bm25]):
        return True
    # What is left of a cosine without both sides' likeness to nonsense. Some models find all texts alike,
    # so it counts as a share of the room that the query and the clearest candidate leave.
    vectors = vectors_of(candidates)
    ours = max(0, float(query.vector @ query.nonsense))
    theirs = np.maximum(0, vectors @ query.nonsense)
    room = np.sqrt(max((1 - ours**2) * (1 - theirs.min() ** 2), 1e-6))
    return bool((vectors @ query.vector - ours * theirs).max() / room >= _ABOVE_THE_FLOOR * floor)


def _shares_words(keywords: str, matches: Sequence[Candidate]) -> bool:
    """Whether a match holds half of the Korean words, a rare one, or any word of another script."""
    words = {word for word in _HANGUL.findall(keywords) if len(word) > 1}
    foreign = {term for term in terms(_HANGUL.sub(" ", keywords)) if len(term) > 1}
    holders: dict[str, set[str]] = {word[:3]: set() for word in words if len(word) > 2}
    for match in matches:
        text = match.unit.text
        if 2 * sum(_holds(text, word) for word in words) >= len(words):
            return True
        if foreign and foreign.intersection(terms(text)):
            return True
        for start, documents in holders.items():
            if start in text:
                documents.add(match.document_id)
    return any(0 < len(documents) <= _FEW_DOCUMENTS for documents in holders.values())


def _holds(text: str, word: str) -> bool:
    """Its start and half of its pairs, since endings and spacing differ."""
    return (
        word[:2] in text
        and 2 * sum(word[at : at + 2] in text for at in range(len(word) - 1)) >= len(word) - 1
    )
