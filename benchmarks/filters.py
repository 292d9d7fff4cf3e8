"""Times filtered searches against plain ones on each store, and checks their recall against an exact scan.

    python -m benchmarks.filters CORPUS [--chunks 100000] [--store NAME] [--work DIR]

The index is that of `benchmarks.large_index`.
A ratio is the median time of a whole search with the filter over that without; the two take turns.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

import docbeam
from benchmarks.large_index import CHUNKS_A_DOCUMENT, DAYS, FIRST_DAY, Library
from docbeam.backends.catalog import units
from docbeam.schemas.where import parse_where, tag_filter
from tests import servers

_FILTERS = {
    "1%, equal": ["team=t7"],
    "1%, range": [f"signed>={FIRST_DAY + timedelta(DAYS - 10)}"],
    "50%, equal": ["site=busan"],
    "50%, range": [f"signed>={FIRST_DAY + timedelta(DAYS // 2)}"],
    "50%, not": ["site!=busan"],
}
_QUERIES = 60


def measure(index: docbeam.Index, store: str, queries: list[str], documents: int) -> dict[str, Any]:
    workspace, generation = index.workspace, index.workspace.serving()
    stored = units.of_documents(workspace.catalog, generation.id, list(map(str, range(documents))))

    def seconds(query: str, where: list[str]) -> float:
        started = time.perf_counter()
        assert len(index.search(query, filters=docbeam.Filters(where=where)).hits) == 10
        return time.perf_counter() - started

    def recall(where: list[str]) -> float:
        tags = tag_filter(parse_where(where))
        passing = [unit for own in stored.values() if tags.passes(own[0].document.tags) for unit in own]
        matrix = np.frombuffer(b"".join(unit.vector for unit in passing), "<f4").reshape(len(passing), -1)
        shares = []
        for vector in np.array(list(map(index.embed_query, queries)), "<f4"):
            exact = {passing[at].key for at in np.argsort(-(matrix @ vector))[:10]}
            found = workspace.index(generation, store).vector_search(
                generation, vector.tobytes(), 10, None, tags
            )
            shares.append(len(exact & {match.key for match in found}) / 10)
        return round(fmean(shares), 3)

    results: dict[str, Any] = {"store": store, "chunks": sum(map(len, stored.values()))}
    for query in queries:  # so that the caches are warm for both sides
        seconds(query, [])
    for name, where in _FILTERS.items():
        plain, filtered = zip(
            *((seconds(query, []), seconds(query, where)) for query in queries), strict=True
        )
        results["unfiltered_ms"] = round(1000 * median(plain))
        results[name] = {"ratio": round(median(filtered) / median(plain), 2), "recall@10": recall(where)}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument(
        "--store", action="append", help="repeatable; default: local, pgvector and opensearch"
    )
    parser.add_argument(
        "--work", type=Path, help="keeps the index; the stores are then those of the environment"
    )
    options = parser.parse_args()
    stores, documents = (
        options.store or ["local", "pgvector", "opensearch"],
        options.chunks // CHUNKS_A_DOCUMENT,
    )
    with ExitStack() as stack:
        work = options.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, server in {"pgvector": servers.Postgres, "opensearch": servers.OpenSearch}.items():
            if name in stores and not options.work:
                os.environ.update(stack.enter_context(server()).environment())
        library = Library(options.corpus, work)
        output, queries = library.index(options.chunks, {"stores": stores}), library.queries(_QUERIES)
        for store in stores:
            settings = {"search.store": store, "search.min_score": "0"}
            with docbeam.open_index(output, settings=settings) as index:
                print(json.dumps(measure(index, store, queries, documents)), flush=True)


if __name__ == "__main__":
    main()
