"""Who holds a lease, and whether that process is known to be dead."""

import functools
import os
import socket
import time

import psutil


def this_worker() -> str:
    return _name(os.getpid())


def lease_expired(worker: str, lease_until: float) -> bool:
    """A wrong "yes" costs repeated work and nothing else, since tokens decide who commits."""
    return lease_until < time.time() or is_dead(worker)


def is_dead(worker: str) -> bool:
    """Only a process of this machine can be known to be."""
    host, pid, _ = worker.rsplit(":", 2)
    if host != socket.gethostname():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE or _describe(int(pid)) != worker
    except psutil.NoSuchProcess:
        return True


def _describe(pid: int) -> str:
    # The start time tells a process from a later one with its pid. Since boot, as clocks get set.
    started = psutil.Process(pid).create_time() - psutil.boot_time()
    return f"{socket.gethostname()}:{pid}:{started:.2f}"


_name = functools.cache(_describe)
