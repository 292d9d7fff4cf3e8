"""Reads a page's glyphs with PDFium."""

import ctypes
import re
from collections import Counter
from contextlib import closing
from ctypes import c_uint, c_void_p
from itertools import repeat

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from docbeam.transforms.parse.pdf.content import (
    Flags,
    Font,
    Integers,
    PageContent,
    Spans,
    font_named,
    is_white_space,
)
from docbeam.transforms.parse.pdf.geometry import Floats
from docbeam.transforms.parse.pdf.own_codes import trust_own_codes
from docbeam.transforms.parse.pdf.sources.pdfium_annotations import Annotations
from docbeam.transforms.parse.pdf.sources.pdfium_calls import (
    Pointer,
    floats,
    handle_of,
    indices,
    pointer,
    raw_function,
)
from docbeam.transforms.parse.pdf.sources.pdfium_characters import CharacterRecovery
from docbeam.transforms.parse.pdf.sources.pdfium_outlines import read_outlines
from docbeam.transforms.parse.pdf.sources.pdfium_shapes import PageObjects
from docbeam.transforms.parse.pdf.sources.pdfium_visibility import Visibility

_LINE_END_HYPHENS = (0x02, 0xFFFE)
_FEW_OBJECTS = 8
_FULL_WIDTH = 0.8  # ems
_SIGNS_FONT = re.compile("(?i)cm(?:mi|b?sy|ex)|ms[ab]m|math|sym|dings")


def read_page(page: pypdfium2.PdfPage, recovery: CharacterRecovery) -> PageContent:
    with closing(page.get_textpage()) as text:
        return _read_page(page, text, recovery)


def _read_page(
    page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, recovery: CharacterRecovery
) -> PageContent:
    left, bottom, right, top = page.get_bbox()
    handle = handle_of(text.raw)
    codes = _codes(text, handle)
    boxes = floats(pdfium.FPDFText_GetLooseCharBox, 4, len(codes), repeat(handle), indices(len(codes)))
    boxes[:, 0::2] -= left
    boxes[:, 1::2] = top - boxes[:, 1::2]
    objects, firsts, span_of = _text_objects(handle, codes, boxes)
    pointers = dict(zip(objects, map(pointer, objects), strict=True))

    drawn, annotations = PageObjects(page, pointers), Annotations(page)
    drawn.paints += [(*box.edges, 0) for box in annotations.covers]
    spans, fonts, modes = _spans(handle, pointers, firsts, drawn.overprinted)
    spans.origins = spans.origins * (1, -1) + (-left, top)
    unmapped = _unmapped(handle, firsts, span_of, codes, spans)
    rotation = page.get_rotation() // 90
    content = PageContent(
        right - left, top - bottom, rotation, codes, boxes, span_of, unmapped, spans, drawn.shapes
    )
    content.fields, content.strikes = annotations.fields, annotations.strikes
    widthless = Counter(map(raw_function(pdfium.FPDFTextObj_GetFont, c_void_p), drawn.widthless))
    # Spaces draw nothing either. They are all that is left out of an embedded font that draws other text.
    lost = sum(count for font, count in widthless.items() if not (font in fonts and _is_embedded(font)))
    content.incomplete = lost > len(objects) + _FEW_OBJECTS
    content.doubtful = any(map(_may_be_missing, widthless))
    if objects:
        visibility = Visibility(text, content, drawn, pointers, modes)
        spans.faint, content.unseen = visibility.faint_spans(), visibility.unseen_glyphs()
        spans.colours = visibility.span_colours()
        trust_own_codes(content)
        recovery.correct(content, text, fonts)
    read_outlines(page, content, drawn.small_paths)
    return content


def _is_embedded(font: int | None) -> bool:
    return bool(raw_function(pdfium.FPDFFont_GetIsEmbedded)(pointer(font)))


def _may_be_missing(font: int | None) -> bool:
    """Whether it is a Korean, Chinese or Japanese font that is not embedded. PDFium has Latin ones."""
    if _is_embedded(font):
        return False
    handle, width = ctypes.cast(font or 0, pdfium.FPDF_FONT), ctypes.c_float()
    return any(
        pdfium.FPDFFont_GetGlyphWidth(handle, ord(each), 1, width) and width.value > _FULL_WIDTH
        for each in "가一"
    )


