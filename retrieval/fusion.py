"""Joins keyword and vector scores, and the results of several queries, into one ranking."""

from collections.abc import Sequence
from typing import NamedTuple

from docbeam.backends.catalog.lookup import Place
from docbeam.retrieval.candidates import Candidate, Query
from docbeam.schemas.settings import SearchSettings


class Ranked(NamedTuple):
    place: Place  # of the chunk
    score: float
    query: str


def rank(
    queries: Sequence[Query], found: Sequence[list[Candidate]], settings: SearchSettings
) -> list[Ranked]:
    best: dict[Place, Ranked] = {}
    for query, candidates in zip(queries, found, strict=True):
        top = max((each.bm25 for each in candidates), default=0) or 1
        for each in candidates:
            weight = settings.keyword_weight
            score = weight * each.bm25 / top + (1 - weight) * max(0, each.cosine)
            place = (each.document_id, each.unit.chunk_index)
            if score >= settings.min_score and (place not in best or score > best[place].score):
                best[place] = Ranked(place, score, query.text)
    return sorted(best.values(), key=lambda each: (-each.score, each.place))
