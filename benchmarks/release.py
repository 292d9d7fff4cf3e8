"""Today's code beside the last release, in one run.

    python -m tests.upgrade.release
    python -m benchmarks.release CORPUS [--files 60] [--only ingest|knowledge|documents]

`ingest` gives each its default model. The other two use the tests' tiny model, so that the time is all
around it. Models are fetched and prepared ahead of the clock.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.peers.corpus import PARTS
from tests.project import prose
from tests.tiny_model import build_tiny_model
from tests.upgrade import release

_PYTHONS = {"release": str(release.PYTHON), "today": sys.executable}
_SHORT_FILES = 3000


def ingest_seconds(work: Path, sources: list[Path], *options: str) -> dict[str, float]:
    def once(python: str, *sources: Path) -> float:
        output = tempfile.mkdtemp(dir=work)
        return measure(
            [python, "-P", "-m", "docbeam", "ingest", *map(str, sources), "-o", output, *options]
        ).seconds

    for python in _PYTHONS.values():
        once(python, work / "warm-up.txt")
    return {name: once(python, *sources) for name, python in _PYTHONS.items()}


def show(title: str, seconds: dict[str, float]) -> None:
    before, now = seconds["release"], seconds["today"]
    print(
        f"{title:36} release {before:6.1f} s, today {now:6.1f} s: {before / now:.2f} times as fast",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--files", type=int, default=60, help="a random choice of the papers")
    parser.add_argument("--only", action="append", choices=["ingest", "knowledge", "documents"])
    options = parser.parse_args()
    wanted = options.only or ["ingest", "knowledge", "documents"]
    papers = sorted(pdf for part in PARTS for pdf in (options.corpus / part).glob("*.pdf"))
    papers = random.Random(0).sample(papers, min(options.files, len(papers)))
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "warm-up.txt").write_text("Anna lives in Oslo.")
        tiny = f"--set=embed.model={build_tiny_model(work / 'model')}"
        if "ingest" in wanted:
            show(f"first ingest, {len(papers)} papers", ingest_seconds(work, papers))
        if "knowledge" in wanted:
            plain, whole = (
                ingest_seconds(work, papers, tiny),
                ingest_seconds(work, papers, tiny, "--knowledge"),
            )
            show("the same without the model's time", plain)
            show("what --knowledge adds", {name: whole[name] - plain[name] for name in whole})
        if "documents" in wanted:
            (work / "short").mkdir()
            for number in range(_SHORT_FILES):
                (work / f"short/{number}.txt").write_text(prose(number, 1, 1))
            many, one = (ingest_seconds(work, [work / name], tiny) for name in ("short", "warm-up.txt"))
            show(f"{_SHORT_FILES:,} files of one sentence", many)
            show("the same without start-up", {name: many[name] - one[name] for name in many})


if __name__ == "__main__":
    main()
