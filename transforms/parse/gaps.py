"""Groups things that lie close together along one axis."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def split_at_gaps(
    items: Iterable[T], extent: Callable[[T], tuple[float, float]], gap: float
) -> list[list[T]]:
    """Return the items in order along one axis, in groups that lie more than `gap` apart."""
    groups: list[list[T]] = []
    reach = 0.0
    for item in sorted(items, key=extent):
        start, end = extent(item)
        if groups and start - reach <= gap:
            groups[-1].append(item)
            reach = end if end > reach else reach
        else:
            groups.append([item])
            reach = end
    return groups
