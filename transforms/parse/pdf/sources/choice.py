"""Which library reads each page."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2

from docbeam.schemas.settings import ParseSettings
from docbeam.transforms.parse.pdf.content import PageContent, unreadable_content
from docbeam.transforms.parse.pdf.file import damaged, open_page
from docbeam.transforms.parse.pdf.sources import pdfium_text

if TYPE_CHECKING:
    from docbeam.transforms.parse.pdf.sources.plumber import Reader


def read_contents(
    path: Path, document: pypdfium2.PdfDocument, settings: ParseSettings
) -> Iterator[PageContent]:
    """Each stands in for the other: PDFium drops glyphs that it has no font for; pdfplumber is strict."""
    with ExitStack() as opened:

        @cache
        def plumber() -> "Reader":
            from docbeam.transforms.parse.pdf.sources.plumber import Reader

            return opened.enter_context(Reader(path, len(document)))

        def read(page: pypdfium2.PdfPage, index: int) -> PageContent:
            if settings.pdf_parser == "pdfplumber":
                return plumber().read_page(index) or pdfium_text.read_page(page)
            content = pdfium_text.read_page(page)
            other = plumber().read_page(index) if content.incomplete or content.doubtful else None
            return other if other and (content.incomplete or other.letters > content.letters) else content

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
