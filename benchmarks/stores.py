"""Ranking parity and write speed of the search stores, on real servers that it starts itself.

    python -m benchmarks.stores CORPUS [--work DIR] [--only parity|writing]

CORPUS holds `papers/` and `retrieval/autorag_ko/`. Each is embedded once; `--work` keeps that.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil
from msgspec.structs import replace
from opensearchpy import helpers

import docbeam
from docbeam.backends import postgres
from docbeam.backends.catalog import claims, documents, vectors
from docbeam.backends.profile import Choices
from docbeam.backends.stores.opensearch import client, layout
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.evaluate import evaluate
from docbeam.pipeline.run import lifecycle
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.jobs import ChunkSet
from docbeam.transforms.commit import committer
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.stages import CommitDocuments
from tests import servers, steps

STORES = ["local", "pgvector", "opensearch", "qdrant"]
_CATALOG_TABLES = ["documents", "document_metadata", "document_chunks", "document_units"]
_WARM_UPS, _ROUNDS = 3, 7

Load = Callable[[], object]


def parity(labelled: LabelledSet, work: Path) -> None:
    with Workspace.open(work / labelled.folder.name, must_exist=False) as workspace:
        evaluate(workspace, labelled)
    with _copy_of(work / labelled.folder.name) as output:
        for store in STORES:
            # The first turn fills every store from the catalog's cached vectors.
            with Workspace.open(output, Choices(overrides={"stores": STORES, "search.store": store})) as each:
                scores = evaluate(each, labelled)
            print(
                f"{store:11} nDCG@10 {scores['ndcg@10']:.4f}  recall@10 {scores['recall@10']:.4f}", flush=True
            )


def writing(papers: Path, work: Path) -> None:
    docbeam.ingest(papers, output=work / "papers")
    with _copy_of(work / "papers") as output, Workspace.open(output) as workspace:
        worker = steps.start_worker(workspace, force="chunk")
        stored = documents.page(workspace.catalog, workspace.serving().id)
        chunk_sets = [steps.prepare(worker, each.source) for each in stored]
    print(f"{len(chunk_sets)} documents, {sum(len(each.vectors) for each in chunk_sets):,} units")
    for catalog, store, bare in (
        ("postgresql", "pgvector", _bare_copy),
        ("sqlite", "opensearch", _bare_bulk),
    ):
        rounds = []
        for _ in range(_WARM_UPS + _ROUNDS):
            with _claimed(chunk_sets, catalog, store) as (worker, claimed):
                ours = _seconds(lambda: _commit(worker, claimed))
                with bare(worker, claimed) as load:
                    rounds.append((*ours, *_seconds(load)))
        wall, cpu, bare_wall, bare_cpu = map(statistics.median, zip(*rounds[_WARM_UPS:], strict=True))
        print(
            f"{store:11} write stage {wall:.2f} s, bare {bare_wall:.2f} s, ratio {bare_wall / wall:.2f}; "
            f"CPU with the server's {cpu:.2f} s, bare {bare_cpu:.2f} s, ratio {bare_cpu / cpu:.2f}",
            flush=True,
        )


@contextmanager
def _copy_of(output: Path) -> Iterator[Path]:
    """Puts the folder back afterwards, since what it learns of the servers ends with them."""
    with tempfile.TemporaryDirectory() as folder:
        saved = shutil.copytree(output, Path(folder, "saved"))
        try:
            yield output
        finally:
            shutil.rmtree(output)
            shutil.move(saved, output)


@contextmanager
def _claimed(
    chunk_sets: list[ChunkSet], catalog: str, store: str
) -> Iterator[tuple[Runtime, list[ChunkSet]]]:
    """An empty index, with the documents claimed and their vectors cached: all that precedes the stage."""
    choices = Choices(overrides={"catalog": catalog, "stores": store, "index": f"b{uuid.uuid4().hex[:8]}"})
    with (
        tempfile.TemporaryDirectory() as output,
        Workspace.open(output, choices, must_exist=False) as workspace,
    ):
        generation = lifecycle.target_generation(workspace, rebuild=False)
        worker, claimed = steps.start_worker(workspace), []
        for each in chunk_sets:
            keys = [vectors.key(generation.model, text) for text in each.texts]
            vectors.save(workspace.catalog, dict(zip(keys, each.vectors, strict=True)))
            old = each.claim
            version = claims.Version(old.ref, old.content_hash, old.fingerprint)
            [(claim, _)] = claims.claim(workspace.catalog, worker.run, [version])
            claimed.append(replace(each, claim=claim))
        yield worker, claimed
        workspace.indexes(generation)[store].drop(generation)


def _commit(worker: Runtime, chunk_sets: list[ChunkSet]) -> None:
    limits, batch = CommitDocuments.batching, list[ChunkSet]()
    for each in chunk_sets:
        batch.append(each)
        if sum(map(limits.element_size, batch)) >= limits.max_size or each is chunk_sets[-1]:
            assert {outcome.status for outcome in worker.committer.commit(batch)} == {"indexed"}
            batch = []


@contextmanager
def _bare_copy(worker: Runtime, _: list[ChunkSet]) -> Iterator[Load]:
    """The rows that the stage has just written, as ready-made binary COPY data, into the emptied tables."""
    generation = worker.run.generation
    tables = [*_CATALOG_TABLES, f'"{generation.name}"']
    with postgres.connect() as db:
        db.autocommit = False
        db.execute(f"SET search_path TO docbeam_{generation.settings.index}, public")
        dumps = {}
        for table in tables:
            with db.cursor().copy(f"COPY {table} TO STDOUT (FORMAT BINARY)") as copy:
                dumps[table] = b"".join(copy)
        db.execute(f"TRUNCATE {', '.join(tables)} CASCADE")
        db.commit()

        def load() -> None:
            for table, dump in dumps.items():
                with db.cursor().copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
                    copy.write(dump)
            db.commit()

        yield load


@contextmanager
def _bare_bulk(worker: Runtime, chunk_sets: list[ChunkSet]) -> Iterator[Load]:
    """The same documents, ready-made, through the client's bulk helper into an index made anew."""
    generation = worker.run.generation
    store = worker.workspace.server_stores(generation.settings)["opensearch"]
    store.drop(generation)
    store.create(generation)
    actions: list[dict[str, Any]] = [
        {
            "_index": generation.name,
            "_id": layout.unit_id(unit.key),
            "_source": layout.source(unit, knn=False),
        }
        for each in chunk_sets
        for unit in committer.search_units(each)
    ]
    with client.connect(1) as opensearch:
        yield lambda: (helpers.bulk(opensearch, actions), opensearch.indices.refresh(index=generation.name))


def _seconds(load: Load) -> tuple[float, float]:
    """On the clock, and of CPU in this process and the servers."""

    def cpu() -> float:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return sum(sum(times[:4]) for each in processes if (times := _cpu_times(each)))

    used, started = cpu(), time.perf_counter()
    load()
    return time.perf_counter() - started, cpu() - used


def _cpu_times(process: psutil.Process) -> Any:
    try:
        return process.cpu_times()
    except psutil.NoSuchProcess:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--only", choices=["parity", "writing"])
    parser.add_argument("--set-name", default="autorag_ko", help="another folder under retrieval/")
    options = parser.parse_args()
    os.environ.pop("DOCBEAM_QDRANT_URL", None)
    with ExitStack() as stack:
        work = options.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for server in (servers.Postgres(), servers.OpenSearch()):
            os.environ.update(stack.enter_context(server).environment())
        if options.only != "writing":
            parity(LabelledSet(options.corpus / "retrieval" / options.set_name), work)
        if options.only != "parity":
            writing(options.corpus / "papers", work)


if __name__ == "__main__":
    main()
