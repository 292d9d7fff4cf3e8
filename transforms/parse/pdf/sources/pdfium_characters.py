"""Recovers the characters of glyphs that their font names wrongly, privately or not at all."""

import re
from collections.abc import Iterator
from ctypes import c_void_p, cast
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from docbeam.transforms.parse.pdf.content import GAP, Flags, Font, PageContent
from docbeam.transforms.parse.pdf.font_encodings import ADOBE_PRIVATE, HWP_EQUATIONS, tex_encoding
from docbeam.transforms.parse.pdf.geometry import Rect
from docbeam.transforms.parse.pdf.sources.glyph_shapes import Outline, best_match, outline_of, similarities
from docbeam.transforms.parse.pdf.sources.pdfium_view import ink_boxes, printed_outline
from docbeam.transforms.parse.symbol_fonts import PRIVATE_BASE, SYMBOL, symbol_character, symbol_encoding

# Typesetters' symbol fonts put their signs at the codes of ordinary letters, and say so nowhere.
_SYMBOL_FONT = re.compile(r"^Adv|Pi(?![a-z])|(?i:greek|symbol|math.?pack|mathpi)|^(?:MT|TT|MSTT|F|T)[\d_]")
_TRUSTED_FONT = re.compile(
    r"(?i)^(?:CM|LM|SF|MS[AB]M|EU|r?[tp]x|ntx|rsfs)|math(?!.*pi)|times|arial|helvet|nimbus|calibri|cambria|courier"
    r"|dejavu|liberation|noto|stix|myriad|minion|palat|georgia|verdana|roboto|gothic|batang|gulim|dotum|myeong|myung"
)
_LONGEST_STRETCH = 2  # glyphs in a row; a font that is used for longer ones spells words
_MAX_GLYPHS = 200  # kinds of glyph to examine on one page
_MOSTLY = 2  # times as many
_MAX_ADVANCE = 10  # ems
# Similarities, which are 1 for the same shape.
_PLAUSIBLE = 0.45  # above this, a glyph may be the character that its font says
_CONFIRMED = 0.6  # for a glyph that a table names, in a font whose own name is unknown


class _Glyph(NamedTuple):
    font: Font
    code: int
    is_unmapped: bool
    advance: float  # ems

    @property
    def is_named(self) -> bool:
        """Whether the font says that it is a public character."""
        return not self.is_unmapped and (ord(" ") <= self.code < 0xE000 or 0xF900 <= self.code != ord(GAP))


class CharacterRecovery:
    """Corrects one document's pages, and examines each glyph of a font once."""

    def __init__(self, document: pypdfium2.PdfDocument) -> None:
        self._document = document
        self._known: dict[_Glyph, str] = {}

    def correct(self, content: PageContent, text: pypdfium2.PdfTextPage, fonts: list[int | None]) -> None:
        """Put the true character, or `GAP`, in place of each doubtful one. `fonts` are PDFium's handles."""
        spans = content.spans
        font_of = spans.font_of[content.span_of]
        doubtful = np.flatnonzero(_doubtful(content))
        if not len(doubtful):
            return
        boxes, span_of = content.boxes[doubtful], content.span_of[doubtful]
        is_level = np.abs((spans.angles[span_of] + 90) % 180 - 90) < 45
        extents = np.where(is_level, boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])
        advances = np.clip(extents / np.maximum(spans.sizes[span_of], 1e-3), 0, _MAX_ADVANCE)
        codes = content.codes[doubtful]
        # Glyphs that a font maps to no character at all share one code, so each is looked at on the page.
        is_anonymous = ((codes == 0) | (codes == ord(GAP))) & ~content.unmapped[doubtful]
        parts = font_of[doubtful], codes, content.unmapped[doubtful], is_anonymous * doubtful
        keys = np.ravel_multi_index(parts, [int(part.max()) + 1 for part in parts])
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        # A page with no other text is left to OCR, which knows more letters than the standard fonts have.
        has_text = np.count_nonzero(content.unmapped | (content.codes >= 0xE000)) < _MOSTLY * content.letters
        found: list[int] = []
        for first in firsts.tolist():
            index, font = doubtful[first], font_of[doubtful[first]]
            glyph = _Glyph(
                spans.fonts[font], int(codes[first]), bool(content.unmapped[index]), round(advances[first], 2)
            )
            character = self._known.get(glyph) or _from_tables(glyph)
            if not character and (len(found) > _MAX_GLYPHS or not has_text):
                character = chr(glyph.code) if glyph.is_named or glyph.code == ord(" ") else GAP
            elif not character and is_anonymous[first]:
                character = _from_page(content, text, index, glyph.advance)
            elif not character:
                character = self._known[glyph] = self._from_font(glyph, fonts[font])
            found.append(ord(character))
        corrected = np.array(found)[kinds]
        content.corrected = doubtful[(corrected != codes) | content.unmapped[doubtful]]
        content.codes[doubtful], content.unmapped[doubtful] = corrected, False

    def _from_font(self, glyph: _Glyph, handle: int | None) -> str:
        font = cast(c_void_p(handle), pdfium.FPDF_FONT)
        if not pdfium.FPDFFont_GetIsEmbedded(font):  # so its outlines are those of some other font
            return chr(glyph.code) if glyph.is_named or glyph.code == ord(" ") else GAP
        outline = outline_of(self._document, font, glyph.code, is_unicode=not glyph.is_unmapped)
        if not outline:
            return chr(glyph.code) if glyph.is_named else " "
        return _checked(outline, glyph) if glyph.is_named else _unnamed(outline, glyph)


