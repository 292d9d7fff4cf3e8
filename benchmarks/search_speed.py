"""Times search on embedded indexes of growing size: warm, over HTTP, during an ingest, and from a cold start.

    python -m benchmarks.search_speed CORPUS WORK_DIR [--chunks 100000 1000000]

The indexes are those of `benchmarks.large_index`, and stay in WORK_DIR. The queries are real, and are
embedded by the real model. Recall is that of the ten nearest vectors, against an exact scan.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

import numpy as np
import psutil
import requests

import docbeam as api
from benchmarks.large_index import Library
from benchmarks.measure import docbeam, measure, serving

_QUERIES, _CLIENTS = 200, 8


def latency(search: Callable[[str], object], queries: list[str]) -> dict[str, float]:
    taken = []
    for query in queries:
        started = time.perf_counter()
        search(query)
        taken.append(1000 * (time.perf_counter() - started))
    return {"median_ms": round(median(taken), 1), "p95_ms": round(quantiles(taken, n=20)[-1], 1)}


def recall(index: api.Index, queries: list[str]) -> float:
    local, generation = index.workspace.local, index.workspace.serving()
    view, shares = local.catch_up(generation), []
    for vector in np.array(list(map(index.embed_query, queries)), "<f4"):
        tenth = np.partition((view.vectors @ vector)[view.live], -10)[-10]
        found = local.vector_search(generation, vector.tobytes(), 10)
        shares.append(sum(match.score >= tenth - 1e-6 for match in found) / 10)
    return round(fmean(shares), 3)


def during_ingest(url: str, queries: list[str], manifest: Path, output: Path) -> dict[str, int]:
    command = docbeam("ingest", "--manifest", manifest, "-o", output, "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ingest:

        def client(number: int) -> list[bool]:
            answered = []
            for query in cycle(queries[number::_CLIENTS]):
                if ingest.poll() is not None:
                    break
                answered.append(requests.post(f"{url}/search", json={"query": query}).ok)
            return answered

        with ThreadPoolExecutor(_CLIENTS) as clients:
            replies = clients.map(client, range(_CLIENTS))
            indexed = json.loads(ingest.communicate()[0])["documents"]["indexed"]
            answered = [each for own in replies for each in own]
    return {"documents_indexed": indexed, "searches": len(answered), "errors": answered.count(False)}


def post(session: requests.Session, url: str, query: str) -> None:
    session.post(f"{url}/search", json={"query": query}).raise_for_status()


def run(library: Library, chunks: int, work: Path) -> dict[str, Any]:
    output, queries = library.index(chunks), library.queries(_QUERIES)
    with api.open_index(output) as index:
        results: dict[str, Any] = {"chunks": chunks, "recall@10": recall(index, queries)}
        latency(index.search, queries[::-1])  # which brings the files into the system's cache
        results |= {
            "python": latency(index.search, queries),
            "embedding": latency(index.embed_query, queries),
        }
    results["cold_start_s"] = round(measure(docbeam("search", queries[0], "-o", output)).seconds, 2)
    with serving(output) as url, requests.Session() as session:
        results["http"] = latency(partial(post, session, url), queries)
        maps = max(psutil.Process().children(), key=psutil.Process.create_time).memory_maps()
        results["server_mb"] = round(sum(each.anonymous for each in maps) / 2**20)  # without mapped files
        library.write_rows(edits := work / "edits.jsonl", output, 200, seed=time.time_ns())
        results["during_ingest"] = during_ingest(url, queries, edits, output)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--chunks", type=int, nargs="+", default=[100_000, 1_000_000])
    options = parser.parse_args()
    for chunks in options.chunks:
        print(json.dumps(run(Library(options.corpus, options.work), chunks, options.work)), flush=True)


if __name__ == "__main__":
    main()
