"""The long kill test: stop an ingest at a random moment, resume it, and compare with a clean run.

    python -m benchmarks.kills [--rounds 100] [--seed 0] [--set stores=opensearch]

It uses the tests' tiny model, so that the time goes to claims, commits and clean-ups.
"""

import argparse
import tempfile
from pathlib import Path

from tests.kills import kill_and_resume
from tests.project import Project
from tests.tiny_model import build_tiny_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        model = build_tiny_model(work / "model")
        killed = Project(work / "killed", model, dict(pair.split("=", 1) for pair in options.set))
        kills, searches = kill_and_resume(
            killed, Project(work / "clean", model), options.rounds, options.seed
        )
    print(f"{kills} kills, each resumed to a clean run's result; {searches} searches, all on whole documents")


if __name__ == "__main__":
    main()
