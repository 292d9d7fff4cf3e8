"""BM25 as a dot product, for stores that have sparse vectors but no text ranking of their own.

A unit's vector holds the saturated frequency of each term; the query's holds each term's IDF.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.stores.terms import terms, unit_terms
from docbeam.schemas.index import Generation, SearchUnit, TermStatistics

DIMENSIONS = 10**9  # the most that pgvector allows
_MOST_TERMS = 16_000  # likewise
_K1, _B = 1.2, 0.75
# The mean length is unknown while units are written. In characters it follows from the chunk
# size in any language, which a count of terms does not.
_USUAL_FILL = 0.7


class Sparse(NamedTuple):
    indices: NDArray[np.int64]  # ascending
    weights: NDArray[np.float64]


def unit_vector(generation: Generation, unit: SearchUnit) -> Sparse:
    indices, counts = _counted(unit_terms(unit))
    relative_length = len(unit.text) / (_USUAL_FILL * generation.settings.chunk.size)
    return Sparse(indices, counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_length)))


def query_indices(text: str) -> list[int]:
    return list(_counted(terms(text, is_query=True))[0].tolist())


def index_of(term: str) -> int:
    return zlib.crc32(term.encode()) % DIMENSIONS


def idf(frequencies: NDArray[np.int64], units: int) -> NDArray[np.float64]:
    return np.log1p((np.maximum(units - frequencies, 0) + 0.5) / (frequencies + 0.5))


def statistics(frequencies: Mapping[str, int], units: int) -> TermStatistics:
    """Turn the numbers of units that hold each term into IDFs."""
    held = {term: count for term, count in frequencies.items() if count}
    values = idf(np.array(list(held.values()), np.int64), units)
    return TermStatistics(units, dict(zip(held, values.tolist(), strict=True)))


def _counted(found: Iterable[str]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    counts = Counter(found)
    if len(counts) > _MOST_TERMS:
        counts = Counter(dict(counts.most_common(_MOST_TERMS)))
    hashes = np.fromiter(map(index_of, counts), np.int64, len(counts))
    indices, places = np.unique(hashes, return_inverse=True)  # two terms may share a hash
    return indices, np.bincount(places, list(counts.values())).astype(np.float64)
