"""How time and memory grow with the corpus, and what a rerun costs.

python -m benchmarks.scale                 1,000 and 10,000 short files, a rerun, and an edit
python -m benchmarks.scale --files 100000  another number of them
python -m benchmarks.scale --references    planning a manifest of a million references
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.measure import docbeam, measure
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.models.embedding import identify
from docbeam.backends.workspace import Workspace
from docbeam.pipeline import ingest
from docbeam.pipeline.run import lifecycle
from docbeam.pipeline.run.request import Request
from docbeam.schemas.settings import Settings
from docbeam.transforms.sources.listing import Listing
from tests.project import prose


def growth(counts: list[int], work: Path) -> None:
    for count in counts:
        folder = work / str(count)
        folder.mkdir()
        for number in range(count):
            (folder / f"{number}.txt").write_text(prose(number, paragraphs=1, sentences=1))
        command = docbeam("ingest", folder, "-o", work / f"out{count}")
        first, again = measure(command), measure(command)
        print(
            f"{count:6,} files: {first.seconds:6.1f} s, {1000 * first.seconds / count:5.1f} ms each, "
            f"{first.peak_mb:5.0f} MB at peak; "
            f"rerun {again.seconds:.2f} s ({again.seconds / first.seconds:.1%})"
        )


def edit(work: Path) -> None:
    text, embedded = prose(0, paragraphs=100, sentences=3), []
    for content in (text, f"{prose(1, paragraphs=1)}\n\n{text}"):
        (work / "long.txt").write_text(content)
        measure(docbeam("ingest", work / "long.txt", "-o", work / "edited"))
        embedded.append(json.loads((work / "edited/FINAL_REPORT.json").read_text())["embedded"])
    print(f"A paragraph on top of 100 embeds {embedded[1]} of {embedded[0]} chunks again")


def plan_only(manifest: str, output: str) -> None:
    """An ingest up to the point where the first wave would start."""
    request = Request(Listing().sources([], [manifest]))
    with (
        Workspace.open(output, must_exist=False) as workspace,
        lifecycle.running(workspace, ingest.begin(workspace, request, "driver"), {}) as worker,
    ):
        pending = sum(
            len(worker.planner.plan(refs))
            for refs in in_pages(request.refs(workspace, worker.listing, Counter()))
        )
    assert pending == 1_000_000


def references(work: Path) -> None:
    with (work / "million.jsonl").open("w") as manifest:
        manifest.writelines(f'"{number // 1000}/paper-{number}.pdf"\n' for number in range(1_000_000))
    program = "import sys; from benchmarks.scale import plan_only; plan_only(*sys.argv[1:])"
    planned = measure([sys.executable, "-c", program, str(work / "million.jsonl"), str(work / "out")])
    print(f"1,000,000 references: planned in {planned.seconds:.0f} s, {planned.peak_mb:.0f} MB at peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--references", action="store_true")
    parser.add_argument("--files", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    identify(Settings().embed)  # fetched and prepared ahead of the clock
    with tempfile.TemporaryDirectory() as folder:
        for part in [references] if options.references else [partial(growth, options.files), edit]:
            part(Path(folder))


if __name__ == "__main__":
    main()
