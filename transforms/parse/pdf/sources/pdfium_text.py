"""Reads a page's glyphs with PDFium."""

import ctypes
from contextlib import closing
from ctypes import c_uint, c_void_p
from itertools import repeat

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from docbeam.transforms.parse.pdf.content import Flags, Font, Integers, PageContent, Spans, font_named
from docbeam.transforms.parse.pdf.geometry import Floats
from docbeam.transforms.parse.pdf.sources.pdfium_calls import floats, raw_function
from docbeam.transforms.parse.pdf.sources.pdfium_shapes import PageObjects

_LINE_END_HYPHENS = (0x02, 0xFFFE)
_FEW_OBJECTS = 8


def read_page(page: pypdfium2.PdfPage) -> PageContent:
    with closing(page.get_textpage()) as text:
        return _read_page(page, text)


def _read_page(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> PageContent:
    left, bottom, right, top = page.get_bbox()
    handle = ctypes.cast(text.raw, c_void_p)
    codes = _codes(text, handle)
    boxes = floats(pdfium.FPDFText_GetLooseCharBox, 4, len(codes), repeat(handle), range(len(codes)))
    boxes = boxes * (1, -1, 1, -1) + (-left, top, -left, top)
    objects, firsts, span_of = _text_objects(handle, codes, boxes)

    drawn = PageObjects(page, set(objects))
    spans = _spans(handle, objects, firsts, drawn.overprinted)
    spans.origins = spans.origins * (1, -1) + (-left, top)
    unmapped = _unmapped(handle, firsts, span_of, codes)
    rotation = page.get_rotation() // 90
    content = PageContent(
        right - left, top - bottom, rotation, codes, boxes, span_of, unmapped, spans, drawn.shapes
    )
    # Spaces draw nothing either, but they never outnumber the rest.
    content.incomplete = len(drawn.widthless) > len(objects) + _FEW_OBJECTS
    fonts = set(map(raw_function(pdfium.FPDFTextObj_GetFont, c_void_p), drawn.widthless))
    content.doubtful = any(map(_may_be_missing, fonts))
    return content


def _may_be_missing(font: int | None) -> bool:
    """A Korean, Chinese or Japanese font that the file leaves to the machine. PDFium has Latin ones."""
    handle, width = ctypes.cast(font or 0, pdfium.FPDF_FONT), ctypes.c_float()
    if pdfium.FPDFFont_GetIsEmbedded(handle):
        return False
    return any(
        pdfium.FPDFFont_GetGlyphWidth(handle, ord(each), 1, width) and width.value > 0.8 for each in "가一"
    )


def _codes(text: pypdfium2.PdfTextPage, handle: c_void_p) -> Integers:
    count = text.count_chars()
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    if count and pdfium.FPDFText_GetText(text, 0, count, buffer) == count + 1:
        codes = np.frombuffer(buffer, np.uint16)[:count].astype(np.int64)
    else:  # the bulk call leaves some characters out, and then no longer lines up with the boxes
        each = map(raw_function(pdfium.FPDFText_GetUnicode, c_uint), repeat(handle), range(count))
        codes = np.fromiter(each, np.int64, count)
    for index in np.flatnonzero((codes == _LINE_END_HYPHENS[0]) | (codes == _LINE_END_HYPHENS[1])).tolist():
        codes[index] = ord("-") if raw_function(pdfium.FPDFText_IsHyphen)(handle, index) == 1 else 0
    return codes


def _text_objects(handle: c_void_p, codes: Integers, boxes: Floats) -> tuple[list[int], list[int], Integers]:
    """The page's text objects, the first glyph of each, and each glyph's object."""
    # Within a word, the object is taken to change only where the glyphs' height does.
    inked = (codes != 32) & (codes != 10) & (codes != 13)
    asks = inked.copy()
    asks[1:] &= ~inked[:-1] | (boxes[1:, 1] != boxes[:-1, 1]) | (boxes[1:, 3] != boxes[:-1, 3])
    asked = np.flatnonzero(asks)
    if not len(asked):
        return [], [], np.zeros(len(codes), np.int64)
    answers = map(
        raw_function(pdfium.FPDFText_GetTextObject, ctypes.c_size_t), repeat(handle), asked.tolist()
    )
    objects, firsts, numbers = np.unique(np.fromiter(answers, np.uint64), True, True)
    # Addresses differ from run to run, so the objects are numbered in reading order.
    order = np.argsort(firsts)
    span_of = np.argsort(order)[numbers][np.maximum(np.cumsum(asks) - 1, 0)]
    return objects[order].tolist(), asked[firsts[order]].tolist(), span_of


def _spans(handle: c_void_p, objects: list[int], firsts: list[int], overprinted: set[int]) -> Spans:
    pointers = list(map(c_void_p, objects))
    matrices = floats(pdfium.FPDFText_GetMatrix, 6, len(firsts), repeat(handle), firsts)
    a, b, c, d = matrices[:, :4].T * floats(pdfium.FPDFTextObj_GetFontSize, 1, len(firsts), pointers)[:, 0]
    addresses = list(map(raw_function(pdfium.FPDFTextObj_GetFont, c_void_p), pointers))
    numbers = {address: number for number, address in enumerate(dict.fromkeys(addresses))}
    modes = np.fromiter(map(raw_function(pdfium.FPDFTextObj_GetTextRenderMode), pointers), np.int64)
    repeated = np.fromiter(map(overprinted.__contains__, objects), bool)
    return Spans(
        fonts=list(map(_font, numbers)),
        font_of=np.fromiter(map(numbers.__getitem__, addresses), np.int64),
        sizes=np.abs(a * d - b * c) / np.maximum(np.hypot(a, b), 1e-6),
        origins=matrices[:, 4:],
        angles=np.degrees(np.arctan2(b, a)),
        fake_bold=(modes == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE) | repeated,
    )


def _font(address: int | None) -> Font:
    name = ctypes.create_string_buffer(256)
    raw_function(pdfium.FPDFFont_GetBaseFontName)(c_void_p(address), name, ctypes.c_size_t(len(name)))
    return font_named(name.value.decode("latin-1"))


def _unmapped(handle: c_void_p, firsts: list[int], span_of: Integers, codes: Integers) -> Flags:
    has_error = raw_function(pdfium.FPDFText_HasUnicodeMapError)
    unmapped = np.zeros(len(codes), bool)
    doubted = np.fromiter(map(has_error, repeat(handle), firsts), np.int64) == 1
    if doubted.any():
        indices = np.flatnonzero(doubted[span_of])
        unmapped[indices] = np.fromiter(map(has_error, repeat(handle), indices.tolist()), np.int64) == 1
    return unmapped
