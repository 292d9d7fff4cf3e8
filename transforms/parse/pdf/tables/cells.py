"""Text as the table readers see it: chunks, each a cell's share of one line."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from msgspec.structs import replace

from docbeam.transforms.parse.pdf.geometry import Rect, split_at_gaps, x_range
from docbeam.transforms.parse.pdf.lines import gap_before, join_runs, split_run, text_rows
from docbeam.transforms.parse.pdf.model import Grid, GridCell, Line
from docbeam.transforms.parse.pdf.patterns import BULLET

_NUMBER = re.compile(r"[^\w]*\d[\d\W]*(?:[a-zA-Z]{1,2}\W*|e[-+−]?\d+)?|[-–—−†‡#*]+|[nN][./]?[aA]\.?")
_LEADER = re.compile(r"(?:\s?[.·…]){4,}$")
_CURRENCY = frozenset("$€£₩")


def is_number(text: str) -> bool:
    """A figure, or what stands in for a missing one."""
    return bool(_NUMBER.fullmatch(text))


def split_at_rules(run: Line, vertical: list[Rect]) -> list[Line]:
    xs = [
        rule.left for rule in vertical if run.left < rule.left < run.right and rule.top < run.y < rule.bottom
    ]
    if not xs:
        return [run]
    return split_run(
        run, lambda word: any(gap_before(run, word)[0] - 2 < x < gap_before(run, word)[1] + 2 for x in xs)
    )


def chunk_rows(runs: Iterable[Line], vertical: list[Rect]) -> list[list[Line]]:
    rows = []
    for row in text_rows(runs):
        chunks: list[Line] = []
        for pieces in split_at_gaps(row, x_range, 0.3 * row[0].size):
            chunk = join_runs(pieces)
            if chunks and (chunks[-1].text in _CURRENCY or _is_bullet(chunks[-1], chunk)):
                chunk = join_runs([chunks.pop(), chunk])
            chunks.append(chunk)
        parts = (
            part for chunk in chunks for piece in split_at_rules(chunk, vertical) for part in _values(piece)
        )
        if kept := [part for part in parts if part.text]:
            rows.append(kept)
    return rows


def _is_bullet(mark: Line, text: Line) -> bool:
    near = text.left - mark.right < 2 * mark.size and not is_number(text.text)
    return len(mark.text) == 1 and near and bool(BULLET.match(mark.text + " x"))


def _values(chunk: Line) -> list[Line]:
    """Without a leader of dots, and cut between numbers that more than a space parts."""
    words = chunk.text.split()

    def parts_values(word: int) -> bool:
        start, end = gap_before(chunk, word)
        if _LEADER.search(words[word - 1]) or (words[word].startswith("..") and words[word - 1][-1] != "."):
            return True
        return end - start > 0.45 * chunk.size and is_number(words[word - 1]) and is_number(words[word])

    return [_without_leader(part) for part in split_run(chunk, parts_values)]


def _without_leader(chunk: Line) -> Line:
    if not chunk.text.endswith((".", "·", "…")) or not (leader := _LEADER.search(chunk.text)):
        return chunk
    text = chunk.text[: leader.start()]
    right = chunk.left + min(chunk.width, 0.5 * chunk.size * len(text))
    return replace(chunk, text=text, right=right, word_edges=[])


def grid_of(box: Rect, filled: list[GridCell], header_rows: int) -> Grid:
    """Leaves out each row and column in which no text starts, and gives every open place an empty cell."""
    rows = sorted({cell.row for cell in filled})
    columns = sorted({cell.column for cell in filled})
    cells: list[GridCell] = []
    owners: dict[tuple[int, int], GridCell] = {}
    for cell in sorted(filled, key=lambda cell: (cell.row, cell.column)):
        down = range(bisect_left(rows, cell.row), bisect_left(rows, cell.row + cell.row_span))
        along = range(bisect_left(columns, cell.column), bisect_left(columns, cell.column + cell.column_span))
        places = [(row, column) for row in down for column in along]
        if owner := next((owners[place] for place in places if place in owners), None):
            owner.lines += cell.lines
            continue
        cells.append(GridCell(cell.lines, down.start, along.start, len(down), len(along)))
        owners |= dict.fromkeys(places, cells[-1])
    for cell in cells:
        cell.lines = [join_runs(row) for row in text_rows(cell.lines)]
    cells += [
        GridCell([], row, column)
        for row in range(len(rows))
        for column in range(len(columns))
        if (row, column) not in owners
    ]
    cells.sort(key=lambda cell: (cell.row, cell.column))
    return Grid(*box.edges, cells, max(bisect_left(rows, header_rows), 1))
