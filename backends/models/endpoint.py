"""HTTP to an OpenAI-compatible server: its key, timeouts, bounded retries and a limit on calls at once."""

import math
import os
import re
import threading
import time
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from requests.adapters import HTTPAdapter
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random
from urllib3.exceptions import HTTPError

from docbeam.backends import interrupt
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import (
    MEGABYTE,
    OPENAI_URL,
    UPSTAGE_URL,
    ChatSettings,
    EmbedSettings,
    EnrichSettings,
    UpstageSettings,
)

T = TypeVar("T")

_LONGEST_REPLY = 256 * MEGABYTE
_LONGEST_PAUSE = 60
_KEY_VARIABLES = {OPENAI_URL: "OPENAI_API_KEY", UPSTAGE_URL: "UPSTAGE_API_KEY"}
_BACKOFF = wait_exponential(0.25, 8) + wait_random(0, 0.25)
_TRANSIENT_STATUSES = (408, 409, 429)
_TOO_LONG = re.compile(
    rb"context.(length|window|size)|tokens|too (long|large|many)|batch.size", re.IGNORECASE
)


class Body(NamedTuple):
    content: bytes
    media_type: str


class ModelError(DocumentError):
    """The server's own words are never repeated, since they may quote a document or the key."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        pause: float | None = None,
        too_long: bool = False,
        unreachable: bool = False,
    ) -> None:
        super().__init__(ErrorCode.MODEL_UNAVAILABLE, message)
        self.status = status
        self.pause = pause  # the least wait before another try; None where that would not help
        self.too_long = too_long
        self.unreachable = unreachable

    @property
    def blames_the_request(self) -> bool:
        return self.status in (400, 413, 415, 422)

    @property
    def is_outage(self) -> bool:
        """A 500 or a timeout is none: one input can cause either."""
        return super().is_outage or self.unreachable or self.status in (401, 403, 404, 429, 502, 503, 504)


def key_variable(url: str, named: str | None) -> str | None:
    """Return the variable that holds a server's key. A provider's goes elsewhere only if named."""
    return named or _KEY_VARIABLES.get(url.rstrip("/"))


class Endpoint:
    def __init__(
        self, table: str, url: str, settings: ChatSettings | EmbedSettings | EnrichSettings | UpstageSettings
    ) -> None:
        """`table` names the settings in messages."""
        self._table, self._url, self._settings = table, url.rstrip("/"), settings
        self._name = f"The {table} model at {urlsplit(url).netloc}"
        self._key_variable = key_variable(url, settings.key_variable)
        self._format = "Upstage" if isinstance(settings, UpstageSettings) else "OpenAI"
        self._concurrency = threading.BoundedSemaphore(settings.concurrency)
        self._session = requests.Session()
        self._session.mount(self._url, HTTPAdapter(pool_maxsize=settings.concurrency))

    def post(self, path: str, body: dict[str, Any], reply: type[T], deadline: float = math.inf) -> T:
        """`deadline`, on the monotonic clock, bounds all attempts together."""
        return self.send(path, Body(msgspec.json.encode(body), "application/json"), reply, deadline)

    def send(self, path: str, body: Body, reply: type[T], deadline: float = math.inf) -> T:
        def should_stop(state: RetryCallState) -> bool:
            too_late = time.monotonic() + state.upcoming_sleep >= deadline
            return too_late or state.attempt_number >= self._settings.attempts

        result: T = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, ModelError) and error.pause is not None),
            wait=_pause,
            stop=should_stop,
            sleep=interrupt.sleep,
            reraise=True,
        )(self._attempt, path, body, reply, deadline)
        return result

    def error(self, problem: str, **details: Any) -> ModelError:
        return ModelError(f"{self._name} {problem}", **details)

    def _attempt(self, path: str, body: Body, reply: type[T], deadline: float) -> T:
        try:
            with self._concurrency:
                response, content = self._exchange(path, body, deadline)
        except (requests.Timeout, TimeoutError):
            raise self.error("did not answer in time. Check its load, or allow it longer.", pause=0) from None
        except (requests.RequestException, HTTPError):
            advice = f"Check that it runs, and {self._table}.url."
            raise self.error(
                f"cannot be reached, or broke off. {advice}", pause=0, unreachable=True
            ) from None
        if response.status_code != 200:
            raise self._status_error(response, content)
        try:
            return msgspec.json.decode(content, type=reply)
        except (ValueError, RecursionError):
            raise self.error(
                f"did not answer in {self._format}'s format. Check {self._table}.url.", pause=0
            ) from None

    def _exchange(self, path: str, body: Body, deadline: float) -> tuple[requests.Response, bytearray]:
        deadline = min(deadline, time.monotonic() + self._settings.timeout_seconds)
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        with self._session.post(
            f"{self._url}/{path}",
            body.content,
            headers={"Content-Type": body.media_type},
            auth=self._authorize,
            timeout=seconds,
            stream=True,
            allow_redirects=False,
        ) as response:
            content = bytearray()
            # The library's timeout holds for each read, so a reply that trickles would never end.
            while piece := response.raw.read1(MEGABYTE, decode_content=True):
                content += piece
                if time.monotonic() > deadline or len(content) > _LONGEST_REPLY:
                    raise TimeoutError
            return response, content

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key_variable:
            key = os.environ.get(self._key_variable, "").strip()
            if not re.fullmatch("[!-~]+", key):
                raise self.error(f"needs a key. Put it in the environment variable {self._key_variable}.")
            request.headers["Authorization"] = f"Bearer {key}"
        return request

    def _status_error(self, response: requests.Response, content: bytearray) -> ModelError:
        status, table = response.status_code, self._table
        if status in _TRANSIENT_STATUSES or status >= 500:
            asked = response.headers.get("Retry-After", "")
            pause = min(float(asked), _LONGEST_PAUSE) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0
            return self.error(
                f"is busy, out of quota or failing (HTTP {status}).", status=status, pause=pause
            )
        if status in (401, 403):
            advice = f"Check {self._key_variable or f'that {table}.key_variable names its variable'}."
            return self.error(f"wants a valid key (HTTP {status}). {advice}", status=status)
        too_long = status == 413 or (status in (400, 422) and bool(_TOO_LONG.search(content)))
        advice = "It is too long." if too_long else f"Check {table}.model and {table}.url."
        return self.error(f"refused the request (HTTP {status}). {advice}", status=status, too_long=too_long)


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(_BACKOFF(state), (error.pause or 0) if isinstance(error, ModelError) else 0)
