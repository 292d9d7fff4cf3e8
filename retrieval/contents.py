"""A document's contents as a tree of text, with a star on one section."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docbeam.schemas.document import TocEntry

_MOST_LINES = 60
_STAR = " ⭐"


class _Line(NamedTuple):
    path: tuple[str, ...]
    page: int | None


def toc_tree(toc: Sequence[TocEntry], section_path: Sequence[str], page_no: int | None) -> str:
    """Long contents are cut to the lines around the star and the headings above it."""
    lines = list(_flatten(toc, ()))
    star = _find(lines, section_path, page_no)
    first = max(0, min((star or 0) - _MOST_LINES // 2, len(lines) - _MOST_LINES))
    shown = set(range(first, min(len(lines), first + _MOST_LINES)))
    depth = len(lines[first].path) if lines else 0
    for at in reversed(range(first)):
        if len(lines[at].path) < depth:
            shown.add(at)
            depth -= 1
    drawn: list[str] = []
    for at in sorted(shown):
        path = lines[at].path
        if at and at - 1 not in shown:
            drawn.append(f"{'   ' * (len(path) - 1)}…")
        drawn.append(f"{'   ' * (len(path) - 1)}|_ {' '.join(path[-1].split())}{_STAR * (at == star)}")
    return "\n".join(drawn + ["…"] * (first + _MOST_LINES < len(lines)))


def _flatten(entries: Sequence[TocEntry], above: tuple[str, ...]) -> Iterator[_Line]:
    for entry in entries:
        yield _Line((*above, entry.title), entry.page)
        yield from _flatten(entry.subsections, (*above, entry.title))


def _find(lines: list[_Line], section_path: Sequence[str], page_no: int | None) -> int | None:
    """Titles repeat, so the whole path decides, and then the nearest page at or before the chunk's."""

    def fit(at: int) -> tuple[bool, bool, int]:
        distance = (page_no or 0) - (lines[at].page or 0)
        return lines[at].path == tuple(section_path), distance >= 0, -abs(distance)

    for title in reversed(section_path):
        if named := [at for at, line in enumerate(lines) if line.path[-1] == title]:
            return max(named, key=fit)
    return None
