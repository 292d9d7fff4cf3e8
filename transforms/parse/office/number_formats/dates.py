"""Writes a count of days as the date and time that a format code asks for."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

from docbeam.transforms.parse.office.number_formats.digits import general
from docbeam.transforms.parse.office.number_formats.tokens import Token

_DAY_ZERO, _DAY_ZERO_1904 = date(1899, 12, 30), date(1904, 1, 1)
_FALSE_LEAP_DAY = 60  # spreadsheets count 29 February 1900
_LAST_DAY = 2_958_465
_DAY = 86_400
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_KOREAN_WEEKDAYS = "월화수목금토일"
_HALF_DAYS = ("am/pm", "a/p", "오전/오후")


def serial_of(moment: datetime, from_1904: bool) -> float:
    zero = datetime.combine(_DAY_ZERO_1904 if from_1904 else _DAY_ZERO, datetime.min.time())
    days = (moment.replace(tzinfo=None) - zero) / timedelta(days=1)
    return days - 1 if 1 <= days <= _FALSE_LEAP_DAY and not from_1904 else days


def date_writer(tokens: list[Token], from_1904: bool) -> Callable[[float], str]:
    is_korean = any(kind == "locale" and text.endswith(("412", "ko-kr")) for kind, text in tokens)
    pieces = _pieces(tokens)
    has_half_days = any(kind == "date" and text in _HALF_DAYS for kind, text in pieces)
    places = min(3, sum(kind == "digit" for kind, _ in pieces))

    def write(value: float) -> str:
        if value > _LAST_DAY - 1462 * from_1904 + 0.99999:
            return general(value)
        seconds, part = divmod(round(value * _DAY * 10**places), 10**places)
        days, decimals = seconds // _DAY, iter(f"{part:0{places}}")
        day = (
            _DAY_ZERO_1904 + timedelta(days)
            if from_1904
            else _DAY_ZERO + timedelta(days + (days < _FALSE_LEAP_DAY))
        )
        return "".join(
            (_time_text(text, seconds, has_half_days, is_korean) or _day_text(text, day, is_korean))
            if kind == "date"
            else (next(decimals, "0") if kind == "digit" else text)
            for kind, text in pieces
        )

    return write


def _pieces(tokens: list[Token]) -> list[Token]:
    """What is printed, with codes in lower case. An `m` after hours or before seconds becomes `n`."""
    pieces = [
        Token(kind, text.lower() if kind == "date" else text)
        for kind, text in tokens
        if kind not in ("bracket", "locale")
    ]
    codes = [at for at, piece in enumerate(pieces) if piece.kind == "date"]
    letters = ["", *(pieces[at].text.lstrip("[")[0] for at in codes), ""]
    for order, at in enumerate(codes):
        if pieces[at].text in ("m", "mm") and (letters[order] == "h" or letters[order + 2] == "s"):
            pieces[at] = Token("date", pieces[at].text.replace("m", "n"))
    return pieces


def _time_text(code: str, seconds: int, has_half_days: bool, is_korean: bool) -> str | None:
    hour = seconds // 3600 % 24
    if code in _HALF_DAYS:
        return ("오전/오후" if is_korean else code.upper()).split("/")[hour >= 12]
    if code[0] == "[":  # elapsed time, which does not wrap
        return str(seconds // _SECONDS[code[1]]).zfill(len(code) - 2)
    count = {"h": hour % 12 or 12 if has_half_days else hour, "n": seconds // 60 % 60, "s": seconds % 60}
    return str(count[code[0]]).zfill(min(len(code), 2)) if code[0] in count else None


def _day_text(code: str, day: date, is_korean: bool) -> str:
    letter, length = code[0], len(code)
    if letter in "ye":
        return f"{day.year % 100:02}" if letter == "y" and length <= 2 else str(day.year)
    if length <= 2:
        return str(day.month if letter == "m" else day.day).zfill(length)
    if letter == "m":
        name = f"{day.month}월" if is_korean else _MONTHS.split()[day.month - 1]
        return name[: {3: 3, 5: 1}.get(length)]
    if letter == "a" or is_korean:
        return _KOREAN_WEEKDAYS[day.weekday()] + "요일" * (length > 3)
    return _WEEKDAYS.split()[day.weekday()][: 3 if length == 3 else None]
