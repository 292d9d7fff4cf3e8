"""Excel workbooks. Each sheet that is shown is a segment, with its values as displayed."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from docbeam.schemas.document import ParseWarning
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.blocks.assets import assets_of
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.front import without_byline
from docbeam.transforms.parse.blocks.garbage import collection_paused
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.segments import one_segment
from docbeam.transforms.parse.draft import Draft, DraftBlock
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.formats.xlsx import XLSX
from docbeam.transforms.parse.office.archive import FileType
from docbeam.transforms.parse.office.drawing_text import children
from docbeam.transforms.parse.office.markup import Element, R, is_true, number
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.office.shapes import SHAPE_NAMES, ShapeReader, is_hidden, name_of
from docbeam.transforms.parse.xlsx.layout import sheet_items
from docbeam.transforms.parse.xlsx.sheet import Area, Sheet, SheetReader, area_of, column_name
from docbeam.transforms.parse.xlsx.values import Values

_EXCEL_FILE = FileType("XLSX", "Excel", "xl/workbook.xml")
_LONGEST_NAME = 100
_MOST_NAMED = 20


@collection_paused()
def read_xlsx(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    with zipfile.ZipFile(path) as archive:
        package = Package(archive, limits, _EXCEL_FILE)
        workbook = _Workbook(package, limits)
        sheets = list(workbook.sheets())
        if not sheets and workbook.warnings:
            raise DocumentError(
                ErrorCode.EMPTY_DOCUMENT, "The workbook shows no text. What it holds is hidden."
            )
        if not sheets:
            raise no_text()
        _mark_title(sheets[0])
        assets = assets_of(
            [item for sheet in sheets for item in sheet], assets_dir if settings.pictures else None
        )
        segments = [one_segment(item.block for item in sheet) for sheet in sheets]
        return without_byline(
            Draft(XLSX.media_type, segments, package.properties(), assets, warnings=workbook.warnings)
        )


def _mark_title(sheet: list[BlockItem]) -> None:
    """A line of its own above the first sheet's table is the workbook's title."""
    block = sheet[1].block
    is_line = (
        block.kind == "paragraph"
        and len(block.text) <= _LONGEST_NAME
        and not re.search(r"\n| \| ", block.text)
    )
    if (
        is_line
        and block.text[0] != "("
        and any(map(str.isalpha, block.text))
        and any(item.block.table for item in sheet)
    ):
        block.kind, block.level, block.role = "heading", 1, "title"


class _Workbook:
    def __init__(self, package: Package, limits: Limits) -> None:
        self._package, self._root = package, package.xml(package.main)
        if name_of(self._root) != "workbook":
            raise _EXCEL_FILE.damaged()
        self._budget = TextBudget(limits)
        from_1904 = any(is_true(each.get("date1904")) for each in self._root.iterfind("{*}workbookPr"))
        self._values = Values(package, from_1904, self._budget)
        self._shapes = ShapeReader(package, self._budget)
        self.warnings: list[ParseWarning] = []

    def sheets(self) -> Iterator[list[BlockItem]]:
        """The blocks of each sheet that shows any text, under its name."""
        databases, hidden, seen = self._filter_databases(), [], set()
        for at, entry in enumerate(self._root.iterfind("{*}sheets/{*}sheet")):
            name = self._budget.take(entry.get("name", "").strip()[:_LONGEST_NAME]) or f"Sheet{at + 1}"
            part = self._package.target(self._package.main, entry.get(R + "id"))
            if entry.get("state") in ("hidden", "veryHidden"):
                hidden.append(f'"{name}"')
                continue
            if part is None or part in seen:
                raise _EXCEL_FILE.damaged()
            seen.add(part)
            sheet = SheetReader(self._package, part, self._values).read(databases.get(at))
            self.warnings += _warnings(name, sheet)
            items = sheet_items(sheet) + [item for each in sheet.drawings for item in self._drawn(each)]
            if any(item.block.text or item.block.table for item in items):
                yield [BlockItem(DraftBlock("heading", name, level=1)), *items]
        if hidden:
            self.warnings.append(
                ParseWarning("HIDDEN_CONTENT", f"Hidden sheets were left out: {_listed(hidden)}.")
            )

    def _filter_databases(self) -> dict[int | None, Area | None]:
        return {
            number(each.get("localSheetId")): area_of((each.text or "").rpartition("!")[2])
            for each in self._root.iterfind("{*}definedNames/{*}definedName[@name='_xlnm._FilterDatabase']")
        }

    def _drawn(self, part: str) -> Iterator[BlockItem]:
        """Text boxes, charts and pictures, from the top of the sheet down."""

        def corner(anchor: Element) -> list[int]:
            return [number(anchor.findtext("{*}from/{*}" + name)) or 0 for name in ("row", "col")]

        for anchor in sorted(children(self._package.xml(part)), key=corner):
            yield from self._grouped(part, anchor)

    def _grouped(self, part: str, group: Element) -> Iterator[BlockItem]:
        for shape in children(group):
            if (name := name_of(shape)) in SHAPE_NAMES and not is_hidden(shape):
                yield from self._grouped(part, shape) if name == "grpSp" else self._shapes.items(part, shape)


def _warnings(name: str, sheet: Sheet) -> Iterator[ParseWarning]:
    rows = [":".join(dict.fromkeys(map(str, ends))) for ends in _runs(sorted(sheet.hidden_rows))]
    columns = [":".join(dict.fromkeys(map(column_name, ends))) for ends in _runs(sheet.hidden_columns)]
    for kind, ranges in (("rows", rows), ("columns", columns)):
        if ranges:
            yield ParseWarning(
                "HIDDEN_CONTENT", f'Hidden {kind} of sheet "{name}" were left out: {_listed(ranges)}.'
            )
    if cells := [f"{column_name(column)}{row}" for row, column in sheet.uncalculated]:
        yield ParseWarning(
            "FORMULA_NOT_CALCULATED",
            f'Formulas in sheet "{name}" have no stored result: {_listed(cells)}. '
            "Open the file in Excel and save it.",
        )


def _runs(numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        members = [member for _, member in run]
        yield members[0], members[-1]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
