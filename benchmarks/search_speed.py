"""Times search over HTTP on a large embedded index, during an ingest, and from a cold start.

    python -m benchmarks.search_speed CORPUS WORK_DIR [--chunks 100000]

The chunks are spliced from the BEIR sets under CORPUS/retrieval, whose queries are the ones asked.
They go through the real ingest, but their vectors are random ones put in the cache beforehand;
queries are embedded by the real model.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import numpy as np
import requests

from benchmarks.measure import docbeam
from docbeam.backends.catalog import vectors
from docbeam.backends.models.embedding import identify, load_embedder
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.settings import EmbedSettings
from docbeam.schemas.text import canonical

CHUNKS_A_DOCUMENT = 20
PIECE = 200  # four make a paragraph, and a paragraph makes a chunk
CLIENTS = 8
COLD_STARTS = 3


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def wall_and_cpu(command: list[Any]) -> tuple[float, float]:
    before = sum(os.times()[2:4])
    return seconds(partial(run, *command)), sum(os.times()[2:4]) - before


def write_documents(texts: list[str], folder: Path, output: Path, count: int, seed: int) -> None:
    dice, noise, model = random.Random(seed), np.random.default_rng(seed), identify(EmbedSettings())
    folder.mkdir(parents=True, exist_ok=True)
    with Workspace.open(output, must_exist=False) as workspace:
        workspace.create_catalog()
        for number, text in zip(range(count), cycle(texts)):
            starts = [dice.sample(range(len(text) - PIECE), 4) for _ in range(CHUNKS_A_DOCUMENT)]
            paragraphs = [canonical("".join(text[at : at + PIECE] for at in own)).strip() for own in starts]
            (folder / f"{number}.txt").write_text("\n\n".join(paragraphs), encoding="utf-8")
            drawn = noise.normal(size=(len(paragraphs), model.dimension))
            drawn = (drawn / np.linalg.norm(drawn, axis=1, keepdims=True)).astype("<f4")
            cached = {
                vectors.key(model, each): row.tobytes() for each, row in zip(paragraphs, drawn, strict=True)
            }
            vectors.save(workspace.catalog, cached)


@contextmanager
def serving(output: Path) -> Iterator[str]:
    with subprocess.Popen(
        docbeam("serve", "-o", output, "--port", "0"), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            # A full pipe would stall the server.
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
            yield url
        finally:
            server.terminate()


def latency(url: str, queries: list[str]) -> dict[str, float]:
    embedder = load_embedder(EmbedSettings())
    with requests.Session() as session:

        def search(query: str) -> None:
            session.post(f"{url}/search", json={"query": query}).raise_for_status()

        times = [
            (seconds(partial(search, query)), seconds(partial(embedder.embed_query, query)))
            for query in queries
        ]
    searching, embedding = zip(*times, strict=True)
    p95 = quantiles(searching, n=20)[-1]
    return {
        "median_ms": round(1000 * median(searching), 1),
        "p95_ms": round(1000 * p95, 1),
        "embedding_median_ms": round(1000 * median(embedding), 1),
        "p95_in_embeddings": round(p95 / median(embedding), 1),
    }


def during_ingest(url: str, queries: list[str], folder: Path, output: Path) -> dict[str, int]:
    with subprocess.Popen(
        docbeam("ingest", folder, "-o", output, "--json"), stdout=subprocess.PIPE
    ) as ingest:

        def client(number: int) -> list[bool]:
            answered = []
            for query in cycle(queries[number::CLIENTS]):
                if ingest.poll() is not None:
                    break
                reply = requests.post(f"{url}/search", json={"query": query})
                answered.append(reply.ok and bool(reply.json()["hits"]))
            return answered

        with ThreadPoolExecutor(CLIENTS) as clients:
            replies = clients.map(client, range(CLIENTS))
            indexed = json.loads(ingest.communicate()[0])["documents"]["indexed"]
            answered = [each for own in replies for each in own]
    return {"documents_indexed": indexed, "searches": len(answered), "errors": answered.count(False)}


def cold_start(work: Path, large: Path, query: str) -> dict[str, float]:
    """On the samples and on the large index. The runs take turns, so that a busy machine slows all alike."""
    samples = Path(__file__).parents[1] / "samples"
    run(*docbeam("ingest", samples, "-o", work / "small"))
    commands: dict[str, list[Any]] = {
        "docbeam": docbeam("search", query, "-o", work / "small"),
        "docbeam_large": docbeam("search", query, "-o", large),
    }
    rounds = [{name: wall_and_cpu(each) for name, each in commands.items()} for _ in range(COLD_STARTS)]
    return {
        f"{name}_{clock}_s": round(median(each[name][at] for each in rounds), 2)
        for name in commands
        for at, clock in enumerate(["wall", "cpu"])
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--chunks", type=int, default=100_000)
    options = parser.parse_args()
    sets = {
        path.parent.name: LabelledSet(path.parent)
        for path in sorted(options.corpus.glob("retrieval/*/corpus.jsonl"))
    }
    texts = [" ".join(word for _, text in each.corpus() for word in text.split()) for each in sets.values()]
    queries = {name: [question.text for question in each.questions] for name, each in sets.items()}
    every_query = [query for own in queries.values() for query in own]
    folder, output = options.work / f"documents-{options.chunks}", options.work / f"index-{options.chunks}"
    if not folder.exists():
        write_documents(texts, folder, output, options.chunks // CHUNKS_A_DOCUMENT, seed=0)
    run(*docbeam("ingest", folder, "-o", output))
    with serving(output) as url:
        results: dict[str, Any] = {"chunks": requests.get(f"{url}/status").json()["chunks"]}
        results |= {name: latency(url, own) for name, own in queries.items()}
        write_documents(texts, folder, output, 200, seed=time.time_ns())  # new versions of served documents
        results["during_ingest"] = during_ingest(url, every_query, folder, output)
    print(json.dumps(results), flush=True)
    print(json.dumps(cold_start(options.work, output, every_query[-1])))


if __name__ == "__main__":
    main()
