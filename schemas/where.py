"""The filter language: conditions such as `team=legal`, `groups!=hr` and `date>=2023`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docbeam.schemas import attributes
from docbeam.schemas.attributes import normalize_key, order_tag, value_tag
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import TagFilter
from docbeam.schemas.text import canonical, unspaced_name
from docbeam.schemas.values import AMBIGUOUS, DATE, ORDER_ALPHABET, Value, read_value

MOST_CONDITIONS, _MOST_CLAUSES = 1000, 30
UNAMBIGUOUS_FORMS = "Write a date with its year first, as 2024-03-01, and a number as 1,200.5."

_CONDITION = re.compile(r"([^=<>]*?)(!=|<=|>=|=|<|>)(.*)", re.DOTALL)
_DAY_LENGTH = len("dYYYYMMDD")

Span = tuple[str, str]  # order keys from the first up to, and without, the second


class Clause(NamedTuple):
    """Holds if some value of the key is one of `values` or lies in a span; or, if negated, if none does."""

    key: str
    values: tuple[str, ...]
    spans: tuple[Span, ...]
    negated: bool = False

    @property
    def is_range(self) -> bool:
        return not self.values


Where = tuple[Clause, ...]  # all must hold


def parse_where(conditions: Sequence[str]) -> Where:
    """All conditions must hold, save that `=` repeated on one key means one of."""
    if isinstance(conditions, str) or not all(isinstance(each, str) for each in conditions):
        raise UsageError('`where` takes a list of conditions, such as ["team=legal", "year>=2023"].')
    if len(conditions) > MOST_CONDITIONS:
        raise UsageError(f"A filter takes at most {MOST_CONDITIONS:,} conditions.")
    listed: dict[tuple[str, bool], list[Value]] = defaultdict(list)
    ranges = []
    for key, operator, value in map(_parse_condition, conditions):
        if operator in ("=", "!="):
            listed[key, operator == "!="].append(value)
        else:
            ranges.append(range_clause(key, operator, value))
    clauses = (*(_one_of(key, values, negated) for (key, negated), values in listed.items()), *ranges)
    if len(clauses) > _MOST_CLAUSES:
        raise UsageError(f"A filter takes at most {_MOST_CLAUSES} keys and ranges.")
    return clauses


def range_clause(key: str, operator: str, bound: Value) -> Clause:
    """A day, a month or a year stands for all of it: `<=2023` lasts until the end of December."""
    if bound.order in ("", AMBIGUOUS):
        problem = "can be read in more than one way" if bound.order else "is neither a number nor a date"
        raise UsageError(f"In the range on {key}, {bound.text} {problem}. {UNAMBIGUOUS_FORMS}")
    starts = [bound.period or bound.order]
    if re.fullmatch("[1-9][0-9]{3}", bound.text):
        starts.append(DATE + bound.text)
    edges = [_after(start) if operator in (">", "<=") else start for start in starts]
    spans = [(edge, _after(edge[0])) if operator[0] == ">" else (edge[0], edge) for edge in edges]
    return Clause(key, (), tuple(spans))


def starting_with(start: str) -> Span:
    return start, _after(start)


def tag_filter(where: Where) -> TagFilter:
    """Translate the clauses for a search store. A document without the key passes no clause."""
    return TagFilter(
        tuple((each.key,) if each.negated else _tags(each) for each in where),
        tuple(tag for each in where if each.negated for tag in _tags(each)),
    )


def _parse_condition(condition: str) -> tuple[str, str, Value]:
    found = _CONDITION.fullmatch(canonical(condition))
    if not found or not found[1].strip() or not found[3].strip() or found[3].startswith("="):
        raise UsageError(
            f"`{canonical(condition[:100])}` is not a condition. Write KEY=VALUE, or use != < <= > >= in "
            "place of =. In a shell, quote it."
        )
    key, text = normalize_key(found[1]), found[3]
    if key == attributes.AUTHOR:
        text = unspaced_name(text)
    elif key in (attributes.FORMAT, attributes.LANGUAGE):
        text = text.lower().strip(". ")
    return key, found[2], read_value(text)


def _one_of(key: str, values: list[Value], negated: bool) -> Clause:
    days = {each.period for each in values if len(each.period) == _DAY_LENGTH}  # also match their times
    spans = tuple(map(starting_with, sorted(days)))
    return Clause(key, tuple(sorted({each.text for each in values})), spans, negated)


def _after(start: str) -> str:
    """Return the first string after all that start with this one."""
    return start[:-1] + chr(ord(start[-1]) + 1)


def _tags(clause: Clause) -> tuple[str, ...]:
    return (
        *(value_tag(clause.key, value) for value in clause.values),
        *(order_tag(clause.key, start) for low, high in clause.spans for start in _cover(low, high, low[0])),
    )


def _cover(low: str, high: str, within: str) -> Iterator[str]:
    """Give the shortest starts of order keys that together make up the span."""
    for start in (within + character for character in ORDER_ALPHABET):
        if low <= start < high and not high.startswith(start):
            yield start
        elif any(edge.startswith(start) and edge != start for edge in (low, high)):
            yield from _cover(low, high, start)
