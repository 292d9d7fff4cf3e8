"""The progress bar, on standard error."""

import sys
from collections.abc import Callable
from typing import Never

from tqdm import tqdm

_LOG_SECONDS = 15  # between the lines that go to a log, where a bar cannot redraw itself


class Progress:
    def __init__(self, shown: bool = False) -> None:
        self._shown = shown
        self._bar: tqdm[Never] | None = None

    def start(self, total: int, read: Callable[[], tuple[int, int]]) -> None:
        """`read` gives the documents finished and the texts embedded so far."""
        self._read = read
        if self._shown and total:
            interval = 0.2 if sys.stderr.isatty() else _LOG_SECONDS
            self._bar = tqdm(
                total=total, desc="Indexing", unit="doc", mininterval=interval, miniters=0, smoothing=0
            )

    def update(self, total: int | None = None) -> None:
        if self._bar is not None:
            finished, embedded = self._read()
            self._bar.total = total or self._bar.total
            self._bar.set_postfix_str(f"{embedded:,} texts embedded", refresh=False)
            self._bar.update(min(finished, self._bar.total or 0) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
