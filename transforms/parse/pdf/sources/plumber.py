"""Reads a page's glyphs and shapes with pdfplumber: pure Python, and far slower than PDFium."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pdfplumber
from pdfplumber.page import Page

from docbeam.transforms.parse.pdf.content import WHITE, PageContent, Spans, font_named, outline_shapes
from docbeam.transforms.parse.pdf.model import Shape

_WORD_GAP = 0.15  # of the type size


class Reader(ExitStack):
    """pdfminer gives up on damage that PDFium reads past, with exceptions of any type.

    Only its own calls are guarded, and PDFium then reads the page, so no failure here is blamed on the file.
    """

    def __init__(self, path: Path, page_count: int) -> None:
        super().__init__()
        file = self.enter_context(path.open("rb"))
        try:
            pages = pdfplumber.open(file).pages
        except Exception:
            pages = []
        self._pages = pages if len(pages) == page_count else []  # or the two would number them differently

    def read_page(self, index: int) -> PageContent | None:
        if not self._pages:
            return None
        with closing(self._pages[index]) as page:
            try:
                page.objects  # noqa: B018  (parses the page)
            except Exception:
                return None
            return _read_page(page) if math.isfinite(page.width * page.height) else None


def _read_page(page: Page) -> PageContent:
    chars = page.chars
    left, top = page.bbox[:2]
    boxes = np.array([_edges(char) for char in chars], float).reshape(-1, 4) - (left, top, left, top)
    matrices = np.array([char["matrix"] for char in chars], float).reshape(-1, 6)
    horizontal = np.abs(matrices[:, 0]) >= np.abs(matrices[:, 1])
    sizes = np.where(horizontal, boxes[:, 3] - boxes[:, 1], boxes[:, 2] - boxes[:, 0])
    unmapped = np.array([char["text"].startswith("(cid:") for char in chars], bool)
    texts = [_text(char["text"]) for char in chars]
    for index, (before, after) in enumerate(pairwise(boxes.tolist())):
        gaps = (after[0] - before[2], before[0] - after[2], after[1] - before[3], before[1] - after[3])
        along, aside = (gaps[:2], gaps[2:]) if horizontal[index] else (gaps[2:], gaps[:2])
        if max(along) > _WORD_GAP * sizes[index] and max(aside) < -sizes[index] / 3:
            texts[index] += " "
    span_of = np.repeat(np.arange(len(chars)), [len(text) for text in texts])
    names, font_of = np.unique([str(char["fontname"]) for char in chars], return_inverse=True)
    spans = Spans(
        fonts=list(map(font_named, names.tolist())),
        font_of=font_of,
        sizes=sizes,
        origins=matrices[:, 4:] * (1, -1) + (0, page.height),
        angles=np.degrees(np.arctan2(matrices[:, 1], matrices[:, 0])),
        fake_bold=np.zeros(len(chars), bool),
    )
    codes = np.array([ord(letter) for text in texts for letter in text], np.int64)
    shapes = [
        Shape(
            shape.left - left,
            shape.top - top,
            shape.right - left,
            shape.bottom - top,
            shape.kind,
            shape.colour,
        )
        for shape in _shapes(page)
    ]
    return PageContent(
        page.width, page.height, 0, codes, boxes[span_of], span_of, unmapped[span_of], spans, shapes
    )


def _text(text: str) -> str:
    """An unmapped glyph stands as its code in the font, as it does with PDFium."""
    if text.startswith("(cid:"):
        return chr(min(int(text[5:-1]), 0xFFFF))
    return text


def _edges(item: dict[str, Any]) -> tuple[float, float, float, float]:
    return item["x0"], item["top"], item["x1"], item["bottom"]


def _shapes(page: Page) -> Iterator[Shape]:
    for image in page.images:
        yield Shape(*_edges(image), "image")
    for path in (*page.rects, *page.lines, *page.curves):
        fill = _colour(path["non_stroking_color"]) if path["fill"] else None
        points = path["pts"] + path["pts"][:1] * (path["object_type"] == "rect")
        yield from outline_shapes(points, path["stroke"], fill)


def _colour(components: Any) -> int:
    """Tells colours apart, and white from the rest; nothing more is asked of it."""
    values = components if isinstance(components, tuple | list) else (components,)
    levels = [math.floor(255 * value) for value in values if isinstance(value, int | float)]
    if levels in ([255], [255] * 3, [0] * 4):
        return WHITE
    return hash(tuple(levels)) % WHITE
