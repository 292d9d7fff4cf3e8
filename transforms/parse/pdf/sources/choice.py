"""Which library reads each page."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pypdfium2

from docbeam.schemas.settings import ParseSettings
from docbeam.transforms.parse.pdf.content import PageContent, unreadable_content
from docbeam.transforms.parse.pdf.file import damaged, open_page
from docbeam.transforms.parse.pdf.geometry import rotate_boxes, rotate_rects
from docbeam.transforms.parse.pdf.own_codes import trust_own_codes
from docbeam.transforms.parse.pdf.sources import pdfium_text
from docbeam.transforms.parse.pdf.sources.pdfium_characters import CharacterRecovery

if TYPE_CHECKING:
    from docbeam.transforms.parse.pdf.sources.plumber import Reader

_SAME_GLYPH = 1.0  # points between the origins that the two libraries give


def read_contents(
    path: Path, document: pypdfium2.PdfDocument, settings: ParseSettings
) -> Iterator[PageContent]:
    """Yield each page's content. PDFium drops glyphs that it has no font for, and pdfplumber is strict."""
    with ExitStack() as opened:

        @cache
        def plumber() -> "Reader":
            from docbeam.transforms.parse.pdf.sources.plumber import Reader

            return opened.enter_context(Reader(path, len(document)))

        def read(page: pypdfium2.PdfPage, index: int) -> PageContent:
            content = pdfium_text.read_page(page, recovery)
            is_wanted = settings.pdf_parser == "pdfplumber" or content.incomplete
            other = plumber().read_page(index) if is_wanted or content.doubtful else None
            if other and (is_wanted or other.letters > content.letters):
                return _with_findings(other, content)
            return content

        recovery = CharacterRecovery(document)
        any_opened = False
        for index in range(len(document)):
            if (page := open_page(document, index)) is None:
                yield unreadable_content()
                continue
            any_opened = True
            with closing(page):
                yield read(page, index)
    if not any_opened:
        raise damaged()


def _with_findings(content: PageContent, examined: PageContent) -> PageContent:
    """Return pdfplumber's reading with what only PDFium finds: fields; hidden, pale and misnamed glyphs."""
    turn = examined.rotation, examined.width, examined.height  # pdfplumber has turned the page already
    content.fields, content.strikes, content.outlines = examined.fields, examined.strikes, examined.outlines
    rotate_rects([*content.fields, *content.strikes, *content.outlines], *turn)
    trust_own_codes(content)
    if not len(examined.spans.sizes) or not len(content.codes):
        return content
    faint, corrected = examined.spans.faint[examined.span_of], set(examined.corrected.tolist())
    x, y = (content.boxes[:, :2] + content.boxes[:, 2:]).T / 2
    boxes = rotate_boxes(examined.boxes, *turn)
    taken = content.codes == ord(" ")
    for glyph in sorted({*np.flatnonzero(examined.unseen | faint).tolist(), *corrected}):
        left, top, right, bottom = boxes[glyph]
        same = ~taken & (left < x + _SAME_GLYPH) & (x - _SAME_GLYPH < right) & (top < y) & (y < bottom)
        if glyph not in corrected:
            same &= content.codes == examined.codes[glyph]
        if len(found := np.flatnonzero(same)):
            twin = found[np.abs(x[found] - (left + right) / 2).round().argmin()]
            taken[twin], content.unseen[twin], content.unmapped[twin] = True, examined.unseen[glyph], False
            content.codes[twin], content.spans.faint[content.span_of[twin]] = (
                examined.codes[glyph],
                faint[glyph],
            )
    return content
