"""Pass 1: glyphs become runs, which are words on one baseline with no wide gap between them."""

import re
import unicodedata

import numpy as np
from msgspec import Struct

from docbeam.schemas.text import canonical
from docbeam.transforms.parse.pdf.content import Flags, Integers, PageContent
from docbeam.transforms.parse.pdf.geometry import Floats, rotate_boxes, rotated_size
from docbeam.transforms.parse.pdf.model import Line

# As shares of the type size.
ASCENT, DESCENT = 0.8, 0.2
_RUN_GAP = 0.75
_WIDEST_SPACE = 2.5
_SURE_SPACE = 0.4
_SPACE_AFTER_SHIFT = 0.15

_SPACES = (0x20, 0x09, 0xA0, 0x3000, *range(0x2000, 0x200B), 0x202F)
_IS_SPACE = np.zeros(0x10000, bool)
_IS_SPACE[list(_SPACES)] = True
_UNPRINTED = np.zeros(0x10000, bool)
for _range in (
    (0, 0x21),
    (0x7F, 0xA1),
    (0x2028, 0x202A),
    (0x200B, 0x200C),
    (0xFDD0, 0xFDF0),
    (0xFFFD, 0xFFFF),
):
    _UNPRINTED[slice(*_range)] = True
_UNPRINTED[[*_SPACES, 0x1680, 0x205F, 0xFEFF]] = True

# TeX's bitmap fonts name no characters, but keep ASCII's codes, with the ligatures in these places.
_TEX_LIGATURES = {11: 0xFB00, 12: 0xFB01, 13: 0xFB02, 14: 0xFB03, 15: 0xFB04}
_TEX_LIGATURES |= {code + 16: ligature for code, ligature in _TEX_LIGATURES.items()}
_ACCENTS = dict(
    zip(
        "´`¨ˆ˜ˇ˘˚˙¯˝¸˛",
        "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u0307\u0304\u030b\u0327\u0328",
        strict=True,
    )
)
_IS_ACCENT = np.zeros(0x10000, bool)
_IS_ACCENT[list(map(ord, _ACCENTS))] = True
_MENDABLE = re.compile("[\ufb00-\ufb06\xad\uf000-\uf0ff]|ı(?=[\u0300-\u036f])")
_MENDED = {"\xad": "-", "ı": "i"}


class _Glyphs(Struct):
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

    def __getitem__(self, chosen: Flags | Integers) -> "_Glyphs":
        return _Glyphs(*(getattr(self, name)[chosen] for name in self.__struct_fields__))


def read_runs(content: PageContent) -> tuple[list[Line], int]:
    """The runs in content order, and the clockwise quarter turns that set most of them upright."""
    places = _usable(content)
    if not len(places):
        return [], content.rotation
    directions = np.round(content.spans.angles / 90).astype(np.int64)[content.span_of[places]] % 4
    counts = np.bincount(directions)
    main = int(counts.argmax())
    runs: list[Line] = []
    for direction in np.flatnonzero(counts).tolist():
        glyphs = _upright(content, places[directions == direction], direction)
        found = _runs(content, _with_accents_placed(_without_overprint(glyphs)))
        if direction != main:
            size = rotated_size(direction, content.width, content.height)
            boxes = rotate_boxes(np.array([run.edges for run in found]), main - direction, *size)
            for run, box in zip(found, boxes.tolist(), strict=True):
                run.left, run.top, run.right, run.bottom = box
                run.upright = False
        runs += found
    return _without_repeats(runs), main


def _usable(content: PageContent) -> Integers:
    """The places of the glyphs that are on the page and stand for a character; none, if most do not."""
    codes, (left, top, right, bottom) = content.codes, content.boxes.T
    lost = content.unmapped & (codes != 32)
    if lost.any() and _reads_as_text(codes[lost]):
        for code, ligature in _TEX_LIGATURES.items():
            codes[lost & (codes == code)] = ligature
        lost[:] = False
    shown = (right >= 0) & (left <= content.width) & (bottom >= 0) & (top <= content.height)
    usable = shown & ~lost & ~_UNPRINTED[np.minimum(codes, 0xFFFF)] & (codes <= 0x10FFFF)
    private = (codes >= 0xE000) & (codes < 0xF900)
    if np.count_nonzero(lost | private | (codes == 0xFFFD)) > 2 * np.count_nonzero(usable & ~private):
        usable[:] = False
    return np.flatnonzero(usable)


def _reads_as_text(codes: Integers) -> bool:
    """Whether a font's own codes are Unicode: all ideographs, or small letters with their share of vowels."""
    if len(codes) > 5 and ((codes >= 0x4E00) & (codes <= 0x9FFF)).all():
        return True
    lower = codes[(codes >= ord("a")) & (codes <= ord("z"))]
    vowels = np.isin(lower, list(b"aeiouy")).sum()
    return len(lower) > max(20, 0.4 * len(codes)) and bool(0.32 < vowels / len(lower) < 0.55)


