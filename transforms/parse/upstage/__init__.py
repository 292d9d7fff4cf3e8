"""Reads a PDF with Upstage Document Parse. The calls are made here, and all work on the file in a child."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from docbeam.backends.models.upstage import Element, read_layout
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.errors import check_size
from docbeam.transforms.parse.file import LocalFile
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.pdf.file import count_pages
from docbeam.transforms.parse.sandbox import run_isolated
from docbeam.transforms.parse.upstage.drafting import cut_pages, draft_elements

_PAGES_A_CALL = 50
_MOST_BYTES = 50_000_000  # of one call; the service's pages give both this and 100 MB


def batches(file: LocalFile, settings: Settings) -> list[range]:
    """The pages of each call, from 0. A file that we would refuse is refused before any is sent."""
    check_size(file.path.stat().st_size, settings.limits)
    PDF.check_content(file.path)
    pages = range(run_isolated(settings.limits, count_pages, file.path, settings.limits))
    return [pages[first : first + _PAGES_A_CALL] for first in pages[::_PAGES_A_CALL]]


def ask(file: LocalFile, pages: range, settings: Settings) -> list[Element]:
    """Return the elements of these pages, in as many calls as the service's limit on size requires."""
    pdf = run_isolated(settings.limits, cut_pages, file.path, pages, settings.limits)
    if len(pdf) > _MOST_BYTES and len(pages) == 1:
        message = (
            f"Page {pages.stop} alone is over Upstage's 50 MB. Compress it, or use parse.pdf_parser=pdfium."
        )
        raise DocumentError(ErrorCode.LIMIT_EXCEEDED, message)
    if len(pdf) > _MOST_BYTES:
        del pdf
        half = len(pages) // 2
        return ask(file, pages[:half], settings) + ask(file, pages[half:], settings)
    layout = read_layout(pdf, len(pages), settings.upstage)
    return [replace(element, page=element.page + pages.start) for element in layout.elements]


def read(
    file: LocalFile, replies: Sequence[list[Element]], settings: Settings, assets_dir: Path | None
) -> Draft:
    elements = [element for reply in replies for element in reply]
    pictures_dir = assets_dir if settings.parse.pictures else None
    return run_isolated(settings.limits, draft_elements, file.path, elements, settings.limits, pictures_dir)
