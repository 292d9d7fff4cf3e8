"""docbeam beside LangChain, LlamaIndex and the bare model, and its parser beside three others.

    python -m benchmarks.peers CORPUS

The peers are installed in an environment of their own. Every figure is of a whole process, and
all models are fetched and prepared ahead of the clock. It needs an idle machine.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.bare import measure_bare_model, stored_chunks
from benchmarks.measure import Measured, docbeam, measure, measure_median
from benchmarks.peers import corpus, model
from benchmarks.peers.parsers import PARSERS
from docbeam.backends.models.embedding import load_embedder
from docbeam.schemas.settings import EmbedSettings, Settings

_CALL = "import pkgutil, sys; pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:])"
_COMPARED, _QUERIES = 400, 50

Command = list[str]


class Contender(NamedTuple):
    ingest: Command
    search: Callable[..., Command]


def call(python: Path | str, function: str, *arguments: object) -> Command:
    return [str(python), "-c", _CALL, f"benchmarks.peers.{function}", *map(str, arguments)]


def install_peers(environment: Path) -> Path:
    python, wanted = environment / "bin/python", Path(__file__).with_name("requirements.txt")
    if not python.exists():
        venv.create(environment, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
    if not (environment / "int8/onnx/model_int8.onnx").exists():
        measure(call(python, "model:quantise", environment / "int8"))
    return python


def show(title: str, runs: dict[str, Measured]) -> None:
    print(f"\n{title}")
    for name, run in runs.items():
        ratio = run.seconds / runs["docbeam"].seconds
        print(
            f"  {name:24}{run.seconds:7.1f} s {ratio:7.2f}x docbeam's {run.peak_mb:7.0f} MB at peak",
            flush=True,
        )


def show_cosines(rows: list[dict], python: Path, int8: Path, work: Path) -> None:
    """To sentence-transformers' fp32 vectors, for chunks so short that it cuts nothing off."""
    ours = load_embedder(EmbedSettings(model=model.NAME))
    short = [row for row in rows if not row["context"] and len(ours.windows(row["text"])) == 1]
    sample = random.Random(0).sample(short, min(_COMPARED, len(short)))
    (work / "sample.json").write_text(json.dumps([row["text"] for row in sample]))

    def theirs(which: object) -> np.ndarray:
        measure(call(python, "model:encode", which, work / "sample.json", work / "vectors.npy"))
        return np.load(work / "vectors.npy")

    exact = theirs(model.NAME)
    print(f"\nCosine to fp32, {len(sample)} chunks")
    for name, vectors in (
        ("docbeam", [row["embedding"] for row in sample]),
        ("their ONNX int8", theirs(int8)),
    ):
        cosines = (np.array(vectors) * exact).sum(axis=1)
        print(f"  {name:24}mean {cosines.mean():.4f}, least {cosines.min():.4f}", flush=True)


def first_ingest(python: Path, int8: Path, work: Path) -> tuple[dict[str, Contender], list[dict]]:
    def peer(module: str, which: object, output: str) -> Contender:
        ingest = call(python, f"{module}:ingest", which, work / "pdfs", work / output)
        return Contender(ingest, partial(call, python, f"{module}:search", which, work / output))

    ours = docbeam("ingest", work / "pdfs", "-o", work / "docbeam", f"--set=embed.model={model.NAME}")
    contenders = {
        "docbeam": Contender(ours, partial(call, sys.executable, "with_docbeam:search", work / "docbeam"))
    }
    runs = {"docbeam": measure(ours)}
    report, rows = (
        json.loads((work / "docbeam/FINAL_REPORT.json").read_text()),
        stored_chunks(work / "docbeam"),
    )
    runs["bare model"] = measure_bare_model(rows, model.NAME)
    show_cosines(rows, python, int8, work)

    modules = {"LangChain": "with_langchain", "LlamaIndex": "with_llama_index"}
    for name, module in modules.items():
        contenders[name] = peer(module, model.NAME, name)
        runs[name] = measure(contenders[name].ingest)
    faster = min(modules, key=lambda name: runs[name].seconds)
    contenders[f"{faster}, ONNX int8"] = quantised = peer(modules[faster], int8, "int8")
    runs[f"{faster}, ONNX int8"] = measure(quantised.ingest)
    show(f"First ingest: {report['documents']['indexed']} files, {report['segments']} pages", runs)
    return contenders, rows


def compare_search(contenders: dict[str, Contender], rows: list[dict]) -> None:
    wordy = [words for row in rows if len(words := row["text"].split()) > 30]
    queries = [" ".join(words[10:18]) for words in random.Random(0).sample(wordy, min(_QUERIES, len(wordy)))]
    show(
        "One search, from a cold start",
        measure_median({name: each.search(queries[0]) for name, each in contenders.items()}),
    )
    print(f"\nA search once warm, median of {len(queries)}")
    for name, each in contenders.items():
        print(f"  {name:24}{float(measure(each.search(*queries)).output.split()[-1]):7.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--environment", type=Path, default=Path(".venv-peers"), help="where the peers go")
    parser.add_argument("--files", type=int, help="take only so many, for a quick look")
    options = parser.parse_args()
    python, int8 = install_peers(options.environment.absolute()), options.environment.absolute() / "int8"
    load_embedder(EmbedSettings(model=model.NAME))
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        corpus.copy_documents(options.corpus, work / "pdfs", options.files)
        contenders, rows = first_ingest(python, int8, work)

        def rerun() -> dict[str, Measured]:
            return {name: measure(each.ingest) for name, each in contenders.items()}

        show("Rerun, nothing changed", rerun())
        show(f"Rerun, {corpus.edit_one_percent(work / 'pdfs')} edited", rerun())
        compare_search(contenders, rows)
        parsers = {
            name: call(python, "parsers:parse", name, work / "pdfs", Settings().cores) for name in PARSERS
        }
        parsers = {"docbeam": docbeam("parse", work / "pdfs"), **parsers}
        show("Parsing alone", measure_median(parsers))


if __name__ == "__main__":
    main()