def _upright(content: PageContent, places: Integers, direction: int) -> _Glyphs:
    spans = content.span_of[places]
    left, top, right, bottom = rotate_boxes(content.boxes[places], direction, content.width, content.height).T
    baseline = rotate_boxes(np.tile(content.spans.origins, 2), direction, content.width, content.height)[
        spans, 1
    ]
    size = content.spans.sizes[spans]
    # A Type 3 font may be drawn at any scale, whatever size it is set in.
    height = bottom - top
    odd = (size < 0.2 * height) | (size > 8 * np.maximum(height, right - left))
    if odd.mean() > 0.3:
        size = np.where(odd, size * 2 * np.median((right - left)[odd] / np.maximum(size[odd], 1e-3)), size)
    size = np.maximum(size, 1)
    # Slanted and vertical text leaves the baseline that it started on.
    baseline = np.where((baseline < top - size) | (baseline > bottom + size), bottom, baseline)
    spaces = np.concatenate([[False], _IS_SPACE[np.minimum(content.codes, 0xFFFF)], [False]])
    # A space that PDFium supplies has no width, and says nothing about the end of a line.
    printed = np.append((content.boxes[:, 2] > content.boxes[:, 0]), False)[places + 1] & spaces[places + 2]
    return _Glyphs(places, content.codes[places], spans, left, right, baseline, size, spaces[places], printed)


def _without_overprint(glyphs: _Glyphs) -> _Glyphs:
    repeated = (
        (np.diff(glyphs.codes) == 0)
        & (np.diff(glyphs.spans) != 0)  # the two halves of a ligature share one box
        & (np.abs(np.diff(glyphs.left)) < 0.3 * (glyphs.right - glyphs.left)[1:])
        & (np.abs(np.diff(glyphs.baseline)) < 0.1 * glyphs.size[1:])
    )
    return glyphs[np.append(True, ~repeated)] if repeated.any() else glyphs


def _with_accents_placed(glyphs: _Glyphs) -> _Glyphs:
    """TeX prints an accent and its letter one over the other; the accent becomes a combining mark."""
    is_accent = _IS_ACCENT[np.minimum(glyphs.codes, 0xFFFF)]
    if not is_accent.any():
        return glyphs
    order = np.arange(len(is_accent), dtype=float)
    for accent in np.flatnonzero(is_accent).tolist():
        near = slice(max(accent - 150, 0), accent + 150)  # PDFium may move it to the end of its line
        x, y = (glyphs.left[accent] + glyphs.right[accent]) / 2, glyphs.baseline[accent]
        under = (glyphs.left[near] < x) & (x < glyphs.right[near]) & ~is_accent[near]
        under &= np.abs(glyphs.baseline[near] - y) < glyphs.size[accent] / 2
        letter = near.start + int(under.argmax())
        if not under.any() or not chr(glyphs.codes[letter]).isalpha():
            continue
        glyphs.codes[accent] = ord(_ACCENTS[chr(glyphs.codes[accent])])
        before = max(letter - 1 - (letter - 1 == accent), 0)
        glyphs.after_space[letter] = glyphs.left[letter] - glyphs.right[before] > 0.15 * glyphs.size[letter]
        glyphs.after_space[accent] = False
        for values in (glyphs.left, glyphs.right, glyphs.baseline, glyphs.size):
            values[accent] = values[letter]
        order[accent] = letter + 0.5
    return glyphs[np.argsort(order, kind="stable")]


def _breaks(glyphs: _Glyphs) -> tuple[Flags, Flags]:
    """For each glyph, whether it starts a run, and whether it starts a word."""
    size = np.maximum(glyphs.size[1:], glyphs.size[:-1])
    gap = (glyphs.left[1:] - glyphs.right[:-1]) / size
    backwards = (glyphs.left[:-1] - glyphs.left[1:]) / size
    leftward = ((glyphs.codes >= 0x590) & (glyphs.codes < 0x900)) | (
        (glyphs.codes >= 0xFB1D) & (glyphs.codes < 0xFF00)
    )
    if leftward.any():
        either = leftward[1:] | leftward[:-1]
        apart = np.maximum(gap, (glyphs.left[:-1] - glyphs.right[1:]) / size)
        # Where the direction changes within a line, the next glyph may be several words away.
        gap[either], backwards[either] = np.where(apart > 4, apart, 0)[either], 0
    shift = np.abs(np.diff(glyphs.baseline)) / size
    starts_run = (
        (shift > 0.62)
        | ((size > 3 * np.minimum(glyphs.size[1:], glyphs.size[:-1])) & (shift > 0.1))
        | (gap > _RUN_GAP)
        | (backwards > 1.5)
    )
    adjacent = np.diff(glyphs.places) == 1
    starts_word = (
        starts_run
        | (glyphs.after_space[1:] & (gap > -0.3))
        | (gap > np.where(adjacent, _SURE_SPACE, _SPACE_AFTER_SHIFT))
    )
    between = np.flatnonzero(starts_word)
    starts_run[between[_is_stretched(glyphs, between, gap) & (shift[between] < 0.2)]] = False
    return np.append(True, starts_run), np.append(True, starts_word)


