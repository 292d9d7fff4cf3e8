"""Chooses which documents to measure, and scales their measures up to the whole corpus.

Documents are grouped by format and by the size of their text. Each group is sampled at random, the costly
ones most.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from docbeam.pipeline.estimate.measures import Measure
from docbeam.pipeline.estimate.population import Candidate
from docbeam.transforms.parse.formats import suffix_of

_OVERHEAD = 1000  # what any document costs, as bytes of text
_NO_TEXT = 0  # the size class of empty, damaged and locked files

Quantity = Callable[[Measure], float]


@dataclass
class Member:
    candidate: Candidate
    size: int
    measure: Measure | None = None

    def count(self, once: bool) -> float:
        """Return how many files it stands for. With `once`, copies of a file do not count."""
        return self.candidate.contents if once else self.candidate.files


@dataclass
class _Group:
    suffix: str
    size_class: int
    members: list[Member] = field(default_factory=list)
    drawn: int = 0
    file_bytes: float = 0  # of the text of all the files that it stands for
    content_bytes: float = 0  # the same without copies

    @property
    def measured(self) -> list[tuple[Member, Measure]]:
        return [(each, each.measure) for each in self.members[: self.drawn] if each.measure]

    def rate(self, quantity: Quantity, once: bool) -> float:
        """Return the quantity for each byte of text."""
        amount = sum(each.count(once) * quantity(measure) for each, measure in self.measured)
        return amount / sum(each.count(once) * each.size for each, _ in self.measured)

    def gain(self) -> float:
        """Return how much variance one more measure takes from the total, for what it costs."""
        if self.size_class == _NO_TEXT and not self.drawn:
            return math.inf  # it costs next to nothing, and tells how many would fail
        mean_size = self.content_bytes / sum(each.count(once=True) for each in self.members)
        # Going by another group's rate counts as three times the variance of one measure.
        share = 1 / (self.drawn * (self.drawn + 1)) if self.drawn else 2
        return self.content_bytes**2 * share / mean_size


class Sample:
    def __init__(self, candidates: Iterable[Candidate], text_sizes: Iterable[int]) -> None:
        groups: dict[tuple[str, int], _Group] = {}
        for candidate, text_size in zip(candidates, text_sizes, strict=True):
            size = text_size + _OVERHEAD
            key = suffix_of(candidate.ref.source), size.bit_length() // 2 if text_size else _NO_TEXT
            group = groups.setdefault(key, _Group(*key))
            group.members.append(Member(candidate, size))
            group.file_bytes += candidate.files * size
            group.content_bytes += candidate.contents * size
        self._groups = list(groups.values())

    def draw(self) -> Iterator[Member]:
        """Give the documents to measure, always one of the group whose total is least certain."""
        while unfinished := [group for group in self._groups if group.drawn < len(group.members)]:
            group = max(unfinished, key=_Group.gain)
            group.drawn += 1
            yield group.members[group.drawn - 1]

    def measures(self) -> Iterable[Measure]:
        return (measure for group in self._groups for _, measure in group.measured)

    def total(self, quantity: Quantity, *, once: bool = False) -> float:
        """A group with no measure goes by the nearest that has one."""
        known, total = [group for group in self._groups if group.measured], 0.0
        for group in self._groups if known else ():
            size = group.content_bytes if once else group.file_bytes
            total += size * _nearest(known, group).rate(quantity, once)
        return total


def _nearest(groups: list[_Group], to: _Group) -> _Group:
    def distance(other: _Group) -> tuple[bool, bool, int]:
        is_unlike = (other.size_class == _NO_TEXT) != (to.size_class == _NO_TEXT)
        return is_unlike, other.suffix != to.suffix, abs(other.size_class - to.size_class)

    return min(groups, key=distance)
