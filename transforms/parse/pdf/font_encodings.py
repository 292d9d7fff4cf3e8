"""What some fonts draw at codes that name no character, or only one for private use."""

import re
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase

from docbeam.transforms.parse.symbol_fonts import Encoding, encoding_from

NOTHING = "\u200b"  # for the middle and lower pieces of a tall bracket, which the top piece stands for
_N = NOTHING

# The equation font of the Hangul word processor.
HWP_EQUATIONS = encoding_from(
    (0xE000, ascii_uppercase + ascii_lowercase + "1234567890"),
    (0xE044, "()−=+[]{}|;:  ,./<>"),
    (0xE05B, "∫√"),
    (0xE063, "^"),
    (0xE067, "∑"),
    (0xE06D, _N),  # a fraction's bar, or a root's
    (0xE07C, f"({_N}{_N}){_N}{_N}"),
    (0xE085, "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩαβγδεζηθικλμνξοπρστυφχψω"),
    (0xE0C4, "∂"),
    (0xE0E5, ascii_lowercase),
    (0xE100, f"[{_N}]{_N}{_N}{_N}"),
)
# Adobe's glyph list keeps bracket pieces, old-style digits and small capitals in the private use area.
ADOBE_PRIVATE = encoding_from(
    (0xF6BE, "j"),
    (0xF6D9, "©®™"),
    (0xF730, "0123456789"),
    (0xF761, ascii_lowercase),
    (0xF8E5, f"{_N}{_N}{_N}®©™({_N}{_N}[{_N}{_N}{{{_N}{_N}{_N}{_N}){_N}{_N}]{_N}{_N}}}{_N}{_N}"),
)
# TeX's fonts, at the codes whose glyph names PDFium does not know.
_TEX = [
    (
        "CMSY|CMBSY|LMMathSymbols",
        encoding_from(
            (0x00, "−"), (0x17, "≽"), (0x30, "′"), (0x36, "\u0338" + _N), (0x3E, "⊤"), (0x62, "⌊⌋⌈⌉  ⟨⟩ ‖")
        ),
    ),
    (
        "CMMI|LMMathItalic",
        encoding_from(
            (0x0F, "ϵ"), (0x22, "εϑϖϱςφ"), (0x2C, f"{_N}{_N}▷◁"), (0x3F, "⋆"), (0x60, "ℓ"), (0x7E, _N)
        ),
    ),
    (
        "CMEX|LMMathExtension",
        encoding_from(
            (0x00, "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\"),
            (0x44, "⟨⟩⊔⊔∮∮⊙⊙⊕⊕⊗⊗∑∏∫⋃⋂⊎⋀⋁∑∏∫⋃⋂⊎⋀⋁∐∐^^^~~~[]⌊⌋⌈⌉{}√√√√√" + _N * 11),
        ),
    ),
    ("MSBM|dsrom|bbm", encoding_from((0x41, ascii_uppercase))),
    ("MSAM", encoding_from((0x03, "□■"), (0x26, "≳"), (0x2C, "≜"), (0x2E, "≲"), (0x36, "≤"), (0x3E, "≥"))),
]


@lru_cache(maxsize=256)
def tex_encoding(font: str) -> Encoding:
    return next((encoding for pattern, encoding in _TEX if re.search(pattern, font, re.IGNORECASE)), {})