def _from_page(content: PageContent, text: pypdfium2.PdfTextPage, index: int, advance: float) -> str:
    box, span = Rect(*ink_boxes(text.page, text, [index])[0]), content.span_of[index]
    if box.area <= 0:
        return " "
    outline = printed_outline(text.page, box, content.spans.origins[span, 1], content.spans.sizes[span])
    best = outline and best_match(outline, similarities(outline), advance)
    # Parts of the letters beside it reach into the picture, so only a sign or a ligature is taken.
    return best if best and (not best.isalnum() or best >= "\ufb00") else GAP


def _from_tables(glyph: _Glyph) -> str | None:
    font, code = glyph.font.name, glyph.code
    encoding = symbol_encoding(font)
    is_own_code = PRIVATE_BASE <= code <= PRIVATE_BASE + 0xFF or (encoding is not SYMBOL and code <= 0xFF)
    if encoding is not None and is_own_code and code > ord(" "):
        return symbol_character(encoding, code)
    if glyph.is_unmapped or not code:
        return tex_encoding(font).get(code)
    return (HWP_EQUATIONS if "hwpeq" in font.lower() else ADOBE_PRIVATE).get(code)


def _unnamed(outline: Outline, glyph: _Glyph) -> str:
    scores = similarities(outline)
    # Printer drivers rename the fonts whose private codes we know.
    guess = HWP_EQUATIONS.get(glyph.code) or SYMBOL.get(glyph.code - PRIVATE_BASE)
    if guess and scores.get(guess, 0) > _CONFIRMED:
        return guess
    return best_match(outline, scores, glyph.advance) or GAP


def _checked(outline: Outline, glyph: _Glyph) -> str:
    """Return the claimed character, unless the glyph looks nothing like it."""
    claimed, font, scores = chr(glyph.code), glyph.font.name, similarities(outline)
    if max(scores.get(claimed, 0), scores.get(claimed.swapcase(), 0)) > _PLAUSIBLE:
        return claimed
    best = best_match(outline, scores, glyph.advance)
    if best and not (best.isascii() and best.isalnum()):
        return best if claimed in scores or _SYMBOL_FONT.search(font) else claimed
    return GAP if _SYMBOL_FONT.search(font) and claimed.isascii() else claimed


def _doubtful(content: PageContent) -> Flags:
    codes, font_of = content.codes, content.spans.font_of[content.span_of]
    inked = (content.boxes[:, 2] > content.boxes[:, 0]) & (codes != ord(" "))
    unnamed = content.unmapped | (codes == 0) | (codes == ord(GAP)) | ((codes >= 0xE000) & (codes < 0xF900))
    doubtful: Flags = unnamed & (inked | content.unmapped) & (codes <= 0xFFFF)
    for font in _suspect_fonts(content, inked):
        is_symbol = bool(_SYMBOL_FONT.search(content.spans.fonts[font].name))
        doubtful |= (
            inked & (font_of == font) & (codes > ord(" ")) & ((codes <= 0xFF) | is_symbol & (codes < 0x2200))
        )
    return doubtful


def _suspect_fonts(content: PageContent, inked: Flags) -> Iterator[int]:
    """Yield the fonts that may be symbol fonts: this page spells no word in them."""
    fonts = content.spans.fonts
    suspects = [number for number, font in enumerate(fonts) if not _is_trusted(font.name)]
    if not suspects:
        return
    font_of = np.where(inked, content.spans.font_of[content.span_of], -1)
    starts = np.flatnonzero(np.diff(font_of, prepend=-2))
    in_words = set(font_of[starts[np.diff(starts, append=len(font_of)) > _LONGEST_STRETCH]].tolist())
    yield from (
        font for font in suspects if font not in in_words or symbol_encoding(fonts[font].name) is not None
    )


@lru_cache(maxsize=1024)
def _is_trusted(font: str) -> bool:
    return not font or (bool(_TRUSTED_FONT.search(font)) and not font.startswith("Adv"))
