"""Finds the nearest vectors in the embedded index: a pass over compressed codes, then exact scores.

Each full block of rows has its own Faiss product quantiser, at two bits a dimension. A block never changes
once written, and it is trained on its own rows, so a corpus may drift. Later rows are scanned exactly.
"""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import faiss

Vectors = NDArray[np.float32]
Rows = NDArray[np.intp]

BLOCK_ROWS = 16_384
_TRAINING_ROWS, _TRAINING_ROUNDS = 2048, 8  # more of either does not raise the recall
_LEAST_LIMIT = 75
_FROM_A_BLOCK, _RESCORED = 3, 8  # times the limit
_FEW_ROWS = 1 / 64  # up to this share of the rows, scoring just those is faster than a pass over the codes


def load_block(vectors: Vectors, number: int, folder: Path) -> "faiss.Index":
    """Read the codes of a block of the vectors. They are made first if their file is missing or damaged."""
    import faiss

    path = folder / f"{number}.faiss"
    with suppress(FileNotFoundError, RuntimeError):
        return faiss.deserialize_index(np.fromfile(path, np.uint8))
    block = _encode(vectors[number * BLOCK_ROWS :][:BLOCK_ROWS])
    folder.mkdir(exist_ok=True)
    with (unfinished := folder / "unfinished").open("wb") as file:
        file.write(faiss.serialize_index(block).data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
    return block


def nearest(
    vectors: Vectors, blocks: "list[faiss.Index]", wanted: NDArray[np.bool_], query: Vectors, limit: int
) -> tuple[Rows, Vectors]:
    """Return the best of the wanted rows, in order, and their cosines."""
    coded, depth = len(blocks) * BLOCK_ROWS, max(limit, _LEAST_LIMIT)
    if np.count_nonzero(wanted[:coded]) <= max(_FEW_ROWS * coded, _RESCORED * depth):
        shortlist = np.flatnonzero(wanted[:coded])
    else:
        shortlist = _shortlist(blocks, wanted, query, depth)
    later = np.flatnonzero(wanted[coded:])
    rows = np.concatenate([shortlist, coded + later])
    # With `@`, BLAS would wake its threads and wait for them, which is slow on a busy machine.
    scores = np.concatenate([np.vecdot(vectors[shortlist], query), np.vecdot(vectors[coded:], query)[later]])
    best = _least(-scores, limit)
    return rows[best], scores[best]


def _shortlist(blocks: "list[faiss.Index]", wanted: NDArray[np.bool_], query: Vectors, depth: int) -> Rows:
    import faiss

    found = []
    for number, block in enumerate(blocks):
        own = wanted[number * BLOCK_ROWS :][:BLOCK_ROWS]
        bits = np.packbits(own, bitorder="little")
        selector, only = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits)), faiss.SearchParameters()
        if not own.all():
            only.sel = selector
        (distances,), (rows,) = block.search(query[None], _FROM_A_BLOCK * depth, params=only)
        found.append((distances[rows >= 0], rows[rows >= 0] + number * BLOCK_ROWS))
    distances, rows = map(np.concatenate, zip(*found, strict=True))
    return np.sort(rows[_least(distances, _RESCORED * depth)])


def _least(values: Vectors, count: int) -> Rows:
    places = np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
    return places[np.argsort(values[places])]


def _encode(vectors: Vectors) -> "faiss.Index":
    import faiss

    dimension = vectors.shape[1]
    # By distance, since a model's vectors share a direction that would drown the codes' inner products.
    block = faiss.IndexPQFastScan(dimension, dimension // math.gcd(dimension, 2), 4, faiss.METRIC_L2)
    block.pq.cp.niter = _TRAINING_ROUNDS
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # the steps are so small that threads would mostly wait for each other
    try:
        block.train(vectors[:: math.ceil(len(vectors) / _TRAINING_ROWS)])
        block.add(vectors)
    finally:
        faiss.omp_set_num_threads(threads)
    return block
