"""Reads the cells that a worksheet shows. It is streamed, so memory follows the cells that hold something."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from docbeam.transforms.parse.office.markup import Element, R, is_true, number
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.office.shapes import name_of
from docbeam.transforms.parse.xlsx.values import Values, rich_text

Place = tuple[int, int]  # a row and a column, from 1

UNCALCULATED = "[not calculated]"

_STRICT_ID = "{http://purl.oclc.org/ooxml/officeDocument/relationships}id"
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
_AREA = re.compile(r"\$?([A-Z]{1,3})\$?([0-9]{1,7})(?::\$?([A-Z]{1,3})\$?([0-9]{1,7}))?")
_TAGS = ("row", "col", "mergeCell", "autoFilter", "sheetPr", "tablePart", "drawing")
_SMALL_SHEET = 100_000  # cells


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: dict[Place, Area] = field(default_factory=dict)  # by the place that holds its text
    header_rows: set[int] = field(default_factory=set)  # where the file itself says that a table begins
    drawings: list[str] = field(default_factory=list)
    hidden_rows: set[int] = field(
        default_factory=set
    )  # of these and the next, only those that hold something
    hidden_columns: list[int] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)


def column_name(column: int) -> str:
    return column_name((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


class SheetReader:
    def __init__(self, package: Package, part: str, values: Values) -> None:
        self._package, self._part, self._values = package, part, values
        self._sheet = Sheet()
        self._hidden_rows: set[int] = set()
        self._hidden_columns = bytearray(_LAST_COLUMN + 1)
        self._merges: list[Area] = []
        self._filtered: list[Area] = []  # where a filter has conditions
        self._row = 0

    def read(self, database: Area | None) -> Sheet:
        """`database` is the range of the sheet's advanced filter, which only the workbook names."""
        for element in self._package.stream(self._part, *("{*}" + tag for tag in _TAGS)):
            name = name_of(element)
            if name == "row":
                self._read_row(element)
            elif name == "sheetPr" and database and is_true(element.get("filterMode")):
                self._filtered.append(database)
            else:
                self._read_setting(name, element)
        sheet = self._sheet
        sheet.rows = dict(sorted(sheet.rows.items()))
        self._show_filtered_rows()
        self._merge()
        self._drop_hidden()
        return sheet

    def _read_row(self, element: Element) -> None:
        row = self._row = number(element.get("r")) or self._row + 1
        if not 0 < row <= _LAST_ROW:
            raise self._package.file_type.damaged()
        if is_true(element.get("hidden")) or element.get("ht") == "0":
            self._hidden_rows.add(row)
        namespace = str(element.tag).removesuffix("row")
        value_tag, formula_tag, inline_tag = namespace + "v", namespace + "f", namespace + "is"
        cells, column = self._sheet.rows.get(row, {}), 0
        for cell in element:
            reference = cell.get("r")
            column = _column_number(reference.rstrip("0123456789")) if reference else column + 1
            if not 0 < column <= _LAST_COLUMN:
                raise self._package.file_type.damaged()
            value, has_formula = None, False
            for child in cell:
                if (tag := child.tag) == value_tag:
                    value = child.text or ("" if cell.get("t") == "str" else None)
                elif tag == inline_tag:
                    value = rich_text(child)
                elif tag == formula_tag:
                    has_formula = True
            if value:
                if text := self._values.shown(cell.get("t"), cell.get("s"), value):
                    cells[column] = text
            elif has_formula and value is None:
                cells[column] = UNCALCULATED
        if cells:
            self._sheet.rows[row] = cells

    def _read_setting(self, name: str, element: Element) -> None:
        area = area_of(element.get("ref", ""))
        part = self._package.target(self._part, element.get(R + "id") or element.get(_STRICT_ID))
        if name == "col" and (is_true(element.get("hidden")) or element.get("width") == "0"):
            first, last = (min(max(number(element.get(end)) or 0, 0), _LAST_COLUMN) for end in ("min", "max"))
            self._hidden_columns[first : last + 1] = b"\1" * (last + 1 - first)
        elif name == "mergeCell" and area:
            self._merges.append(area)
        elif (
            name == "autoFilter"
            and area
            and not any(True for _ in element.iterancestors("{*}customSheetView"))
        ):
            self._sheet.header_rows.add(area.top)
            if element.find("{*}filterColumn/*") is not None:
                self._filtered.append(area)
        elif name == "drawing" and part:
            self._sheet.drawings.append(part)
        elif name == "tablePart" and part:
            table = self._package.xml(part)
            if (area := area_of(table.get("ref", ""))) and table.get("headerRowCount") != "0":
                self._sheet.header_rows.add(area.top)
            for each in table.iterchildren("{*}autoFilter"):
                self._read_setting("autoFilter", each)

    def _show_filtered_rows(self) -> None:
        """A filter is a passing view of the data, so the rows that it hides are read."""
        hidden, shown_up_to = sorted(self._hidden_rows), 0
        for area in sorted(self._filtered):
            start = bisect_right(hidden, max(area.top, shown_up_to))
            self._hidden_rows.difference_update(hidden[start : bisect_right(hidden, area.bottom)])
            shown_up_to = max(shown_up_to, area.bottom)

    def _merge(self) -> None:
        """Leaves only the first cell of each merged area, in the area's first place that is not hidden."""
        rows = self._sheet.rows
        numbers = list(rows)
        # Areas may not overlap. A file in which thousands do must not cost their product.
        visits_left = _SMALL_SHEET + 10 * (sum(map(len, rows.values())) + len(self._merges))
        for area in self._merges:
            text = rows.get(area.top, {}).get(area.left)
            for row in numbers[bisect_left(numbers, area.top) : bisect_right(numbers, area.bottom)]:
                columns = min(rows[row], range(area.left, area.right + 1), key=len)
                visits_left -= 1 + len(columns)
                for column in [each for each in columns if area.left <= each <= area.right]:
                    rows[row].pop(column, None)
            if text:
                row = next(self._visible_rows(area), area.top)
                column = max(self._hidden_columns.find(0, area.left, area.right + 1), area.left)
                visits_left -= row - area.top
                rows.setdefault(row, {})[column] = text
                self._sheet.merged[row, column] = area
            if visits_left < 0:
                raise self._package.file_type.damaged()

    def _visible_rows(self, area: Area) -> Iterator[int]:
        return (row for row in range(area.top, area.bottom + 1) if row not in self._hidden_rows)

    def _drop_hidden(self) -> None:
        sheet, is_hidden = self._sheet, self._hidden_columns
        rows, sheet.rows = sheet.rows, {}
        columns: set[int] = set()
        for row in sorted(rows):
            cells = rows.pop(row)
            if cells and row in self._hidden_rows:
                sheet.hidden_rows.add(row)
            elif shown := {column: cells[column] for column in sorted(cells) if not is_hidden[column]}:
                sheet.rows[row] = shown
                sheet.uncalculated += (
                    (row, column) for column, text in shown.items() if text is UNCALCULATED
                )
            columns.update(cells)
        sheet.hidden_columns = sorted(column for column in columns if is_hidden[column])


def area_of(reference: str) -> Area | None:
    match = _AREA.fullmatch(reference)
    if not match:
        return None
    area = Area(
        int(match[2]),
        _column_number(match[1]),
        int(match[4] or match[2]),
        _column_number(match[3] or match[1]),
    )
    return area if area.top <= area.bottom and area.left <= area.right <= _LAST_COLUMN else None


@lru_cache(maxsize=_LAST_COLUMN)
def _column_number(letters: str) -> int:
    """0 for what is no column's name."""
    letters = letters.strip("$").upper()
    is_name = len(letters) <= 3 and letters.isascii() and letters.isalpha()
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(letters[::-1])) if is_name else 0
