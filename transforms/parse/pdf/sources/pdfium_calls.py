"""Cheap calls into PDFium.

It answers for one glyph or one object a call, and those calls are much of the time spent on a page.
These prototypes convert no arguments, which makes them three times as fast: wrap every pointer.
"""

import ctypes
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

import numpy as np

from docbeam.transforms.parse.pdf.geometry import Floats

_prototypes: dict[int, Callable[..., Any]] = {}


def bare(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    if id(function) not in _prototypes:
        address = ctypes.cast(function, ctypes.c_void_p).value or 0
        _prototypes[id(function)] = ctypes.PYFUNCTYPE(result)(address)
    return _prototypes[id(function)]


def floats(function: Any, width: int, count: int, *arguments: Iterable[Any]) -> Floats:
    """Makes `count` calls to a function whose last argument receives `width` floats."""
    values = np.zeros((count + 1, width), np.float32)
    start = ctypes.c_float.from_buffer(values.data)
    places = map(ctypes.byref, repeat(start), range(0, 4 * width * count, 4 * width))
    sum(map(bare(function), *arguments, places))
    values[~np.isfinite(values)] = 0
    return values[:count].astype(np.float64)
