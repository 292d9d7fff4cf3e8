"""Renews a process's leases for as long as it is working on documents."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docbeam.backends.catalog import cleanups
from docbeam.backends.catalog.database import Catalog
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.jobs import Run


class LeaseKeeper:
    def __init__(self, run: Run, catalog: Catalog) -> None:
        self._run, self._catalog = run, catalog
        self._lock = threading.Lock()
        self._batches = 0  # in progress
        self._last_batch = 0.0
        self._thread: threading.Thread | None = None
        self._stopped = threading.Event()

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._lock:
            self._batches += 1
            if self._thread is None:
                self._thread = threading.Thread(target=self._renew, name="docbeam-leases", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._batches, self._last_batch = self._batches - 1, time.monotonic()

    def stop(self) -> None:
        self._stopped.set()

    def _renew(self) -> None:
        period = self._run.settings.jobs.lease_seconds / 3
        while not self._stopped.wait(period):
            with self._lock:
                if not self._batches and time.monotonic() - self._last_batch > period:
                    self._thread = None
                    return
            with suppress(DocbeamError):  # a lapsed lease costs repeated work at worst
                cleanups.renew(self._catalog, self._run)
