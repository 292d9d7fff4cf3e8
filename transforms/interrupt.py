"""Ctrl-C for worker threads, which signals do not reach: a flag that they check between steps."""

import threading

requested = threading.Event()


class Interrupted(Exception):
    """The run was told to stop."""


def check() -> None:
    if requested.is_set():
        raise Interrupted
