"""Puts the shapes of a slide in reading order."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from docbeam.transforms.parse.gaps import split_at_gaps

_DEEPEST_CUT = 20
_MARGIN = 0.1  # boxes are drawn loosely, so this share at each end may overlap a neighbour


class Frame(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def centre(self) -> "Frame":
        x, y = (self.left + self.right) // 2, (self.top + self.bottom) // 2
        return Frame(x, y, x, y)


def reading_order(frames: Sequence[Frame]) -> list[int]:
    """The positions of the frames, cut into rows or columns again and again.

    Where both cuts are possible, the one wins that keeps closer to the order in which the shapes were drawn.
    """
    return _ordered(frames, list(range(len(frames))), _DEEPEST_CUT)


def _ordered(frames: Sequence[Frame], members: list[int], cuts_left: int) -> list[int]:
    cuts = [_bands(frames, members, axis) for axis in (1, 0)] if cuts_left and len(members) > 1 else []
    if not (cuts := [bands for bands in cuts if len(bands) > 1]):
        return sorted(members, key=lambda at: (frames[at].top, frames[at].left))
    return [at for band in min(cuts, key=_scatter) for at in _ordered(frames, band, cuts_left - 1)]


def _bands(frames: Sequence[Frame], members: list[int], axis: int) -> list[list[int]]:
    def extent(at: int) -> tuple[float, float]:
        start, end = frames[at][axis], frames[at][axis + 2]
        return start + _MARGIN * (end - start), end - _MARGIN * (end - start)

    return split_at_gaps(sorted(members), extent, 0)


def _scatter(bands: list[list[int]]) -> int:
    """How often the drawing order returns to a band that it had left."""
    drawn = sorted((at, number) for number, band in enumerate(bands) for at in band)
    return sum(first[1] != second[1] for first, second in pairwise(drawn)) + 1 - len(bands)
