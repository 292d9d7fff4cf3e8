"""Walks a page's objects with PDFium: its shapes, what they paint over, and text that is printed twice."""

import ctypes
import math
import struct
from collections.abc import Iterable
from ctypes import byref, c_float, c_uint, c_void_p
from itertools import compress, repeat
from operator import sub
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from docbeam.transforms.parse.pdf.content import MAX_RULE_THICKNESS, WHITE, Point, outline_shapes
from docbeam.transforms.parse.pdf.geometry import Rect
from docbeam.transforms.parse.pdf.model import Shape
from docbeam.transforms.parse.pdf.sources.pdfium_calls import (
    Pointer,
    handle_of,
    indices,
    pointer,
    raw_function,
)

PICTURE = -1  # in place of the colour of an image or a gradient

Matrix = tuple[float, float, float, float, float, float]
Paint = tuple[float, float, float, float, int]  # the edges of a painted area, and its colour

_MAX_SEGMENTS = 2000  # a longer path is a drawing, not a table's rules
_PLOT_MARKS = 6  # a path that starts with this many small subpaths is the marks of a plot
_OPAQUE = 128  # of 255; text shows through a fill with less alpha
# Points.
_SMALL = 7.0  # the outline of a smaller mark is not worth reading
_MIN_IMAGE = 2.0  # a thinner image is a rule
_SAME_PLACE = 1.0
_MAX_LETTER = 40.0

_get_bounds = raw_function(pdfium.FPDFPageObj_GetBounds)
_get_clip = raw_function(pdfium.FPDFPageObj_GetClipPath, c_void_p)
_count_clips = raw_function(pdfium.FPDFClipPath_CountPaths)
_count_marks = raw_function(pdfium.FPDFPageObj_CountMarks)
_count_segments = raw_function(pdfium.FPDFPath_CountSegments)
_get_draw_mode = raw_function(pdfium.FPDFPath_GetDrawMode)
_get_fill_colour = raw_function(pdfium.FPDFPageObj_GetFillColor)
_get_mark = raw_function(pdfium.FPDFPageObj_GetMark, c_void_p)
_get_mark_name = raw_function(pdfium.FPDFPageObjMark_GetName)
_get_matrix = raw_function(pdfium.FPDFPageObj_GetMatrix)
_get_segment = raw_function(pdfium.FPDFPath_GetPathSegment, c_void_p)
_get_segment_type = raw_function(pdfium.FPDFPathSegment_GetType)
_get_point = raw_function(pdfium.FPDFPathSegment_GetPoint)
_get_type = raw_function(pdfium.FPDFPageObj_GetType)
# Where PDFium writes its answers. It is not thread-safe, so one set serves every call.
_floats, _integers, _name = (c_float * 6)(), (c_uint * 4)(), ctypes.create_string_buffer(64)
_FLOAT = [byref(_floats, 4 * place) for place in range(4)]
_INTEGER = [byref(_integers, 4 * place) for place in range(4)]
_NAME = (_name, ctypes.c_ulong(len(_name)), byref(ctypes.c_ulong()))
_two_floats, _four_floats = struct.Struct("2f").unpack_from, struct.Struct("4f").unpack_from
_LAYER_MARK = "OC\0".encode("utf-16-le")


