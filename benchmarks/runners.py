"""Dask's balance on uneven documents, and how promptly and cheaply `--watch` works.

python -m benchmarks.runners dask      needs the test servers: python -m tests.servers install
python -m benchmarks.runners watch CORPUS
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import pypdfium2

from benchmarks.measure import docbeam, measure, memory_mb
from docbeam.backends.catalog import documents, runs
from docbeam.backends.models.embedding import identify
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.settings import Settings
from tests import servers
from tests.dask_cluster import dask_cluster
from tests.project import prose, wait_for

SHARES = """
    SELECT sum(length(text))::float FROM jobs JOIN documents USING (generation, document_id) GROUP BY worker
"""


def dask(work: Path, _: Path | None) -> None:
    """Two documents hold half of the text, and the smallest is a hundredth of the largest."""
    (work / "docs").mkdir()
    sizes = [130, 90, 40, 30, 20, 15, 10, 10, *[4] * 15, *[1] * 40]
    random.Random(0).shuffle(sizes)
    for number, paragraphs in enumerate(sizes):
        (work / f"docs/{number}.txt").write_text(prose(number, 3 * paragraphs, sentences=7))
    seconds = {}
    with servers.Postgres() as postgres, servers.OpenSearch() as opensearch:
        for workers in (1, 2):
            name = f"workers{workers}"
            postgres.execute(f"CREATE DATABASE {name}")
            os.environ |= {"DOCBEAM_DSN": postgres.dsn(name), "DOCBEAM_OPENSEARCH_URL": opensearch.url}
            (work / name).mkdir()
            with dask_cluster(work / name, workers) as address:
                shared = ["--catalog=postgresql", "--store=opensearch", "-o", work / name / "out"]
                runner = ["--runner=DaskRunner", f"--dask_client_address={address}"]
                seconds[workers] = measure(docbeam("ingest", work / "docs", *shared, *runner)).seconds
            done = [row[0] for row in postgres.execute(SHARES, database=name)]
            print(
                f"{workers} worker(s): {seconds[workers]:.1f} s; the busiest did {max(done) / sum(done):.0%}"
            )
    print(f"two are {seconds[1] / seconds[2]:.2f}x as fast as one")


def watch(work: Path, corpus: Path | None) -> None:
    inbox, output = work / "inbox", work / "out"
    inbox.mkdir()
    pdfs = sorted((corpus or Path()).glob("papers/*.pdf"))
    ten_pages = [path for path in pdfs if len(pypdfium2.PdfDocument(path)) == 10][:3]
    with psutil.Popen(
        docbeam("ingest", inbox, "--watch", "-o", output), stderr=subprocess.DEVNULL
    ) as process:
        wait_for((output / "run_config.json").exists)
        with Workspace.open(output) as workspace:

            def arrived(count: int) -> None:
                wait_for(lambda: documents.totals(workspace.catalog, 1)["documents"] == count, 600)

            (inbox / "first.txt").write_text("The watch is up.")
            arrived(1)
            searcher = Searcher(workspace)
            searcher.search("watch")
            started = time.perf_counter()
            for count, pdf in enumerate(ten_pages, 2):
                shutil.copy(pdf, inbox)
                arrived(count)
                assert any(hit.source.endswith(pdf.name) for hit in searcher.search("abstract we", k=50).hits)
            waited = (time.perf_counter() - started) / len(ten_pages)
            own = _stage_seconds(workspace) / len(ten_pages)
            print(
                f"a ten-page PDF: searchable after {waited:.1f} s, of which {own:.1f} s is its own processing"
            )
            for number in range(2000):
                (inbox / f"{number}.txt").write_text(f"Arrival {number}.")
                if number % 100 == 99:
                    arrived(2 + len(ten_pages) + number)
                if number % 500 == 499:
                    print(f"{number + 1:,} arrivals: {memory_mb(process):.0f} MB")
        time.sleep(2)
        before = sum(process.cpu_times()[:2])
        time.sleep(20)
        print(f"idle: {(sum(process.cpu_times()[:2]) - before) / 20:.1%} of a core")
        process.terminate()
    assert json.loads((output / "FINAL_REPORT.json").read_text())["documents"]["failed"] == 0


def _stage_seconds(workspace: Workspace) -> float:
    """So far in the watch. Embedding is summed over the threads that shared it."""
    time.sleep(1)
    counters = runs.counters(workspace.catalog, runs.recent(workspace.catalog)[0].id)
    seconds = {name: value for name, value in counters.items() if name.startswith("seconds:")}
    return seconds.pop("seconds:embed") / workspace.settings.cores + sum(seconds.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["dask", "watch"])
    parser.add_argument("corpus", type=Path, nargs="?")
    options = parser.parse_args()
    identify(Settings().embed)  # fetched and prepared ahead of the clock
    with tempfile.TemporaryDirectory() as folder:
        {"dask": dask, "watch": watch}[options.what](Path(folder), options.corpus)


if __name__ == "__main__":
    main()
