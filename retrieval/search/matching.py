"""Asks a store for the matches of some queries, among the documents that the filters let through."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.catalog import lookup
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.stores.base import SearchIndex
from docbeam.backends.stores.terms import terms
from docbeam.schemas.index import Generation, Match
from docbeam.schemas.search import Filters

T = TypeVar("T")
U = TypeVar("U")

_MANY_DOCUMENTS = 2000
_OVERFETCH, _MOST_SIFTED = 4, 4000


class Query(NamedTuple):
    text: str
    keywords: str
    vector: NDArray[np.float32] | None = None  # None while the model is down
    nonsense: NDArray[np.float32] | None = None  # for a Korean query, the vector of meaningless Hangul


class Matches(NamedTuple):
    query: Query
    by_keyword: list[Match]
    by_vector: list[Match]


def find_matches(
    catalog: Catalog,
    index: SearchIndex,
    generation: Generation,
    queries: Sequence[Query],
    filters: Filters,
    limit: int,
) -> list[Matches]:
    def among(documents: Collection[str] | None, depth: int) -> list[Matches]:
        return map_in_threads(partial(_matches, index, generation, depth, documents), queries)

    def passing(most: int | None = None, of: Collection[str] | None = None) -> set[str]:
        with catalog.reading() as db:
            return set(islice(lookup.passing(db, generation.id, filters, of), most))

    if not filters:
        return among(None, limit)
    allowed = passing(_MANY_DOCUMENTS)
    if len(allowed) == _MANY_DOCUMENTS:
        # Listing all that a broad filter lets through costs far more than sifting some extra matches.
        if _OVERFETCH * limit <= _MOST_SIFTED:
            found = among(None, _OVERFETCH * limit)
            if sifted := _sifted(found, passing(of=matched_documents(found)), limit):
                return sifted
        allowed = passing()
    return among(allowed, limit) if allowed else [Matches(query, [], []) for query in queries]


def lists_of(found: Sequence[Matches]) -> list[list[Match]]:
    return [matches for each in found for matches in (each.by_keyword, each.by_vector)]


def matched_documents(found: Sequence[Matches]) -> set[str]:
    return {match.key.document_id for matches in lists_of(found) for match in matches}


def map_in_threads(action: Callable[[T], U], items: Sequence[T]) -> list[U]:
    if len(items) == 1:
        return [action(items[0])]
    with ThreadPoolExecutor(len(items), thread_name_prefix="docbeam-query") as threads:
        return list(threads.map(action, items))


def _matches(
    index: SearchIndex, generation: Generation, limit: int, among: Collection[str] | None, query: Query
) -> Matches:
    by_keyword = (
        index.keyword_search(generation, query.keywords, limit, among) if terms(query.keywords) else []
    )
    if query.vector is None:
        return Matches(query, by_keyword, [])
    vector = query.vector.astype("<f4").tobytes()
    return Matches(query, by_keyword, index.vector_search(generation, vector, limit, among))


def _sifted(found: list[Matches], allowed: set[str], limit: int) -> list[Matches] | None:
    """None if a list came up short while the store holds more."""

    def kept(matches: list[Match]) -> list[Match]:
        return [match for match in matches if match.key.document_id in allowed][:limit]

    if any(len(each) >= _OVERFETCH * limit and len(kept(each)) < limit for each in lists_of(found)):
        return None
    return [Matches(each.query, kept(each.by_keyword), kept(each.by_vector)) for each in found]
