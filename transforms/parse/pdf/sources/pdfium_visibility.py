"""Finds the glyphs that a reader of the page cannot see.

Colours and painting order pick out the few glyphs that may be hidden. Only then is the page drawn, with
and without them, which also settles transparency, masks and layers.
"""

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from docbeam.transforms.parse.pdf.content import Flags, Integers, PageContent, is_white_space
from docbeam.transforms.parse.pdf.geometry import Floats
from docbeam.transforms.parse.pdf.sources.pdfium_calls import Pointer, fill_colours
from docbeam.transforms.parse.pdf.sources.pdfium_shapes import PICTURE, PageObjects
from docbeam.transforms.parse.pdf.sources.pdfium_view import PageView, greyscale, ink_boxes

# Levels of a colour channel, from 0 to 255.
_SAME_COLOUR = 24  # text nearer than this to its background may be invisible
_VISIBLE_CHANGE = 9  # the least that a glyph must change some pixel by
_INK_CONTRAST = 60  # between the strokes of a scanned letter and its paper
_FAINT_CONTRAST = 130  # text nearer than this to a light background is as pale as a watermark
_LIGHT, _NEARLY_BLACK = 200, 70
# Type sizes. The core of a line is the part that a blackout bar is sure to cover.
_CORE_TOP, _CORE_BOTTOM = 0.6, 0.1
_MIN_OVERLAP = 0.2
_CORE_INSET = 0.2  # of a letter's height, at its top and its bottom
_MIN_GLYPH = 1.2  # points; smaller type is a speck at any usual magnification
_SCAN_SHARE = 0.5  # of the page's area in pictures, and of its glyphs in a layer that goes with them
_INKED_SHARE = 0.6  # of a span's glyphs
_SCALE = 1.5  # pixels a point
_MAX_PAIRS = 4_000_000  # of spans and painted areas; beyond it only the largest areas are compared

_UNPAINTED_MODES = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)
_EVERYWHERE = (-np.inf, -np.inf, np.inf, np.inf)
_PAPER = 255


