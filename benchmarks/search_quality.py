"""Scores search on a labelled corpus, through the real ingest and search.

    python -m benchmarks.search_quality CORPUS WORK_DIR [--rerank] [--set KEY=VALUE] [--only NAME]

Prints one JSON line for each of these:

- each BEIR folder under CORPUS/retrieval, and the translated queries of two of them, asked of both together.
  `lost` is the share of queries whose answer is among the first ten only with `search.min_score=0`, and
  `second_half` is nDCG@10 on the queries that no constant was chosen on;
- `off_topic`: the share of one set's queries that get no hit in another's documents;
- `reports_qa`: the questions of CORPUS/korean/reports_qa.jsonl, asked of the PDFs in CORPUS/korean/reports.

WORK_DIR keeps the indexes, so a second run embeds nothing.
"""

import argparse
import json
import shutil
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import Any

import docbeam
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.evaluate import index_set
from docbeam.retrieval.evaluate import metrics
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.schemas.text import canonical

# The set that is asked, its translated queries, and the set in their language that stands round it.
_ACROSS_LANGUAGES = {
    "en_to_autorag": ("autorag_ko", "queries_en.jsonl", "cranfield_en"),
    "ko_to_cranfield": ("cranfield_en", "queries_ko.jsonl", "autorag_ko"),
}
_SHARING_PASSAGES = {"ko_to_en", "strategy_ko"}


def mixed_set(sets: Path, folder: Path, asked: str, queries: str, around: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(sets / asked / queries, folder / "queries.jsonl")
    shutil.copyfile(sets / asked / "qrels.tsv", folder / "qrels.tsv")
    corpora = [(sets / name / "corpus.jsonl").read_bytes() for name in (asked, around)]
    (folder / "corpus.jsonl").write_bytes(b"\n".join(corpora))
    return folder


def labelled_set(
    labelled: LabelledSet, output: Path, settings: dict[str, str], rerank: bool
) -> dict[str, Any]:
    with Workspace.open(output, Choices(None, settings), must_exist=False) as workspace:
        ids, _ = index_set(workspace, labelled)

    def measure(settings: dict[str, str], rerank: bool) -> list[dict[str, float]]:
        with docbeam.open_index(output, settings=settings) as index:
            results = [index.search(each.text, rerank=rerank, one_per_document=True) for each in questions]
        return [
            metrics.measure([ids[hit.source] for hit in result.hits], question.grades)
            for result, question in zip(results, questions, strict=True)
        ]

    questions = labelled.questions
    measures, uncut = measure(settings, rerank), measure(settings | {"search.min_score": "0"}, False)
    lost = fmean(bool(full["mrr"] and not cut["mrr"]) for cut, full in zip(measures, uncut, strict=True))
    return metrics.average(measures) | {
        "second_half": metrics.average(measures[1::2])["ndcg@10"],
        "lost": round(lost, 4),
        "queries": len(measures),
        "documents": len(ids),
    }


def off_topic(sets: dict[str, LabelledSet], work: Path, settings: dict[str, str]) -> dict[str, float]:
    shares = {}
    for asked, indexed in permutations(sets, 2):
        if {asked, indexed} != _SHARING_PASSAGES:
            with docbeam.open_index(work / indexed, settings=settings) as index:
                empty = [not index.search(each.text).hits for each in sets[asked].questions]
            shares[f"{asked} of {indexed}"] = round(fmean(empty), 3)
    return {"mean": round(fmean(shares.values()), 3), **shares}


def source_files(korean: Path, output: Path, settings: dict[str, str], rerank: bool) -> dict[str, Any]:
    """Measure how often a question finds the file that it was written from."""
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
    parser.add_argument("--only", action="append", help="repeatable; off_topic needs the sets' indexes")
    options = parser.parse_args()
    corpus, settings = options.corpus.absolute(), dict(pair.split("=", 1) for pair in options.set)
    work, folder = options.work.absolute(), corpus / "retrieval"

    def report(name: str, measure: Any, *arguments: Any) -> None:
        if not options.only or name in options.only:
            print(json.dumps({"set": name, **measure(*arguments)}), flush=True)

    sets = {path.parent.name: LabelledSet(path.parent) for path in sorted(folder.glob("*/corpus.jsonl"))}
    mixed = {
        name: LabelledSet(mixed_set(folder, work / "sets" / name, *parts))
        for name, parts in _ACROSS_LANGUAGES.items()
    }
    for name, labelled in (sets | mixed).items():
        report(name, labelled_set, labelled, work / name, settings, options.rerank)
    report("off_topic", off_topic, sets, work, settings)
    report("reports_qa", source_files, corpus / "korean", work / "reports_qa", settings, options.rerank)


if __name__ == "__main__":
    main()
