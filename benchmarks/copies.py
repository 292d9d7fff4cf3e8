"""Times `index copy` and `move` on indexes of growing size, with their peak memory.

    python -m benchmarks.copies [--documents N...] [--servers]

Each document is one sentence, and the model is the tests' tiny one, with vectors of few numbers. With
`--servers` it also copies to PostgreSQL and pgvector, on the database in DOCBEAM_DSN.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import docbeam, measure
from tests.project import prose
from tests.tiny_model import build_tiny_model


def run(work: Path, count: int, servers: bool) -> None:
    docs, output = work / "docs", work / "out"
    for number in range(count):
        (folder := docs / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(prose(number, 1, 1))
    model = build_tiny_model(work / "model")
    copy = ["index", "copy", "--to"]
    commands = {
        "ingest": ["ingest", docs, f"--set=embed.model={model}"],
        "copy to a folder": [*copy, work / "backup"],
        "the same again": [*copy, work / "backup"],
        **(
            {"copy to pgvector": [*copy, work / "served", "--catalog=postgresql", "--store=pgvector"]}
            if servers
            else {}
        ),
        "move": ["move", docs, work / "elsewhere"],
    }
    for name, arguments in commands.items():
        seconds, peak, _ = measure(docbeam(*arguments, "-o", output))
        print(f"{count:9,}  {name:18}{seconds:8.1f} s{peak:7.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", nargs="+", type=int, default=[10_000, 100_000], metavar="N")
    parser.add_argument("--servers", action="store_true")
    arguments = parser.parse_args()
    for count in arguments.documents:
        with tempfile.TemporaryDirectory() as work:
            run(Path(work), count, arguments.servers)


if __name__ == "__main__":
    main()