class Visibility:
    """`objects` and `modes` are the text object, by its address, and the render mode of each span."""

    def __init__(
        self,
        text: pypdfium2.PdfTextPage,
        content: PageContent,
        drawn: PageObjects,
        objects: dict[int, Pointer],
        modes: Integers,
    ) -> None:
        self._text, self._content, self._drawn, self._objects = text, content, drawn, list(objects)
        self._inked = (content.boxes[:, 2] > content.boxes[:, 0]) & ~is_white_space(content.codes)
        self._colours = fill_colours(list(objects.values()))
        self._unpainted = (modes == _UNPAINTED_MODES[0]) | (modes == _UNPAINTED_MODES[1])
        self._unpainted |= (self._colours[:, 3] == 0) & (modes == pdfium.FPDF_TEXTRENDERMODE_FILL)
        self._paints = self._largest_paints()
        self._background = np.full((len(objects), 3), _PAPER)
        self._on_picture = np.zeros(len(objects), bool)
        self._under_picture = np.zeros(len(objects), bool)
        self._near_fill = np.zeros(len(objects), bool)  # under a fill, or partly on one of its own colour
        if len(self._paints):
            self._compare_with_paints()

    def span_colours(self) -> Integers:
        """Return each span's colour, with all that are nearly black as black."""
        colours = self._colours[:, :3]
        return np.where(colours.max(axis=1) < _NEARLY_BLACK, 0, colours @ (1 << 16, 1 << 8, 1))

    def faint_spans(self) -> Flags:
        """Return which spans are translucent, or pale on a light background."""
        opacity = self._colours[:, 3] / 255
        contrast = opacity * np.abs(self._colours[:, :3] - self._background).max(axis=1)
        on_light = (self._background.min(axis=1) > _LIGHT) & (contrast > 0)
        faint: Flags = (opacity < _FAINT_CONTRAST / 255) | (on_light & (contrast < _FAINT_CONTRAST))
        faint &= ~self._unpainted & ~(self._on_picture & (self._colours.min(axis=1) > _LIGHT))
        return faint

    def unseen_glyphs(self) -> Flags:
        span_of, boxes = self._content.span_of, self._content.boxes
        blends = (
            np.abs(self._colours[:, :3] - self._background).max(axis=1) * self._colours[:, 3]
            < _SAME_COLOUR * 255
        )
        suspects = blends | self._near_fill | self._under_picture
        if self._drawn.in_layers:
            suspects |= np.fromiter(map(self._drawn.in_layers.__contains__, self._objects), bool)
        text_layer = self._unpainted | self._under_picture
        if is_scan := self._is_scan(text_layer):
            suspects &= ~text_layer
        extents = np.maximum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])
        unseen: Flags = self._inked & (extents < _MIN_GLYPH)
        if np.count_nonzero(unseen) > _SCAN_SHARE * np.count_nonzero(self._inked):
            unseen[:] = False  # the whole page is drawn at a small scale
        painted = np.flatnonzero(
            self._inked & (suspects[span_of] | self._clipped()) & ~self._unpainted[span_of]
        )
        if len(painted):
            self._mark_those_that_change_nothing(unseen, painted)
        unpainted = self._inked & (text_layer if is_scan else self._unpainted)[span_of]
        if unpainted.any():
            pasted_over = np.flatnonzero(unpainted & self._pasted_over())
            doubtful = pasted_over if is_scan else np.flatnonzero(unpainted)
            unseen[doubtful] |= self._have_no_ink(doubtful, pasted_over) if len(doubtful) else False
        return unseen

    def _clipped(self) -> Flags:
        """Return which glyphs have their centre outside their clip. Often only trailing spaces do."""
        boxes, clips = self._content.boxes, self._drawn.clips
        if not clips:
            return np.zeros(len(boxes), bool)
        shown = np.array([clips[each].edges if each in clips else _EVERYWHERE for each in self._objects])
        shown, centres = shown[self._content.span_of], (boxes[:, :2] + boxes[:, 2:]) / 2
        return np.asarray(((centres < shown[:, :2]) | (centres > shown[:, 2:])).any(axis=1))

    def _mark_those_that_change_nothing(self, unseen: Flags, glyphs: Integers) -> None:
        boxes = ink_boxes(self._text.page, self._text, glyphs.tolist())
        has_ink = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)  # or it may be seen on a machine with more fonts
        if has_ink.any():
            unseen[glyphs[has_ink]] |= self._change_nothing(glyphs[has_ink], boxes[has_ink])
            self._keep_lone_signs(unseen, glyphs[has_ink])

    def _keep_lone_signs(self, unseen: Flags, examined: Integers) -> None:
        """Keep a dot between visible glyphs, which may be too fine to change a pixel."""
        beside = np.convolve(unseen, np.ones(5), "full")[2:-2][examined] - unseen[examined]
        for glyph in examined[unseen[examined] & (beside == 0)].tolist():
            unseen[glyph] = chr(min(self._content.codes[glyph], 0xFFFF)).isalnum()

    def _largest_paints(self) -> Floats:
        """Return rows of (left, top, right, bottom, colour, place in the painting order)."""
        paints = np.array(self._drawn.paints, float).reshape(-1, 5)
        paints = np.column_stack([paints, np.arange(len(paints))])
        most = _MAX_PAIRS // max(len(self._objects), 1)
        return paints[np.sort(np.argsort(-_areas(paints))[:most])] if len(paints) > most else paints

    def _compare_with_paints(self) -> None:
        boxes, spans = self._content.boxes.T.compress(self._inked, 1).T, self._content.span_of[self._inked]
        starts, ends = np.full((len(self._objects), 2), np.inf), np.full((len(self._objects), 2), -np.inf)
        cuts = np.flatnonzero(np.diff(spans, prepend=-1))
        if not len(cuts):
            return
        np.minimum.at(starts, spans[cuts], np.minimum.reduceat(boxes[:, :2], cuts))
        np.maximum.at(ends, spans[cuts], np.maximum.reduceat(boxes[:, 2:], cuts))
        cores = self._cores(np.hstack([starts, ends]), np.arange(len(self._objects)))
        left, top, right, bottom = cores.T[:, :, None]
        paint_left, paint_top, paint_right, paint_bottom, colours, order = self._paints.T
        least = _MIN_OVERLAP * self._content.spans.sizes[:, None]
        touches = (left + least < paint_right) & (paint_left < right - least)
        touches &= (top + least < paint_bottom) & (paint_top < bottom - least)
        if not touches.any():
            return
        holds = (paint_left <= left + least) & (right - least <= paint_right)
        holds &= touches & (paint_top <= top + least) & (bottom - least <= paint_bottom)
        later = (
            order
            >= np.fromiter(map(self._drawn.paints_before.get, self._objects, [0] * len(cores)), float)[
                :, None
            ]
        )
        is_picture = colours == PICTURE
        channels = (np.maximum(colours, 0).astype(np.int64)[:, None] >> (16, 8, 0)) & 0xFF
        ground = np.where(holds & ~later, np.arange(len(order)), -1).max(axis=1)  # the topmost one under it
        self._on_picture = (ground >= 0) & is_picture[ground]
        self._background = np.where(((ground >= 0) & ~self._on_picture)[:, None], channels[ground], _PAPER)
        self._under_picture = (touches & later & is_picture).any(axis=1)
        span, paint = np.nonzero(touches & ~is_picture & (np.arange(len(order)) > ground[:, None]))
        is_alike = np.abs(self._colours[span, :3] - channels[paint]).max(axis=1) < _SAME_COLOUR
        self._near_fill[span[later[span, paint] | is_alike]] = True

    def _cores(self, boxes: Floats, spans: Integers) -> Floats:
        """Return the boxes, cut down to the height of small letters where the text is horizontal."""
        info = self._content.spans
        baseline, size = info.origins[spans, 1], info.sizes[spans]
        top, bottom = baseline - _CORE_TOP * size, baseline - _CORE_BOTTOM * size
        is_level = (np.abs(info.angles[spans]) < 1) & (boxes[:, 1] < top) & (bottom < boxes[:, 3])
        return np.where(is_level[:, None], np.column_stack([boxes[:, 0], top, boxes[:, 2], bottom]), boxes)

    def _is_scan(self, text_layer: Flags) -> bool:
        """Whether the page is a picture, with its recognised text unpainted over it or painted under it."""
        if not text_layer.any():
            return False
        pictures = _areas(self._paints[self._paints[:, 4] == PICTURE]).sum()
        share = text_layer[self._content.span_of[self._inked]].mean() if self._inked.any() else 0
        return bool(min(pictures / (self._content.width * self._content.height + 1), share) > _SCAN_SHARE)

    def _pasted_over(self) -> Flags:
        """Return which glyphs have their centre in a fill that was painted after the first picture."""
        is_picture = self._paints[:, 4] == PICTURE
        x, y = (self._content.boxes[:, :2] + self._content.boxes[:, 2:]).T / 2
        found = np.zeros(len(x), bool)
        for left, top, right, bottom in self._paints[(np.cumsum(is_picture) > 0) & ~is_picture, :4].tolist():
            found |= (left < x) & (x < right) & (top < y) & (y < bottom)
        return found

    def _change_nothing(self, glyphs: Integers, boxes: Floats) -> Flags:
        """Return which of the glyphs leave the page as it would look without them."""
        view = self._view(glyphs, boxes)
        shown = view.pixels()
        hidden = [self._objects[span] for span in np.unique(self._content.span_of[glyphs]).tolist()]
        bare = view.pixels(without=hidden + self._drawn.repeats)
        change = np.maximum(shown, bare) - np.minimum(shown, bare)
        return np.array([change[window].max(initial=0) < _VISIBLE_CHANGE for window in view.windows])

    def _have_no_ink(self, glyphs: Integers, pasted_over: Integers) -> Flags:
        """Return which of the unpainted glyphs stand for no letter in a picture or a drawing."""
        view = self._view(glyphs, self._content.boxes[glyphs])
        grey = greyscale(view.pixels(without=self._objects + self._drawn.repeats))
        inked = np.array([np.ptp(grey[window], axis=1).max() > _INK_CONTRAST for window in view.windows])
        spans = self._content.span_of[glyphs]
        # Recognised text is placed by the word, so a single glyph may well fall between two strokes.
        share = np.bincount(spans, inked)[spans] / np.bincount(spans)[spans]
        return np.where(np.isin(glyphs, pasted_over), ~inked, share < _INKED_SHARE)

    def _view(self, glyphs: Integers, boxes: Floats) -> PageView:
        """Return a view of the glyphs, less the tips of letters, which may stick out from under a bar."""
        is_letter = [chr(min(code, 0xFFFF)).isalnum() for code in self._content.codes[glyphs].tolist()]
        inset = _CORE_INSET * (boxes[:, 3] - boxes[:, 1]) * is_letter
        return PageView(self._text.page, boxes + inset[:, None] * (0, 1, 0, -1), _SCALE)


def _areas(boxes: Floats) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
