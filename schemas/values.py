"""Reads a value of metadata as the number, date or text that it is, however a spreadsheet saved it.

A number or a date also gets an order key: a string that sorts as the values do. That lets the catalog and
every store compare them with nothing but text.
"""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from docbeam.schemas.text import canonical, sha256

NUMBER, DATE, AMBIGUOUS = "n", "d", "?"  # how an order key starts
ORDER_ALPHABET = ".0123456789z"  # the rest of one; the first and the last of these end it

_LONGEST = 200  # characters; indexes refuse long keys
_MOST_DIGITS, _WIDEST_EXPONENT = 40, 240
_CURRENCY = "[$€£¥₩￦]"
_NUMBER = re.compile(
    rf"(?P<sign>[-−+]?)(?P<before>{_CURRENCY} ?)?"
    r"(?P<digits>(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)"
    rf"(?P<after> ?(?:{_CURRENCY}|[원%])|E[-+][0-9]{{2}})?"
)
_OTHER_SEPARATORS = re.compile(r"[-−+]?(?:[0-9]+(?:[. ][0-9]{3})*,[0-9]+|[0-9]{1,3}(?:[. ][0-9]{3})+)")
_TIME = (
    r"(?:[ T]+(?P<half>오전|오후)? ?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:\.[0-9]+)?)? ?(?P<meridiem>[ap]m)? ?(?:Z|UTC|[-+][0-9]{2}:?(?:[0-9]{2})?)?)?"
)
_YEAR, _MONTH, _DAY = "(?P<year>[0-9]{4})", "(?P<month>[0-9]{1,2})", "(?P<day>[0-9]{1,2})"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR} ?[-./년] ?{_MONTH} ?[-./월] ?{_DAY}[.일]?(?: ?\(?[월화수목금토일](?:요일)?\)?)?{_TIME}",
        rf"{_DAY}[- ]{_MONTH_NAME}[- ]{_YEAR}{_TIME}",
        rf"(?:[a-z]+day, )?{_MONTH_NAME} {_DAY},? {_YEAR}{_TIME}",
        rf"(?=19|20){_YEAR} ?[-./년] ?{_MONTH}[.월]?",
        rf"{_MONTH_NAME}[- ]{_YEAR}",
    )
]
_YEAR_LAST = re.compile(rf"{_DAY}[-./] ?{_MONTH}[-./] ?{_YEAR}{_TIME}", re.IGNORECASE)
_SHORT_YEAR = re.compile(
    rf"[0-9]{{1,2}}[-./] ?(?:[0-9]{{1,2}}|[a-z]{{3}})[-./] ?[0-9]{{1,2}}\.?{_TIME}", re.I
)
_MONTH_NAMES = "january february march april may june july august september october november december"


class Value(NamedTuple):
    text: str  # equal values have equal texts
    order: str = ""  # empty for text
    period: str = ""  # of a day or a month: how the order keys within it start


def read_value(value: str | float | bool) -> Value:
    if isinstance(value, bool):
        return Value(str(value).lower())
    if not isinstance(value, str):
        return _number(Decimal(str(value)))
    text = canonical(value).strip()
    if len(text) > _LONGEST:
        return Value(shortened(text))
    return _read_text(text)


@lru_cache(4096)  # most documents share their values
def _read_text(text: str) -> Value:
    if text.lower() in ("true", "false"):
        return Value(text.lower())
    return _read_number(text) or _read_date(text) or Value(text, AMBIGUOUS * _is_ambiguous(text))


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 33]}…{sha256(text)[:32]}"


def _read_number(text: str) -> Value | None:
    if not (found := _NUMBER.fullmatch(text)):
        return None
    after, digits = found["after"] or "", found["digits"].replace(",", "")
    exponent = after if after.startswith("E") else ""
    number = _number(Decimal("-" * (found["sign"] in ("-", "−")) + digits + exponent))
    # 007 and +82 may be codes, and $5 is not €5. They have an order, but equal only themselves.
    is_plain = not (
        found["before"] or after != exponent or found["sign"] == "+" or re.match("0[0-9]", digits)
    )
    return number if is_plain else number._replace(text=text)


def _number(number: Decimal) -> Value:
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    if not number:
        return Value("0", f"{NUMBER}500.")
    if not number.is_finite() or abs(number.adjusted()) > _WIDEST_EXPONENT or len(digits) > _MOST_DIGITS:
        return Value(shortened(str(number)))
    text = f"{number:f}"
    text = shortened(text.rstrip("0").rstrip(".") if "." in text else text)
    if number > 0:
        return Value(text, f"{NUMBER}{750 + number.adjusted()}{digits}.")
    reverse = digits.translate(str.maketrans("0123456789", "9876543210"))
    return Value(text, f"{NUMBER}{250 - number.adjusted():03}{reverse}z")


def _read_date(text: str) -> Value | None:
    parts = next((found.groupdict() for pattern in _DATES if (found := pattern.fullmatch(text))), None)
    if not parts and (found := _YEAR_LAST.fullmatch(text)):
        month, day = sorted(map(int, found.group("day", "month")))
        if day > 12 or day == month:  # so that it reads only one way
            parts = found.groupdict() | {"month": str(month), "day": str(day)}
    with suppress(ValueError):
        return _date(parts) if parts else None
    return None


def _date(parts: dict[str, str]) -> Value:
    """A time counts as it is written, whatever its zone, so that it stays within its own day."""
    hour, minute, second = (int(parts.get(name) or 0) for name in ("hour", "minute", "second"))
    if half := (parts.get("half") or parts.get("meridiem") or "").lower():
        hour = hour % 12 + 12 * (half in ("오후", "pm"))
    day = int(parts.get("day") or 1)
    moment = datetime(int(parts["year"]), _month(parts["month"]), day, hour, minute, second)
    text = moment.isoformat()
    digits = re.sub("[-T:]", "", text)
    order = f"{DATE}{digits[:8]}{digits[8:].rstrip('0')}."
    if parts.get("hour"):
        return Value(text, order)
    return Value(text[:10], order, order[:9]) if parts.get("day") else Value(text[:7], order, order[:7])


def _month(name: str) -> int:
    if name.isdigit():
        return int(name)
    return [each.startswith(name.lower()) for each in _MONTH_NAMES.split()].index(True) + 1


def _is_ambiguous(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_YEAR_LAST, _SHORT_YEAR, _OTHER_SEPARATORS))
