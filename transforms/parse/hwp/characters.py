"""The text for what Hangul draws with its own fonts and controls."""

import re

from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.notation import CHECKED, UNCHECKED
from docbeam.transforms.parse.symbol_fonts import PRIVATE_BASE, symbol_encoding

_PRIVATE_USE = re.compile("[\xad\ue000-\uf8ff\U000f0000-\U000ffffd]")
_HANCOM_PAGE = 0xF0000
_CIRCLED = "⓪①②③④⑤⑥⑦⑧⑨"
_STANDARD = {
    **{PRIVATE_BASE + code: sign for code, sign in (symbol_encoding("Wingdings") or {}).items()},
    **dict(enumerate(_CIRCLED, 0xF02B0)),  # digits in a square
    **dict(enumerate(_CIRCLED[1:], 0xF02CE)),  # and in a black square
    # The left and right halves of a two-digit number in a circle, then in a square.
    **dict(enumerate("123456789" + "0123456789", 0xF0289)),
    **dict(enumerate("123456789" + "0123456789", 0xF02BA)),
    **dict.fromkeys(range(0xF0806, 0xF0849), "─"),  # pieces of rules
    **dict.fromkeys((0xF03C5, 0xF03DA, 0xF03FF), "□"),
    0xAD: "-",  # Hangul always draws a soft hyphen
    0xF012B: "(인)",
    0xF0854: "《",
    0xF0855: "》",
    0xF53A: "\u1112\u119e\u11ab",  # the old syllable in the program's own name
}
_FRAMES = "\u3000◯●□■△▲☼◇◆▢♲♺♻"

# In the order of their codes in HWP 5, by their names in HWPX.
NUMBER_FORMATS = {
    "DIGIT": "decimal",
    "CIRCLED_DIGIT": "decimalEnclosedCircle",
    "ROMAN_CAPITAL": "upperRoman",
    "ROMAN_SMALL": "lowerRoman",
    "LATIN_CAPITAL": "upperLetter",
    "LATIN_SMALL": "lowerLetter",
    "CIRCLED_LATIN_CAPTION": "circledUpperLetter",
    "CIRCLED_LATIN_SMALL": "circledLowerLetter",
    "HANGUL_SYLLABLE": "ganada",
    "CIRCLED_HANGUL_SYLLABLE": "circledGanada",
    "HANGUL_JAMO": "chosung",
    "CIRCLED_HANGUL_JAMO": "circledChosung",
    "HANGUL_PHONETIC": "koreanCounting",
    "IDEOGRAPH": "chineseCounting",
    "CIRCLED_IDEOGRAPH": "ideographEnclosedCircle",
    "DECAGON_CIRCLE": "koreanTraditional",
    "DECAGON_CIRCLE_HANJA": "ideographTraditional",
}


def standard(text: str) -> str:
    """The text with standard characters for private ones. Unknown ornaments give `•`, and letters U+FFFD."""
    return _PRIVATE_USE.sub(_standard_character, text)


def _standard_character(match: re.Match[str]) -> str:
    code = ord(match[0])
    is_ornament = code >= _HANCOM_PAGE or code & ~0xFF == PRIVATE_BASE
    return _STANDARD.get(code, "•" if is_ornament else "\ufffd")


def overlapped(text: str) -> str:
    """Characters that are set on top of each other, such as the digits of a number in a frame."""
    inner = standard(text.lstrip(_FRAMES) or text)
    if inner.isdecimal() and len(inner) <= 2:
        number = spell(int(inner), "decimalEnclosedCircle")
        return f"({inner})" if number.isdecimal() else number
    return inner


def with_reading(text: str, reading: str) -> str:
    return f"{text}({reading})" if reading.strip() else text


def check_box(is_checked: bool, caption: str) -> str:
    """As in any Windows control, the caption holds an ampersand as two."""
    return f"{CHECKED if is_checked else UNCHECKED} {caption.replace('&&', '&')} "


def equation(script: str) -> str:
    """The script on one line. In it, a backtick and a tilde only stand for spaces."""
    return " ".join(re.sub("[`~]", " ", script).split())