def _is_stretched(glyphs: _Glyphs, between: Integers, gap: Floats) -> Flags:
    """Which spaces justification has widened: those equal to a neighbour, and not between figures."""
    widths = gap[between]
    same = np.abs(np.diff(widths)) < 0.04
    evenly = np.append(same, False) | np.append(False, same) if len(widths) else same
    lettered = (glyphs.codes[between] > ord("9")) | (glyphs.codes[between + 1] > ord("9"))
    return evenly & lettered & glyphs.after_space[between + 1] & (widths > 0) & (widths < _WIDEST_SPACE)


def _runs(content: PageContent, glyphs: _Glyphs) -> list[Line]:
    starts_run, starts_word = _breaks(glyphs)
    starts, word_starts = np.flatnonzero(starts_run), np.flatnonzero(starts_word)
    ends = np.append(starts[1:], len(starts_run))
    run_of = np.cumsum(starts_run) - 1
    lengths = ends - starts

    fonts, font_of = content.spans.fonts, content.spans.font_of[glyphs.spans]
    # The glyph of median size stands for its run; in a short run, which may be mostly marks, the largest.
    typical = np.argsort(run_of * 4096.0 + np.minimum(glyphs.size, 4095) + font_of * 1e-6, kind="stable")[
        np.where(lengths > 6, starts + lengths // 2, ends - 1)
    ]
    size, baseline = glyphs.size[typical], glyphs.baseline[typical]
    bold = np.array([font.bold for font in fonts])[font_of] | content.spans.fake_bold[glyphs.spans]
    italic = np.array([font.italic for font in fonts])[font_of]
    raised = (glyphs.size < 0.88 * size[run_of]) & (glyphs.baseline < (baseline - 0.15 * size)[run_of])

    glyphs.codes[np.array(["ingdings" in font.name for font in fonts])[font_of] & (glyphs.codes < 0x200)] = (
        ord("•")
    )
    texts = _texts(glyphs.codes, starts_run, starts_word)
    without_marks = [""] * len(texts)
    if raised.any():
        without = _texts(np.where(raised, ord(","), glyphs.codes), starts_run, starts_word)
        without_marks = [plain if plain != text else "" for plain, text in zip(without, texts, strict=True)]
    lefts, rights = (
        np.minimum.reduceat(glyphs.left, word_starts),
        np.maximum.reduceat(glyphs.right, word_starts),
    )
    word_edges = np.stack([lefts, rights], axis=1).ravel().tolist()
    cuts = [*(2 * np.flatnonzero(starts_run[word_starts])).tolist(), len(word_edges)]
    columns = (
        np.minimum.reduceat(glyphs.left, starts).tolist(),
        (baseline - ASCENT * size).tolist(),
        np.maximum.reduceat(glyphs.right, starts).tolist(),
        (baseline + DESCENT * size).tolist(),
        texts,
        size.round(1).tolist(),
        [fonts[font].name for font in font_of[typical].tolist()],
        (np.add.reduceat(bold, starts, dtype=np.int64) > 0.7 * lengths).tolist(),
        (np.add.reduceat(italic, starts, dtype=np.int64) > 0.7 * lengths).tolist(),
        glyphs.places[starts].tolist(),
        map(word_edges.__getitem__, map(slice, cuts, cuts[1:])),
        without_marks,
        glyphs.before_space[ends - 1].tolist(),
        (np.abs((content.spans.angles[glyphs.spans[starts]] + 45) % 90 - 45) < 10).tolist(),
    )
    return list(map(Line, *columns))


def _texts(codes: Integers, starts_run: Flags, starts_word: Flags) -> list[str]:
    places = np.arange(len(codes)) + np.cumsum(starts_word)
    letters = np.full(places[-1] + 1, ord(" "), "<u4")
    letters[places] = codes
    letters[places[starts_run] - 1] = ord("\n")
    text = letters[1:].tobytes().decode("utf-32-le", "surrogatepass")
    return _MENDABLE.sub(_mended, canonical(text) if codes.max() > 0xD7FF else text).split("\n")


def _mended(match: re.Match[str]) -> str:
    """Spells ligatures out. Word puts the bullets of its symbol fonts at U+F000 and up."""
    letter = match[0]
    return (
        "•"
        if "\uf000" <= letter <= "\uf0ff"
        else _MENDED.get(letter) or unicodedata.normalize("NFKC", letter)
    )


def _without_repeats(runs: list[Line]) -> list[Line]:
    """Text printed twice, all but in the same place, is one bold run."""
    kept: list[Line] = []
    last: dict[str, Line] = {}
    for run in runs:
        first = last.get(run.text)
        if first and abs(first.left - run.left) < 0.2 * run.size > abs(first.top - run.top):
            first.bold = True
        else:
            last[run.text] = run
            kept.append(run)
    return kept
