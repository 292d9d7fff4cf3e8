"""What a run counts and times. The totals go to the catalog, because not every runner has metrics."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from docbeam.backends.catalog import runs
from docbeam.backends.catalog.database import Catalog

EMBEDDED = "embedded"
FINISHED = "finished"
GRAPH_DONE = "graph_done"
METADATA_CHANGED = "metadata_changed"
SECONDS = "seconds:"
USAGE = "usage:"


class Counters:
    """One process's share of a run's counts. Safe to use from several threads."""

    def __init__(self, catalog: Catalog, run_id: str) -> None:
        self._catalog, self._run_id = catalog, run_id
        self.seen: Counter[str] = Counter()  # in this process, for the progress bar
        self._unsaved: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, amounts: Mapping[str, float]) -> None:
        with self._lock:
            self._unsaved.update(amounts)
            self.seen.update(amounts)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.add({f"{SECONDS}{stage}": time.perf_counter() - started})

    def save(self) -> Mapping[str, float]:
        """Add to the catalog what was counted since the last call, and return it."""
        with self._lock:
            amounts, self._unsaved = self._unsaved, Counter()
        if amounts:
            runs.count(self._catalog, self._run_id, amounts)
        return amounts
