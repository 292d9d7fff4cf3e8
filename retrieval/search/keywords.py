"""Scores candidates by the query's words: BM25, exact identifiers, and how close together the words stand.

It reads the candidates' own text and takes only the terms' IDFs from the store, so all stores rank alike.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docbeam.backends.models.calibration import Array
from docbeam.backends.stores import identifiers, sparse
from docbeam.backends.stores.terms import bigrams, is_unspaced, normalize, short_words, stems, words
from docbeam.retrieval.search.query import Query, phrase_pattern
from docbeam.schemas.index import TermStatistics

_B = 0.75
_K1_OF_WORDS, _K1_OF_BIGRAMS = 2.0, 0.9  # a repeated bigram says less than a repeated word
_ENDING_WEIGHT = 0.1  # of a bigram that lies in a Korean word's particle or ending
_PROXIMITY_WEIGHT = 1.5  # enough for words in a row to beat the same words scattered and repeated
_VERBATIM_WEIGHT = 2.0  # for the query as it was typed, with its stop words and endings
_LABEL_WEIGHT = 3.0  # of a heading or a caption, which references to it would otherwise outnumber
_TITLE_COUNT = 0.5  # what a term counts in a passage when only its document's title or name has it
_ENDING = re.compile(
    "(?:[은는이가을를의에와과도만로서요까며고한된인할던나다지게]"
    "|(?:[하했되됐되었았였인일합됩입습니나까가는요을할될].*)?(?:나요|까요|가요|니까))$"
)
_FARTHEST = 8  # words apart, beyond which two words are simply not close


class KeywordScores(NamedTuple):
    score: Array  # about 1 for a passage of usual length that has each term once, scattered
    coverage: Array  # the share of the query's terms that it has, by weight


class Text(NamedTuple):
    """What is matched of one candidate, normalised."""

    body: str
    title: str
    length: int  # of the unit's own text


class KeywordQuery:
    def __init__(self, query: Query) -> None:
        self._text, normal = query.text, normalize(query.keywords)
        found = words(normal)
        self.word_count = len(found)
        self._weights = _term_weights(found) | dict.fromkeys(short_words(normal), 1.0)
        # In a passage that has an identifier, it also stands for its parts.
        self._identifiers = {
            term: [part for word in words(text) for part in bigrams(word) if part in self._weights]
            for term, text in identifiers.find(normal, is_query=True)
        }
        # Two keywords with a question word between them are not adjacent in a passage that has the sentence.
        kept = dict.fromkeys(pairwise(stems(found)))
        self._pairs = sorted(kept.keys() & pairwise(stems(words(normalize(query.text)))) or kept)
        self.terms = list(dict.fromkeys([*self._weights, *self._identifiers]))
        self._columns = {term: column for column, term in enumerate(self.terms)}
        self._bigrams = [term for term in self._weights if len(term) == 2 and is_unspaced(term)]
        self._other_terms = set(self.terms).difference(self._bigrams)
        self._has_syllables = any(map(is_unspaced, self._other_terms))
        self._has_identifiers = bool(self._identifiers) or any(map(str.isdigit, self._weights))

    def score(self, texts: Sequence[Text], statistics: TermStatistics) -> KeywordScores:
        if not self.terms:
            return KeywordScores(np.zeros(len(texts)), np.zeros(len(texts)))
        counts, proximity = map(np.array, zip(*(self._read(text.body) for text in texts), strict=True))
        # A store that lags behind, or has an older layout, may know fewer holders than there are here.
        most = sparse.idf(np.count_nonzero(counts, axis=0), max(statistics.units, len(texts)))
        idf = np.minimum([statistics.idf.get(term, np.inf) for term in self.terms], most)
        in_titles = {title: self._read(title)[0] for title in {text.title for text in texts}}
        counts = np.maximum(counts, _TITLE_COUNT * np.sign([in_titles[text.title] for text in texts]))

        # An identifier that nothing holds may be written in another way, so it is not missed.
        is_wanted = [
            term in self._weights or held for term, held in zip(self.terms, counts.any(axis=0), strict=True)
        ]
        weights = (
            idf * is_wanted * [self._weights.get(term, _weight_of_identifier(term)) for term in self.terms]
        )
        total = weights.sum() or 1
        lengths = np.array([text.length + 1 for text in texts])
        k1 = np.array([_K1_OF_BIGRAMS if is_unspaced(term) else _K1_OF_WORDS for term in self.terms])
        saturated = counts * (k1 + 1) / (counts + k1 * (1 - _B + _B * lengths / lengths.mean())[:, None])
        coverage = np.minimum(counts, 1) @ weights / total
        closeness = proximity if self._pairs else np.floor(coverage + 1e-9)  # one word is there or not
        scores = saturated @ weights / total + _PROXIMITY_WEIGHT * closeness**2
        if (complete := np.flatnonzero(proximity == 1).tolist()) and (verbatim := phrase_pattern(self._text)):
            scores[complete] += [_VERBATIM_WEIGHT * bool(verbatim.search(texts[at].body)) for at in complete]
        return KeywordScores(scores, coverage)

    def _read(self, text: str) -> tuple[list[float], float]:
        """Return how often the text has each term, and how close together it has the words."""
        found = words(text)
        others = found + short_words(text) if self._has_syllables else found
        if self._has_identifiers:
            others = others + [term for term, _ in identifiers.find(text)]
        counts = Counter(filter(self._other_terms.__contains__, others))
        counts.update({bigram: text.count(bigram) for bigram in self._bigrams})
        for term, parts in self._identifiers.items():
            for part in parts if counts[term] else ():
                counts[part] = max(counts[part], counts[term])
        return [float(counts.get(term, 0)) for term in self.terms], self._proximity(stems(found))

    def _proximity(self, found: list[str]) -> float:
        """Return the mean closeness of the query's adjacent words: 1 in a row, 1/2 swapped or one apart."""
        wanted, places = {word for pair in self._pairs for word in pair}, defaultdict(set)
        for place, word in enumerate(found):
            if word in wanted:
                places[word].add(place)
        pairs = [
            (places[first], places[second])
            for first, second in self._pairs
            if first in places and second in places
        ]
        return sum(_closeness(*pair) for pair in pairs) / max(1, len(self._pairs))


def _weight_of_identifier(term: str) -> float:
    return _LABEL_WEIGHT if term.startswith(identifiers.LABEL_MARK) else 1.0


def _closeness(first: set[int], second: set[int]) -> float:
    for distance in range(1, _FARTHEST + 1):
        steps = (distance, 1 - distance) if distance > 1 else (1,)
        if any(place + step in second for place in first for step in steps):
            return 1 / distance
    return 0


def _term_weights(found: list[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for word in found:
        ending = _ENDING.search(word, 2) if is_unspaced(word) else None
        for place, term in enumerate(bigrams(word)):
            weight = _ENDING_WEIGHT if ending and place + 1 >= ending.start() else 1.0
            weights[term] = max(weight, weights.get(term, 0))
    return weights
