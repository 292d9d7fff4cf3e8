"""Scores search on a labelled corpus, through the real ingest and search.

    python -m benchmarks.search_quality CORPUS WORK_DIR [--rerank] [--set KEY=VALUE]

Prints one JSON line for each BEIR folder under CORPUS/retrieval, and one for the questions of
CORPUS/korean/reports_qa.jsonl, asked of the PDFs in CORPUS/korean/reports. WORK_DIR keeps the indexes, so
a second run embeds nothing.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import docbeam
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.evaluate import evaluate
from docbeam.retrieval.evaluate import metrics
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.text import canonical


def source_files(korean: Path, output: Path, settings: dict[str, str], rerank: bool) -> dict[str, Any]:
    """How often a question finds the file that it was written from."""
    report = docbeam.ingest(korean / "reports", output=output, settings=settings)
    lines = (korean / "reports_qa.jsonl").read_text(encoding="utf-8").splitlines()
    measures = []
    with docbeam.open_index(output, settings=settings) as index:
        for labelled in map(json.loads, lines):
            hits = index.search(labelled["question"], rerank=rerank, one_per_document=True).hits
            wanted = {canonical(str(korean / labelled["file"])): 1}
            measures.append(metrics.measure([canonical(hit.source) for hit in hits], wanted))
    documents = report.documents.indexed + report.documents.unchanged
    return metrics.average(measures) | {"queries": len(measures), "documents": documents}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rerank", action="store_true")
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    corpus, settings = options.corpus.absolute(), dict(pair.split("=", 1) for pair in options.set)
    for folder in sorted(path.parent for path in corpus.glob("retrieval/*/corpus.jsonl")):
        with Workspace.open(
            options.work / folder.name, Choices(None, settings), must_exist=False
        ) as workspace:
            scores = evaluate(workspace, LabelledSet(folder), rerank=options.rerank)
        print(json.dumps({"set": folder.name, **scores}), flush=True)
    scores = source_files(corpus / "korean", options.work / "reports_qa", settings, options.rerank)
    print(json.dumps({"set": "reports_qa", **scores}))


if __name__ == "__main__":
    main()
