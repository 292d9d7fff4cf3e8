"""Draws a document's table of contents as a tree of text, with a star on one section."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from docbeam.schemas.document import TocEntry

_MOST_LINES = 60
_STAR = " ⭐"


class _Line(NamedTuple):
    path: tuple[str, ...]
    page: int | None
    parent: int | None


class Contents:
    def __init__(self, toc: Sequence[TocEntry]) -> None:
        self._lines: list[_Line] = []
        self._by_title: dict[str, list[int]] = defaultdict(list)
        self._add(toc, (), None)

    def tree(self, section_path: Sequence[str], page_no: int | None) -> str:
        """Draw the tree. A long one is cut to the lines around the star and the headings above it."""
        lines, star = self._lines, self._find(tuple(section_path), page_no)
        first = max(0, min((star or 0) - _MOST_LINES // 2, len(lines) - _MOST_LINES))
        shown = list(range(first, min(len(lines), first + _MOST_LINES)))
        while shown and (parent := lines[shown[0]].parent) is not None:
            shown.insert(0, parent)
        drawn: list[str] = []
        for before, at in pairwise([-1, *shown]):
            path = lines[at].path
            indent = "   " * (len(path) - 1)
            if at > before + 1:
                drawn.append(f"{indent}…")
            drawn.append(f"{indent}|_ {' '.join(path[-1].split())}{_STAR * (at == star)}")
        return "\n".join(drawn + ["…"] * (first + _MOST_LINES < len(lines)))

    def _add(self, entries: Sequence[TocEntry], above: tuple[str, ...], parent: int | None) -> None:
        for entry in entries:
            at, path = len(self._lines), (*above, entry.title)
            self._lines.append(_Line(path, entry.page, parent))
            self._by_title[entry.title].append(at)
            if entry.subsections:
                self._add(entry.subsections, path, at)

    def _find(self, section_path: tuple[str, ...], page_no: int | None) -> int | None:
        """Find the section's line. Titles repeat, so the whole path decides, then the nearest page."""

        def fit(at: int) -> tuple[bool, bool, int]:
            distance = (page_no or 0) - (self._lines[at].page or 0)
            return self._lines[at].path == section_path, distance >= 0, -abs(distance)

        for title in reversed(section_path):
            if named := self._by_title.get(title):
                return max(named, key=fit)
        return None
