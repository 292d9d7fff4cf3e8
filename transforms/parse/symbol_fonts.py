"""The characters that symbol fonts draw, by font name and character code."""

import re
from functools import lru_cache

Encoding = dict[int, str]

PRIVATE_BASE = 0xF000  # Windows gives a symbol font's codes from here up


def encoding_from(*rows: tuple[int, str]) -> Encoding:
    """Each row is a code and the characters from there on. A space skips a code."""
    return {code: sign for first, signs in rows for code, sign in enumerate(signs, first) if sign != " "}


SYMBOL = encoding_from(
    (0x21, "!∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"),
    (0xE0, "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"),
)
_WINGDINGS = encoding_from(
    (0x22, "✂"),
    (0x28, "☎✆✉"),
    (0x45, "☜☞☝☟"),
    (0x4A, "☺ ☹"),
    (0x6C, "●○■☐☐☐☐◆◆◆❖◆☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐"),
    (0xAB, "★"),
    (0xD8, "➢"),
    (0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☒"),
)
_WINGDINGS_2 = encoding_from((0x2A, "☐"), (0x4F, "✗✓☒☒☒☒"), (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"), (0xA3, "☐"))
_BY_NAME = [
    (re.compile(pattern, re.IGNORECASE), encoding)
    for pattern, encoding in (
        (r"(?:^|[^a-z ])Symbol(?:MT|PS|Std)?(?![a-z])|StandardSym", SYMBOL),
        (r"Wingdings[ -]?2", _WINGDINGS_2),
        (r"Wingdings[ -]?3|Webdings", {}),
        (r"Wingdings", _WINGDINGS),
    )
]


@lru_cache(maxsize=256)
def symbol_encoding(font: str) -> Encoding | None:
    """Return None for a font that draws the characters that its codes stand for."""
    return next((encoding for pattern, encoding in _BY_NAME if pattern.search(font)), None)


def symbol_character(encoding: Encoding, code: int) -> str:
    """Return what the font draws for a code. A pictograph that has no entry becomes a bullet."""
    own_code = code - PRIVATE_BASE if PRIVATE_BASE <= code <= PRIVATE_BASE + 0xFF else code
    return chr(own_code) if not 0x20 < own_code <= 0xFF else encoding.get(own_code, "•")