class PageObjects:
    """Text objects go by their addresses."""

    def __init__(self, page: PdfPage, text_objects: dict[int, Pointer]) -> None:
        self._text_objects = text_objects
        self.overprinted: set[int] = set()
        self.widthless: list[Pointer] = []  # text objects that PDFium leaves out, since they draw nothing
        self.repeats: list[int] = []  # those that it leaves out, since they repeat one before them
        self.shapes: list[Shape] = []
        self.paints: list[Paint] = []  # the areas that could hide text, in painting order
        self.paints_before: dict[int, int] = {}  # for each text object, how many of those precede it
        self.in_layers: set[int] = set()  # text objects in a layer, which may be switched off
        self.clips: dict[int, Rect] = {}  # for each text object that is cut short, the area that shows
        self.small_paths: list[tuple[Shape, Pointer]] = []  # any of which may be a letter's outline
        left, bottom, right, top = page.get_bbox()
        objects = _objects(
            handle_of(page.raw),
            pdfium.FPDFPage_CountObjects,
            pdfium.FPDFPage_GetObject,
        )
        self._layer_marks: dict[int, bool] = {}  # many objects share each mark
        self._page_box = Rect(0, 0, right - left, top - bottom)
        self._read(objects, (1, 0, 0, -1, -left, top), self._page_box, in_layer=False)

    def _read(self, addresses: list[int], matrix: Matrix, clip: Rect, in_layer: bool) -> None:
        texts = []
        text_objects, paints, paints_before = self._text_objects, self.paints, self.paints_before
        for index, address in enumerate(addresses):
            if address in text_objects:
                paints_before[address] = len(paints)
                texts.append(address)
                continue
            item = pointer(address)
            kind = _get_type(item)
            if kind == pdfium.FPDF_PAGEOBJ_PATH:
                self._read_path(item, matrix, clip)
            elif kind in (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_SHADING):
                box, shown = _bounds(item, matrix), _clip_of(item, matrix, clip)
                self.paints.append((*_within(box, shown), PICTURE))
                if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                    self._add(
                        [Shape(*box.edges, "rule" if min(box.width, box.height) < _MIN_IMAGE else "image")],
                        shown,
                    )
            elif kind == pdfium.FPDF_PAGEOBJ_FORM:
                inner = _objects(item, pdfium.FPDFFormObj_CountObjects, pdfium.FPDFFormObj_GetObject)
                self._read(
                    inner,
                    _placed(item, matrix),
                    _clip_of(item, matrix, clip),
                    in_layer or self._is_in_layer(item, _count_marks(item)),
                )
            elif kind == pdfium.FPDF_PAGEOBJ_TEXT:
                self._read_left_out_text(address, addresses[index - 1], matrix)
        self._note_hidden(texts, matrix, clip, in_layer)

    def _read_left_out_text(self, address: int, previous: int, matrix: Matrix) -> None:
        item = pointer(address)
        ours = _bounds(item, matrix)
        if ours.left == ours.right:
            self.widthless.append(item)
            return
        self.repeats.append(address)
        if previous in self._text_objects:
            theirs = _bounds(self._text_objects[previous], matrix)
            if max(map(abs, map(sub, ours.edges, theirs.edges))) < _SAME_PLACE:
                self.overprinted.add(previous)

    def _note_hidden(self, texts: list[int], matrix: Matrix, clip: Rect, in_layer: bool) -> None:
        items = list(map(self._text_objects.__getitem__, texts))
        # PDFium drops a clip that is one rectangle around the whole object, so most have none.
        counts = map(_count_clips, map(pointer, map(_get_clip, items)))
        is_cropped = clip.edges != self._page_box.edges
        for address in texts if is_cropped else compress(texts, map((0).__lt__, counts)):
            item = self._text_objects[address]
            box, shown = _bounds(item, matrix), _clip_of(item, matrix, clip)
            left, top, right, bottom = _within(box, shown)
            if right - left < box.width - _SMALL / 2 or bottom - top < box.height / 2:
                self.clips[address] = shown
        if in_layer:
            self.in_layers.update(texts)
        elif any(marks := list(map(_count_marks, items))):
            self.in_layers.update(compress(texts, map(self._is_in_layer, items, marks)))

    def _is_in_layer(self, item: Pointer, marks: int) -> bool:
        for index in range(marks):
            if (mark := _get_mark(item, index)) not in self._layer_marks:
                self._layer_marks[mark] = _get_mark_name(pointer(mark), *_NAME) and _name.raw.startswith(
                    _LAYER_MARK
                )
            if self._layer_marks[mark]:
                return True
        return False

    def _read_path(self, path: Pointer, matrix: Matrix, clip: Rect) -> None:
        box = _bounds(path, matrix)
        edges = left, top, right, bottom = box.left, box.top, box.right, box.bottom
        width, height = right - left, bottom - top
        if height <= MAX_RULE_THICKNESS < width:  # the lines of a cropped figure must not strike text out
            clip = _clip_of(path, matrix, clip) if _count_clips(pointer(_get_clip(path))) > 0 else clip
        if width < _SMALL and height < _SMALL:
            shapes = [Shape(*edges, "rule" if min(width, height) <= MAX_RULE_THICKNESS / 2 else "curve")]
            self.small_paths.append((shapes[0], path))
            self._add(shapes, clip)
            return
        stroked, fill, alpha = _paint(path)
        if not stroked and fill is None:
            return
        outlines = []
        if min(width, height) <= MAX_RULE_THICKNESS:
            shapes = [Shape(*edges, "rule", 0 if stroked or fill is None else fill)]
        elif outlines := _straight_outlines(path, matrix):
            shapes = [shape for points in outlines for shape in outline_shapes(points, stroked, fill)]
        else:
            shapes = [Shape(*edges, "curve")] if stroked or fill != WHITE else []
        if fill is not None and len(shapes) == 1 and height < _MAX_LETTER:
            self.small_paths.append((shapes[0], path))
        if min(width, height) > MAX_RULE_THICKNESS:
            if fill is not None and alpha >= _OPAQUE:
                areas = [shape for shape in shapes if shape.kind != "rule"] if len(outlines) > 1 else [box]
                self.paints += [(*_within(area, clip), fill) for area in areas]
            elif stroked and _count_segments(path) == 2 and (colour := _bar_colour(path)) is not None:
                self.paints.append((*edges, colour))
        self._add(shapes, clip)

    def _add(self, shapes: Iterable[Shape], clip: Rect) -> None:
        for shape in shapes:
            if not (
                clip.left <= shape.left <= shape.right <= clip.right
                and clip.top <= shape.top <= shape.bottom <= clip.bottom
            ):
                shape.left, shape.top, shape.right, shape.bottom = _within(shape, clip)
            if shape.left <= shape.right and shape.top <= shape.bottom:
                self.shapes.append(shape)


