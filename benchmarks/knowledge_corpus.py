"""Measures the knowledge graphs of real papers and reports, and draws samples of them to be labelled.

    python -m benchmarks.knowledge_corpus CORPUS WORK_DIR [--sample triples|names|pairs|citations] [--seed 0]

Each query of `other_names.jsonl` uses another name for a term of one file. A chunk of that file is relevant
if it holds the term. WORK_DIR keeps the index, so a second run embeds nothing.
"""

import argparse
import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import docbeam
from docbeam.backends.catalog import documents, graphs, units
from docbeam.backends.catalog.graphs import StoredGraph
from docbeam.schemas.graph import name_key

_FOLDERS = ("papers", "korean/papers", "korean/reports", "genres")
_QUERIES = [json.loads(line) for line in Path(__file__).with_name("other_names.jsonl").open(encoding="utf-8")]


def is_useful(stored: StoredGraph) -> bool:
    concepts = sum(each.type == "concept" for each in stored.graph.entities)
    return concepts >= 5 and len(stored.graph.triples) >= 3


def other_names(index: docbeam.Index, ids: dict[str, str]) -> float:
    """Return nDCG@10 over chunks."""
    catalog, generation, scores = index.workspace.catalog, index.workspace.serving().id, []
    for each in _QUERIES:
        name, term = ids[each["file"]], name_key(each["term"])
        own = units.of_documents(catalog, generation, [name])[name]
        relevant = sum(unit.kind == "chunk" and term in name_key(unit.text) for unit in own)
        hits = index.search(each["query"]).hits
        gains = [hit.document_id == name and term in name_key(hit.passage) for hit in hits]
        ideal = sum(1 / math.log2(rank + 2) for rank in range(min(relevant, 10))) or 1
        scores.append(sum(gain / math.log2(rank + 2) for rank, gain in enumerate(gains)) / ideal)
    return round(fmean(scores), 3)


def to_label(kind: str, stored: StoredGraph) -> Iterator[tuple[str, ...]]:
    graph = stored.graph
    if kind == "triples":
        yield from ((each.subject, each.predicate, each.object, each.evidence.text) for each in graph.triples)
    elif kind == "names":
        yield from (
            (each.type, each.name) for each in graph.entities if each.type in ("person", "organization")
        )
    elif kind == "pairs":
        yield from ((each.name, each.alias) for each in graph.aliases)
    else:
        yield from ((each.document_id, each.evidence.text) for each in stored.cites)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sample", choices=["triples", "names", "pairs", "citations"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    files = [file for folder in _FOLDERS for file in sorted((options.corpus / folder).glob("*.pdf"))]
    docbeam.ingest(*files, output=options.work, settings={"knowledge.enabled": True})
    with docbeam.open_index(options.work) as index:
        catalog, generation = index.workspace.catalog, index.workspace.serving().id
        sources = {each.document_id: Path(each.source) for each in documents.page(catalog, generation)}
        stored = {name: graphs.current(catalog, generation, name) for name in sources}
    if options.sample:
        rows = [row for each in stored.values() for row in to_label(options.sample, each)]
        for row in random.Random(options.seed).sample(rows, min(100, len(rows))):
            print(" | ".join(" ".join(cell.split()) for cell in row))
        return
    for folder in _FOLDERS:
        own = [
            stored[name]
            for name, source in sources.items()
            if source.parent == options.corpus.absolute() / folder
        ]
        print(f"{folder}: {sum(map(is_useful, own))} of {len(own)} have five concepts and three edges")
    for expand in (False, True):
        with docbeam.open_index(options.work, settings={"search.expand": expand}) as index:
            score = other_names(index, {source.name: name for name, source in sources.items()})
        print(f"other names, search.expand={expand}: nDCG@10 {score}")


if __name__ == "__main__":
    main()
