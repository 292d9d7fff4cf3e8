"""The thread pools that all stages of a process share."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from docbeam.backends.shared import per_process
from docbeam.schemas.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


def compute_pool(settings: Settings) -> ThreadPoolExecutor:
    """Return the pool for parsing and embedding: one thread a core, however many threads Beam runs."""
    return service_pool("compute", compute_threads(settings))


def compute_threads(settings: Settings) -> int:
    return settings.workers or dask_threads() or settings.cores


@per_process
def service_pool(service: str, threads: int) -> ThreadPoolExecutor:
    """Return a service's own pool, so that waiting for one service holds up no other."""
    return ThreadPoolExecutor(threads, thread_name_prefix=f"docbeam-{service}")


def io_pool() -> ThreadPoolExecutor:
    """Return the pool for calls that mostly wait on a store or on Cloud Storage."""
    return service_pool("io", 8)


def io_map(function: Callable[..., R], *items: Iterable[Any], remote: bool) -> list[R]:
    """Apply a function that reads or writes files: side by side on a bucket, and in turn on a disk."""
    return list((io_pool().map if remote else map)(function, *items))


def dask_threads() -> int | None:
    """Return this process's share of the machine's cores, if it is a Dask worker."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return int(distributed.get_worker().state.nthreads)
    return None


def map_unordered(
    pool: ThreadPoolExecutor, function: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """Give the results as they come. At most `ahead` are being made or waiting, which bounds memory."""
    waiting = iter(items)
    running: set[Future[R]] = {pool.submit(function, item) for item in islice(waiting, ahead)}
    try:
        while running:
            done = wait(running, return_when=FIRST_COMPLETED).done.pop()
            running.remove(done)
            result = done.result()
            running.update(pool.submit(function, item) for item in islice(waiting, 1))
            yield result
    finally:
        wait([future for future in running if not future.cancel()])  # so that none outlives its run
