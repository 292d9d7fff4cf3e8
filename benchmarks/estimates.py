"""Compares the estimate of `ingest --dry-run` with the run itself.

    python -m benchmarks.estimates FOLDER... [--set KEY=VALUE]

Prints each estimated figure as a share of the real one. Storage is the size of the output's files.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import docbeam
from docbeam.backends.catalog import documents, units
from docbeam.backends.catalog.database import read_pages
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.estimate.tokens import TokenCounter


def timed(*arguments: object) -> tuple[dict, float]:
    started = time.perf_counter()
    printed = subprocess.run(docbeam(*arguments, "--json"), capture_output=True).stdout
    return json.loads(printed.splitlines()[-1]), time.perf_counter() - started


def pages_and_tokens(output: Path) -> tuple[int, int]:
    pages, texts = 0, set[str]()
    with Workspace.open(output) as workspace:
        catalog, generation = workspace.catalog, workspace.serving().id
        for stored in read_pages(lambda after: documents.page(catalog, generation, after)):
            name = stored.document_id
            pages += len(
                {each.page_no for each in documents.parsed(catalog, generation, name).segments} - {None}
            )
            texts.update(unit.text for unit in units.of_documents(catalog, generation, [name])[name])
        return pages, sum(map(TokenCounter(workspace.settings).count, texts))


def compare(folder: Path, output: Path, settings: list[str]) -> None:
    planned, dry_seconds = timed("ingest", folder, "-o", output, *settings, "--dry-run", "--estimate")
    report, seconds = timed("ingest", folder, "-o", output, *settings)
    estimate, (pages, tokens) = planned["estimate"], pages_and_tokens(output)
    real = {
        "documents": report["documents"]["indexed"] + report["documents"]["failed"],
        "pages": pages,
        "chunks": report["chunks"],
        "tokens_to_embed": tokens,
        "seconds": round(seconds, 1),
        "storage_bytes": sum(each.stat().st_size for each in output.rglob("*") if each.is_file()),
    }
    share = dry_seconds / seconds
    print(f"{folder}: {estimate['sampled']:,} sampled in {dry_seconds:.1f} s, {share:.1%} of the run")
    for name, value in real.items():
        print(
            f"  {name:16}{estimate[name]:14,}{value:14,}  {estimate[name] / value if value else 1:.2f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="put the outputs here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            compare(
                folder,
                Path(arguments.keep or scratch, folder.name),
                [f"--set={each}" for each in arguments.set],
            )


if __name__ == "__main__":
    main()
