"""A live run's rate and time left. Both come from the catalog, so they show on every runner."""

import time
from typing import Any

from sqlalchemy import Connection

from docbeam.backends.catalog import history
from docbeam.backends.catalog.history import Amount
from docbeam.backends.catalog.runs import RunRecord

_WINDOW_SECONDS = 900  # so that a cluster's start and its scaling up are soon forgotten


def pace_of(db: Connection, run: RunRecord) -> dict[str, Any]:
    now, scope = time.time(), run.config.get("scope", {})
    working_since = (run.summary or {}).get("working_since")
    since = max(working_since or run.started_at, now - _WINDOW_SECONDS)
    total, left, recent = history.work(db, run.id, run.generation or 0, since)
    lists_first = run.config.get("run", {}).get("mode") == "driver" and run.summary and not scope.get("watch")
    seconds = max(now - since, 1e-3)

    def share(amount: Amount) -> float:
        """A document costs time for being one and for its size, and the largest go first."""
        by_count = amount.documents / total.documents
        return (by_count + amount.size / total.size) / 2 if total.size else by_count

    return {
        "started_at": run.started_at,
        "listing": bool(lists_first and not working_since),
        "done": total.documents - left.documents,
        "to_do": total.documents,
        "documents_per_minute": round(60 * recent.documents / seconds, 1),
        "seconds_left": round(seconds * share(left) / share(recent)) if recent.documents else None,
    }
