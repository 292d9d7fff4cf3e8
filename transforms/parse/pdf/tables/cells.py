"""Text as the table readers see it: chunks, each a cell's share of one line."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from msgspec.structs import replace

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import Rect, x_range
from docbeam.transforms.parse.pdf.lines import gap_before, join_runs, split_run, text_rows
from docbeam.transforms.parse.pdf.model import Grid, GridCell, Line
from docbeam.transforms.parse.pdf.patterns import BULLET
from docbeam.transforms.parse.pdf.tables.rules import SNAP, Rules

_NUMBER = re.compile(r"[^\w]*\d[\d\W]*(?:[a-zA-Z]{1,2}\W*|e[-+−]?\d+)?|[-–—−†‡#*]+|[nN][./]?[aA]\.?")
_LEADER = re.compile(r"(?:\s?[.·…]){4,}$")
_RULE_SLACK = 2  # points by which a rule may miss the gap between two words
# Type sizes.
_CHUNK_GAP, _VALUE_GAP, _BULLET_GAP, _LETTER_WIDTH = 0.3, 0.45, 2, 0.5
_PANEL_GAP = (SNAP, 40)  # points between the rules of two tables that stand side by side
_CURRENCY = frozenset("$€£₩")


def is_number(text: str) -> bool:
    """Whether it is a figure, or what stands in for a missing one."""
    return bool(_NUMBER.fullmatch(text))


def split_at_rules(run: Line, vertical: list[Rect]) -> list[Line]:
    xs = [
        rule.left for rule in vertical if run.left < rule.left < run.right and rule.top < run.y < rule.bottom
    ]
    if not xs:
        return [run]
    words = run.text.split()

    def is_at_rule(word: int) -> bool:
        start, end = gap_before(run, word)
        # A figure that is set flush right may overhang its cell by some of its last digit.
        slack = _LETTER_WIDTH * run.size if is_number(words[word - 1]) and is_number(words[word]) else 0
        return any(start - max(slack, _RULE_SLACK) < x < end + max(slack, _RULE_SLACK) for x in xs)

    return split_run(run, is_at_rule)


def split_between_panels(runs: list[Line], rules: Rules) -> list[Line]:
    """Cut the runs that reach from one table into another beside it, where the rules of both break off."""
    heights: dict[tuple[int, int], list[float]] = defaultdict(list)
    for level in split_at_gaps(rules.horizontal, lambda rule: (rule.top, rule.top), 1):
        for left, right in pairwise(sorted(level, key=x_range)):
            if _PANEL_GAP[0] < right.left - left.right < _PANEL_GAP[1]:
                heights[round(left.right), round(right.left)].append(left.top)
    gaps = [Rect(left, min(ys), right, max(ys)) for (left, right), ys in heights.items() if len(ys) > 1]

    def parts(run: Line) -> list[Line]:
        crossed = [gap.x for gap in gaps if run.left < gap.x < run.right and gap.overlap_y(run) > -run.size]

        def is_cut(word: int) -> bool:
            start, end = gap_before(run, word)
            return end - start > _VALUE_GAP * run.size and any(start < x < end for x in crossed)

        return split_run(run, is_cut) if crossed else [run]

    return [part for run in runs for part in parts(run)] if gaps else runs


def chunk_rows(runs: Iterable[Line], vertical: list[Rect]) -> list[list[Line]]:
    rows = []
    for row in text_rows(runs):
        chunks: list[Line] = []
        for pieces in split_at_gaps(row, x_range, _CHUNK_GAP * row[0].size):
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
    near = text.left - mark.right < _BULLET_GAP * mark.size and not is_number(text.text)
    return len(mark.text) == 1 and near and bool(BULLET.match(mark.text + " x"))


def _values(chunk: Line) -> list[Line]:
    """Return the chunk without a leader of dots, and cut between numbers that more than a space parts."""
    words = chunk.text.split()

    def parts_values(word: int) -> bool:
        start, end = gap_before(chunk, word)
        if _LEADER.search(words[word - 1]) or (words[word].startswith("..") and words[word - 1][-1] != "."):
            return True
        return end - start > _VALUE_GAP * chunk.size and is_number(words[word - 1]) and is_number(words[word])

    return [_without_leader(part) for part in split_run(chunk, parts_values)]


def _without_leader(chunk: Line) -> Line:
    if not chunk.text.endswith((".", "·", "…")) or not (leader := _LEADER.search(chunk.text)):
        return chunk
    text = chunk.text[: leader.start()]
    right = chunk.left + min(chunk.width, _LETTER_WIDTH * chunk.size * len(text))
    return replace(chunk, text=text, right=right, word_edges=[])


def grid_of(box: Rect, filled: list[GridCell], header_rows: int) -> Grid:
    """Leave out each row and column in which no text starts, and give every open place an empty cell."""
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
