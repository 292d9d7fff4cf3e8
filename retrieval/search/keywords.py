"""Scores candidates by the query's words: BM25, exact identifiers, and how close together the words stand.

It reads the candidates' own terms and takes only the terms' IDFs from the store, so all stores rank alike.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.models.calibration import Array
from docbeam.backends.stores import identifiers, sparse
from docbeam.backends.stores.term_ids import ID_TYPE, STARTS_WORD, ids_of
from docbeam.backends.stores.terms import bigrams, is_unspaced, normalize, short_words, stems, words
from docbeam.retrieval.search.query import Phrase, Query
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
    """What is matched of one candidate."""

    own: str
    name: str  # its file's, if it is the document's first unit
    term_ids: bytes  # of both
    title_ids: bytes  # of the document's title and name

    def has(self, phrases: Sequence[Phrase]) -> bool:
        normal = normalize(f"{self.own}\n{self.name}")
        return all(phrase.is_in(normal) for phrase in phrases)


class _Occurrences(NamedTuple):
    """Where the query's terms stand in some texts, in order."""

    text: NDArray[np.intp]
    term: NDArray[np.intp]
    place: NDArray[np.intp]
    starts_word: NDArray[np.bool_]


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
        pairs = kept.keys() & pairwise(stems(words(normalize(query.text)))) or kept
        self.terms = list(dict.fromkeys([*self._weights, *self._identifiers]))
        self._columns = {term: column for column, term in enumerate(self.terms)}
        self._ids, self._term_ids = np.unique(ids_of(self.terms), return_inverse=True)
        firsts, seconds = self._ids.searchsorted(ids_of([*chain(*pairs)])).reshape(-1, 2).T
        self._pairs = np.unique(firsts * len(self._ids) + seconds)

    def score(self, texts: Sequence[Text], statistics: TermStatistics) -> KeywordScores:
        if not self.terms:
            return KeywordScores(np.zeros(len(texts)), np.zeros(len(texts)))
        found = self._find([text.term_ids for text in texts])
        counts, proximity = self._counts(found, len(texts)), self._proximity(found, len(texts))
        # A store that lags behind, or has an older layout, may know fewer holders than there are here.
        most = sparse.idf(np.count_nonzero(counts, axis=0), max(statistics.units, len(texts)))
        idf = np.minimum([statistics.idf.get(term, np.inf) for term in self.terms], most)
        in_titles = self._counts(self._find([text.title_ids for text in texts]), len(texts))
        counts = np.maximum(counts, _TITLE_COUNT * np.sign(in_titles))

        # An identifier that nothing holds may be written in another way, so it is not missed.
        is_wanted = counts.any(axis=0) | np.array([term in self._weights for term in self.terms])
        weights = (
            idf * is_wanted * [self._weights.get(term, _weight_of_identifier(term)) for term in self.terms]
        )
        total = weights.sum() or 1
        lengths = np.array([len(text.own) + 1 for text in texts])
        k1 = np.array([_K1_OF_BIGRAMS if is_unspaced(term) else _K1_OF_WORDS for term in self.terms])
        saturated = counts * (k1 + 1) / (counts + k1 * (1 - _B + _B * lengths / lengths.mean())[:, None])
        coverage = np.minimum(counts, 1) @ weights / total
        closeness = proximity if len(self._pairs) else np.floor(coverage + 1e-9)  # one word is there or not
        scores = saturated @ weights / total + _PROXIMITY_WEIGHT * closeness**2
        if (complete := np.flatnonzero(proximity == 1).tolist()) and (verbatim := Phrase(self._text)):
            scores[complete] += [_VERBATIM_WEIGHT * texts[at].has([verbatim]) for at in complete]
        return KeywordScores(scores, coverage)

    def _find(self, texts: list[bytes]) -> _Occurrences:
        every = np.frombuffer(b"".join(texts), ID_TYPE)
        # A table of the upper halves rules out nearly all, far faster than a search would.
        may_be_wanted = np.zeros(2**16, np.bool_)
        may_be_wanted[self._ids >> 16] = True
        places = np.flatnonzero(may_be_wanted.take(every >> 16))
        ids = every[places] | STARTS_WORD
        terms = self._ids.searchsorted(ids).clip(max=len(self._ids) - 1)
        is_wanted = self._ids[terms] == ids
        places, ends = places[is_wanted], np.cumsum(list(map(len, texts))) // ID_TYPE.itemsize
        starts_word = every[places] & STARTS_WORD != 0
        return _Occurrences(ends.searchsorted(places, "right"), terms[is_wanted], places, starts_word)

    def _counts(self, found: _Occurrences, texts: int) -> Array:
        """Return how often each text has each term."""
        width = len(self._ids)
        by_id = np.bincount(found.text * width + found.term, minlength=texts * width).reshape(texts, width)
        counts = by_id[:, self._term_ids].astype(float)
        for term, parts in self._identifiers.items():
            columns = [self._columns[part] for part in parts]
            counts[:, columns] = np.maximum(counts[:, columns], counts[:, [self._columns[term]]])
        return counts

    def _proximity(self, found: _Occurrences, texts: int) -> Array:
        """Return the mean closeness of the query's adjacent words: 1 in a row, 1/2 swapped or one apart."""
        if not len(self._pairs):
            return np.zeros(texts)
        text, term, place = (each[found.starts_word] for each in found[:3])
        place = place + text * _FARTHEST  # so that no two texts are close
        # Each word with each of the next few, first in that order and then swapped.
        ahead = np.arange(len(place))[:, None] + np.arange(1, _FARTHEST + 1)
        earlier, steps = np.nonzero(ahead < place.searchsorted(place + _FARTHEST, "right")[:, None])
        later = earlier + steps + 1
        gaps = place[later] - place[earlier]
        first, second = np.concatenate([earlier, later]), np.concatenate([later, earlier])
        distances, pairs = np.concatenate([gaps, gaps + 1]), term[first] * len(self._ids) + term[second]
        which = self._pairs.searchsorted(pairs).clip(max=len(self._pairs) - 1)
        counts = (self._pairs[which] == pairs) & (distances <= _FARTHEST)
        closeness = np.zeros((texts, len(self._pairs)))
        np.maximum.at(closeness, (text[first[counts]], which[counts]), 1 / distances[counts])
        mean: Array = closeness.mean(axis=1)
        return mean


def _weight_of_identifier(term: str) -> float:
    return _LABEL_WEIGHT if term.startswith(identifiers.LABEL_MARK) else 1.0


def _term_weights(found: list[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for word in found:
        ending = _ENDING.search(word, 2) if is_unspaced(word) else None
        for place, term in enumerate(bigrams(word)):
            weight = _ENDING_WEIGHT if ending and place + 1 >= ending.start() else 1.0
            weights[term] = max(weight, weights.get(term, 0))
    return weights
