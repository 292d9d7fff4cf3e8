"""Prepares a page's glyphs: the visible ones, upright, once each and in the order in which they are read."""

import numpy as np
from msgspec import Struct

from docbeam.transforms.parse.pdf.content import GAP, Flags, Integers, PageContent
from docbeam.transforms.parse.pdf.geometry import Floats, rotate_boxes

# Type sizes.
_ACCENT_WORD_GAP = 0.15
_REPEAT_SHIFT = 0.1  # between the baselines of a glyph and its overprint
_SAME_LINE = 0.5  # between baselines
_STEP_BACK = 0.3
_WORD_GAP = 0.17  # beside a glyph that was drawn out of turn
# Of a glyph's width.
_REPEAT_OFFSET = 0.3
_MAX_OVERLAP = 0.7
# A Type 3 font may be drawn at any scale, whatever size it is set in.
_PLAUSIBLE_SIZE = (0.2, 8)  # times the glyph's height
_ODD_SHARE = 0.3  # of the page's glyphs
_ACCENT_REACH = 150  # glyphs; PDFium may move an accent to the end of its line
_MAX_UNKNOWN = 2  # glyphs for each known one, on a page that has usable text


def _table(*ranges: range | tuple[int, ...]) -> Flags:
    flags = np.zeros(0x10000, bool)
    for codes in ranges:
        flags[list(codes)] = True
    return flags


_SPACES = (0x20, 0x09, 0xA0, 0x3000, *range(0x2000, 0x200B), 0x202F)
_IS_SPACE = _table(_SPACES)
_UNPRINTED = _table(
    _SPACES,
    range(0x21),
    range(0x7F, 0xA1),
    range(0xFDD0, 0xFDF0),
    (0x1680, 0x200B, 0x2028, 0x2029, 0x205F, 0xFEFF, 0xFFFE),
)
_IS_RIGHT_TO_LEFT = _table(range(0x590, 0x900), range(0xFB1D, 0xFF00))
_ACCENTS = dict(
    zip(
        "´`¨ˆ˜ˇ˘˚˙¯˝¸˛",
        "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u0307\u0304\u030b\u0327\u0328",
        strict=True,
    )
)
_IS_ACCENT = _table(tuple(map(ord, _ACCENTS)))


class Glyphs(Struct):
    """Printed glyphs of one direction, on the page turned so that they are upright."""

    places: Integers  # in the content stream
    codes: Integers
    spans: Integers
    left: Floats
    right: Floats
    baseline: Floats
    size: Floats
    after_space: Flags
    before_space: Flags

    def __getitem__(self, chosen: Flags | Integers) -> "Glyphs":
        return Glyphs(*(getattr(self, name)[chosen] for name in self.__struct_fields__))

    @property
    def right_to_left(self) -> Flags:
        return _IS_RIGHT_TO_LEFT[np.minimum(self.codes, 0xFFFF)]


def usable_glyphs(content: PageContent) -> Integers:
    """Return the places of the glyphs that a reader sees; none, if most stand for no known character."""
    codes, (left, top, right, bottom) = content.codes, content.boxes.T
    unknown = (
        (content.unmapped & (codes != ord(" "))) | ((codes >= 0xE000) & (codes < 0xF900)) | (codes > 0x10FFFF)
    )
    codes[unknown] = ord(GAP)
    on_page = (right >= 0) & (left <= content.width) & (bottom >= 0) & (top <= content.height)
    places = np.flatnonzero(on_page & ~content.unseen & ~_UNPRINTED[np.minimum(codes, 0xFFFF)])
    gaps = np.count_nonzero(codes[places] == ord(GAP))
    return places[:0] if gaps > _MAX_UNKNOWN * (len(places) - gaps) else places


def upright_glyphs(content: PageContent, places: Integers, direction: int) -> Glyphs:
    """Return the glyphs at these places, which run this many quarter turns anticlockwise."""
    glyphs = _with_accents_placed(_without_overprint(_turned(content, places, direction)))
    return _in_reading_order(glyphs, content.inserted)


