"""A run as one process sees it: its connections, its counters, and the thread pools it shares."""

import sys
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TypeVar

from docbeam.backends.catalog import runs
from docbeam.backends.retry import retry_during_outage
from docbeam.backends.shared import per_process
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import Run

T = TypeVar("T")

EMBEDDED = "embedded"
FINISHED = "finished"
GRAPH_DONE = "graph_done"
SECONDS = "seconds:"
USAGE = "usage:"

_RECOVERY_SECONDS = 600

_workers: weakref.WeakValueDictionary[str, "Worker"] = weakref.WeakValueDictionary()
_latest: deque["Worker"] = deque(maxlen=1)  # some runners tear every stage down between bundles
_attaching = threading.Lock()


@per_process
def compute_pool(threads: int) -> ThreadPoolExecutor:
    """Parsing and embedding share it, so however many threads Beam runs, the cores are not overbooked."""
    return ThreadPoolExecutor(threads, thread_name_prefix="docbeam-compute")


@per_process
def service_pool(service: str, calls_at_once: int) -> ThreadPoolExecutor:
    """Each service has its own, so that waiting for one holds up nothing else."""
    return ThreadPoolExecutor(calls_at_once, thread_name_prefix=f"docbeam-{service}")


@per_process
def io_pool() -> ThreadPoolExecutor:
    """For calls that mostly wait on a store or on Cloud Storage."""
    return ThreadPoolExecutor(8, thread_name_prefix="docbeam-io")


def _dask_threads() -> int | None:
    """Dask divides a machine's cores among its worker processes, so each keeps to its share."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return int(distributed.get_worker().state.nthreads)
    return None


class Worker:
    def __init__(self, run: Run, workspace: Workspace) -> None:
        """The driver makes one, and stages that run in its process find it through `attach`."""
        self.run = run
        self.workspace = workspace
        self.catalog = workspace.catalog
        self.catalog.outage_seconds = run.settings.jobs.outage_seconds
        self.seen: Counter[str] = Counter()  # in this process, for the progress bar
        self._unsaved: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._down_since: float | None = None
        self._recovered_at = time.monotonic()
        self.fault: Exception | None = None  # what a stage raised, before Beam reworded it
        _workers[run.id] = self

    @classmethod
    def attach(cls, run: Run) -> "Worker":
        """The one worker of this run in this process. It closes once a later run has taken its place."""
        with _attaching:
            if (worker := _workers.get(run.id)) is None:
                worker = cls(run, Workspace(run.output, run.settings))
                weakref.finalize(worker, worker.workspace.close)
                _latest.append(worker)
            return worker

    @cached_property
    def pool(self) -> ThreadPoolExecutor:
        """Sized on first use, which on Dask is within a task, where its worker can be asked."""
        return compute_pool(self.run.settings.workers or _dask_threads() or self.run.settings.cores)

    @property
    def gave_up_waiting(self) -> bool:
        return self._down_since is not None

    def count(self, amounts: Mapping[str, float]) -> None:
        with self._counting:
            self._unsaved.update(amounts)
            self.seen.update(amounts)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.count({f"{SECONDS}{stage}": time.perf_counter() - started})

    def save_counts(self) -> None:
        """Counts go to the catalog, because not every runner has metrics."""
        with self._counting:
            amounts, self._unsaved = self._unsaved, Counter()
        if amounts:
            runs.count(self.catalog, self.run.id, amounts)

    @contextmanager
    def unwrapped_faults(self) -> Iterator[None]:
        """Around a pipeline that runs in this process."""
        try:
            yield
        except Exception as error:
            raise self.fault or error from None

    def is_time_to_recover(self) -> bool:
        if due := time.monotonic() - self._recovered_at > _RECOVERY_SECONDS:
            self._recovered_at = time.monotonic()
        return due

    def patiently(self, action: Callable[[], T]) -> T:
        """Wait out a store's outage. All calls share one allowance, or each batch would wait anew."""
        started = self._down_since or time.monotonic()
        try:
            result = retry_during_outage(
                action, started + self.run.settings.jobs.outage_seconds - time.monotonic()
            )
        except Unavailable:
            self._down_since = started
            raise
        self._down_since = None
        return result
