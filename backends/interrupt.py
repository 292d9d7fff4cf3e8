"""Ctrl-C for worker threads, which signals do not reach: a flag that they check between steps."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_requested = threading.Event()


class Interrupted(Exception):
    """The run was told to stop."""


@contextmanager
def stopping() -> Iterator[None]:
    """The flag is up while the caller waits for its threads, and down again for the next run."""
    _requested.set()
    try:
        yield
    finally:
        _requested.clear()


def check() -> None:
    if _requested.is_set():
        raise Interrupted


def sleep(seconds: float) -> None:
    _requested.wait(seconds)
    check()
