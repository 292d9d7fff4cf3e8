"""Tells cheaply about how much text each of some documents holds."""

import math
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from docbeam.backends.files import is_remote
from docbeam.backends.files.local import path_of
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.formats.base import TextSize
from docbeam.transforms.parse.sandbox import run_isolated
from docbeam.transforms.pools import compute_pool

_FILES_AT_ONCE, _SECONDS = 50, 10  # of one call to a child process


def text_sizes(refs: Sequence[DocumentRef], settings: Settings) -> list[int]:
    """Files on a bucket are not fetched for this, so theirs is guessed."""
    formats, limits = Formats(), replace(settings.limits, parse_seconds=_SECONDS)
    sizes, files = [ref.size for ref in refs], {}
    for at, ref in enumerate(refs):
        if not ref.is_row and (found := formats.by_name(ref.source)) and found.text_size:
            sizes[at] = _guess(ref.size)
            if not is_remote(ref.source):
                files[at] = found.text_size, path_of(ref.source)

    def measure(batch: list[int]) -> None:
        try:
            measured = run_isolated(limits, _measure, [files[at] for at in batch])
        except DocumentError:
            return  # one of them crashed or hung the child, so their guesses stand
        for at, size in zip(batch, measured, strict=True):
            sizes[at] = size

    places = list(files)
    batches = (places[start : start + _FILES_AT_ONCE] for start in range(0, len(places), _FILES_AT_ONCE))
    list(compute_pool(settings).map(measure, batches))
    return sizes


def _guess(file_size: int) -> int:
    """The larger a PDF or an Office file is, the more of it tends to be pictures."""
    return round(50 * math.sqrt(file_size))


def _measure(files: list[tuple[TextSize, Path]]) -> list[int]:
    sizes = []
    for text_size, path in files:
        try:
            sizes.append(text_size(path))
        except Exception:  # a damaged or a locked file, which gives no text
            sizes.append(0)
    return sizes
