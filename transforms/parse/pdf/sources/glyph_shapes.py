"""Tells which character a glyph is by its outline, compared with those of PDFium's standard fonts."""

import ctypes
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from docbeam.transforms.parse.pdf.geometry import Floats
from docbeam.transforms.parse.symbol_fonts import SYMBOL

EM = 48  # pixels
_GRID = 16  # a glyph's ink is scaled to this many cells a side
_BLUR = 1.1  # cells; so that a stroke that lies a little aside still counts
_INK = 0.35  # of the darkest pixel
_CENTRING = 0.8  # of the mean; taking all of it would leave nothing of a solid bar
_MAX_EXTENT = 4  # ems
_ITALIC_SHEAR = 0.22
# What it costs, in similarity, that the proportions differ by a factor of e, or the edges by one em.
_ASPECT_COST, _PLACE_COST = 0.3, 0.5
_ASPECT_SLACK = 0.15  # fonts differ this much anyway
_THIN = 0.1  # ems; added to both sides for the proportions, since the weight of a bar varies freely

_LATIN_FONTS = ("Times-Roman", "Times-Italic", "Helvetica")
_LATIN = "".join(map(chr, range(0x21, 0x7F))).replace("|", "") + "†‡•–—¢£¥§©®°±µ¶·×÷“”‘’¼½¾‰€"
_SYMBOLS = "ΓΔΘΛΞΠΣΦΨΩαβγδεζηθκλμνξπρστφϕχψω−∼′″≤≥∞↔←↑→↓°±×∝∂•÷≠≡≈⊗⊕∅∩∪⊂⊃⊆∈∇∏√⇒⇔∑∫<>=+*©®™♦"
_DINGBATS = {
    0x33: "✓",
    0x37: "✗",
    0x48: "★",
    0x6C: "●",
    0x6E: "■",
    0x6F: "□",
    0x73: "▲",
    0x74: "▼",
    0x75: "◆",
}
_LIGATURES = "ﬀﬁﬂﬃﬄ"
# Forms that the standard fonts lack, as strokes through points in hundredths of an em from the baseline.
_STROKES = {
    "≥": [[(0, 66), (62, 38), (0, 10)], [(62, 18), (0, -10)]],
    "≤": [[(62, 66), (0, 38), (62, 10)], [(0, 18), (62, -10)]],
    "▶": [[(0, 70 - y), (60 - abs(35 - y) * 60 // 35, 70 - y)] for y in range(0, 71, 2)],
    "1": [[(2, 58), (20, 68), (20, 1)], [(23, 68), (23, 1)], [(4, 1), (39, 1)]],
    ",": [[(14, 11), (2, -15)], [(17, 11), (11, 1)], [(11, 11), (7, 1)]],
    "|": [[(0, 75), (0, -25)]],
    "‖": [[(0, 75), (0, -25)], [(20, 75), (20, -25)]],
    "⟨": [[(22, 75), (0, 25), (22, -25)]],
    "⟩": [[(0, 75), (22, 25), (0, -25)]],
    "☐": [[(0, 0), (70, 0), (70, 70), (0, 70), (0, 0)]],
}
# Characters that differ too little in shape to count as rivals.
_FAMILIES = ("-–—−", "•·●", "∼~", "φϕ", "Σ∑", "Π∏", "☐□", "′'’", "◆♦")
_CLEAR_MATCHES = ((0.85, 0.04), (0.78, 0.08), (0.7, 0.14))  # a similarity, and its lead over the best rival
_LONGEST_HYPHEN, _SHORTEST_EM_DASH, _LARGEST_DOT = 0.42, 0.85, 0.2  # ems
_QUOTE_SLACK = 0.1  # in similarity; double quotes differ much from font to font
_QUOTE_HEIGHT = 0.4  # ems
_MINUS_FILL = 0.92  # of its advance; a dash fills more


class Outline(NamedTuple):
    ink: Floats  # of length one, so that the product of two is their similarity
    aspect: float  # the logarithm of width over height
    bottom: float  # in ems above the baseline
    top: float
    width: float


def outline_of(document: pypdfium2.PdfDocument, font: Any, code: int, is_unicode: bool) -> Outline | None:
    """Return the outline of a character, or of one of the font's own codes. None if it draws nothing."""
    return _drawn(document, font, [code], is_unicode, 0)


def similarities(outline: Outline) -> dict[str, float]:
    """Return, for each known character, how like it the outline is: 1 for the very same shape."""
    characters, firsts, inks, measures = _references()
    costs = np.maximum(np.abs(measures - outline[1:4]) - (_ASPECT_SLACK, 0, 0), 0) @ (
        _ASPECT_COST,
        _PLACE_COST,
        _PLACE_COST,
    )
    scores = inks @ outline.ink - costs
    return dict(zip(characters, np.maximum.reduceat(scores, firsts).tolist(), strict=True))


def best_match(outline: Outline, scores: dict[str, float], advance: float) -> str | None:
    """Return the character that the outline clearly is, given its similarities and its advance in ems."""
    best = max(scores, key=scores.__getitem__)
    if max(outline.width, outline.top - outline.bottom) < _LARGEST_DOT and best in ".·•":
        return "." if outline.bottom < _LARGEST_DOT / 2 else "·"  # too few pixels to compare
    if (
        outline.bottom > _QUOTE_HEIGHT
        and outline.width > _LARGEST_DOT
        and max(scores[each] for each in '″"“”') > scores[best] - _QUOTE_SLACK
    ):
        return best if scores[best] > _CLEAR_MATCHES[1][0] else '"'
    family = next((family for family in _FAMILIES if best in family), best)
    rival = max(score for character, score in scores.items() if character not in family)
    if not any(scores[best] >= max(least, rival + lead) for least, lead in _CLEAR_MATCHES):
        return None
    if best in "-–—−":
        if outline.width < _LONGEST_HYPHEN:
            return "-"
        is_minus = outline.width < _MINUS_FILL * advance
        return "−" if is_minus else "—" if outline.width > _SHORTEST_EM_DASH else "–"
    return "•" if best in "•·●" else best


@cache
def _references() -> tuple[list[str], NDArray[np.intp], Floats, Floats]:
    """Return the characters, the first of each one's forms, and the ink and the measures of every form."""
    with closing(pypdfium2.PdfDocument.new()) as document:
        drawn = (*_standard_glyphs(document), *_stroked_glyphs())
    forms = sorted(((name.replace("µ", "μ"), form) for name, form in drawn if form), key=lambda pair: pair[0])
    characters, firsts = np.unique([name for name, _ in forms], return_index=True)
    inks, measures = np.array([form.ink for _, form in forms]), np.array([form[1:4] for _, form in forms])
    return characters.tolist(), firsts, inks, measures


def _standard_glyphs(document: pypdfium2.PdfDocument) -> Iterator[tuple[str, Outline | None]]:
    latin = {character.encode("cp1252")[0]: character for character in _LATIN}
    symbols = {code: character for code, character in SYMBOL.items() if character in _SYMBOLS}
    greek = {code: character for code, character in symbols.items() if character.isalpha()}
    fonts = [(name, latin, 0.0) for name in _LATIN_FONTS]
    fonts += [("Symbol", symbols, 0), ("Symbol", greek, _ITALIC_SHEAR), ("ZapfDingbats", _DINGBATS, 0)]
    for name, characters, shear in fonts:
        font = pdfium.FPDFText_LoadStandardFont(document, name.encode())
        for code, character in characters.items():
            yield character, _drawn(document, font, [code], False, shear)
        for ligature in _LIGATURES if characters is latin else ():
            yield (
                ligature,
                _drawn(document, font, list(unicodedata.normalize("NFKC", ligature).encode()), False, 0),
            )
        pdfium.FPDFFont_Close(font)


def _stroked_glyphs() -> Iterator[tuple[str, Outline | None]]:
    for character, strokes in _STROKES.items():
        image = Image.new("L", (EM, EM + EM // 3))
        for points in strokes:
            ImageDraw.Draw(image).line(
                [(2 + x * EM / 100, EM - y * EM / 100) for x, y in points], 255, width=2
            )
        yield character, measured(np.asarray(image, float), EM)


def _drawn(
    document: pypdfium2.PdfDocument, font: Any, codes: list[int], is_unicode: bool, shear: float
) -> Outline | None:
    text = pdfium.FPDFPageObj_CreateTextObj(document, font, EM)
    if not text:
        return None
    try:
        if is_unicode:
            units = memoryview(chr(codes[0]).encode("utf-16-le", "surrogatepass")).cast("H")
            pdfium.FPDFText_SetText(text, (ctypes.c_ushort * 3)(*units))
        else:
            pdfium.FPDFText_SetCharcodes(text, (ctypes.c_uint * len(codes))(*codes), len(codes))
        pdfium.FPDFPageObj_Transform(text, 1, 0, shear, 1, 0, 0)
        edges = [ctypes.c_float() for _ in range(4)]
        pdfium.FPDFPageObj_GetBounds(text, *edges)
        if not all(abs(edge.value) < _MAX_EXTENT * EM for edge in edges):
            return None
        if not (bitmap := pdfium.FPDFTextObj_GetRenderedBitmap(document, None, text, 1)):
            return None
        height, stride = pdfium.FPDFBitmap_GetHeight(bitmap), pdfium.FPDFBitmap_GetStride(bitmap)
        pixels = ctypes.string_at(pdfium.FPDFBitmap_GetBuffer(bitmap), height * stride)
        pdfium.FPDFBitmap_Destroy(bitmap)
        alpha = np.frombuffer(pixels, np.uint8).reshape(height, stride)[:, 3::4]
        return measured(alpha.astype(float), edges[3].value)
    finally:
        pdfium.FPDFPageObj_Destroy(text)


def measured(pixels: Floats, top: float) -> Outline | None:
    """Return the outline in a picture of `EM` pixels an em, with its top so far over the baseline."""
    inked = pixels > _INK * pixels.max()
    if not inked.any():
        return None
    rows, columns = np.flatnonzero(inked.any(axis=1)), np.flatnonzero(inked.any(axis=0))
    pixels = inked[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width = pixels.shape
    cells = (_resampler(height) @ pixels @ _resampler(width).T).ravel()
    cells -= _CENTRING * cells.mean()
    aspect = np.log((width + _THIN * EM) / (height + _THIN * EM))
    return Outline(
        cells / np.linalg.norm(cells), aspect, (top - rows[-1] - 1) / EM, (top - rows[0]) / EM, width / EM
    )


@cache
def _resampler(length: int) -> NDArray[np.float64]:
    """Return the matrix that scales this many pixels to the grid, and blurs them."""
    distances = (np.arange(length) + 0.5) * _GRID / length - (np.arange(_GRID)[:, None] + 0.5)
    weights: Floats = np.exp(-0.5 * (distances / max(_BLUR, 0.5 * _GRID / length)) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
