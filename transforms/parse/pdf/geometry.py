"""Rectangles, in points from the top left corner of a page."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from docbeam.transforms.parse.gaps import split_at_gaps

Floats = NDArray[np.float64]


class Rect(Struct, gc=False, eq=False):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom

    def overlap_x(self, other: "Rect") -> float:
        """Negative for a gap, as is `overlap_y`."""
        right = self.right if self.right < other.right else other.right
        return right - (self.left if self.left > other.left else other.left)

    def overlap_y(self, other: "Rect") -> float:
        bottom = self.bottom if self.bottom < other.bottom else other.bottom
        return bottom - (self.top if self.top > other.top else other.top)

    def shared_area(self, other: "Rect") -> float:
        return max(self.overlap_x(other), 0) * max(self.overlap_y(other), 0)

    def contains_centre(self, other: "Rect", margin: float = 0) -> bool:
        """Whether the other's centre is inside."""
        return (
            self.top - margin <= (other.top + other.bottom) / 2 <= self.bottom + margin
            and self.left - margin <= (other.left + other.right) / 2 <= self.right + margin
        )


R = TypeVar("R", bound=Rect)


class VerticalIndex(Generic[R]):
    """Finds the rectangles at some height without looking at the rest of the page."""

    def __init__(self, rects: Sequence[R]) -> None:
        self._rects = list(rects)
        middles = [(rect.top + rect.bottom) / 2 for rect in rects]
        self._order = sorted(range(len(rects)), key=middles.__getitem__)
        self._middles = sorted(middles)

    def between(self, top: float, bottom: float) -> list[R]:
        """Return those with their centres there, in the order in which they were given."""
        found = self._order[bisect_right(self._middles, top) : bisect_left(self._middles, bottom)]
        return [self._rects[index] for index in sorted(found)]


def bounding_box(rects: Iterable[Rect]) -> Rect:
    others = iter(rects)
    left, top, right, bottom = _edges(next(others))
    for rect in others:  # comparisons take a third of the time of `min` and `max`, and this runs very often
        left = rect.left if rect.left < left else left
        top = rect.top if rect.top < top else top
        right = rect.right if rect.right > right else right
        bottom = rect.bottom if rect.bottom > bottom else bottom
    return Rect(left, top, right, bottom)


def rotate_boxes(boxes: Floats, quarters: int, width: float, height: float) -> Floats:
    """Return rows of (left, top, right, bottom), after the page is turned clockwise."""
    for _ in range(quarters % 4):
        left, top, right, bottom = boxes.T
        boxes = np.stack([height - bottom, left, height - top, right], axis=1)
        width, height = height, width
    return boxes


def rotate_rects(rects: Sequence[Rect], quarters: int, width: float, height: float) -> None:
    """Move the rectangles to where they are after the page is turned clockwise."""
    if quarters % 4 and rects:
        boxes = rotate_boxes(np.array([rect.edges for rect in rects]), quarters, width, height)
        for rect, box in zip(rects, boxes.tolist(), strict=True):
            rect.left, rect.top, rect.right, rect.bottom = box


def rotated_size(quarters: int, width: float, height: float) -> tuple[float, float]:
    return (height, width) if quarters % 2 else (width, height)


x_range: Callable[[Rect], tuple[float, float]] = attrgetter("left", "right")
y_range: Callable[[Rect], tuple[float, float]] = attrgetter("top", "bottom")
_edges = attrgetter("left", "top", "right", "bottom")


def clusters(rects: Sequence[R], gap: float) -> list[list[R]]:
    """Return groups that no straight strip of white, wider than `gap`, divides."""
    chains = _chains(rects, gap)
    found: list[list[Rect]] = []
    pending = split_at_gaps(chains, y_range, gap)
    while pending:
        group = pending.pop()
        columns = split_at_gaps(group, x_range, gap) if len(group) > 1 else [group]
        if len(columns) == 1:
            found += columns
        else:
            for column in columns:
                rows = split_at_gaps(column, y_range, gap) if len(column) > 1 else [column]
                (found if len(rows) == 1 else pending).extend(rows)
    return [[rect for box in group for rect in chains[box]] for group in reversed(found)]


def _chains(rects: Sequence[R], gap: float) -> dict[Rect, list[R]]:
    """Group the rectangles that follow one another closely, as a plot's many segments do, by their boxes."""
    chains: dict[Rect, list[R]] = {}
    box = Rect(math.inf, math.inf, math.inf, math.inf)
    for rect in rects:
        left, top, right, bottom = rect.left, rect.top, rect.right, rect.bottom
        if box.left - right <= gap >= left - box.right and box.top - bottom <= gap >= top - box.bottom:
            chains[box].append(rect)
            box.left = left if left < box.left else box.left
            box.top = top if top < box.top else box.top
            box.right = right if right > box.right else box.right
            box.bottom = bottom if bottom > box.bottom else box.bottom
        else:
            box = Rect(left, top, right, bottom)
            chains[box] = [rect]
    return chains
