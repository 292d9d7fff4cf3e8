"""Cheap calls into PDFium.

It answers for one glyph or one object a call, and those calls are much of the time spent on a page.
These prototypes convert no arguments, which makes them three times as fast: pass every address
through `pointer`.
"""

import ctypes
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from docbeam.transforms.parse.pdf.geometry import Floats

Pointer = Any  # ctypes has no public name for a converted argument
pointer: Callable[[int | None], Pointer] = ctypes.c_void_p.from_param

_BATCH = 4096
_MAX_READY_INDICES = 16384
_answers = np.zeros((_BATCH, 6), np.float32)  # one buffer will do, since PDFium is not thread-safe
_prototypes: dict[tuple[int, Any], Callable[..., Any]] = {}


def raw_function(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    if (id(function), result) not in _prototypes:
        address = ctypes.cast(function, ctypes.c_void_p).value or 0
        _prototypes[id(function), result] = ctypes.PYFUNCTYPE(result)(address)
    return _prototypes[id(function), result]


def handle_of(raw: Any) -> Pointer:
    """Return one of pypdfium2's own handles as an argument for these calls."""
    return pointer(ctypes.addressof(raw.contents))


def indices(count: int) -> Iterable[Any]:
    """Return the numbers below `count`, as arguments that need no conversion."""
    return islice(_ready_indices(), count) if count <= _MAX_READY_INDICES else range(count)


@cache
def _ready_indices() -> list[Any]:
    return list(map(ctypes.c_int.from_param, range(_MAX_READY_INDICES)))


def floats(function: Any, width: int, count: int, *arguments: Iterable[Any]) -> Floats:
    """Make `count` calls to a function whose last argument receives `width` floats."""
    values = np.empty((count, width), order="F")  # since its columns are used one at a time
    streams = [iter(stream) for stream in arguments]
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        _answers[:size] = 0
        any(map(raw_function(function, None), *(islice(stream, size) for stream in streams), _places()))
        values[start : start + size] = _answers[:size, :width]
    if not (finite := np.isfinite(values)).all():
        values[~finite] = 0
    return values


def fill_colours(objects: list[Pointer]) -> NDArray[np.int64]:
    """Return a row of red, green, blue and alpha for the page object."""
    values = np.empty((len(objects), 4), np.int64, order="F")
    answers = _answers.view(np.uint32)
    for start in range(0, len(objects), _BATCH):
        batch = objects[start : start + _BATCH]
        answers[: len(batch), :4] = 0, 0, 0, 255
        get_colour = raw_function(pdfium.FPDFPageObj_GetFillColor, None)
        any(map(get_colour, batch, *map(_places, range(4))))
        values[start : start + len(batch)] = answers[: len(batch), :4]
    return values


@cache
def _places(column: int = 0) -> list[Any]:
    first = ctypes.c_float.from_buffer(_answers.data, 4 * column)
    return [ctypes.byref(first, row * _answers.strides[0]) for row in range(_BATCH)]
