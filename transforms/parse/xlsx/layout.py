"""Finds the tables on a sheet, each with its header, and the titles and notes around them."""

import re
from collections.abc import Iterator
from itertools import groupby

from docbeam.schemas.document import Cell
from docbeam.transforms.parse.blocks.grid import table_item
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.xlsx.sheet import Sheet
from docbeam.transforms.parse.xlsx.values import Quantity

Row = tuple[int, dict[int, str]]

_UNIT = re.compile(r"(?i)\W{0,2}(?:단\s?위|units?)\s?[:：]|\((?:in|단위) [^()]*\)$")
_TALLEST_HEADER = 4
_MOST_TITLE_ROWS = 10
_LOOK_AHEAD = 20  # rows


def sheet_items(sheet: Sheet) -> list[BlockItem]:
    return [
        item
        for rows in _stacked(sheet, list(sheet.rows.items()))
        for part in _side_by_side(rows)
        for item in _Table(sheet, part).items()
    ]


def _has_quantity(row: Row) -> bool:
    return any(isinstance(text, Quantity) for text in row[1].values())


def _names_unit(row: Row) -> bool:
    return len(row[1]) <= 3 and any(map(_UNIT.match, row[1].values()))


def _stacked(sheet: Sheet, rows: list[Row]) -> Iterator[list[Row]]:
    """Cuts where a new header follows a gap. Other gaps are only spacing, and the table goes on."""
    start, last_wide, gap, has_body = 0, None, None, False
    for at, (number, cells) in enumerate(rows):
        if at and _is_gap(sheet, rows[at - 1], number):
            gap = at
        if len(cells) < 2:
            continue
        if last_wide is not None:
            looks_new = (
                gap is not None and not _has_quantity(rows[at]) and _begins_anew(rows, at, start, last_wide)
            )
            if has_body and (looks_new or number in sheet.header_rows):
                yield rows[start : (cut := gap or at)]
                start, last_wide = cut, None
        has_body, last_wide, gap = last_wide is not None, at, None
    if rows:
        yield rows[start:]


def _is_gap(sheet: Sheet, above: Row, number: int) -> bool:
    if number == above[0] + 1:
        return False
    areas = (sheet.merged.get((above[0], column)) for column in above[1])
    reach = max((area.bottom for area in areas if area), default=above[0])
    return not all(row in sheet.hidden_rows for row in range(reach + 1, number))


