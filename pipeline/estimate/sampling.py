"""Chooses which documents to measure, and scales their measures up to the whole corpus.

Documents are grouped by format and size. Each group is sampled at random, the costly ones most.
"""

import hashlib
import math
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from docbeam.backends.files import is_remote
from docbeam.backends.files.local import path_of
from docbeam.pipeline.estimate.measures import Measure
from docbeam.schemas.jobs import DocumentRef
from docbeam.transforms.parse.formats import suffix_of

_CANDIDATES = 300  # kept of each group
_HASHED_BYTES = 2**16

Quantity = Callable[[Measure], float]


@dataclass
class Candidate:
    ref: DocumentRef
    copies: int = 1  # files with this content, which is embedded only once

    @property
    def weight(self) -> float:
        return _weight(self.ref)


def _weight(ref: DocumentRef) -> float:
    """Text grows with a text file's size, and hardly with that of a file full of pictures."""
    return math.sqrt(ref.size + 1)


@dataclass
class Group:
    suffix: str
    size_class: int
    weight: float = 0  # of all its files
    distinct_weight: float = 0  # of one file for each content
    distinct: int = 0
    candidates: list[Candidate] = field(default_factory=list)
    drawn: int = 0
    measured: list[tuple[Candidate, Measure]] = field(default_factory=list)

    def rate(self, quantity: Quantity, once: bool) -> float:
        """Return the quantity for each unit of weight. With `once`, copies of a file do not count."""
        counted = [(1 if once else each.copies, each.weight, measure) for each, measure in self.measured]
        amount = sum(copies * quantity(measure) for copies, _, measure in counted)
        return amount / sum(copies * weight for copies, weight, _ in counted)


class Sample:
    def __init__(self) -> None:
        self.documents = 0
        self._groups: dict[tuple[str, int], Group] = {}
        self._dice = random.Random(0)
        # A file is hashed only once another has its size.
        self._unhashed: dict[int, str | None] = {}
        self._contents: set[bytes] = set()
        self._candidates: dict[str | bytes, Candidate] = {}

    def add(self, ref: DocumentRef) -> None:
        self.documents += 1
        key = suffix_of(ref.source), ref.size.bit_length() // 2
        group = self._groups.setdefault(key, Group(*key))
        group.weight += _weight(ref)
        content = self._content_of(ref)
        if content in self._contents:
            if original := self._candidates.get(content):
                original.copies += 1
            return
        if isinstance(content, bytes):
            self._contents.add(content)
        group.distinct += 1
        group.distinct_weight += _weight(ref)
        place = self._dice.randrange(group.distinct)
        if place < _CANDIDATES:  # which keeps a random few, in random order
            candidate = self._candidates[content] = Candidate(ref)
            group.candidates.insert(place, candidate)
            del group.candidates[_CANDIDATES:]

    def draw(self, cost: Quantity) -> Iterator[tuple[Group, Candidate]]:
        """Give one document of each group, then always one of the group that is least certain."""

        def gain(group: Group) -> tuple[bool, float]:
            if not group.drawn:
                return True, group.weight
            return False, self._total(group, cost, once=True) / math.sqrt(group.drawn * (group.drawn + 1))

        while unfinished := [group for group in self._groups.values() if group.drawn < len(group.candidates)]:
            group = max(unfinished, key=gain)
            group.drawn += 1
            yield group, group.candidates[group.drawn - 1]

    def measures(self) -> Iterable[Measure]:
        return (measure for group in self._groups.values() for _, measure in group.measured)

    def total(self, quantity: Quantity, *, once: bool = False) -> float:
        return sum(self._total(group, quantity, once) for group in self._groups.values())

    def _total(self, group: Group, quantity: Quantity, once: bool) -> float:
        """A group with no measure goes by the nearest that has one."""
        model = group
        if not group.measured:
            model = min(
                (each for each in self._groups.values() if each.measured),
                key=lambda each: (each.suffix != group.suffix, abs(each.size_class - group.size_class)),
                default=group,
            )
        weight = group.distinct_weight if once else group.weight
        return weight * model.rate(quantity, once) if model.measured else 0

    def _content_of(self, ref: DocumentRef) -> str | bytes:
        """Return what stands for the file's content: a digest, or its path if no other file has its size."""
        if ref.is_row or is_remote(ref.source):
            checksum = ref.stamp.rpartition(":")[2]
            return f"{ref.size} {checksum}".encode() if checksum not in ("", "None") else ref.source
        if ref.size not in self._unhashed:
            self._unhashed[ref.size] = ref.source
            return ref.source
        if first := self._unhashed[ref.size]:
            self._unhashed[ref.size], digest = None, _digest(first, ref.size)
            self._contents.add(digest)
            if first in self._candidates:
                self._candidates[digest] = self._candidates.pop(first)
        return _digest(ref.source, ref.size)


def _digest(location: str, size: int) -> bytes:
    """Hash a file's two ends. Its last bytes hold an archive's checksums, or a PDF's id."""
    content = location.encode()
    with suppress(OSError), path_of(location).open("rb") as file:
        content = file.read(_HASHED_BYTES)
        if size > _HASHED_BYTES:
            file.seek(max(_HASHED_BYTES, size - _HASHED_BYTES))
            content += file.read(_HASHED_BYTES)
    return hashlib.blake2b(b"%d %s" % (size, content), digest_size=8).digest()
