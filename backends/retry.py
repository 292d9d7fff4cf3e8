"""Waiting out a server that went away, for a bounded time."""

import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_before_delay, wait_exponential

from docbeam.backends import interrupt
from docbeam.schemas.errors import Unavailable

T = TypeVar("T")


def retry_during_outage(action: Callable[[], T], seconds: float) -> T:
    return Retrying(
        retry=retry_if_exception_type(Unavailable),
        wait=wait_exponential(multiplier=0.1, max=5),
        stop=stop_before_delay(seconds),
        sleep=interrupt.sleep,
        reraise=True,
    )(action)


class OutageAllowance:
    """One limit on waiting that many calls share, or each batch would wait out the same outage anew."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._down_since: float | None = None

    @property
    def is_spent(self) -> bool:
        return self._down_since is not None

    def retry(self, action: Callable[[], T]) -> T:
        started = self._down_since or time.monotonic()
        try:
            result = retry_during_outage(action, started + self._seconds - time.monotonic())
        except Unavailable:
            self._down_since = started
            raise
        self._down_since = None
        return result
