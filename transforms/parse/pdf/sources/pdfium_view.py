"""Draws parts of a page, to see what is printed there."""

import math
from contextlib import closing

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from docbeam.transforms.parse.pdf.geometry import Floats, Rect
from docbeam.transforms.parse.pdf.sources.glyph_shapes import EM, Outline, measured
from docbeam.transforms.parse.pdf.sources.pdfium_calls import pointer, raw_function

_MAX_PIXELS = 4_000_000
_PAPER = 255
_MIN_CONTRAST = 128  # a picture with less is all ink, as that of a dash is


class PageView:
    """The part of a page that holds some boxes, as pixels. `windows` are the boxes' slices of them."""

    def __init__(self, page: pypdfium2.PdfPage, boxes: Floats, scale: float) -> None:
        self._page = page
        left, bottom, right, top = page.get_bbox()
        size = np.array([right - left, top - bottom] * 2)
        boxes = np.clip(boxes, 0, size)
        area = np.prod(boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0) + 1)
        scale = min(scale, math.sqrt(_MAX_PIXELS / area), _MAX_PIXELS / (size.max() + 1))
        self._page_size = np.maximum(np.rint(size[:2] * scale), 1).astype(int).tolist()
        edges = np.rint(boxes * scale).astype(int)
        edges[:, 2:] = np.maximum(edges[:, 2:], edges[:, :2] + 1)
        self._corner = edges[:, :2].min(axis=0).tolist()
        edges -= self._corner * 2
        self._size = edges[:, 2:].max(axis=0).tolist()
        self.windows = [(slice(y0, y1), slice(x0, x1)) for x0, y0, x1, y1 in edges.tolist()]

    def pixels(self, without: list[int] | None = None) -> NDArray[np.uint8]:
        """Draw it, with its annotations, but without the page objects at the given addresses."""
        _set_active(without or [], False)
        with closing(pypdfium2.PdfBitmap.new_native(*self._size, pdfium.FPDFBitmap_BGRx)) as bitmap:
            bitmap.fill_rect((_PAPER,) * 4, 0, 0, *self._size)
            unturned = -self._page.get_rotation() // 90 % 4
            x, y = self._corner
            pdfium.FPDF_RenderPageBitmap(
                bitmap, self._page, -x, -y, *self._page_size, unturned, pdfium.FPDF_ANNOT
            )
            pixels: NDArray[np.uint8] = bitmap.to_numpy().copy()
        _set_active(without or [], True)
        return pixels


def greyscale(pixels: NDArray[np.uint8]) -> Floats:
    grey: Floats = (pixels[..., 0].astype(np.float64) + pixels[..., 1] + pixels[..., 2]) / 3
    return grey


def _set_active(objects: list[int], active: bool) -> None:
    for address in objects:
        raw_function(pdfium.FPDFPageObj_SetIsActive)(pointer(address), active)


def ink_boxes(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, glyphs: list[int]) -> Floats:
    """Return the box of what each glyph draws, which is empty if no font on this machine has it."""
    left, _, _, top = page.get_bbox()
    boxes: Floats = np.array([text.get_charbox(glyph) for glyph in glyphs]).reshape(-1, 4)[:, [0, 3, 2, 1]]
    return np.asarray(np.nan_to_num(boxes * (1, -1, 1, -1) + (-left, top, -left, top)), np.float64)


def printed_outline(page: pypdfium2.PdfPage, box: Rect, baseline: float, size: float) -> Outline | None:
    """Return the outline of the dark glyph that fills this box."""
    scale = EM / max(size, 1)
    grey = greyscale(PageView(page, np.array([box.edges]), scale).pixels())
    ink = (grey.max() if np.ptp(grey) > _MIN_CONTRAST else _PAPER) - grey
    return measured(ink, (baseline - box.top) * scale)
