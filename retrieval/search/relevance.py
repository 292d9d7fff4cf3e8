"""Decides which candidates are relevant at all, so that an off-topic query gets no hits."""

import math

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.models.calibration import Array
from docbeam.retrieval.search.keywords import KeywordScores

# With it, the default `search.min_score` of 0.3 asks for a little less than a typical answer's similarity, or
# three quarters of the query's terms, or a part of each.
_EVIDENCE_SCALE = 3.1
_COVERAGE_WEIGHT = 1.25
_LARGE_INDEX = 1000  # units
_LONG_QUERY, _RISE_WITH_LENGTH = 9, 0.25  # words; and the power by which the floor rises beyond them
_FIRST_HITS = 10
_SHARE_FOR_LATER_HITS = 0.6


def floor_for(min_score: float, units: int, words: int, reliability: float) -> float:
    """Adjust `search.min_score` to what unrelated passages reach by chance.

    The best of n grows with the root of log n, and a long query resembles more passages than a short one.
    Where the model cannot read the language, keywords are all the evidence that there is, so less will do.
    """
    by_size = math.sqrt(min(1, math.log(units + 2, _LARGE_INDEX)))
    by_model = (1 + reliability) / 2
    return min_score * by_size * by_model * math.pow(max(1, words / _LONG_QUERY), _RISE_WITH_LENGTH)


def is_relevant(
    scores: Array, topic_similarity: Array, keywords: KeywordScores, floor: float
) -> NDArray[np.bool_]:
    """Mark the relevant ones. One of the first hits must reach the floor; the others then need less."""
    evidence = (topic_similarity.clip(0) + _COVERAGE_WEIGHT * keywords.coverage) / _EVIDENCE_SCALE
    if evidence[np.argsort(-scores, kind="stable")[:_FIRST_HITS]].max() < floor:
        return np.zeros(len(scores), bool)
    has_keywords = keywords.score > floor * keywords.score.max()
    relevant: NDArray[np.bool_] = (evidence >= _SHARE_FOR_LATER_HITS * floor) | has_keywords
    return relevant
