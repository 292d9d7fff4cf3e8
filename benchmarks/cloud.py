"""Commits from many workers that are far from their servers, beside the last release in the same run.

    python -m tests.servers install && python -m tests.upgrade.release
    python -m benchmarks.cloud [--workers 8] [--round-trip-ms 20] [--documents 4000]

Each worker is a process that runs the public stages on its share of short documents. A delaying proxy stands
between it and real PostgreSQL and OpenSearch, and the embedding endpoint answers at once. The clock runs from
the moment that every worker has indexed one document to warm up, until the last is done.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from benchmarks.delay_proxy import DelayProxy
from tests import servers
from tests.project import prose
from tests.retrieval.model_server import ModelServer
from tests.upgrade import release

_DRIVER = """
import docbeam, pickle, sys
settings = dict(pair.split("=", 1) for pair in sys.argv[2:])
with docbeam.open_run(f"{sys.argv[1]}/out", settings=settings) as run:
    with open(f"{sys.argv[1]}/run", "wb") as file:
        pickle.dump(run, file)
    print(flush=True)
    input()
"""
_WORKER = """
import apache_beam as beam, pickle, sys
from docbeam.transforms import stages
run = pickle.load(open(f"{sys.argv[1]}/run", "rb"))
for source in sys.argv[2:]:
    with beam.Pipeline("FnApiRunner") as pipeline:
        refs = pipeline | beam.Create([source]) | stages.ListDocuments(run) | stages.SkipUnchanged(run)
        refs | stages.IndexDocuments(run)
    print(flush=True)
    input()
"""


class Result(NamedTuple):
    per_second: float
    round_trips: float  # to the catalog, for each document
    connections: float  # at most, for each process
    files: float  # in the output, for each document
    catalog_kb: float  # for each document


class Servers(NamedTuple):
    postgres: servers.Postgres
    opensearch: servers.OpenSearch
    models: ModelServer


def measure(python: str, running: Servers, options: argparse.Namespace, count: int, *settings: str) -> Result:
    postgres, name = running.postgres, f"b{uuid.uuid4().hex[:8]}"
    postgres.execute(f"CREATE DATABASE {name}")
    catalog, store = (DelayProxy(each.port, options.round_trip_ms / 1000) for each in running[:2])
    environment = os.environ | {
        "DOCBEAM_DSN": postgres.dsn(name).replace(f":{postgres.port}/", f":{catalog.port}/"),
        "DOCBEAM_OPENSEARCH_URL": f"http://127.0.0.1:{store.port}",
    }

    def start(program: str, *arguments: object) -> subprocess.Popen[bytes]:
        command = [python, "-P", "-c", program, *map(str, arguments)]
        return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for number in range(count + options.workers):
            share = work / f"{'warm' if number >= count else 'docs'}{number % options.workers}"
            share.mkdir(exist_ok=True)
            (share / f"{number}.txt").write_text(prose(number, paragraphs=1))
        chosen = ["catalog=postgresql", "stores=opensearch", f"index={name}", "workers=4", *settings]
        driver = start(_DRIVER, work, "embed.model=words", f"embed.url={running.models.url}", *chosen)
        _wait([driver])
        workers = [start(_WORKER, work, work / f"warm{n}", work / f"docs{n}") for n in range(options.workers)]
        _wait(workers)
        started, trips = time.monotonic(), catalog.round_trips
        _go_on(workers)
        _wait(workers)
        seconds, trips = time.monotonic() - started, catalog.round_trips - trips
        _go_on([*workers, driver])
        assert not any(process.wait() for process in (*workers, driver))
        total = count + options.workers
        assert postgres.execute(f"SELECT count(*) FROM docbeam_{name}.documents", database=name) == [(total,)]
        files = sum(1 for path in (work / "out").glob("*/**/*") if path.is_file())
    [(size,)] = postgres.execute(
        "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables", database=name
    )
    connections = catalog.most_connections / (options.workers + 1)
    return Result(count / seconds, trips / count, connections, files / total, float(size) / total / 1000)


def _wait(processes: list[subprocess.Popen[bytes]]) -> None:
    assert all(process.stdout and process.stdout.readline() for process in processes)


def _go_on(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        assert process.stdin
        process.stdin.write(b"\n")
        process.stdin.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--round-trip-ms", type=float, default=20)
    parser.add_argument("--documents", type=int, default=4000, help="the release gets a fifth of them")
    options = parser.parse_args()
    release.require()
    with servers.Postgres() as postgres, servers.OpenSearch() as opensearch:
        running, count = Servers(postgres, opensearch, ModelServer()), options.documents
        baseline = None
        for label, python, documents, settings in (
            ("the release", str(release.PYTHON), count // 5, []),
            ("today", sys.executable, count, []),
            ("artifacts=assets", sys.executable, count, ["artifacts=assets"]),
        ):
            result = measure(python, running, options, documents, *settings)
            baseline = baseline or result.per_second
            print(
                f"{label:17} {result.per_second:6.1f} documents/s ({result.per_second / baseline:4.1f}x), "
                f"{result.round_trips:5.2f} round trips, {result.files:.0f} files and "
                f"{result.catalog_kb:.1f} kB of catalog each; {result.connections:.1f} connections a process",
                flush=True,
            )


if __name__ == "__main__":
    main()
