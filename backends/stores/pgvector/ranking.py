"""Keyword and vector ranking in SQL."""

import math
import time
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from docbeam.backends.stores import sparse
from docbeam.backends.stores.pgvector.layout import Connection, as_indexed, indexed_type, statement
from docbeam.schemas.index import Generation, Match, TermStatistics, UnitKey

_CANDIDATES = 20_000  # units that a keyword query scores, about
_COSTLY_COUNT = 2000
_COUNT_SECONDS = 600
_EXACT_DOCUMENTS = 500  # a narrower filter is scanned, since HNSW filters only what it has found
_AMONG = "document_id = ANY(%(documents)s)"
_BY_SCORE = "ORDER BY score DESC, document_id, position"  # which no index serves, so it is exact
_ALL = -1  # stands for "any term" among the counts


class KeywordRanker:
    """Ranks by BM25. Large document frequencies are costly to count and slow to change, so it caches them."""

    def __init__(self) -> None:
        self._cached: tuple[object, dict[int, int]] = (None, {})

    def rank(
        self, db: Connection, generation: Generation, text: str, limit: int, documents: Collection[str] | None
    ) -> list[Match]:
        indices = sparse.query_indices(text)
        _prefer_indexes(db)
        counts = self._counts(db, generation, indices)
        held = [index for index in indices if counts[index]]
        if not held:
            return []
        frequencies = np.array([counts[index] for index in held])
        weights = zip(held, sparse.idf(frequencies, counts[_ALL]).tolist(), strict=True)
        query = (
            "{" + ",".join(f"{index + 1}:{weight}" for index, weight in weights) + f"}}/{sparse.DIMENSIONS}"
        )
        # Units that hold only the commonest terms cannot rank high, and are most of the cost.
        by_rarity = np.argsort(frequencies)
        enough = int(np.searchsorted(np.cumsum(frequencies[by_rarity]), max(_CANDIDATES, 20 * limit))) + 1
        rarest = [held[place] for place in by_rarity[:enough]]
        where = "terms && %(rarest)s::integer[]" if documents is None else _AMONG
        matches = _select(
            db,
            generation,
            f"-(weights <#> %(query)s::sparsevec) AS score FROM {{table}} WHERE {where} {_BY_SCORE}",
            {"query": query, "rarest": rarest, "documents": list(documents or ()), "limit": limit},
        )
        return [match for match in matches if match.score > 0]

    def statistics(self, db: Connection, generation: Generation, terms: Sequence[str]) -> TermStatistics:
        indices = {term: sparse.index_of(term) for term in terms}
        _prefer_indexes(db)
        counts = self._counts(db, generation, list(indices.values()))
        return sparse.statistics({term: counts[index] for term, index in indices.items()}, counts[_ALL])

    def _counts(self, db: Connection, generation: Generation, indices: list[int]) -> dict[int, int]:
        ((size,),) = db.execute("SELECT pg_relation_size(quote_ident(%s)::regclass)", [generation.name])
        epoch = (generation.name, int(math.log(size + 1, 1.1)), time.monotonic() // _COUNT_SECONDS)
        cached_for, cached = self._cached
        if cached_for != epoch:
            self._cached = _, cached = epoch, {}
        counts = {index: cached[index] for index in (_ALL, *indices) if index in cached}
        query = (
            "SELECT term, (SELECT count(*) FROM {table} WHERE terms @> ARRAY[term]) "
            "FROM unnest(%s::integer[]) AS term"
        )
        if _ALL not in counts:
            query += f" UNION ALL SELECT {_ALL}, count(*) FROM {{table}}"
        unknown = [index for index in indices if index not in counts]
        fresh = dict(db.execute(statement(query, generation), [unknown], prepare=False).fetchall())
        cached.update({index: count for index, count in fresh.items() if count >= _COSTLY_COUNT})
        return counts | fresh


def nearest(
    db: Connection, generation: Generation, vector: bytes, limit: int, documents: Collection[str] | None
) -> list[Match]:
    values = {
        "query": str(np.frombuffer(vector, "<f4").tolist()),
        "documents": list(documents or ()),
        "limit": limit,
    }
    scored = "1 - (embedding <=> %(query)s::vector) AS score FROM {table}"
    if documents is not None:
        scored += f" WHERE {_AMONG}"
    _prefer_indexes(db)
    if indexed_type(generation) and (documents is None or len(documents) > _EXACT_DOCUMENTS):
        breadth = min(1000, max(generation.settings.pgvector.ef_search, limit))
        db.execute(f"SET LOCAL hnsw.ef_search = {breadth}; SET LOCAL hnsw.iterative_scan = relaxed_order")
        distance = f"{as_indexed(generation, 'embedding')} <=> {as_indexed(generation, '%(query)s::vector')}"
        matches = _select(db, generation, f"{scored} ORDER BY {distance}", values)
        if len(matches) == limit:  # fewer may mean that the graph's walk gave up
            return sorted(matches, key=lambda match: -match.score)
    return _select(db, generation, f"{scored} {_BY_SCORE}", values)


def _prefer_indexes(db: Connection) -> None:
    """The planner does not count the cost of reading values that are stored outside their rows."""
    db.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")


def _select(db: Connection, generation: Generation, rest: str, values: dict[str, Any]) -> list[Match]:
    query = statement(f"SELECT document_id, token, position, {rest} LIMIT %(limit)s", generation)
    return [Match(UnitKey(*key), score) for *key, score in db.execute(query, values, prepare=False)]
