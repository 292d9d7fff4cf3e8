"""Reads a PDF into a draft, a segment a page."""

from pathlib import Path

import pypdfium2

from docbeam.schemas.document import Box
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment


def read_pdf(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise DocumentError(ErrorCode.ENCRYPTED_DOCUMENT, "Remove the PDF's password.") from None
        raise
    segments = []
    for number, page in enumerate(document, 1):
        text = page.get_textpage().get_text_range().replace("\ufffe", "").strip()
        size = page.get_size()
        blocks = [DraftBlock("paragraph", text, box=Box(0, 0, *size))] if text else []
        segments.append(DraftSegment(blocks, number, size))
    if not any(segment.blocks for segment in segments):
        raise DocumentError(ErrorCode.OCR_REQUIRED, "The PDF has no searchable text. Run OCR on it.")
    return Draft("application/pdf", segments)
