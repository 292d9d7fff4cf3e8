"""Cheap calls into PDFium.

It answers for one glyph or one object a call, and those calls are much of the time spent on a page.
These prototypes convert no arguments, which makes them three times as fast: wrap every pointer.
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

_BATCH = 4096
_answers = np.zeros((_BATCH, 6), np.float32)  # one buffer will do, since PDFium is not thread-safe
_prototypes: dict[int, Callable[..., Any]] = {}


def raw_function(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    if id(function) not in _prototypes:
        address = ctypes.cast(function, ctypes.c_void_p).value or 0
        _prototypes[id(function)] = ctypes.PYFUNCTYPE(result)(address)
    return _prototypes[id(function)]


def floats(function: Any, width: int, count: int, *arguments: Iterable[Any]) -> Floats:
    """Make `count` calls to a function whose last argument receives `width` floats."""
    values = np.zeros((count, width))
    streams = [iter(stream) for stream in arguments]
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        _answers[:size] = 0
        sum(map(raw_function(function), *(islice(stream, size) for stream in streams), _places()))
        values[start : start + size] = _answers[:size, :width]
    values[~np.isfinite(values)] = 0
    return values


def fill_colours(objects: list[int]) -> NDArray[np.int64]:
    """Return a row of red, green, blue and alpha for the page object at each address."""
    values = np.zeros((len(objects), 4), np.int64)
    answers = _answers.view(np.uint32)
    for start in range(0, len(objects), _BATCH):
        batch = objects[start : start + _BATCH]
        answers[: len(batch), :4] = 0, 0, 0, 255
        sum(
            map(
                raw_function(pdfium.FPDFPageObj_GetFillColor),
                map(ctypes.c_void_p, batch),
                *map(_places, range(4)),
            )
        )
        values[start : start + len(batch)] = answers[: len(batch), :4]
    return values


@cache
def _places(column: int = 0) -> list[Any]:
    first = ctypes.c_float.from_buffer(_answers.data, 4 * column)
    return [ctypes.byref(first, row * _answers.strides[0]) for row in range(_BATCH)]
