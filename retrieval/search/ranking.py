"""Joins keyword and vector scores, and the results of several queries, into one ranking.

The constants were chosen on every second query of the sets in docs/search.md.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.catalog.lookup import Place
from docbeam.backends.models.calibration import Array
from docbeam.retrieval.search.candidates import Candidate
from docbeam.retrieval.search.matching import Matches
from docbeam.retrieval.search.relevance import floor_for, is_relevant
from docbeam.schemas.settings import SearchSettings

_KEYWORD_WEIGHT = 5 / 6
# A passage in the other language cannot match words, so it gets the keyword score that usually goes with
# its similarity: this share of the square, up to a limit that a passage with all the words exceeds.
_ESTIMATED_SHARE, _HIGHEST_ESTIMATE = 0.33, 0.8
_NEIGHBOURS, _NEIGHBOUR_SHARE = 4, 0.5
_NEIGHBOURHOOD = 300  # neighbours come from the best so many, or the cost would grow with the square
_SECOND_MATCH_SHARE = 0.3
_EXPANSION_WEIGHT = 0.9
_SCORE_OF_ONE_HALF = 0.5
_ORDINARY_RANK = 50  # a second match counts by how far it is above the candidate at this rank


class Ranked(NamedTuple):
    place: Place  # of the chunk
    score: float  # from 0 to 1
    query: str


def rank(found: Sequence[tuple[Matches, list[Candidate]]], settings: SearchSettings) -> list[Ranked]:
    """Rank the chunks. One scores halfway between its best and its mean over the query and its rewrites.

    An expansion only raises a chunk, so that a wrong alias takes nothing from the query's own matches.
    """
    scores: dict[Place, dict[str, float]] = defaultdict(dict)
    expanded: list[tuple[Place, float, str]] = []
    for matches, candidates in found:
        query = matches.query
        for place, score in (_score(matches, candidates, settings) if candidates else {}).items():
            if query.is_expansion:
                expanded.append((place, _EXPANSION_WEIGHT * score, query.text))
            else:
                scores[place][query.text] = score
    asked = sum(not matches.query.is_expansion for matches, _ in found)
    joined = {
        place: ((max(own.values()) + sum(own.values()) / asked) / 2, max(own, key=own.__getitem__))
        for place, own in scores.items()
    }
    for place, score, text in expanded:
        if place not in joined or score > joined[place][0]:
            joined[place] = score, text
    return [
        Ranked(place, to_relevance(joined[place][0]), joined[place][1])
        for place in sorted(joined, key=lambda place: (-joined[place][0], place))
    ]


def to_relevance(score: float) -> float:
    """Map a score to the range from 0 to 1."""
    return max(0.0, score) / (max(0.0, score) + _SCORE_OF_ONE_HALF)


def from_relevance(relevance: float) -> float:
    return _SCORE_OF_ONE_HALF * relevance / (1 - relevance)


def best_of_each_document(ranking: Sequence[Ranked]) -> list[Ranked]:
    best: dict[str, Ranked] = {}
    for each in ranking:
        best.setdefault(each.place[0], each)
    return list(best.values())


def _score(matches: Matches, candidates: list[Candidate], settings: SearchSettings) -> dict[Place, float]:
    query, weight = matches.query, settings.keyword_weight
    weight = _KEYWORD_WEIGHT if weight is None else weight
    keywords = matches.keywords.score([each.text for each in candidates], matches.statistics)
    places = _places(candidates)
    if query.embedding is None:
        relevant = (keywords.score >= settings.min_score * keywords.score.max()) | bool(query.phrases)
        return _best_by_place(places, keywords.score, relevant)

    vector, calibration = query.embedding
    vectors = np.frombuffer(b"".join(each.unit.vector for each in candidates), "<f4").reshape(len(places), -1)
    languages = [each.language for each in candidates]
    is_hybrid, has_meaning = 0 < weight < 1, not (query.is_identifier and weight)
    if is_hybrid:
        similarity = calibration.similarity(vector, query.language, vectors, languages)
        estimate = np.minimum(_ESTIMATED_SHARE * similarity.clip(0) ** 2, _HIGHEST_ESTIMATE)
        keyword = np.maximum(keywords.score, has_meaning * estimate * (np.array(languages) != query.language))
        scores = _lifted_by_neighbours(vectors, weight * keyword + (1 - weight) * similarity)
    else:
        scores = keywords.score if weight else np.vecdot(vectors, vector)
    topical = has_meaning * calibration.topic_similarity(vector, query.language, vectors, languages)
    floor = floor_for(
        settings.min_score,
        matches.searched,
        matches.keywords.word_count,
        calibration.reliability(query.language),
    )
    relevant = is_relevant(scores, topical, keywords, floor) | bool(query.phrases)  # they hold what was asked
    best = _best_by_place(places, scores, relevant)
    if not is_hybrid:
        return best
    # An expression says again what its chunk says, so it is no second match.
    own = [at for at, each in enumerate(candidates) if each.unit.kind != "expression"]
    return _backed_by_second_matches(best, [places[at] for at in own], scores[own]) if own else best


def _best_by_place(places: list[Place], scores: Array, relevant: NDArray[np.bool_]) -> dict[Place, float]:
    """Return each chunk's best score. Several units may lead to one chunk."""
    order = np.argsort(scores, kind="stable")
    return {places[at]: float(scores[at]) for at in order[relevant[order]].tolist()}


def _backed_by_second_matches(
    best: dict[Place, float], places: list[Place], scores: Array
) -> dict[Place, float]:
    """Add a share of each document's second match to its first."""
    order = np.argsort(-scores, kind="stable").tolist()
    ordinary = scores[order[min(_ORDINARY_RANK, len(order) - 1)]]
    by_document = defaultdict(list)
    for at in order[:_ORDINARY_RANK]:
        by_document[places[at][0]].append(at)
    bonus = {
        places[own[0]]: _SECOND_MATCH_SHARE * float(scores[own[1]] - ordinary)
        for own in by_document.values()
        if len(own) > 1
    }
    return {place: score + bonus.get(place, 0) for place, score in best.items()}


def _places(candidates: list[Candidate]) -> list[Place]:
    """Return the chunk that each unit leads to. One that is only the title leads where the parent does."""
    parents = (each for each in candidates if each.unit.kind != "chunk")
    titles = {
        (each.document_id, line): each.unit.chunk_index
        for each in parents
        for line in each.unit.text.split("\n")
    }
    return [
        (each.document_id, titles.get((each.document_id, each.unit.text.strip()), each.unit.chunk_index))
        for each in candidates
    ]


def _lifted_by_neighbours(vectors: Array, scores: Array) -> Array:
    """Move each score up towards those of the most similar candidates, as relevant texts are alike."""
    if len(scores) <= 2 * _NEIGHBOURS:
        return scores
    best = np.sort(np.argsort(-scores, kind="stable")[:_NEIGHBOURHOOD])
    distance = -np.vecdot(vectors[:, None], vectors[best])  # `@` would wake BLAS threads, and wait for them
    distance[best, np.arange(len(best))] = np.inf
    neighbour_scores = scores[best][np.argpartition(distance, _NEIGHBOURS)[:, :_NEIGHBOURS]].mean(axis=1)
    lifted: Array = scores + _NEIGHBOUR_SHARE * np.maximum(0, neighbour_scores - scores)
    return lifted
