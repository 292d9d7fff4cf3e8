"""Times filtered searches against plain ones on each store, and checks their recall against an exact scan.

    python -m benchmarks.filters CORPUS [--chunks 100000] [--store NAME] [--work DIR]

The chunks are spliced from the BEIR sets under CORPUS/retrieval, and go through the real ingest. Their
vectors are put in the cache beforehand: each is a mix of real vectors of such text, with a little noise.
A ratio is the median time of a whole search with the filter over that without; the two take turns.
"""

import argparse
import json
import os
import random
import tempfile
import time
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

import docbeam
from benchmarks.search_speed import CHUNKS_A_DOCUMENT, PIECE
from docbeam.backends.catalog import units, vectors
from docbeam.backends.models.embedding import identify, load_embedder
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.settings import EmbedSettings
from docbeam.schemas.text import canonical
from docbeam.schemas.where import parse_where, tag_filter
from tests import servers

_FIRST_DAY, _DAYS = date(2020, 1, 1), 1000
_FILTERS = {
    "1%, equal": ["team=t7"],
    "1%, range": [f"signed>={_FIRST_DAY + timedelta(_DAYS - 10)}"],
    "50%, equal": ["site=busan"],
    "50%, range": [f"signed>={_FIRST_DAY + timedelta(_DAYS // 2)}"],
    "50%, not": ["site!=busan"],
}
_REAL_VECTORS, _QUERIES, _NOISE = 300, 60, 0.01


def write_manifest(texts: list[str], path: Path, output: Path, documents: int) -> None:
    dice, noise, settings = random.Random(0), np.random.default_rng(0), EmbedSettings()

    def paragraph(text: str) -> str:
        starts = dice.sample(range(len(text) - PIECE), 4)
        return canonical("".join(text[at : at + PIECE] for at in starts)).strip()

    embed, model = load_embedder(settings).embed_documents, identify(settings)
    real = [embed([paragraph(text)[:PIECE] for _ in range(_REAL_VECTORS)]) for text in texts]
    with Workspace.open(output, must_exist=False) as workspace, path.open("w", encoding="utf-8") as file:
        workspace.create_catalog()
        for number in range(documents):
            which = dice.randrange(len(texts))
            paragraphs = [paragraph(texts[which]) for _ in range(CHUNKS_A_DOCUMENT)]
            subject, details = noise.choice(real[which]), noise.choice(real[which], (2, CHUNKS_A_DOCUMENT))
            drawn = subject + details[0] + details[1] / 2 + noise.normal(0, _NOISE, details[0].shape)
            drawn = (drawn / np.linalg.norm(drawn, axis=1, keepdims=True)).astype("<f4")
            keys = (vectors.key(model, each) for each in paragraphs)
            vectors.save(workspace.catalog, dict(zip(keys, map(np.ndarray.tobytes, drawn), strict=True)))
            own = {"team": f"t{number % 100}", "site": dice.choice(["busan", "seoul"])}
            own["signed"] = str(_FIRST_DAY + timedelta(dice.randrange(_DAYS)))
            print(json.dumps({"id": str(number), "text": "\n\n".join(paragraphs), **own}), file=file)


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
    sets = [LabelledSet(options.corpus / "retrieval" / name) for name in ("autorag_ko", "cranfield_en")]
    texts = [" ".join(word for _, text in each.corpus() for word in text.split()) for each in sets]
    queries = [question.text for each in sets for question in each.questions[: _QUERIES // len(sets)]]
    with ExitStack() as stack:
        work = options.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, server in {"pgvector": servers.Postgres, "opensearch": servers.OpenSearch}.items():
            if name in stores and not options.work:
                os.environ.update(stack.enter_context(server()).environment())
        if not (work / "rows.jsonl").exists():
            write_manifest(texts, work / "rows.jsonl", work / "index", documents)
            settings = {"stores": stores, "artifacts": "assets"}
            docbeam.ingest(manifest=work / "rows.jsonl", output=work / "index", settings=settings)
        for store in stores:
            settings = {"search.store": store, "search.min_score": "0"}
            with docbeam.open_index(work / "index", settings=settings) as index:
                print(json.dumps(measure(index, store, queries, documents)), flush=True)


if __name__ == "__main__":
    main()
