"""Joins keyword and vector scores, and the results of several queries, into one ranking."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.catalog.lookup import Place
from docbeam.backends.stores.terms import terms
from docbeam.retrieval.search.candidates import Candidate, vectors_of
from docbeam.retrieval.search.matching import Query
from docbeam.retrieval.search.topic import is_answered
from docbeam.schemas.settings import SearchSettings

Scores = NDArray[np.float64]

_LEAST_KEYWORD_WEIGHT = 0.55  # so that an exact match on one rare word beats any mere likeness
_EVEN_AT_TERMS = 3
_ENOUGH_OF_A_QUERY = 0.4
_NEIGHBOURS = 6
_NEIGHBOUR_SHARE = 0.8
_NEIGHBOURHOOD = 300  # neighbours come from the best so many, or the cost would grow with the square
_SECOND_CHUNK_SHARE = 0.2


class Ranked(NamedTuple):
    place: Place  # of the chunk
    score: float
    query: str


def rank(
    queries: Sequence[Query], found: Sequence[list[Candidate]], settings: SearchSettings
) -> list[Ranked]:
    """A chunk scores halfway between its best and its mean over the queries, so agreement counts."""
    by_place: dict[Place, list[Ranked]] = defaultdict(list)
    for query, candidates in zip(queries, found, strict=True):
        for place, score in _score(query, candidates, settings).items():
            by_place[place].append(Ranked(place, score, query.text))
    ranking = []
    for entries in by_place.values():
        best = max(entries, key=lambda each: each.score)
        mean = sum(each.score for each in entries) / len(queries)
        ranking.append(best._replace(score=(best.score + mean) / 2))
    return sorted(ranking, key=lambda each: (-each.score, each.place))


def best_of_each_document(ranking: Sequence[Ranked]) -> list[Ranked]:
    best: dict[str, Ranked] = {}
    for each in ranking:
        best.setdefault(each.place[0], each)
    return list(best.values())


def _score(query: Query, candidates: list[Candidate], settings: SearchSettings) -> dict[Place, float]:
    if not candidates or not is_answered(query, candidates, settings.min_score):
        return {}
    vectors = vectors_of(candidates)
    cosine = np.zeros(len(vectors)) if query.vector is None else np.clip(vectors @ query.vector, 0, 1)
    keyword, weight = _keyword_scores(query, candidates)
    if settings.keyword_weight is not None:
        weight = settings.keyword_weight
    scores = weight * keyword + (1 - weight) * cosine
    # The less the keywords settle, the more a chunk's company says about it.
    share = _NEIGHBOUR_SHARE * (1 - weight) * (len(candidates) > 2 * _NEIGHBOURS)
    scores = (1 - share) * scores + share * _company(vectors, scores) if share else scores
    bonus = _SECOND_CHUNK_SHARE * (1 - weight)
    relevant = np.maximum(keyword, cosine) >= settings.min_score
    best: dict[Place, float] = {}
    leaders: dict[str, Place | None] = {}
    places = _places(candidates)
    order = np.argsort(-scores, kind="stable")
    for at in order[relevant[order]].tolist():
        place = places[at]
        best.setdefault(place, float(scores[at]))
        if place[0] not in leaders:
            leaders[place[0]] = place
        elif leader := leaders[place[0]]:  # a second match in a document backs its first
            best[leader] += bonus * float(scores[at])
            leaders[place[0]] = None
    return {place: score / (1 + bonus) for place, score in best.items()}


def _places(candidates: list[Candidate]) -> list[Place]:
    """A chunk that is only the title tells a reader nothing, so it leads where the parent unit does."""
    parents = (each for each in candidates if not each.unit.is_chunk)
    titles = {
        (each.document_id, line): each.unit.chunk_index
        for each in parents
        for line in each.unit.text.split("\n")
    }
    return [
        (each.document_id, titles.get((each.document_id, each.unit.text.strip()), each.unit.chunk_index))
        for each in candidates
    ]


def _keyword_scores(query: Query, candidates: list[Candidate]) -> tuple[Scores, float]:
    """BM25 as a share of the best, and its weight, which grows with the terms that the best one matches.

    A best match that holds little of the query is an accident, as across languages, and counts less.
    """
    bm25 = np.array([each.bm25 for each in candidates])
    if not bm25.any():
        return bm25, _LEAST_KEYWORD_WEIGHT
    wanted = set(terms(query.keywords))
    matched = len(wanted.intersection(terms(candidates[bm25.argmax()].unit.text)))
    trust = min(1, matched / len(wanted) / _ENOUGH_OF_A_QUERY)
    return trust * bm25 / bm25.max(), max(_LEAST_KEYWORD_WEIGHT, matched / (matched + _EVEN_AT_TERMS))


def _company(vectors: NDArray[np.float32], scores: Scores) -> Scores:
    """For each candidate, the mean score of those most like it: relevant texts resemble each other."""
    best = np.sort(np.argsort(-scores, kind="stable")[:_NEIGHBOURHOOD])
    distance = -(vectors @ vectors[best].T)
    distance[best, np.arange(len(best))] = np.inf
    company: Scores = scores[best][np.argpartition(distance, _NEIGHBOURS)[:, :_NEIGHBOURS]].mean(axis=1)
    return company
