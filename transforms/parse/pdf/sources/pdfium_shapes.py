"""Walks a page's objects with PDFium, for its shapes and for text that is printed twice."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from ctypes import byref, c_float, c_int, c_uint, c_void_p
from itertools import repeat
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from docbeam.transforms.parse.pdf.content import MAX_RULE_THICKNESS, WHITE, Point, outline_shapes
from docbeam.transforms.parse.pdf.geometry import Rect
from docbeam.transforms.parse.pdf.model import Shape
from docbeam.transforms.parse.pdf.sources.pdfium_calls import raw_function

_MOST_SEGMENTS = 2000  # a longer path is a drawing, not a table's rules
_SAMPLE = 6
_SMALL = 7.0  # points; the outline of a smaller mark is not worth reading

_get_bounds = raw_function(pdfium.FPDFPageObj_GetBounds)
_get_segment = raw_function(pdfium.FPDFPath_GetPathSegment, c_void_p)
_get_segment_type = raw_function(pdfium.FPDFPathSegment_GetType)
_get_point = raw_function(pdfium.FPDFPathSegment_GetPoint)
# Where PDFium writes its answers. It is not thread-safe, so one set serves every call.
_answers = (c_float * 6)()
_ANSWER = [byref(_answers, 4 * place) for place in range(4)]


class PageObjects:
    def __init__(self, page: PdfPage, text_objects: set[int]) -> None:
        self._text_objects = text_objects
        self.overprinted: set[int] = set()
        self.widthless: list[c_void_p] = []  # text objects that PDFium leaves out, since they draw nothing
        self.shapes: list[Shape] = []
        left, bottom, right, top = page.get_bbox()
        objects = _objects(page.raw, pdfium.FPDFPage_CountObjects, pdfium.FPDFPage_GetObject)
        self._read(objects, PdfMatrix(1, 0, 0, -1, -left, top), Rect(0, 0, right - left, top - bottom))

    def _read(self, addresses: list[int], matrix: PdfMatrix, clip: Rect) -> None:
        get_type = raw_function(pdfium.FPDFPageObj_GetType)
        for index, address in enumerate(addresses):
            if address in self._text_objects:
                continue
            item = c_void_p(address)
            kind = get_type(item)
            if kind == pdfium.FPDF_PAGEOBJ_PATH:
                self._add(_path_shapes(item, matrix), clip)
            elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                box = _bounds(item, matrix)
                image = Shape(*box.edges, "rule" if min(box.width, box.height) < 2 else "image")
                self._add([image], _clip_of(item, matrix, clip))
            elif kind == pdfium.FPDF_PAGEOBJ_FORM:
                inner = _objects(item, pdfium.FPDFFormObj_CountObjects, pdfium.FPDFFormObj_GetObject)
                self._read(inner, _matrix(item).multiply(matrix), _clip_of(item, matrix, clip))
            elif kind == pdfium.FPDF_PAGEOBJ_TEXT and not _bounds(item, matrix).width:
                self.widthless.append(item)
            elif kind == pdfium.FPDF_PAGEOBJ_TEXT and addresses[index - 1] in self._text_objects:
                # PDFium's text page leaves out a repeat of the object before it.
                ours, theirs = _bounds(item, matrix), _bounds(c_void_p(addresses[index - 1]), matrix)
                if all(abs(a - b) < 1 for a, b in zip(ours.edges, theirs.edges, strict=True)):
                    self.overprinted.add(addresses[index - 1])

    def _add(self, shapes: Iterable[Shape], clip: Rect) -> None:
        for shape in shapes:
            if not (
                clip.left <= shape.left <= shape.right <= clip.right
                and clip.top <= shape.top <= shape.bottom <= clip.bottom
            ):
                shape.left, shape.top, shape.right, shape.bottom = _within(shape, clip)
            if shape.left <= shape.right and shape.top <= shape.bottom:
                self.shapes.append(shape)


def _objects(holder: Any, count: Any, get: Any) -> list[int]:
    holder = ctypes.cast(holder, c_void_p)
    return list(map(raw_function(get, c_void_p), repeat(holder), range(raw_function(count)(holder))))


def _within(box: Rect, clip: Rect) -> tuple[float, float, float, float]:
    return (
        max(box.left, clip.left),
        max(box.top, clip.top),
        min(box.right, clip.right),
        min(box.bottom, clip.bottom),
    )


def _bounds(item: c_void_p, matrix: PdfMatrix) -> Rect:
    _get_bounds(item, *_ANSWER)
    left, bottom, right, top = _answers[:4]
    (x0, y0), (x1, y1) = matrix.on_point(left, top), matrix.on_point(right, bottom)
    return Rect(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _matrix(item: c_void_p) -> PdfMatrix:
    raw_function(pdfium.FPDFPageObj_GetMatrix)(item, _ANSWER[0])
    return PdfMatrix(*_answers)


def _point(segment: c_void_p, matrix: PdfMatrix) -> Point:
    _get_point(segment, _ANSWER[0], _ANSWER[1])
    point: Point = matrix.on_point(_answers[0], _answers[1])
    return point


def _clip_of(item: c_void_p, matrix: PdfMatrix, clip: Rect) -> Rect:
    paths = c_void_p(raw_function(pdfium.FPDFPageObj_GetClipPath, c_void_p)(item))
    get_segment = raw_function(pdfium.FPDFClipPath_GetPathSegment, c_void_p)
    for path in range(raw_function(pdfium.FPDFClipPath_CountPaths)(paths)):
        count = raw_function(pdfium.FPDFClipPath_CountPathSegments)(paths, path)
        if 0 < count <= _MOST_SEGMENTS:
            points = [_point(c_void_p(get_segment(paths, path, index)), matrix) for index in range(count)]
            xs, ys = zip(*points, strict=True)
            clip = Rect(*_within(Rect(min(xs), min(ys), max(xs), max(ys)), clip))
    return clip


def _path_shapes(path: c_void_p, matrix: PdfMatrix) -> Iterator[Shape]:
    box = _bounds(path, matrix)
    width, height = box.right - box.left, box.bottom - box.top
    if width < _SMALL and height < _SMALL:
        yield Shape(*box.edges, "rule" if min(width, height) <= MAX_RULE_THICKNESS / 2 else "curve")
        return
    stroked, fill = _paint(path)
    if not stroked and fill is None:
        return
    if min(width, height) <= MAX_RULE_THICKNESS:
        yield Shape(*box.edges, "rule", 0 if stroked or fill is None else fill)
    elif outlines := _straight_outlines(path, matrix):
        for points in outlines:
            yield from outline_shapes(points, stroked, fill)
    elif stroked or fill != WHITE:
        yield Shape(*box.edges, "curve")


def _paint(path: c_void_p) -> tuple[bool, int | None]:
    """Whether the path is stroked, and the colour that fills it."""
    filled, stroked = c_int(), c_int()
    raw_function(pdfium.FPDFPath_GetDrawMode)(path, byref(filled), byref(stroked))
    if not filled:
        return bool(stroked), None
    red, green, blue, alpha = channels = c_uint(), c_uint(), c_uint(), c_uint(255)
    raw_function(pdfium.FPDFPageObj_GetFillColor)(path, *map(byref, channels))
    return bool(stroked), red.value << 16 | green.value << 8 | blue.value if alpha else None


def _straight_outlines(path: c_void_p, matrix: PdfMatrix) -> list[list[Point]]:
    """The corners of each subpath, or nothing for a path that bends or slants."""
    count = raw_function(pdfium.FPDFPath_CountSegments)(path)
    if count > _MOST_SEGMENTS:
        return []
    matrix = _matrix(path).multiply(matrix)
    outlines: list[list[Point]] = []
    for index in range(count):
        segment = c_void_p(_get_segment(path, index))
        kind = _get_segment_type(segment)
        if kind == pdfium.FPDF_SEGMENT_BEZIERTO:
            return []
        x, y = _point(segment, matrix)
        if kind == pdfium.FPDF_SEGMENT_MOVETO or not outlines:
            if len(outlines) == _SAMPLE and all(
                math.dist(min(part), max(part)) < _SMALL for part in outlines
            ):
                return []  # the marks of a plot
            outlines.append([])
        elif min(abs(x - outlines[-1][-1][0]), abs(y - outlines[-1][-1][1])) > MAX_RULE_THICKNESS:
            return []
        outlines[-1].append((x, y))
    return outlines
