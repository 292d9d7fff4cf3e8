"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from typing import Never

from tqdm import tqdm

from docbeam.pipeline import logs

_LOG_SECONDS = 15
# A wave takes its largest documents first, so within the first ones the time left would look far too long.
_ENOUGH_TO_ESTIMATE = 1000
_NO_ESTIMATE = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"


class Progress:
    def __init__(self, shown: bool = False, doing: str = "Indexing") -> None:
        self._shown, self._doing = shown, doing
        self._bar: tqdm[Never] | None = None
        self._line, self._logged_at = "", time.monotonic()
        self._fields: dict[str, object] = {}

    def show(self, finished: int, total: int, embedded: int | None = None) -> None:
        if not (self._shown and total):
            return
        finished, texts = min(finished, total), "" if embedded is None else f"{embedded:,} texts embedded"
        if sys.stderr.isatty() and not logs.is_json():
            self._draw(finished, total, texts)
            return
        self._line = f"{self._doing}: {finished:,}/{total:,} documents{texts and ', '}{texts}."
        self._fields = {"event": "progress", "done": finished, "to_do": total, "embedded": embedded}
        if time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._log()

    def _log(self) -> None:
        logs.say(self._line, logging.INFO, **self._fields)
        self._line, self._logged_at = "", time.monotonic()

    def _draw(self, finished: int, total: int, texts: str) -> None:
        if self._bar is None:
            self._bar = tqdm(total=total, desc=self._doing, unit="doc", miniters=0, smoothing=0)
        self._bar.total = total
        self._bar.bar_format = None if finished > _ENOUGH_TO_ESTIMATE else _NO_ESTIMATE
        self._bar.set_postfix_str(texts, refresh=False)
        self._bar.update(finished - self._bar.n)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._line:
            self._log()
        if self._bar is not None:
            self._bar.close()
            self._bar = None
