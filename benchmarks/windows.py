"""The default model with shorter windows, over which longer chunks are averaged: time against nDCG@10.

python -m benchmarks.windows CORPUS [--windows 512 256 128]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from benchmarks.search_quality import labelled_set
from docbeam.backends.models.checkpoint import Checkpoint
from docbeam.backends.models.embedding import load_embedder
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.settings import EmbedSettings

_CONFIG = "sentence_bert_config.json"


def model_with(window: int, folder: Path) -> str:
    original = Checkpoint(EmbedSettings().model)
    folder.mkdir()
    for file in original.folder.iterdir():
        if file.name != _CONFIG:
            (folder / file.name).symlink_to(file)
    (folder / _CONFIG).write_text(json.dumps(original.json(_CONFIG) | {"max_seq_length": window}))
    load_embedder(EmbedSettings(str(folder)))  # ahead of the clock
    return str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--windows", type=int, nargs="+", default=[512, 256, 128])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for window in options.windows:
            settings = {"embed.model": model_with(window, Path(work, f"model-{window}"))}
            for name in ("autorag_ko", "cranfield_en"):
                labelled, started = LabelledSet(options.corpus / "retrieval" / name), time.process_time()
                ndcg = labelled_set(labelled, Path(work, f"{name}-{window}"), settings, False)["ndcg@10"]
                seconds = time.process_time() - started
                print(f"{window:4} {name:14} nDCG@10 {ndcg:.3f} in {seconds:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()
