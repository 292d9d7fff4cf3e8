"""Finds text that is drawn as outlines, and reads the digits and punctuation that stand in a line of type.

The Hangul word processor draws these so, for some fonts, among Korean that it writes as text.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pypdfium2

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.content import GAP, PageContent
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, x_range, y_range
from docbeam.transforms.parse.pdf.model import Shape
from docbeam.transforms.parse.pdf.sources.glyph_shapes import best_match, similarities
from docbeam.transforms.parse.pdf.sources.pdfium_calls import Pointer
from docbeam.transforms.parse.pdf.sources.pdfium_shapes import count_segments, count_subpaths, path_signature
from docbeam.transforms.parse.pdf.sources.pdfium_view import printed_outline

_MAX_PATHS = 6000  # a page with more small paths is a plot or a map
_MIN_SEGMENTS = 9  # of a letter's outline; a bar or a triangle has fewer
_MIN_KINDS = 4  # of outline; a plot's marks and a list's bullets are all alike
_MIN_LETTERS = 6  # in a line that is all outlines
_MIN_IN_TYPE = 8  # on a page, of outlines that stand in lines of type
_MAX_SUBPATHS = 6  # for each square of a line of outlines
_MIN_HEIGHT = 3.5  # points
# Type sizes, or the height of the outlines where there is no type.
_REACH = 2.5  # from an outline to the nearest glyph of its line
_FAR_REACH = 12  # the same, on a page that is known to have such outlines
_WORD_GAP = 0.3
_LINE_GAP = 1.2
_ABOVE, _BELOW = 1.0, 0.35  # the baseline
_WIDEST_LETTER = 1.3
_WIDEST_BAR = 0.65
_DIGIT_ADVANCE, _SIDE_BEARING = 0.5, 0.06
_LETTER_HANDICAP = 0.05  # in similarity; a glyph like both 0 and O, with no letter beside it, is a digit

_ADVANCES = dict.fromkeys("0123456789", _DIGIT_ADVANCE)


class _Letter(NamedTuple):
    shape: Shape
    path: Pointer
    segments: int
    neighbour: int = -1  # the nearest glyph of its line, or -1
    distance: float = math.inf  # from that glyph, in type sizes


def read_outlines(page: pypdfium2.PdfPage, content: PageContent, paths: list[tuple[Shape, Pointer]]) -> None:
    """Add the outlines that can be read to the page's glyphs, and note the others in `content.outlines`."""
    if len(paths) > _MAX_PATHS:
        return
    shown = [pair for pair in paths if pair[0].left < pair[0].right and pair[0].top < pair[0].bottom]
    curved = _letters(shown, _MIN_SEGMENTS)
    content.outlines = [letter.shape for letter in curved if _is_whole_line(letter)]
    if len({letter.segments for letter in curved}) < _MIN_KINDS:
        return
    placed = list(_placed(_letters(shown, 1), content))
    in_type = [letter for letter in placed if letter.neighbour >= 0]
    curved_in_type = [
        letter.segments for letter in in_type if letter.segments >= _MIN_SEGMENTS and letter.distance < _REACH
    ]
    if len(curved_in_type) < _MIN_IN_TYPE or len(set(curved_in_type)) < _MIN_KINDS:
        in_type = []
    lines = list(_lines([letter for letter in placed if letter.segments >= _MIN_SEGMENTS]))
    alone = {
        id(letter) for line in lines for letter in line if sum(each.distance > _REACH for each in line) > 2
    }
    content.outlines += [
        bounding_box(letter.shape for letter in line) for line in lines if id(line[0]) in alone
    ]
    taken = {id(letter.shape) for letter in placed if id(letter) in alone} | {
        id(letter.shape) for letter in in_type
    }
    content.shapes = [shape for shape in content.shapes if id(shape) not in taken]
    _read_in_type(page, content, [letter for letter in in_type if id(letter) not in alone])


def _letters(paths: list[tuple[Shape, Pointer]], min_segments: int) -> list[_Letter]:
    return [
        _Letter(shape, path, count) for shape, path in paths if (count := count_segments(path, min_segments))
    ]


def _is_whole_line(letter: _Letter) -> bool:
    """Whether one path holds the outlines of many letters."""
    length = letter.shape.width / max(letter.shape.height, _MIN_HEIGHT)
    is_long = (
        letter.shape.kind == "curve" and length > _MIN_LETTERS and letter.segments > _MIN_SEGMENTS * length
    )
    return is_long and length / 2 < count_subpaths(letter.path) < _MAX_SUBPATHS * length


