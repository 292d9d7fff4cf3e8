"""Runs fragile code in warm child processes, so that a crash, a hang or a leak costs one document.

The children are plain subprocesses: `multiprocessing` would import the user's main script again.
"""

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

import psutil

from docbeam.backends import interrupt
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits
from docbeam.transforms.parse import sandbox_child

T = TypeVar("T")

_POLL_SECONDS = 0.1
_BLOATED = 400 * MEGABYTE  # a child that holds more than this after a document is replaced
_IDLE_SECONDS = 120.0  # after which a child is ended, to give its memory back
_idle: list["_Child"] = []  # the one that was used last is at the end
_idle_lock = threading.Lock()
_expiry: threading.Thread | None = None


def run_isolated(limits: Limits, function: Callable[..., T], *arguments: Any) -> T:
    """Call an importable function in a child. There are as many children as concurrent callers."""
    child = _take_child()
    try:
        result = child.call(limits, function, arguments)
    except BaseException:
        child.kill()
        raise
    if child.is_bloated():
        child.kill()
    else:
        _keep(child)
    if isinstance(result, Exception):
        raise result
    return cast(T, result)


def _take_child() -> "_Child":
    with _idle_lock:
        while _idle:
            child = _idle.pop()
            if child.process.poll() is None:
                return child
            child.kill()
    return _Child()


def _keep(child: "_Child") -> None:
    global _expiry
    with _idle_lock:
        child.idle_since = time.monotonic()
        _idle.append(child)
        if _expiry is None:
            _expiry = threading.Thread(target=_end_idle_children, name="docbeam-parsers", daemon=True)
            _expiry.start()


def _end_idle_children() -> None:
    while True:
        time.sleep(_IDLE_SECONDS / 4)
        with _idle_lock:
            while _idle and time.monotonic() - _idle[0].idle_since > _IDLE_SECONDS:
                _idle.pop(0).kill()


class _Child:
    idle_since = _measured_at = 0.0

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", sandbox_child.__name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,  # never written: it closes when this process dies
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the parent, and must not look like a crash
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        self.connection = Connection(ours.detach())
        # Made once, since either takes longer to make than a small file takes to read.
        self._watched, self._replies = psutil.Process(self.process.pid), select.poll()
        self._replies.register(self.connection, select.POLLIN)

    def call(self, limits: Limits, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        deadline = time.monotonic() + limits.parse_seconds
        try:
            self.connection.send_bytes(
                pickle.dumps((limits.parse_seconds, pickle.dumps((function, arguments))))
            )
            while not self._replies.poll(1000 * _POLL_SECONDS):
                interrupt.check()
                if time.monotonic() > deadline:
                    raise _over_limit(f"{limits.parse_seconds} s", "parse_seconds")
                if self.memory() > limits.parse_memory_mb * MEGABYTE:
                    raise _over_limit(f"{limits.parse_memory_mb} MB of memory", "parse_memory_mb")
            return self.connection.recv()
        except (EOFError, OSError):
            interrupt.check()
            if self.process.wait() in (-signal.SIGKILL, -signal.SIGTERM):
                # Killed from outside, which says nothing sure about the file.
                raise DocumentError(
                    ErrorCode.PARSER_KILLED, "The parser was killed. Check free memory, and run again."
                ) from None
            raise DocumentError(
                ErrorCode.PARSE_FAILED, "The parser crashed on this file. Open it and save it again."
            ) from None

    def is_bloated(self) -> bool:
        """Looks only now and then, since that costs more than reading a small file."""
        if (now := time.monotonic()) < self._measured_at + _POLL_SECONDS:
            return False
        self._measured_at = now
        return self.memory() > _BLOATED

    def memory(self) -> int:
        try:
            return self._watched.memory_info().rss
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        with self.process:
            self.process.kill()
        self.connection.close()


def _over_limit(amount: str, setting: str) -> DocumentError:
    return DocumentError(
        ErrorCode.LIMIT_EXCEEDED,
        f"Parsing took more than {amount}. Split the file, or raise limits.{setting}.",
    )
