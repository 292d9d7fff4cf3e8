"""Ingest on corpora of each shape beside the bare model, and one small file through each interface.

python -m benchmarks.shapes CORPUS
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from statistics import median

import requests

import docbeam as library
from benchmarks.bare import measure_bare_model, stored_chunks
from benchmarks.measure import docbeam, measure, serving
from docbeam.retrieval.evaluate.beir import LabelledSet

_ROUNDS = 5


def shapes(corpus: Path) -> dict[str, Iterable[Path | str]]:
    """Files to copy, or texts to write."""

    def texts(name: str, count: int) -> list[str]:
        return [text for _, text in islice(LabelledSet(corpus / "retrieval" / name).corpus(), count)]

    english = texts("cranfield_en", 1000)
    return {
        "PDF, tables": corpus.glob("icdar2013/*.pdf"),
        "PDF, Korean reports": sorted(corpus.glob("korean/reports/*.pdf"))[:6],
        "DOCX": [*corpus.glob("office/*.docx"), *corpus.glob("korean/docx/*.docx")],
        "text, Korean": texts("autorag_ko", 250),
        "text, English": english,
        "the same in one file": ["\n\n".join(english)],
        "one sentence a file": [part for text in english for part in text.split(" . ") if part.strip()][
            :3000
        ],
    }


def against_the_model(name: str, documents: Iterable[Path | str], folder: Path) -> None:
    (folder / "in").mkdir(parents=True)
    for number, each in enumerate(documents):
        if isinstance(each, Path):
            shutil.copy(each, folder / "in")
        else:
            (folder / f"in/{number}.txt").write_text(each)
    ours = measure(docbeam("ingest", folder / "in", "-o", folder / "out"))
    bare = measure_bare_model(chunks := stored_chunks(folder / "out"))
    print(
        f"{name:22}{number + 1:6,} files {len(chunks):6,} chunks {ours.seconds:6.1f} s, "
        f"{ours.seconds / bare.seconds:5.2f}x the bare model's {bare.seconds:5.1f} s, {ours.peak_mb:5.0f} MB",
        flush=True,
    )


def each_interface(corpus: Path, work: Path) -> None:
    """Each round has a new text, so that no cache serves it. The first round is not counted."""
    texts = (
        text for _, text in LabelledSet(corpus / "retrieval/cranfield_en").corpus() if 600 < len(text) < 1000
    )
    path, output = work / "small.txt", work / "small"

    def show(name: str, ingest: Callable[[], object]) -> None:
        taken = []
        for text in islice(texts, 1 + _ROUNDS):
            path.write_text(text)
            started = time.perf_counter()
            ingest()
            taken.append(time.perf_counter() - started)
        print(f"one small file, {name:24}{median(taken[1:]):5.2f} s", flush=True)

    def upload(url: str) -> None:
        job = requests.post(f"{url}/documents", files={"file": (path.name, path.read_bytes())}).json()
        while (state := requests.get(f"{url}/jobs/{job['job_id']}").json()["state"]) != "done":
            assert state != "failed"
            time.sleep(0.02)

    show("CLI", lambda: measure(docbeam("ingest", path, "-o", output)))
    show("Python, a later call", lambda: library.ingest(path, output=output))
    with serving(output) as url:
        show("HTTP, until searchable", lambda: upload(url))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    with tempfile.TemporaryDirectory() as folder:
        each_interface(corpus, Path(folder))
        for name, documents in shapes(corpus).items():
            against_the_model(name, documents, Path(folder, name))


if __name__ == "__main__":
    main()