def count_segments(path: Pointer, least: int) -> int:
    """Return how many segments a filled path has, or 0 if it has fewer than `least` or is not filled."""
    count: int = _count_segments(path)
    return count if count >= least and _paint(path)[1] is not None else 0


def count_subpaths(path: Pointer) -> int:
    segments = map(_get_segment, repeat(path), range(min(_count_segments(path), 2 * _MAX_SEGMENTS)))
    return list(map(_get_segment_type, map(pointer, segments))).count(pdfium.FPDF_SEGMENT_MOVETO)


def path_signature(path: Pointer) -> tuple[int, ...]:
    """Return numbers that are the same for each copy of an outline, and differ for its mirror image."""
    count = _count_segments(path)
    matrix = _placed(path, (1, 0, 0, 1, 0, 0))
    (x, y), *others = (_point(pointer(_get_segment(path, count * part // 4)), matrix) for part in range(4))
    return count, *(round(2 * step) for other_x, other_y in others for step in (other_x - x, other_y - y))


def _objects(holder: Pointer, count: Any, get: Any) -> list[int]:
    numbers = indices(max(raw_function(count)(holder), 0))
    return list(map(raw_function(get, c_void_p), repeat(holder), numbers))


def _within(box: Rect, clip: Rect) -> tuple[float, float, float, float]:
    return (
        clip.left if clip.left > box.left else box.left,
        clip.top if clip.top > box.top else box.top,
        clip.right if clip.right < box.right else box.right,
        clip.bottom if clip.bottom < box.bottom else box.bottom,
    )


def _bounds(item: Pointer, matrix: Matrix) -> Rect:
    _get_bounds(item, *_FLOAT)
    left, bottom, right, top = _four_floats(_floats)
    a, b, c, d, e, f = matrix
    x0, x1 = a * left + c * top + e, a * right + c * bottom + e
    y0, y1 = b * left + d * top + f, b * right + d * bottom + f
    if x1 < x0:
        x0, x1 = x1, x0
    return Rect(x0, y0, x1, y1) if y0 < y1 else Rect(x0, y1, x1, y0)


def _placed(item: Pointer, matrix: Matrix) -> Matrix:
    """Return the matrix from the object's own coordinates to the page's."""
    _get_matrix(item, _FLOAT[0])
    placed: Matrix = PdfMatrix(*_floats[:]).multiply(PdfMatrix(*matrix)).get()
    return placed


def _point(segment: Pointer, matrix: Matrix) -> Point:
    _get_point(segment, _FLOAT[0], _FLOAT[1])
    x, y = _two_floats(_floats)
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def _clip_of(item: Pointer, matrix: Matrix, clip: Rect) -> Rect:
    paths = pointer(_get_clip(item))
    get_segment = raw_function(pdfium.FPDFClipPath_GetPathSegment, c_void_p)
    for path in range(_count_clips(paths)):
        count = raw_function(pdfium.FPDFClipPath_CountPathSegments)(paths, path)
        if 0 < count <= _MAX_SEGMENTS:
            points = [_point(pointer(get_segment(paths, path, index)), matrix) for index in range(count)]
            xs, ys = zip(*points, strict=True)
            clip = Rect(*_within(Rect(min(xs), min(ys), max(xs), max(ys)), clip))
    return clip


def _paint(path: Pointer) -> tuple[bool, int | None, int]:
    """Return whether the path is stroked, the colour that fills it, and that colour's alpha."""
    _get_draw_mode(path, _INTEGER[0], _INTEGER[1])
    filled, stroked = _integers[:2]
    if not filled:
        return bool(stroked), None, 0
    _integers[:] = [0, 0, 0, 255]
    _get_fill_colour(path, *_INTEGER)
    red, green, blue, alpha = _integers[:]
    return bool(stroked), red << 16 | green << 8 | blue if alpha else None, alpha


def _bar_colour(path: Pointer) -> int | None:
    """Return the colour of a line that is thick enough to hide text."""
    raw_function(pdfium.FPDFPageObj_GetStrokeWidth)(path, _FLOAT[0])
    if _floats[0] <= MAX_RULE_THICKNESS or not raw_function(pdfium.FPDFPageObj_GetStrokeColor)(
        path, *_INTEGER
    ):
        return None
    return int.from_bytes(bytes(_integers[:3]))


def _straight_outlines(path: Pointer, matrix: Matrix) -> list[list[Point]]:
    """Return the corners of each subpath, or nothing for a path that bends or slants."""
    count = _count_segments(path)
    if count > _MAX_SEGMENTS:
        return []
    matrix = _placed(path, matrix)
    outlines: list[list[Point]] = []
    last_x = last_y = 0.0
    for index in range(count):
        segment = pointer(_get_segment(path, index))
        kind = _get_segment_type(segment)
        if kind == pdfium.FPDF_SEGMENT_BEZIERTO:
            return []
        point = x, y = _point(segment, matrix)
        if kind == pdfium.FPDF_SEGMENT_MOVETO or not outlines:
            if len(outlines) == _PLOT_MARKS and all(
                math.dist(min(part), max(part)) < _SMALL for part in outlines
            ):
                return []
            outlines.append([])
        elif abs(x - last_x) > MAX_RULE_THICKNESS and abs(y - last_y) > MAX_RULE_THICKNESS:
            return []
        outlines[-1].append(point)
        last_x, last_y = point
    return outlines