def _turned(content: PageContent, places: Integers, direction: int) -> Glyphs:
    spans, page = content.span_of[places], (content.width, content.height)
    left, top, right, bottom = rotate_boxes(content.boxes.T.take(places, 1).T, direction, *page).T
    baseline = rotate_boxes(np.hstack([content.spans.origins] * 2), direction, *page)[:, 1][spans]
    size, height = content.spans.sizes[spans], bottom - top
    odd = (size < _PLAUSIBLE_SIZE[0] * height) | (
        size > _PLAUSIBLE_SIZE[1] * np.maximum(height, right - left)
    )
    if odd.mean() > _ODD_SHARE:  # an average glyph is half an em wide
        size = np.where(odd, size * 2 * np.median((right - left)[odd] / np.maximum(size[odd], 1e-3)), size)
    size = np.maximum(size, 1)
    # Slanted and vertical text leaves the baseline that it started on.
    baseline = np.where((baseline < top - size) | (baseline > bottom + size), bottom, baseline)
    spaces = np.concatenate([[False], _IS_SPACE[np.minimum(content.codes, 0xFFFF)], [False]])
    # A space that PDFium supplies has no width, and says nothing about the end of a line.
    printed = np.append((content.boxes[:, 2] > content.boxes[:, 0]), False)[places + 1] & spaces[places + 2]
    return Glyphs(places, content.codes[places], spans, left, right, baseline, size, spaces[places], printed)


def _without_overprint(glyphs: Glyphs) -> Glyphs:
    repeated = (
        (np.diff(glyphs.codes) == 0)
        & (np.diff(glyphs.spans) != 0)  # the two halves of a ligature share one box
        & (np.abs(np.diff(glyphs.left)) < _REPEAT_OFFSET * (glyphs.right - glyphs.left)[1:])
        & (np.abs(np.diff(glyphs.baseline)) < _REPEAT_SHIFT * glyphs.size[1:])
    )
    return glyphs[np.append(True, ~repeated)] if repeated.any() else glyphs


def _with_accents_placed(glyphs: Glyphs) -> Glyphs:
    """Turn each accent that is printed over a letter, as TeX does it, into a combining mark."""
    is_accent = _IS_ACCENT[np.minimum(glyphs.codes, 0xFFFF)]
    if not is_accent.any():
        return glyphs
    order = np.arange(len(is_accent), dtype=float)
    for accent in np.flatnonzero(is_accent).tolist():
        near = slice(max(accent - _ACCENT_REACH, 0), accent + _ACCENT_REACH)
        x, y = (glyphs.left[accent] + glyphs.right[accent]) / 2, glyphs.baseline[accent]
        under = (glyphs.left[near] < x) & (x < glyphs.right[near]) & ~is_accent[near]
        under &= np.abs(glyphs.baseline[near] - y) < _SAME_LINE * glyphs.size[accent]
        letter = near.start + int(under.argmax())
        if not under.any() or not chr(glyphs.codes[letter]).isalpha():
            continue
        glyphs.codes[accent] = ord(_ACCENTS[chr(glyphs.codes[accent])])
        before = max(letter - 1 - (letter - 1 == accent), 0)
        gap = glyphs.left[letter] - glyphs.right[before]
        glyphs.after_space[letter] = gap > _ACCENT_WORD_GAP * glyphs.size[letter]
        glyphs.after_space[accent] = False
        for values in (glyphs.left, glyphs.right, glyphs.baseline, glyphs.size):
            values[accent] = values[letter]
        order[accent] = letter + 0.5
    return glyphs[np.argsort(order, kind="stable")]


def _in_reading_order(glyphs: Glyphs, inserted: Integers) -> Glyphs:
    """Sort each line whose holes were filled later, as word processors do with glyphs of another font."""
    size = glyphs.size[1:]
    same_line = np.abs(np.diff(glyphs.baseline)) < _SAME_LINE * np.minimum(size, glyphs.size[:-1])
    steps_back = same_line & (np.diff(glyphs.left) < -_STEP_BACK * size)
    if not (steps_back.any() or len(inserted)):
        return glyphs
    line_of = np.append(0, np.cumsum(~same_line))
    order, middles, leftward = np.arange(len(line_of)), glyphs.left + glyphs.right, glyphs.right_to_left
    for line in np.unique(line_of[1:][steps_back]).tolist():
        start, end = np.searchsorted(line_of, [line, line + 1]).tolist()
        ordered = start + np.argsort(middles[start:end], kind="stable")
        left, right = glyphs.left[ordered], glyphs.right[ordered]
        widths = right - left
        overlaps = right[:-1] - left[1:] > _MAX_OVERLAP * np.minimum(widths[1:], widths[:-1])
        if not (overlaps & (np.diff(ordered) != 1)).any() and not leftward[start:end].any():
            order[start:end] = ordered
    glyphs = glyphs[order]
    is_new = np.isin(glyphs.places, inserted)
    joints = np.flatnonzero((np.diff(order) != 1) | is_new[1:] | is_new[:-1])
    gaps = glyphs.left[joints + 1] - glyphs.right[joints]
    glyphs.after_space[joints + 1] = gaps > _WORD_GAP * glyphs.size[joints]
    return glyphs
