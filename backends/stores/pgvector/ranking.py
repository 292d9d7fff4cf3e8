"""Keyword and vector ranking in SQL."""

import math
import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from docbeam.backends.stores import sparse
from docbeam.backends.stores.pgvector.layout import (
    Connection,
    as_indexed,
    indexed_type,
    statement,
    tag_hashes,
)
from docbeam.schemas.index import Generation, Match, TagFilter, TermStatistics, UnitKey

_CANDIDATES = 20_000  # units that a keyword query scores, about
_COSTLY_COUNT = 2000
_COUNT_SECONDS = 600
_EXACT_DOCUMENTS = 500  # a narrower filter is scanned, since HNSW filters only what it has found
_EXACT_UNITS = 3000  # likewise
_BY_SCORE = "ORDER BY score DESC, document_id, position"  # which no index serves, so it is exact
_ALL = -1  # stands for "any term" among the counts


class Narrowing(NamedTuple):
    condition: str
    values: dict[str, Any]
    is_narrow: bool  # so few rows pass that scoring them all is cheapest


def narrowing(
    db: Connection, generation: Generation, documents: Collection[str] | None, tags: TagFilter | None
) -> Narrowing:
    conditions, values = ["true"], dict[str, Any]()
    if documents is not None:
        conditions.append("document_id = ANY(%(documents)s)")
        values["documents"] = list(documents)
    for number, group in enumerate([tags.none_of, *tags.any_of] if tags else []):
        if number or group:
            conditions.append(f"{'' if number else 'NOT '}tags && %(tags{number})s::bigint[]")
            values[f"tags{number}"] = "{" + ",".join(map(str, tag_hashes(group))) + "}"
    condition = " AND ".join(conditions)
    is_narrow = documents is not None and len(documents) <= _EXACT_DOCUMENTS
    _prefer_indexes(db)
    if tags and not is_narrow:
        beyond = statement(
            f"SELECT FROM {{table}} WHERE {condition} OFFSET {_EXACT_UNITS} LIMIT 1", generation
        )
        is_narrow = db.execute(beyond, values, prepare=False).rowcount == 0
    return Narrowing(condition, values, is_narrow)


class KeywordRanker:
    """Ranks by BM25. Large document frequencies are costly to count and slow to change, so it caches them."""

    def __init__(self) -> None:
        self._cached: tuple[object, dict[int, int]] = (None, {})

    def rank(
        self, db: Connection, generation: Generation, text: str, limit: int, among: Narrowing
    ) -> list[Match]:
        indices = sparse.query_indices(text)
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
        scored = f"-(weights <#> %(query)s::sparsevec) AS score FROM {{table}} WHERE {among.condition}"
        scored += "" if among.is_narrow else " AND terms && %(terms)s::integer[]"
        values = among.values | {"query": query, "limit": limit}
        matches = _select(db, generation, f"{scored} {_BY_SCORE}", values | {"terms": rarest})
        if len(matches) < limit and len(rarest) < len(held) and not among.is_narrow:  # the filter took them
            matches = _select(db, generation, f"{scored} {_BY_SCORE}", values | {"terms": held})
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
    db: Connection, generation: Generation, vector: bytes, limit: int, among: Narrowing
) -> list[Match]:
    values = among.values | {"query": str(np.frombuffer(vector, "<f4").tolist()), "limit": limit}
    scored = f"1 - (embedding <=> %(query)s::vector) AS score FROM {{table}} WHERE {among.condition}"
    if indexed_type(generation) and not among.is_narrow:
        breadth = min(1000, max(generation.settings.pgvector.ef_search, limit))
        db.execute(
            f"SET LOCAL hnsw.ef_search = {breadth}; SET LOCAL hnsw.iterative_scan = relaxed_order; "
            "SET LOCAL enable_bitmapscan = off"  # or the planner may score all that the filter lets through
        )
        distance = f"{as_indexed(generation, 'embedding')} <=> {as_indexed(generation, '%(query)s::vector')}"
        matches = _select(db, generation, f"{scored} ORDER BY {distance}", values)
        if len(matches) == limit:  # fewer may mean that the graph's walk gave up
            return sorted(matches, key=lambda match: -match.score)
        db.execute("SET LOCAL enable_bitmapscan = on")
    return _select(db, generation, f"{scored} {_BY_SCORE}", values)


def _prefer_indexes(db: Connection) -> None:
    """The planner does not count the cost of reading values that are stored outside their rows."""
    db.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")


def _select(db: Connection, generation: Generation, rest: str, values: dict[str, Any]) -> list[Match]:
    query = statement(f"SELECT document_id, token, position, {rest} LIMIT %(limit)s", generation)
    return [Match(UnitKey(*key), score) for *key, score in db.execute(query, values, prepare=False)]
