"""A folder of documents and its output folder, driven through the public interfaces."""

import json
import os
import random
import subprocess
import sys
import time

import docbeam
from docbeam.backends.catalog import documents, generations, units
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.cli import every_command
from docbeam.schemas.errors import UsageError

_SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "sa", "vek", "no", "pli", "dor", "fa", "zu"]


def prose(seed, paragraphs=3, sentences=5):
    """Text that no other seed gives."""
    dice = random.Random(seed)

    def sentence():
        words = ("".join(dice.choices(_SYLLABLES, k=3)) for _ in range(dice.randint(5, 12)))
        return " ".join(words).capitalize() + "."

    return "\n\n".join(" ".join(sentence() for _ in range(sentences)) for _ in range(paragraphs))


class Project:
    def __init__(self, folder, model, settings=None):
        self.folder = folder
        self.docs, self.output = folder / "docs", folder / "out"
        self.docs.mkdir(parents=True, exist_ok=True)
        self.settings = {"embed.model": str(model), "jobs.backoff_seconds": 0, **(settings or {})}

    def write(self, name, content):
        path = self.docs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def manifest(self, *rows, name="manifest.jsonl"):
        path = self.folder / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def hits(self, query):
        return docbeam.search(query, output=self.output).hits

    def ingest(self, *sources, settings=None, **options):
        time.sleep(0.03)  # a file written within the last clock tick is read again to be sure
        if not sources and not {"only", "manifest"} & set(options):
            sources = [self.docs]
        return docbeam.ingest(
            *sources, output=self.output, settings=self.settings | (settings or {}), **options
        )

    def command(self, *arguments):
        """The command line as a user types it. Only `ingest` is told the settings: they stick."""
        told = [f"--set={key}={value}" for key, value in self.settings.items() if arguments[0] == "ingest"]
        return [sys.executable, "-P", "-m", "docbeam", *map(str, arguments), "-o", str(self.output), *told]

    def cli(self, *arguments, **environment):
        command, env = self.command(*arguments), os.environ | environment
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env=env, timeout=300)

    def json(self, *arguments):
        done = self.cli(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def open(self):
        return Workspace.open(self.output)

    def served(self):
        """The text of each document that the index serves, by file name."""
        with self.open() as workspace, workspace.catalog.reading() as db:
            generation = generations.serving(db).id
            return {
                each.source.rpartition("/")[2]: documents.parsed(db, generation, each.document_id).text
                for each in documents.page(db, generation, limit=100_000)
            }

    def stored(self):
        """Every chunk with its vector, by document id: what two equal indexes have in common."""
        with self.open() as workspace, workspace.catalog.reading() as db:
            generation = generations.serving(db).id
            every = documents.page(db, generation, limit=100_000)
            return {
                each.document_id: units.embedded_chunks(db, generation, each.document_id) for each in every
            }

    def id_of(self, name):
        with self.open() as workspace:
            every = documents.page(workspace.catalog, workspace.serving().id, limit=100_000)
        return next(each.document_id for each in every if each.source.endswith(f"/{name}"))

    def assert_stores_match_catalog(self):
        with self.open() as workspace:
            generation = workspace.serving()
            wanted = documents.totals(workspace.catalog, generation.id)["units"]
            counts = {name: index.count(generation) for name, index in workspace.indexes(generation).items()}
        assert counts == dict.fromkeys(counts, wanted)


def run_here(arguments):
    """Runs a command in this process, without what `main` does to the process. Gives its exit status."""
    try:
        options = every_command().parse(arguments)
        return options.run(options)
    except UsageError:
        return 2


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def files_holding(folder, *needles):
    """The files under a folder whose name or bytes hold any of these. Parquet is read through its reader."""
    import pyarrow.parquet as pq

    wanted = [each.encode() if isinstance(each, str) else each for each in needles]
    found = []
    for path in folder.rglob("*"):
        content = os.fsencode(path.relative_to(folder)) + (path.read_bytes() if path.is_file() else b"")
        if path.suffix == ".parquet":
            content += repr(pq.read_table(path).to_pylist()).encode()
        if any(each in content for each in wanted):
            found.append(str(path.relative_to(folder)))
    return sorted(found)
