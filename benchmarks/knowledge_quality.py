"""Scores the local extractor on public labelled sets. None of them is trained on.

python -m benchmarks.knowledge_quality wikigold wikigold.conll.txt
python -m benchmarks.knowledge_quality klue klue-ner-v1.1_dev.tsv --skip 500
python -m benchmarks.knowledge_quality re3d RE3D_FOLDER
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from docbeam.schemas.graph import Entity, Graph
from docbeam.schemas.settings import ChunkSettings, KnowledgeSettings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.enrich.knowledge.graph import build_graph
from docbeam.transforms.enrich.knowledge.local import extract
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment

Labelled = tuple[str, set[tuple[int, int, str]]]

MODEL = KnowledgeSettings().model
TYPES = {
    "PER": "person",
    "PS": "person",
    "ORG": "organization",
    "OG": "organization",
    "LOC": "place",
    "LC": "place",
}


def sentences(path: Path, column_gap: str, word_gap: str) -> Iterator[Labelled]:
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        rows = [
            line.rsplit(column_gap, 1) for line in block.split("\n") if line and not line.startswith("##")
        ]
        text, names, open_kind = "", list[tuple[int, int, str]](), ""
        for word, label in rows:
            place, _, kind = label.partition("-")
            if kind in TYPES:
                start = names.pop()[0] if kind == open_kind and place == "I" else len(text)
                names.append((start, len(text) + len(word), TYPES[kind]))
            text, open_kind = text + word + word_gap, kind
        if text and not text.startswith("-DOCSTART-"):
            yield text, set(names)


def scores(right: int, found: int, wanted: int) -> dict[str, float]:
    shares = {"precision": right / found, "recall": right / wanted, "f1": 2 * right / (found + wanted)}
    return {name: round(share, 3) for name, share in shares.items()}


def graph_of(text: str) -> Graph:
    """Return the graph of a document that is this one paragraph."""
    document = assemble(Draft("text/plain", [DraftSegment([DraftBlock("paragraph", text)])]), "a.txt", None)
    chunks = chunk_document(document, ChunkSettings())
    return build_graph(document, chunks, extract(document.text, MODEL), "local")


def score_names(labelled: Iterable[Labelled]) -> dict[str, Any]:
    typed = spans = found = wanted = 0
    for text, gold in labelled:
        names = {
            (mention.start, mention.end, entity.type)
            for entity in graph_of(text).entities
            for mention in entity.mentions
            if entity.type != "concept"
        }
        typed += len(names & gold)
        spans += len({name[:2] for name in names} & {name[:2] for name in gold})
        found, wanted = found + len(names), wanted + len(gold)
    return {"names": wanted, "typed": scores(typed, found, wanted), "spans": scores(spans, found, wanted)}


def score_relations(folder: Path) -> dict[str, Any]:
    """A triple is right if its ends overlap those of a labelled relation, of any type, either way round."""
    relations = defaultdict(list)
    for row in _rows(folder, "relations.json"):
        ends = (row["sourceBegin"], row["sourceEnd"]), (row["targetBegin"], row["targetEnd"])
        relations[row["documentId"]].append(ends)
    right = found = covered = 0
    for document in _rows(folder, "documents.json"):
        gold, matched = relations[document["_id"]], set[int]()
        graph = graph_of(document["text"])
        named = {entity.name: entity for entity in graph.entities}
        for each in graph.triples:
            hits = {
                number
                for number, ends in enumerate(gold)
                for first, second in (ends, ends[::-1])
                if each.evidence.start < first[1]
                and first[0] < each.evidence.end
                and _overlaps(named[each.subject], first)
                and _overlaps(named[each.object], second)
            }
            right, found, matched = right + bool(hits), found + 1, matched | hits
        covered += len(matched)
    wanted = sum(map(len, relations.values()))
    shares = {"precision": round(right / found, 3), "recall": round(covered / wanted, 3)}
    return {"triples": found, "relations": wanted, **shares}


def _rows(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    for file in sorted(folder.glob(f"*/{name}")):
        yield from map(json.loads, file.read_bytes().splitlines())


def _overlaps(entity: Entity, span: tuple[int, int]) -> bool:
    return any(each.start < span[1] and span[0] < each.end for each in entity.mentions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=["wikigold", "klue", "re3d"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--skip", type=int, default=0, help="leave out this many sentences at the start")
    options = parser.parse_args()
    if options.set == "re3d":
        result = score_relations(options.path)
    else:
        gaps = (" ", " ") if options.set == "wikigold" else ("\t", "")
        result = score_names(list(sentences(options.path, *gaps))[options.skip :])
    print(json.dumps(result | {"cpu_seconds": round(time.process_time(), 1)}))


if __name__ == "__main__":
    main()
