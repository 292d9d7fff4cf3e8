"""Runs a command and measures it whole: its time, and the memory of all its processes together."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    peak_mb: float  # proportional set size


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
        tempfile.TemporaryFile() as log,
        psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as process,
    ):
        while True:
            try:
                status = process.wait(0.5)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, memory_mb(process))
        if status not in allowed:
            log.seek(0)
            sys.exit(f"{' '.join(command)} ended with {status}:\n{log.read().decode()[-2000:]}")
    return Measured(time.perf_counter() - started, peak)