def _codes(text: pypdfium2.PdfTextPage, handle: Pointer) -> Integers:
    count = text.count_chars()
    buffer = np.zeros(2 * count + 1, np.uint16)
    if (
        count
        and raw_function(pdfium.FPDFText_GetText)(handle, 0, count, pointer(buffer.ctypes.data)) == count + 1
    ):
        codes = buffer[:count].astype(np.int64)
    else:  # the bulk call leaves some characters out, and then no longer lines up with the boxes
        each = map(raw_function(pdfium.FPDFText_GetUnicode, c_uint), repeat(handle), indices(count))
        codes = np.fromiter(each, np.int64, count)
    for index in np.flatnonzero((codes == _LINE_END_HYPHENS[0]) | (codes == _LINE_END_HYPHENS[1])).tolist():
        if raw_function(pdfium.FPDFText_IsHyphen)(handle, index) == 1:
            codes[index] = ord("-")
        elif codes[index] == 0xFFFE:  # the bulk call's stand-in for no character
            codes[index] = 0
    return codes


def _text_objects(handle: Pointer, codes: Integers, boxes: Floats) -> tuple[list[int], list[int], Integers]:
    """Return the page's text objects, the first glyph of each, and each glyph's object."""
    # Within a word, the object is taken to change only where the glyphs' height does.
    inked = ~is_white_space(codes)
    asks = inked.copy()
    asks[1:] &= ~inked[:-1] | (boxes[1:, 1] != boxes[:-1, 1]) | (boxes[1:, 3] != boxes[:-1, 3])
    asked = np.flatnonzero(asks)
    if not len(asked):
        return [], [], np.zeros(len(codes), np.int64)
    get_object = raw_function(pdfium.FPDFText_GetTextObject, ctypes.c_size_t)
    answers = np.fromiter(map(get_object, repeat(handle), asked.tolist()), np.uint64, len(asked))
    changes = np.append(True, answers[1:] != answers[:-1])  # most words share the object of the one before
    asked = asked[changes]
    objects, firsts, numbers = np.unique(answers[changes], True, True)
    # Addresses differ from run to run, so the objects are numbered in reading order.
    order = np.argsort(firsts)
    lengths = np.diff(np.concatenate([[0], asked[1:], [len(codes)]]))
    span_of = np.repeat(np.argsort(order)[numbers], lengths)
    return objects[order].tolist(), asked[firsts[order]].tolist(), span_of


def _spans(
    handle: Pointer, objects: dict[int, Pointer], firsts: list[int], overprinted: set[int]
) -> tuple[Spans, list[int | None], Integers]:
    """Return the spans, the handle of each of their fonts, and each span's render mode."""
    pointers = objects.values()
    matrices = floats(pdfium.FPDFText_GetMatrix, 6, len(firsts), repeat(handle), firsts)
    a, b, c, d = matrices[:, :4].T * floats(pdfium.FPDFTextObj_GetFontSize, 1, len(firsts), pointers)[:, 0]
    addresses = list(map(raw_function(pdfium.FPDFTextObj_GetFont, c_void_p), pointers))
    numbers = {address: number for number, address in enumerate(dict.fromkeys(addresses))}
    modes = np.fromiter(map(raw_function(pdfium.FPDFTextObj_GetTextRenderMode), pointers), np.int64)
    repeated = np.fromiter(map(overprinted.__contains__, objects), bool)
    spans = Spans(
        fonts=list(map(_font, numbers)),
        font_of=np.fromiter(map(numbers.__getitem__, addresses), np.int64),
        sizes=np.abs(a * d - b * c) / np.maximum(np.hypot(a, b), 1e-6),
        origins=matrices[:, 4:],
        angles=np.degrees(np.arctan2(b, a)),
        fake_bold=(modes == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE) | repeated,
    )
    return spans, list(numbers), modes


def _font(address: int | None) -> Font:
    name = ctypes.create_string_buffer(256)
    raw_function(pdfium.FPDFFont_GetBaseFontName)(pointer(address), name, ctypes.c_size_t(len(name)))
    return font_named(name.value.decode("latin-1"))


def _unmapped(handle: Pointer, firsts: list[int], span_of: Integers, codes: Integers, spans: Spans) -> Flags:
    """Return which glyphs name no character. To save calls, a span's first glyph mostly speaks for it."""
    has_error = raw_function(pdfium.FPDFText_HasUnicodeMapError)
    unmapped = np.zeros(len(codes), bool)
    doubted = np.fromiter(map(has_error, repeat(handle), firsts), np.int64) == 1
    doubted |= np.array([bool(_SIGNS_FONT.search(font.name)) for font in spans.fonts], bool)[spans.font_of]
    if len(firsts):
        glyphs = np.flatnonzero(doubted[span_of] | (codes < ord(" ")) & ~is_white_space(codes))
        unmapped[glyphs] = np.fromiter(map(has_error, repeat(handle), glyphs.tolist()), np.int64) == 1
    return unmapped
