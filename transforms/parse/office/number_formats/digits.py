"""Writes a number into the placeholders of a format code."""

import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from docbeam.transforms.parse.office.number_formats.tokens import Token

Writer = Callable[[float], str]

_WIDE = Context(prec=1200, rounding=ROUND_HALF_UP)  # enough for the largest value in the longest code
_PRINTED = ("literal", "%", "/", ".")
_THOUSANDS = re.compile(r"(?<=\d)(?=(?:\d{3})+$)")


def general(value: float) -> str:
    """About ten digits, as a wide column shows. Whole numbers keep all of theirs, since many are codes."""
    if abs(value) < 1e15 and (value == int(value) or abs(value) >= 1e10):
        return str(round(value))
    if not 1e-9 <= abs(value) < 1e15:
        return f"{value:.6G}"
    return f"{value:.{9 - max(0, int(math.log10(abs(value))))}f}".rstrip("0").rstrip(".")


def number_writer(tokens: list[Token]) -> Writer:
    """The function that shows a value which is not negative."""
    kinds = [token.kind for token in tokens]
    if "general" in kinds or "@" in kinds:
        at = kinds.index("general" if "general" in kinds else "@")
        before, after = _printed(tokens[:at]), _printed(tokens[at + 1 :])
        return lambda value: before + general(value) + after
    if "digit" not in kinds:
        text = _printed(tokens)
        return lambda _: text
    if "exponent" in kinds:
        at = kinds.index("exponent")
        return _scientific(tokens[:at], tokens[at].text, tokens[at + 1 :])
    if "/" in kinds and (at := kinds.index("/")) and kinds[at - 1] == "digit":
        return _fraction(tokens[:at], tokens[at + 1 :])
    return _Fixed(tokens)


class _Fixed:
    def __init__(self, tokens: list[Token]) -> None:
        kinds = [token.kind for token in tokens]
        point = kinds.index(".") if "." in kinds else len(tokens)
        self._has_point = point < len(tokens)
        self._whole, self._decimals = tokens[:point], tokens[point + 1 :]
        marks = "".join("0" if kind == "digit" else kind if kind in ",." else " " for kind in kinds)
        self._grouped = bool(re.search("0,+0", marks[:point]))
        thousands = sum(map(len, re.findall("(?<=0),++(?!0)", marks)))
        self._scale = 2 * kinds.count("%") - 3 * thousands
        self.whole_places, self.places = marks[:point].count("0"), marks[point:].count("0")
        self._step = Decimal(1).scaleb(-self.places)
        self._least = len("".join(token.text for token in self._whole if token.kind == "digit").lstrip("#?"))

    def rounded(self, value: float) -> Decimal:
        # Excel holds fifteen digits, and rounds those, so that 1.005 gives 1.01.
        return _WIDE.quantize(Decimal(f"{value:.15g}").scaleb(self._scale), self._step)

    def __call__(self, value: float) -> str:
        whole, _, decimals = f"{self.rounded(value):f}".partition(".")
        text = self._whole_text(whole.lstrip("0").zfill(self._least))
        return f"{text}.{self._decimal_text(decimals.rstrip('0'))}" if self._has_point else text

    def _whole_text(self, digits: str) -> str:
        """Placeholders fill from the right, and the first takes all that is left."""
        if self._grouped:
            digits = _THOUSANDS.sub(",", digits)
        pieces, places = [], self.whole_places
        for kind, text in reversed(self._whole):
            if kind == "digit":
                places -= 1
                cut = -1 if places else 0
                pieces.append(digits[cut:])
                digits = digits[:cut]
            elif kind in _PRINTED:
                pieces.append(text)
        return "".join(reversed(pieces)) + digits

    def _decimal_text(self, digits: str) -> str:
        waiting = iter(digits)
        return "".join(
            next(waiting, text.strip("#?")) if kind == "digit" else text
            for kind, text in self._decimals
            if kind == "digit" or kind in _PRINTED
        )


def _printed(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens if token.kind in _PRINTED)


def _scientific(mantissa_tokens: list[Token], mark: str, exponent_tokens: list[Token]) -> Writer:
    mantissa, exponent = _Fixed(mantissa_tokens), _Fixed(exponent_tokens)
    step = max(mantissa.whole_places, 1)  # ##0.0E+0 keeps to powers of a thousand

    def write(value: float) -> str:
        exact = Decimal(f"{value:.15g}")
        power = exact.adjusted() // step * step if value else 0
        if mantissa.rounded(float(exact.scaleb(-power))) >= 10**step:
            power += step
        sign = "-" if power < 0 else mark[1].strip("-")
        return mantissa(float(exact.scaleb(-power))) + mark[0] + sign + exponent(abs(power))

    return write


def _fraction(before: list[Token], after: list[Token]) -> Writer:
    digits = [at for at, token in enumerate(before) if token.kind == "digit"]
    has_whole = (
        len(digits) <= digits[-1] - digits[0]
    )  # something stands between its places and the numerator's
    prefix = _printed(before[: digits[0]])
    rest = "".join(token.text for token in after if token.kind == "digit" or token.kind in _PRINTED)
    suffix = rest.lstrip("0123456789#?")
    below = rest.removesuffix(suffix)
    fixed = int(below) if below.isdecimal() else 0

    def write(value: float) -> str:
        whole = int(value) if has_whole else 0
        part = Fraction(value) - whole
        nearest = part.limit_denominator(max(1, 10 ** min(len(below), 7) - 1))
        top, bottom = (round(part * fixed), fixed) if fixed else nearest.as_integer_ratio()
        if has_whole and top in (0, bottom):
            return f"{prefix}{whole + top // bottom}{suffix}"
        return prefix + f"{whole or ''} {top}/{bottom}".lstrip() + suffix

    return write
