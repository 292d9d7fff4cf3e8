"""One installation of docbeam, the last release's or this checkout's, used only as its manual says."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager

import pyarrow.parquet as pq

from tests.retrieval.served import Client


class Installation:
    def __init__(self, python, folder):
        """Commands run in `folder`, so their output is its `docbeam-out`."""
        self.python, self.folder = python, folder

    def run(self, *arguments, statuses=(0,)):
        command = [self.python, "-P", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=600)
        assert done.returncode in statuses, done.stdout + done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.run("-m", "docbeam", *arguments, "--json", **options))

    def exported_chunks(self):
        """Every served chunk, with its vector."""
        folder = self.json("export", "--to", "export")["folder"]
        rows = pq.read_table(self.folder / folder).to_pylist()
        return sorted(rows, key=lambda row: (row["document_id"], row["index"]))

    @contextmanager
    def serving(self, *arguments):
        command = [self.python, "-P", "-m", "docbeam", "serve", "--port=0", "--set=serve.poll_seconds=0.1"]
        options = {"cwd": self.folder, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, *arguments], **options) as server:
            try:
                printed = ""
                while not (address := re.search(r"Serving on (http://\S+)/", printed)):
                    line = server.stderr.readline()
                    assert line, printed
                    printed += line
                with Client(address[1]) as client:
                    yield client
            finally:
                server.send_signal(signal.SIGINT)
                server.communicate(timeout=60)