def _begins_anew(rows: list[Row], at: int, start: int, last_wide: int) -> bool:
    """Whether a row of words heads a new table: it stands under numbers, or has other columns."""
    before = rows[max(start, last_wide - _LOOK_AHEAD) : last_wide + 1]
    columns = {column for _, cells in before for column in cells}
    numeric = {column for _, cells in before for column, text in cells.items() if isinstance(text, Quantity)}
    own = rows[at][1].keys()
    return (
        bool(own & numeric) or not own <= columns or rows[at][0] - rows[at - 1][0] > 2 or at - last_wide > 1
    )


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Cuts at an empty column where the cells beyond it have rows of their own."""
    columns = sorted({column for _, cells in rows for column in cells})
    runs = [
        [column for _, column in run]
        for _, run in groupby(enumerate(columns), lambda pair: pair[1] - pair[0])
    ]
    if len(runs) < 2:
        return [rows]
    run_of = {column: at for at, run in enumerate(runs) for column in run}
    heights: list[set[int]] = [set() for _ in runs]
    words = [0] * len(runs)
    for number, cells in rows:
        for column, text in cells.items() if len(cells) > 1 else ():
            heights[at := run_of[column]].add(number)
            words[at] += column == runs[at][0] and not isinstance(text, Quantity)
    part_of = [0]
    for at in range(1, len(runs)):
        left, right = heights[at - 1], heights[at]
        is_wide = min(len(runs[at - 1]), len(runs[at]), len(left), len(right)) > 1
        is_own = is_wide and (
            abs(min(left) - min(right)) > _TALLEST_HEADER
            or (min(left) != min(right) and max(left) != max(right))
            or ((min(left), max(left)) != (min(right), max(right)) and words[at] > 0.8 * len(right))
        )
        part_of.append(part_of[-1] + is_own)
    parts: list[dict[int, dict[int, str]]] = [{} for _ in range(part_of[-1] + 1)]
    for number, cells in rows if part_of[-1] else ():
        for column, text in cells.items():
            parts[part_of[run_of[column]]].setdefault(number, {})[column] = text
    return [list(part.items()) for part in parts] if part_of[-1] else [rows]


class _Table:
    def __init__(self, sheet: Sheet, rows: list[Row]) -> None:
        self._sheet, self._rows = sheet, rows

    def items(self) -> list[BlockItem]:
        rows = self._rows
        wide = [at for at, (_, cells) in enumerate(rows) if len(cells) > 1]
        if len(wide) < 2:
            return _lines(rows)
        start, body = self._header(wide)
        end = wide[-1] + 1
        labels = min(min(cells) for _, cells in rows[start:end])
        while end < len(rows) and rows[end][0] == rows[end - 1][0] + 1 and min(rows[end][1]) > labels:
            end += 1  # a total under its column, and not a note
        cells = [cell for row in rows[start:end] for cell in self._cells(row)]
        return [*_lines(rows[:start]), table_item(cells, rows[min(body, end - 1)][0]), *_lines(rows[end:])]

    def _header(self, wide: list[int]) -> tuple[int, int]:
        """The positions of the table's first row, and of the first under its header."""
        rows = self._rows
        near = wide[:_MOST_TITLE_ROWS]
        widest = max(len(rows[at][1]) for at in wide[:_LOOK_AHEAD])
        stated = next((at for at in near if rows[at][0] in self._sheet.header_rows), None)
        full = next(
            (at for at in near if 2 * len(rows[at][1]) > widest and not _names_unit(rows[at])), wide[0]
        )
        start = main = full if stated is None else stated
        while start and main - start < _TALLEST_HEADER - 1 and self._groups_columns(start - 1):
            start -= 1
        if stated is not None:
            return start, main + 1
        quantities = sum(isinstance(text, Quantity) for text in rows[main][1].values())
        if 4 * quantities >= len(rows[main][1]) and not _counts_up(rows[main]):
            return min(start, wide[0]), main if start < main else min(start, wide[0])
        body = main + 1
        while body < len(rows) - 1 and body - start < _TALLEST_HEADER and self._continues_header(start, body):
            body += 1
        return start, body

    def _groups_columns(self, at: int) -> bool:
        """Whether the row names groups of the columns under it, and is not a title or a note of the unit."""
        (number, cells), (below, under) = self._rows[at : at + 2]
        if below - number > 2 or _has_quantity(self._rows[at]) or _names_unit(self._rows[at]):
            return False
        areas = [area for column in cells if (area := self._sheet.merged.get((number, column)))]
        if len(cells) == 1:
            return bool(areas) and min(under) < areas[0].left < areas[0].right and min(cells) in under
        return bool(areas) or len(cells) > 2 or min(cells) > min(under)

    def _continues_header(self, start: int, at: int) -> bool:
        rows = self._rows
        number, cells = rows[at]
        areas = [
            area
            for row, above in rows[start:at]
            for column in above
            if (area := self._sheet.merged.get((row, column)))
        ]
        if any(area.bottom >= number for area in areas):
            return True
        if len(cells) < 2 or _has_quantity(rows[at]):
            return False
        if any(
            area.bottom == number - 1
            and area.left in cells
            and area.right in cells
            and area.left < area.right
            for area in areas
        ):
            return True
        # Words over a column of numbers are no part of its data.
        first = next(filter(_has_quantity, rows[at : start + _TALLEST_HEADER + 1]), None)
        numeric = [column for column, text in first[1].items() if isinstance(text, Quantity)] if first else []
        return 2 * sum(any(map(str.isalpha, cells.get(column, ""))) for column in numeric) > len(numeric)

    def _cells(self, row: Row) -> Iterator[Cell]:
        number, merged = row[0], self._sheet.merged
        for column, text in row[1].items():
            if merged and (area := merged.get((number, column))):
                yield Cell(str(text), number, column, area.bottom + 1 - number, area.right + 1 - column)
            else:
                yield Cell(str(text), number, column)


def _counts_up(row: Row) -> bool:
    """Whether the row's numbers are 1, 2, 3 and so on, as those of months or rounds are."""
    numbers = [text for text in row[1].values() if isinstance(text, Quantity)]
    return len(numbers) > 2 and numbers == [str(count) for count in range(1, len(numbers) + 1)]


def _lines(rows: list[Row]) -> list[BlockItem]:
    """A paragraph for each row, set right under the one before if its row is."""
    numbers = {number for number, _ in rows}
    return [
        BlockItem(
            DraftBlock(
                "paragraph", str(" | ".join(cells.values())), gap="\n" if number - 1 in numbers else "\n\n"
            )
        )
        for number, cells in rows
    ]
