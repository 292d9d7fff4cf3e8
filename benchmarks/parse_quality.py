"""Scores the PDF parser on a labelled corpus, and times it.

    python -m benchmarks.parse_quality CORPUS [--parser pdfplumber] [--worst N]

Prints one JSON object. Tables, headings, abstracts and metadata are scored by the corpus's own
`../tools/score_parse.py`, and the genres by its `score_checks.py`. Captions, Korean line breaks and
speed are scored here.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import psutil

from docbeam.schemas.document import Box, ParsedDocument
from docbeam.schemas.settings import ParseSettings, Settings
from docbeam.transforms.parse import parse_document
from docbeam.transforms.parse.markdown import to_markdown
from tests.parse.pdf_builder import wrapped_korean

SAME_BOX = 0.8  # intersection over union, as pdffigures2 was scored
SENTENCES_A_PARAGRAPH = 5
PARAGRAPHS_A_DOCUMENT = 40


def cpu_seconds() -> float:
    """Of this process and its parse children."""
    processes = [psutil.Process(), *psutil.Process().children()]
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def parse_folder(folder: Path, settings: Settings) -> dict[str, ParsedDocument]:
    return {path.name: parse_document(path, settings) for path in sorted(folder.glob("*.pdf"))}


def written(documents: dict[str, ParsedDocument], scratch: Path) -> Path:
    parsed = scratch / "parsed.jsonl"
    with parsed.open("wb") as file:
        for name, document in documents.items():
            line = {"source": name, "markdown": to_markdown(document), "metadata": document.metadata}
            file.write(msgspec.json.encode(line | {"text": document.text}) + b"\n")
    return parsed


def scores_by(tool: str, corpus: Path, *arguments: object) -> dict[str, float]:
    command = [sys.executable, str(corpus.resolve().parent / "tools" / tool), *map(str, arguments)]
    *lowest, scores = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    print(*lowest, sep="\n", file=sys.stderr)
    return dict(json.loads(scores))


def overlap(box: Box | None, edges: list[float]) -> float:
    if box is None:
        return 0
    left, top, right, bottom = edges
    width, height = min(box.right, right) - max(box.left, left), min(box.bottom, bottom) - max(box.top, top)
    shared = max(width, 0) * max(height, 0)
    return shared / (
        (box.right - box.left) * (box.bottom - box.top) + (right - left) * (bottom - top) - shared
    )


def is_caption_of(caption: str, box: Box | None, label: dict[str, Any]) -> bool:
    """The same kind and number, and either the same place or the same words."""
    if not re.match(rf"(?i){label['figure_type'][:3]}\w*\.?\s*{re.escape(label['name'])}\b", caption):
        return False
    ours, theirs = (re.sub(r"[\W_]", "", text) for text in (caption, label["caption"]))
    return ours == theirs or overlap(box, label["caption_bb"]) >= SAME_BOX


def figure_scores(labels_file: Path, papers: dict[str, ParsedDocument]) -> dict[str, float]:
    total = captions = regions = 0
    for line in labels_file.read_text(encoding="utf-8").splitlines():
        labels = json.loads(line)
        assets = [asset for asset in papers[labels["file"]].assets if asset.caption]
        total += len(assets) + len(labels["figures"])
        for label in labels["figures"]:
            on_page = (asset for asset in assets if asset.page_no == label["page"])
            if found := next(
                (a for a in on_page if is_caption_of(a.caption or "", a.caption_box, label)), None
            ):
                captions += 1
                regions += overlap(found.box, label["region_bb"]) >= SAME_BOX
    return {"captions": 2 * captions / total, "figure_regions": 2 * regions / total}


def klue_paragraphs(path: Path) -> Iterator[str]:
    # Only the news: the rest are film reviews, whose writers space their words as they please.
    tagged = re.findall(r"^## klue\S+wikitree\t(.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    news = [" ".join(re.sub(r"<([^<>]*):[A-Z]{2}>", r"\1", text).split()) for text in tagged]
    printable = [text for text in news if re.fullmatch(r"[가-힣 -~]+", text)]
    for start in range(0, len(printable), SENTENCES_A_PARAGRAPH):
        yield " ".join(printable[start : start + SENTENCES_A_PARAGRAPH])


def spaces_of(text: str) -> set[int]:
    """The places of the spaces, counted in the other characters."""
    places, count = set(), 0
    for word in text.split():
        count += len(word)
        places.add(count)
    return places


def line_break_score(klue: Path, settings: Settings, scratch: Path) -> float:
    """The share of line ends mended rightly, in PDFs that wrap anywhere and keep no space at a line's end."""
    paragraphs = list(klue_paragraphs(klue))
    right = total = 0
    for start in range(0, len(paragraphs), PARAGRAPHS_A_DOCUMENT):
        part = paragraphs[start : start + PARAGRAPHS_A_DOCUMENT]
        lines = wrapped_korean(scratch / "wrapped.pdf", part)
        truth, text = " ".join(part), parse_document(scratch / "wrapped.pdf", settings).text
        if "".join(truth.split()) != "".join(text.split()):
            raise SystemExit("The parser lost or moved text in the wrapped Korean sentences.")
        wrong = spaces_of(truth) ^ spaces_of(text)
        ends = spaces_of(" ".join("".join(line.split()) for line in lines))
        ends -= spaces_of(" ".join("".join(paragraph.split()) for paragraph in part))
        right, total = right + len(ends - wrong), total + len(ends)
    return right / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--parser", choices=["pdfium", "pdfplumber"], default="pdfium")
    parser.add_argument("--worst", type=int, default=0, help="also list the N lowest documents per figure")
    arguments = parser.parse_args()
    corpus, settings = arguments.corpus, Settings(parse=ParseSettings(pdf_parser=arguments.parser))

    start = cpu_seconds()
    papers = parse_folder(corpus / "papers", settings)
    speed = sum(len(paper.segments) for paper in papers.values()) / (cpu_seconds() - start)
    documents = (
        papers
        | parse_folder(corpus / "icdar2013", settings)
        | parse_folder(corpus / "korean/papers", settings)
    )
    with tempfile.TemporaryDirectory() as scratch:
        parsed = written(documents, Path(scratch))
        scores = scores_by("score_parse.py", corpus, corpus, parsed, "--worst", arguments.worst)
        parsed = written(parse_folder(corpus / "genres", settings), Path(scratch))
        scores["genres"] = scores_by("score_checks.py", corpus, corpus / "genres/checks.jsonl", parsed)[
            "overall"
        ]
        scores |= figure_scores(corpus / "papers/figures.jsonl", papers)
        scores["line_breaks_ko"] = line_break_score(
            corpus / "ner/klue-ner-v1.1_dev.tsv", settings, Path(scratch)
        )
    print(
        json.dumps(
            {name: round(score, 3) for name, score in scores.items()} | {"pages_per_cpu_second": round(speed)}
        )
    )


if __name__ == "__main__":
    main()
