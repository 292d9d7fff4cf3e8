"""Shows a value as a spreadsheet's format code says (ECMA-376, part 1, 18.8.31)."""

import math
import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from docbeam.transforms.parse.office.number_formats.dates import date_writer
from docbeam.transforms.parse.office.number_formats.digits import general, number_writer
from docbeam.transforms.parse.office.number_formats.tokens import Token, sections_of

_LONGEST_CODE = 255  # as in Excel
_CONDITION = re.compile(r"(<=|>=|<>|<|>|=)\s*([-+]?[0-9]*\.?[0-9]+)")
_TESTS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}

# The codes that a file gives only by number. Those that follow the reader's region are a Korean Excel's.
BUILT_IN = {
    number: code
    for code, numbers in {
        "0": [1],
        "0.00": [2],
        "#,##0": [3],
        "#,##0.00": [4],
        "#,##0;(#,##0)": [5, 6, 37, 38],
        "#,##0.00;(#,##0.00)": [7, 8, 39, 40],
        "0%": [9],
        "0.00%": [10],
        "0.00E+00": [11],
        "# ?/?": [12],
        "# ??/??": [13],
        "yyyy-mm-dd": [14, 34, 35, 55, 56],
        "d-mmm-yy": [15],
        "d-mmm": [16],
        "mmm-yy": [17],
        "h:mm AM/PM": [18],
        "h:mm:ss AM/PM": [19],
        "h:mm": [20],
        "h:mm:ss": [21],
        "yyyy-mm-dd h:mm": [22],
        "yyyy年 mm月 dd日": [27, 36, 50, 52, 53, 57],
        "mm-dd": [28, 29, 51, 54, 58],
        "mm-dd-yy": [30],
        "yyyy년 mm월 dd일": [31],
        "h시 mm분": [32],
        "h시 mm분 ss초": [33],
        '#,##0;(#,##0);"-"': [41, 42],
        '#,##0.00;(#,##0.00);"-"': [43, 44],
        "mm:ss": [45],
        "[h]:mm:ss": [46],
        "mm:ss.0": [47],
        "##0.0E+0": [48],
    }.items()
    for number in numbers
}


class _Section(NamedTuple):
    write: Callable[[float], str]  # of a value that is not negative
    is_date: bool
    comparison: str
    bound: float

    @property
    def shows_own_sign(self) -> bool:
        """Whether it is for negative values alone, so that its code says how to mark them."""
        return (
            self.comparison in ("<", "<=", "=")
            and not _TESTS[self.comparison](0, self.bound)
            and self.bound <= 0
        )


class NumberFormat:
    def __init__(self, code: str, from_1904: bool) -> None:
        sections = sections_of(code if 0 < len(code) <= _LONGEST_CODE else "General")[:4]
        is_for_text = len(sections) == 4 or any(token.kind == "@" for token in sections[-1])
        self._text = sections.pop() if is_for_text else None
        usual = {2: [">=", "<"], 3: [">", "<", ""]}.get(len(sections), [""])
        self._sections = [_section(*each, from_1904) for each in zip(sections, usual, strict=False)]
        if len(sections) == 2 and self._sections[0][2:] != (">=", 0) and not _condition(sections[1]):
            self._sections[1] = self._sections[1]._replace(comparison="")
        self.is_date = bool(self._sections) and self._sections[0].is_date

    def number(self, value: float) -> str:
        for section in self._sections if math.isfinite(value) else ():
            if section.comparison and not _TESTS[section.comparison](value, section.bound):
                continue
            text = section.write(abs(value)).strip()
            is_signed = value < 0 and not section.shows_own_sign and text != section.write(0).strip()
            return f"-{text}" if is_signed else text
        return general(value)

    def text(self, value: str) -> str:
        if self._text is None:
            return value
        return "".join(
            value if kind == "@" else text for kind, text in self._text if kind in ("@", "literal")
        )


@lru_cache(maxsize=1024)
def number_format(code: str, from_1904: bool = False) -> NumberFormat:
    return NumberFormat(code, from_1904)


def _condition(tokens: list[Token]) -> re.Match[str] | None:
    found = (_CONDITION.fullmatch(token.text) for token in tokens if token.kind == "bracket")
    return next(filter(None, found), None)


def _section(tokens: list[Token], usual: str, from_1904: bool) -> _Section:
    is_date = any(token.kind == "date" for token in tokens)
    write = date_writer(tokens, from_1904) if is_date else number_writer(tokens)
    stated = _condition(tokens)
    return _Section(write, is_date, stated[1] if stated else usual, float(stated[2]) if stated else 0)
