"""Takes out the line numbers of a manuscript, a bill or a transcript, in either margin or between columns."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, x_range
from docbeam.transforms.parse.pdf.lines import split_run, text_rows
from docbeam.transforms.parse.pdf.model import Line

_LONGEST = 5  # digits
_STEPS = (1, 2, 5, 10)  # every line is numbered, or every so many
_MIN_NUMBERS, _MIN_STEPPED_NUMBERS = 5, 3
_OUTER_COLUMNS = 20  # of numbers, on each side; any further in belong to a table, and each costs a pass
_SAME_EDGE = 2.0  # points
# Type sizes.
_MIN_GAP = 0.4  # between a number and its line
_LONG_LINE = 18
_CELL_GAP = 2
# Shares.
_IN_SEQUENCE = 0.8  # of the numbers
_NUMBERED = 0.6  # of the page's rows, which lie between the first number and the last
_WRAPPED = 0.25  # of the rows, which fill their line and go on in the next
_BLANK = 0.15  # of the numbers, which have no text beside them
_TABULAR = 0.4  # of the rows, which have several cells
_FULL_LINE = 0.8  # of the longest
_SMALLER = 0.93  # of the text's size
_ROWS_A_NUMBER = 2.5  # at most; formulas and headings may have none
_PAGE_OF_LINES = 20  # numbers; so many that start again on each page are no list


class _Number(NamedTuple):
    value: int
    box: Rect
    run: Line
    word: int  # its place in the run


class LineNumbers:
    """Remembers where a document has them, since its last page may have only one or two."""

    def __init__(self) -> None:
        self._columns: list[Rect] = []

    def remove_from(self, runs: list[Line]) -> list[Line]:
        numbers = list(_numbers(runs))
        if len(numbers) < _MIN_STEPPED_NUMBERS and not self._columns:
            return runs
        found: dict[int, list[_Number]] = {}
        columns = list(_columns(numbers))
        del columns[_OUTER_COLUMNS:-_OUTER_COLUMNS]
        for column in columns:
            box = bounding_box(number.box for number in column)
            is_known = any(known.overlap_x(box) > 0 for known in self._columns)
            column = column if is_known or len(column) >= _MIN_STEPPED_NUMBERS else []
            if column and (step := _step(column)) and _has_margin_to_itself(column, box, runs):
                if not is_known and _numbers_lines(column, box, step, runs):
                    self._columns.append(box)
                elif not is_known:
                    continue
                for number in column:
                    found.setdefault(id(number.run), []).append(number)
        return [part for run in runs for part in _without(run, found.get(id(run), []))] if found else runs


def _numbers(runs: list[Line]) -> Iterator[_Number]:
    """Yield the whole numbers that are a run, or stand a little apart at one of its ends."""
    for run in runs:
        text, edges = (
            (run.without_marks and run.text.replace("[", "").replace("]", "")) or run.text,
            run.word_edges,
        )
        if not (text[0].isdecimal() or text[-1].isdecimal()) or not run.upright:
            continue
        words = text.split()
        for word in {0, len(words) - 1} if len(edges) == 2 * len(words) else ():
            gap = (
                edges[2] - edges[1]
                if not word and len(words) > 1
                else edges[-2] - edges[-3]
                if word
                else run.size
            )
            if words[word].isdecimal() and len(words[word]) <= _LONGEST and gap > _MIN_GAP * run.size:
                yield _Number(
                    int(words[word]),
                    Rect(edges[2 * word], run.top, edges[2 * word + 1], run.bottom),
                    run,
                    word,
                )


def _columns(numbers: list[_Number]) -> Iterator[list[_Number]]:
    """Yield the numbers that line up on the left, on the right or in the middle, from the top down."""
    for group in split_at_gaps(numbers, lambda number: x_range(number.box), 0):
        aligned = (
            part
            for edge in ("left", "right", "x")
            for part in split_at_gaps(group, lambda number: (getattr(number.box, edge),) * 2, _SAME_EDGE)  # noqa: B023
        )
        longest: list[_Number] = max(aligned, key=len)
        yield sorted(longest, key=lambda number: number.box.top)


def _step(column: list[_Number]) -> int | None:
    steps = [lower.value - upper.value for upper, lower in pairwise(column)] or [1]
    step = max(_STEPS, key=steps.count)
    is_regular = steps.count(step) >= _IN_SEQUENCE * len(steps) and column[-1].value % step == 0
    return step if is_regular else None


def _has_margin_to_itself(column: list[_Number], box: Rect, runs: list[Line]) -> bool:
    own = {id(number.run) for number in column}
    return not any(run.overlap_x(box) > 0 and run.overlap_y(box) > 0 for run in runs if id(run) not in own)


def _numbers_lines(column: list[_Number], box: Rect, step: int, runs: list[Line]) -> bool:
    """Whether the numbers count the lines of running text, and not the rows of a table or a list."""
    alone = {id(number.run) for number in column if number.box.width == number.run.width}
    all_rows = text_rows(run for run in runs if id(run) not in alone and run.upright)
    rows = [row for row in all_rows if row[0].overlap_y(box) > 0]
    if len(column) < (_MIN_NUMBERS if step == 1 else _MIN_STEPPED_NUMBERS) or not rows:
        return False
    size = median(row[0].size for row in rows)
    cells = [split_at_gaps(row, x_range, _CELL_GAP * size) for row in rows]
    widths = [[bounding_box(cell).width for cell in row] for row in cells]
    is_tabular = sum(
        (len(row) > 1 and max(row) < _LONG_LINE * size) or len(row) > 2 for row in widths
    ) > _TABULAR * len(rows)
    counted = (len(column) - 1) * step + 1
    if (
        is_tabular
        or (len(rows) < _NUMBERED * len(all_rows) and step == 1)
        or len(rows) > _ROWS_A_NUMBER * counted
    ):
        return False
    full = max(_FULL_LINE * median(sorted(map(max, widths))[len(rows) // 2 :]), _LONG_LINE * size)
    wraps = sum(
        max(width) > full and row[-1].text[-1] not in ".?!" for row, width in zip(rows, widths, strict=True)
    )
    if step > 1:
        return wraps > _WRAPPED * len(rows) and len(rows) > counted / 2
    # A numbered paragraph has lines with no number, and a list's items begin with capitals.
    unnumbered = sum(not any(row[0].overlap_y(number.box) > 0 for number in column) for row in rows)
    has_blanks = len(column) - len(rows) + unnumbered > _BLANK * len(column)
    carries_on = sum(not row[0].text.lstrip("0123456789 ")[:1].isupper() for row in rows)
    is_prose = min(wraps, carries_on) > _WRAPPED * len(rows) and unnumbered < (1 - _NUMBERED) * len(rows) / 2
    is_small = column[0].run.size < _SMALLER * size and len(column) >= _PAGE_OF_LINES
    return is_prose or ((has_blanks or is_small) and len(column) >= 2 * _MIN_NUMBERS)


def _without(run: Line, numbers: list[_Number]) -> list[Line]:
    if not numbers:
        return [run]
    words = {number.word for number in numbers}
    parts = split_run(run, lambda word: word in words or word - 1 in words)
    return [part for part in parts if not any(number.box.edges == part.edges for number in numbers)]
