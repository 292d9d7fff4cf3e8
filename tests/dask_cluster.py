"""A real Dask scheduler with two worker processes, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
from distributed import Client

from tests.project import wait_for


@contextmanager
def dask_cluster(folder, workers=2, environment=None):
    """Gives the scheduler's address."""
    described = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", str(described)]
    with ExitStack() as running:

        def start(*arguments):
            command = [sys.executable, "-P", "-m", "dask", *arguments, *common]
            process = psutil.Popen(
                command, env=environment or os.environ, cwd=folder, stderr=subprocess.DEVNULL
            )
            running.callback(_stop, process)

        start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        wait_for(lambda: described.exists() and described.read_text().endswith("}"))
        address = json.loads(described.read_text())["address"]
        start("worker", "--nworkers", str(workers), "--nthreads", "1", "--local-directory", str(folder))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address


def _stop(process):
    for each in [*process.children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()
