"""The long kill test: stop an ingest at a random moment, resume it, and compare with a clean run.

    python -m benchmarks.kills [--rounds 100] [--seed 0] [--servers] [--set KEY=VALUE]

It uses the tests' tiny model, so that the time goes to claims, commits and clean-ups.
"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests import servers
from tests.kills import kill_and_resume
from tests.project import Project
from tests.tiny_model import build_tiny_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--servers", action="store_true", help="PostgreSQL, with pgvector and OpenSearch")
    options = parser.parse_args()
    settings = dict(pair.split("=", 1) for pair in options.set)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        if options.servers:
            os.environ["DOCBEAM_DSN"] = running.enter_context(servers.Postgres()).dsn("postgres")
            os.environ["DOCBEAM_OPENSEARCH_URL"] = running.enter_context(servers.OpenSearch()).url
            settings |= {"catalog": "postgresql", "stores": "pgvector,opensearch"}
        work = Path(folder)
        model = build_tiny_model(work / "model")
        killed = Project(work / "killed", model, settings)
        kills, searches = kill_and_resume(
            killed, Project(work / "clean", model), options.rounds, options.seed
        )
    print(f"{kills} kills, each resumed to a clean run's result; {searches} searches, all on whole documents")


if __name__ == "__main__":
    main()
