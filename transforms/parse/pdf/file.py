"""Opens a PDF or says why not, and reads what it states about itself."""

import mmap
import re
from pathlib import Path

import pypdfium2
from msgspec import Struct

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits

_PROPERTIES = {
    "title": "Title",
    "author": "Author",
    "subject": "Subject",
    "keywords": "Keywords",
    "created": "CreationDate",
}
_FARTHEST_EDGE = 1e9  # points
_OBJECT = re.compile(rb"\s*(?:%[^\r\n]*\s+)?(?:\d+\s+\d+\s+obj|xref\s)")
_TRAILER = re.compile(rb"startxref\s+\d+\s")


class Bookmark(Struct, frozen=True):
    level: int
    title: str
    page_no: int | None


def damaged() -> DocumentError:
    return DocumentError(ErrorCode.PARSE_FAILED, "The PDF is damaged. Fetch it or save it again.")


def open_pdf(path: Path, limits: Limits) -> pypdfium2.PdfDocument:
    if _is_cut_off(path):
        raise DocumentError(ErrorCode.PARSE_FAILED, "The PDF is cut off before its end. Fetch it again.")
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise DocumentError(
                ErrorCode.ENCRYPTED_DOCUMENT,
                "The PDF needs a password or a key to open. Save a copy without one.",
            ) from None
        raise damaged() from None
    if len(document) > limits.pages:
        document.close()
        raise DocumentError(
            ErrorCode.LIMIT_EXCEEDED,
            f"The PDF has more than {limits.pages:,} pages. Split it, or raise limits.pages.",
        )
    # Before any page is opened, or its fields could not be read. It only fails for want of memory.
    document.init_forms()
    return document


def count_pages(path: Path, limits: Limits) -> int:
    with open_pdf(path, limits) as document:
        return len(document)


def open_page(document: pypdfium2.PdfDocument, index: int) -> pypdfium2.PdfPage | None:
    """None for a page that is damaged, which need not cost the others."""
    try:
        page = document[index]
    except pypdfium2.PdfiumError:
        return None
    if all(abs(edge) < _FARTHEST_EDGE for edge in (*page.get_bbox(), *page.get_size())):
        return page
    page.close()
    return None


def _is_cut_off(path: Path) -> bool:
    """PDFium would quietly make a partial document of what is left, or fall back on an earlier version."""
    if not path.stat().st_size:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"%%EOF")
        if _TRAILER.match(data, max(data.rfind(b"startxref"), end, 0)):
            return False  # only the end mark itself is missing
        # Objects after the last end mark belong to an update, or a linearized body, that never ends.
        return end < 0 or bool(_OBJECT.match(data, end + len(b"%%EOF")))


def read_properties(document: pypdfium2.PdfDocument) -> dict[str, str]:
    values = {}
    for key, name in _PROPERTIES.items():
        try:
            values[key] = document.get_metadata_value(name).strip()
        except UnicodeDecodeError:
            continue  # a broken property is as good as none
    return {key: value for key, value in values.items() if value}


def read_outline(document: pypdfium2.PdfDocument) -> list[Bookmark]:
    bookmarks = []
    for item in document.get_toc():
        try:
            title = item.get_title()
        except UnicodeDecodeError:
            continue
        destination = item.get_dest()
        index = destination.get_index() if destination else None
        bookmarks.append(Bookmark(item.level + 1, title, None if index is None else index + 1))
    return bookmarks
