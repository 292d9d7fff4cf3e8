"""What a cell shows: its value, through the workbook's shared strings and number formats."""

import re
from datetime import date, datetime, time
from typing import NamedTuple

from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.runs import Run, joined
from docbeam.transforms.parse.notation import struck, with_superscripts_spelt
from docbeam.transforms.parse.office.markup import Element, number
from docbeam.transforms.parse.office.number_formats import BUILT_IN, NumberFormat, number_format
from docbeam.transforms.parse.office.number_formats.dates import serial_of
from docbeam.transforms.parse.office.package import Package

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class Quantity(str):
    """The text of a number that is unlikely to head a column, as a year or a date may."""

    __slots__ = ()


class _Style(NamedTuple):
    format: NumberFormat
    struck: bool = False


class _Marked(str):
    """Text with fonts of its own, to which the cell's font does not apply."""

    __slots__ = ()


class Values:
    def __init__(self, package: Package, from_1904: bool, budget: TextBudget) -> None:
        self._package, self._from_1904, self._budget = package, from_1904, budget
        self._plain = _Style(number_format("General"))
        self._styles = _styles(package.sibling("styles"), from_1904)
        part = package.part_of_type(package.main, "sharedStrings", usually="sharedStrings.xml")
        self._strings = list(map(rich_text, package.stream(part, "{*}si"))) if part else []

    def shown(self, kind: str | None, style_id: str | None, value: str) -> str:
        """The text of a cell, given its attributes `t` and `s`."""
        style = self._styles.get(style_id or "0", self._plain)
        if kind is None or kind == "n" or kind == "d":
            text = self._number(kind, value, style.format)
            self._budget.spend(len(text))
            return type(text)(struck(text)) if style.struck else text
        if kind == "s":
            value = self._shared(value)
        elif kind == "b":
            value = "TRUE" if value in ("1", "true") else "FALSE"
        elif kind == "str":
            value = _unescaped(value)
        text = self._budget.take(style.format.text(value).strip())
        return struck(text) if style.struck and not isinstance(value, _Marked) else text

    def _shared(self, index: str) -> str:
        at = number(index)
        if at is None or not 0 <= at < len(self._strings):
            raise self._package.file_type.damaged()
        return self._strings[at]

    def _number(self, kind: str | None, text: str, format: NumberFormat) -> str:
        try:
            value = serial_of(_moment(text), self._from_1904) if kind == "d" else float(text)
        except ValueError:
            return self._budget.take(text.strip())
        if kind == "d" and not format.is_date:
            return text
        shown = format.number(value)
        is_label = format.is_date or (1900 <= value <= 2100 and shown[:4].isdecimal())
        return shown if is_label else Quantity(shown)


def rich_text(element: Element) -> str:
    """A shared or an inline string, without its phonetic reading."""
    if len(element) == 1 and not len(element[0]):
        return with_superscripts_spelt(_unescaped(element[0].text or ""))
    runs = [Run(_unescaped(element.findtext("{*}t") or ""))]
    for run in element.iterchildren("{*}r"):
        font = run.find("{*}rPr")
        align = None if font is None else font.find("{*}vertAlign")
        is_raised = align is not None and align.get("val") == "superscript"
        runs.append(Run(_unescaped(run.findtext("{*}t") or ""), is_raised, _is_struck(font)))
    return _Marked(joined(runs)) if any(run.struck for run in runs) else joined(runs)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _moment(text: str) -> datetime:
    if "-" in text[:5]:
        return datetime.fromisoformat(text)
    return datetime.combine(date(1899, 12, 30), time.fromisoformat(text))


def _is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and strike.get("val") not in ("0", "false")


def _styles(root: Element | None, from_1904: bool) -> dict[str, _Style]:
    if root is None:
        return {}
    codes = dict(BUILT_IN)
    for each in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[number(each.get("numFmtId")) or 0] = each.get("formatCode", "")
    struck_fonts = {
        at for fonts in root.iterfind("{*}fonts") for at, font in enumerate(fonts) if _is_struck(font)
    }
    return {
        str(at): _Style(
            number_format(codes.get(number(style.get("numFmtId")) or 0, "General"), from_1904),
            number(style.get("fontId")) in struck_fonts,
        )
        for styles in root.iterfind("{*}cellXfs")
        for at, style in enumerate(styles)
    }
