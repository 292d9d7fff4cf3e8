"""Counts the documents by the keys and values of their metadata."""

from collections.abc import Sequence

from docbeam.backends.catalog import attributes, generations
from docbeam.backends.workspace import Workspace
from docbeam.retrieval import filtering
from docbeam.retrieval.results import KeyCount, ValueCount
from docbeam.schemas.attributes import normalize_key
from docbeam.schemas.errors import UsageError
from docbeam.schemas.where import Where, parse_where

_MOST_COUNTS = 100_000


def key_counts(workspace: Workspace, scope: Where, conditions: Sequence[str], limit: int) -> list[KeyCount]:
    return [KeyCount(*each) for each in _counts(workspace, scope, None, conditions, limit)]


def value_counts(
    workspace: Workspace, scope: Where, key: str, conditions: Sequence[str], limit: int
) -> list[ValueCount]:
    return [ValueCount(*each) for each in _counts(workspace, scope, normalize_key(key), conditions, limit)]


def _counts(
    workspace: Workspace, scope: Where, key: str | None, conditions: Sequence[str], limit: int
) -> list[tuple[str, int]]:
    if not 1 <= limit <= _MOST_COUNTS:
        raise UsageError(f"The limit must be from 1 to {_MOST_COUNTS:,}.")
    where = parse_where(conditions)
    with workspace.catalog.reading() as db:
        if not (serving := generations.serving(db)):
            return []
        filtering.check(db, serving.id, where, scope)
        if key is None:
            return attributes.key_counts(db, serving.id, scope + where, limit)
        filtering.require_key(db, serving.id, key, scope)
        return attributes.value_counts(db, serving.id, key, scope + where, limit)