def _placed(letters: list[_Letter], content: PageContent) -> Iterator[_Letter]:
    """Yield the outlines that no glyph stands for, each with the nearest glyph on its baseline."""
    spans = content.spans
    glyphs = np.flatnonzero((content.codes > ord(" ")) & ~content.unseen)
    glyphs = glyphs[np.abs(spans.angles[content.span_of[glyphs]]) < 1]
    baselines, sizes = spans.origins[content.span_of[glyphs], 1], spans.sizes[content.span_of[glyphs]]
    tops, bottoms = baselines - _ABOVE * sizes, baselines + _BELOW * sizes
    lefts, rights = content.boxes[glyphs, 0], content.boxes[glyphs, 2]
    for shape, path, segments, *_ in letters:
        beside = np.flatnonzero((tops < shape.top) & (shape.bottom < bottoms))
        if not len(beside):
            yield _Letter(shape, path, segments)
            continue
        distances = np.maximum(lefts[beside] - shape.x, shape.x - rights[beside]) / sizes[beside]
        nearest = beside[distances.argmin()]
        widest = _WIDEST_LETTER if segments >= _MIN_SEGMENTS else _WIDEST_BAR
        if distances.min() > -_WORD_GAP / 2:
            is_near = distances.min() < _FAR_REACH and shape.width < widest * sizes[nearest]
            yield _Letter(shape, path, segments, int(glyphs[nearest]) if is_near else -1, distances.min())


def _lines(letters: list[_Letter]) -> Iterator[list[_Letter]]:
    """Yield rows of outlines that differ from each other and stand side by side, as letters do."""
    letters = [each for each in letters if each.shape.width < 2 * each.shape.height > _MIN_HEIGHT]
    for row in split_at_gaps(letters, lambda letter: y_range(letter.shape), -1):
        height = max(letter.shape.height for letter in row)
        for line in split_at_gaps(row, lambda letter: x_range(letter.shape), _LINE_GAP * height):
            box = bounding_box(letter.shape for letter in line)
            is_varied = len({letter.segments for letter in line}) >= _MIN_KINDS
            if len(line) >= _MIN_LETTERS and is_varied and box.height < 2 * height < box.width:
                yield line


def _read_in_type(page: pypdfium2.PdfPage, content: PageContent, letters: list[_Letter]) -> None:
    known: dict[tuple[int, ...], str | None] = {}
    found: list[tuple[int, str, Rect]] = []
    unread: list[_Letter] = []
    for word in _words(letters, content):
        signs = []
        for shape, path, _, neighbour, _ in word:
            span = content.span_of[neighbour]
            baseline, size = content.spans.origins[span, 1], content.spans.sizes[span]
            key = (*path_signature(path), round(2 * (baseline - shape.top)))
            if key not in known:
                known[key] = _sign(page, shape, baseline, size)
            signs.append(known[key])
        if not all(signs):  # half a number would be a wrong one
            unread += [letter for letter in word if letter.segments >= _MIN_SEGMENTS]
            continue
        for (shape, _, _, neighbour, _), sign in zip(word, filter(None, signs), strict=True):
            size = content.spans.sizes[content.span_of[neighbour]]
            half = max(_ADVANCES.get(sign, 0) * size, shape.width + 2 * _SIDE_BEARING * size) / 2
            _, top, _, bottom = content.boxes[neighbour]
            found.append((neighbour, sign, Rect(shape.x - half, top, shape.x + half, bottom)))
    if len(found) > len(unread):
        content.outlines += [letter.shape for letter in unread]
        content.insert_glyphs(found + [(letter.neighbour, GAP, letter.shape) for letter in unread])
    else:  # formulas or icons, of which a stray bracket would say nothing
        content.outlines += [letter.shape for letter in unread if letter.distance < _REACH]


def _words(letters: list[_Letter], content: PageContent) -> Iterator[list[_Letter]]:
    def baseline(letter: _Letter) -> tuple[float, float]:
        y = content.spans.origins[content.span_of[letter.neighbour], 1]
        return y, y

    for row in split_at_gaps(letters, baseline, 1):
        size = content.spans.sizes[content.span_of[row[0].neighbour]]
        yield from split_at_gaps(row, lambda letter: x_range(letter.shape), _WORD_GAP * size)


def _sign(page: pypdfium2.PdfPage, shape: Shape, baseline: float, size: float) -> str | None:
    """Return the digit or the punctuation mark that a shape is, if it clearly is one."""
    outline = printed_outline(page, shape, baseline, size)
    if not outline:
        return None
    scores = {
        each: score - _LETTER_HANDICAP * each.isalpha() for each, score in similarities(outline).items()
    }
    sign = best_match(outline, scores, shape.width / size + 2 * _SIDE_BEARING)
    return sign if sign and not sign.isalpha() and (sign.isascii() or sign in "“”‘’") else None
