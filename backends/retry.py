"""Waiting out a server that went away, for a bounded time."""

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
