"""What the optional stages share: cached calls, made side by side, whose failure costs no document."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.catalog import replies
from docbeam.backends.catalog.database import Catalog
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import Claim, Run, UnreadDocument, WholeDocument
from docbeam.transforms.counters import Counters
from docbeam.transforms.failures import blaming_docbeam, log_traceback

T = TypeVar("T")
Claimed = TypeVar("Claimed", bound=WholeDocument | UnreadDocument)

_FAILURES_IN_A_ROW, _PAUSE_SECONDS = 5, 60


class Call(NamedTuple, Generic[T]):
    key: str  # of all that shapes the reply
    make: Callable[[], T]  # raises instead of giving a malformed reply


class _CircuitBreaker:
    """Leaves a service that keeps failing alone for a while, or each document would wait for it anew."""

    failures, open_until = 0, 0.0
    error: DocumentError

    def note(self, error: DocumentError) -> None:
        self.failures, self.error = self.failures + 1, error
        if self.failures >= _FAILURES_IN_A_ROW:
            self.open_until = time.monotonic() + _PAUSE_SECONDS


class Calls:
    def __init__(self, run: Run, catalog: Catalog, counters: Counters) -> None:
        self._run, self._catalog, self._counters = run, catalog, counters
        self._breakers: dict[str, _CircuitBreaker] = defaultdict(_CircuitBreaker)

    def gather(
        self,
        claimed: Claimed,
        stage: str,
        calls: Sequence[Call[T]],
        reply: type[T],
        pool: ThreadPoolExecutor,
        *,
        cache: bool = True,
    ) -> tuple[Claimed, list[T | None]]:
        """Return each call's reply, or None where it failed, which the document then records.

        Two attempts under one token must build the same units. So the first to get here also decides,
        for both, which calls count as failed.
        """
        if not calls:
            return claimed, []
        claim, by_key = claimed.claim, {call.key: call for call in calls}
        known = replies.load(self._catalog, list(by_key)) if cache else {}
        missing = [call for key, call in by_key.items() if key not in known]
        made = dict(
            zip(
                (call.key for call in missing),
                pool.map(partial(self._make, claim, stage, cache), missing),
                strict=True,
            )
        )
        known |= {key: result for key, result in made.items() if isinstance(result, bytes)}
        errors = {key: result for key, result in made.items() if isinstance(result, DocumentError)}
        own = {key: error.message for key, error in errors.items()}
        verdict = fingerprint(stage, claim.token, list(by_key))
        agreed = replies.offer(
            self._catalog, self._run, verdict, msgspec.json.encode(own), claim.ref.document_id, claim.token
        )
        failed = msgspec.json.decode(agreed, type=dict[str, str])
        if cache and (made_by_twin := list(own.keys() - failed.keys())):
            known |= replies.load(self._catalog, made_by_twin)
        if failed := {key: message for key, message in own.items() if key not in known} | failed:
            message = f"{len(failed):,} of {len(by_key):,} calls failed. {next(iter(failed.values()))}"
            outage = claimed.outage or any(error.is_outage for error in errors.values())
            claimed = replace(claimed, skipped=claimed.skipped | {stage: message}, outage=outage)
        return claimed, [
            None if call.key in failed else msgspec.json.decode(known[call.key], type=reply) for call in calls
        ]

    def _make(self, claim: Claim, stage: str, cache: bool, call: Call[Any]) -> bytes | DocumentError:
        """Return the reply as JSON, or why there is none."""
        interrupt.check()
        breaker = self._breakers[stage]
        if time.monotonic() < breaker.open_until:
            return breaker.error
        try:
            with self._counters.timed(stage), blaming_docbeam():
                reply = msgspec.json.encode(call.make())
        except DocumentError as error:
            log_traceback(claim.ref.source, error)
            if getattr(error, "pause", None) is not None:  # a service's failure that may pass
                breaker.note(error)
            return error
        except DocbeamError as error:  # a local model that cannot be loaded
            breaker.note(DocumentError(ErrorCode.MODEL_UNAVAILABLE, str(error)))
            return breaker.error
        breaker.failures = 0
        return (
            replies.offer(self._catalog, self._run, call.key, reply, claim.ref.document_id)
            if cache
            else reply
        )
