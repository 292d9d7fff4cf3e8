"""A first ingest beside LangChain and beside the bare model, each as a whole process.

    python -m benchmarks.ingest_speed CORPUS --peer-python PEERS/bin/python

PEERS is an environment with peer-requirements.txt installed.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.measure import docbeam, measure
from docbeam.backends.models.embedding import identify, load_embedder
from docbeam.backends.models.prepared import prepare
from docbeam.schemas.settings import Settings

PEER = str(Path(__file__).with_name("langchain_peer.py"))
PARTS = ("papers", "korean/papers", "korean/excerpts")
COMPARED = 400


def bare_model(texts_file: str) -> None:
    settings = Settings()
    embedder = load_embedder(settings.embed)
    with ThreadPoolExecutor(settings.cores) as threads:
        list(
            threads.map(
                embedder.embed_documents, ([text] for text in json.loads(Path(texts_file).read_text()))
            )
        )


def cosines(rows: list[dict], peer_python: str, work: Path) -> np.ndarray:
    """Of stored vectors to sentence-transformers', for chunks short enough that it cuts nothing off."""
    from docbeam.backends.models.sentence import SentenceModel

    model = SentenceModel(*prepare(Settings().embed.model, "int8"))
    short = [row for row in rows if not row["context"] and len(model.windows(row["text"])) == 1]
    sample = random.Random(0).sample(short, min(COMPARED, len(short)))
    (work / "sample.json").write_text(json.dumps([row["text"] for row in sample]))
    measure([peer_python, PEER, "encode", str(work / "sample.json"), str(work / "theirs.npy")])
    return (np.array([row["embedding"] for row in sample]) * np.load(work / "theirs.npy")).sum(axis=1)


def main() -> None:
    import pyarrow.parquet as pq

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer-python", help="without it, docbeam is measured against the bare model alone")
    options = parser.parse_args()
    identify(Settings().embed)  # fetched and prepared ahead of the clock
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "pdfs").mkdir()
        for pdf in (pdf for part in PARTS for pdf in (options.corpus / part).glob("*.pdf")):
            shutil.copy(pdf, work / "pdfs")
        runs = {"docbeam": measure(docbeam("ingest", work / "pdfs", "-o", work / "out"))}
        report = json.loads((work / "out/FINAL_REPORT.json").read_text())
        measure(docbeam("export", "--to", work, "-o", work / "out"))
        rows = pq.read_table(work / "chunks").to_pylist()
        (work / "texts.json").write_text(json.dumps([row["text"] for row in rows]))
        program = "import sys; from benchmarks.ingest_speed import bare_model; bare_model(sys.argv[1])"
        runs["bare model"] = measure([sys.executable, "-c", program, str(work / "texts.json")])
        print(f"{report['segments']} pages, {report['chunks']} chunks; stages: {report['stage_seconds']}")
        if options.peer_python:
            agreement = cosines(rows, options.peer_python, work)  # which also fetches the peer's model
            print(
                f"cosine, {len(agreement)} chunks: mean {agreement.mean():.4f}, least {agreement.min():.4f}"
            )
            runs["LangChain"] = measure(
                [options.peer_python, PEER, "ingest", str(work / "pdfs"), str(work / "faiss")]
            )
    for name, run in runs.items():
        print(
            f"{name:11}{run.seconds:7.1f} s {report['segments'] / run.seconds:6.2f} pages/s "
            f"{run.seconds / runs['docbeam'].seconds:6.2f}x docbeam's time {run.peak_mb:7.0f} MB at peak"
        )


if __name__ == "__main__":
    main()
