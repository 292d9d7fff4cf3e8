"""Runs a command and measures it whole: its time, and the memory of all its processes together."""

import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    peak_mb: float  # proportional set size
    output: str


def docbeam(*arguments: object) -> list[str]:
    return [sys.executable, "-P", "-m", "docbeam", *map(str, arguments)]


def memory_mb(process: psutil.Process) -> float:
    total = 0
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total / 2**20


def measure(command: list[str], allowed: tuple[int, ...] = (0, 3)) -> Measured:
    started, peak = time.perf_counter(), 0.0
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=output, stderr=log) as process,
        ThreadPoolExecutor(1) as waiter,
    ):
        ended = waiter.submit(lambda: (process.wait(), time.perf_counter() - started))
        watched = psutil.Process(process.pid)
        # Looking costs the command time, so a long one is looked at less often.
        while not wait([ended], min(1, 0.1 + (time.perf_counter() - started) / 10)).done:
            peak = max(peak, memory_mb(watched))
        status, seconds = ended.result()
        log.seek(0), output.seek(0)
        if status not in allowed:
            sys.exit(f"{' '.join(command)} ended with {status}:\n{log.read().decode()[-2000:]}")
        return Measured(seconds, peak, output.read().decode())


def measure_median(commands: dict[str, list[str]]) -> dict[str, Measured]:
    """Run the commands in turn five times, but a slow one once, and return the median run of each."""
    runs = {name: [measure(command)] for name, command in commands.items()}
    for _ in range(4):
        for name, command in commands.items():
            if runs[name][0].seconds < 5:
                runs[name].append(measure(command))
    return {name: statistics.median_high(each) for name, each in runs.items()}


@contextmanager
def serving(output: Path) -> Iterator[str]:
    """Run `docbeam serve`, and give its address."""
    with subprocess.Popen(
        docbeam("serve", "-o", output, "--port", "0"), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            # A full pipe would stall the server.
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
            yield url
        finally:
            server.terminate()
