"""The progress bar, on standard error."""

import sys
from typing import Never

from tqdm import tqdm

_LOG_SECONDS = 15  # between the lines that go to a log, where a bar cannot redraw itself


class Progress:
    def __init__(self, shown: bool = False) -> None:
        self._shown = shown
        self._bar: tqdm[Never] | None = None

    def show(self, finished: int, total: int, embedded: int) -> None:
        if not (self._shown and total):
            return
        if self._bar is None:
            interval = 0.2 if sys.stderr.isatty() else _LOG_SECONDS
            self._bar = tqdm(
                total=total, desc="Indexing", unit="doc", mininterval=interval, miniters=0, smoothing=0
            )
        self._bar.total = total
        self._bar.set_postfix_str(f"{embedded:,} texts embedded", refresh=False)
        self._bar.update(min(finished, total) - self._bar.n)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
