"""PDF."""

from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats import text_sizes
from docbeam.transforms.parse.formats.base import Format

PDF = Format(
    name="pdf",
    suffixes=(".pdf",),
    media_type="application/pdf",
    reader="docbeam.transforms.parse.pdf:read_pdf",
    version=4,
    settings=("pictures", "pdf_parser", "ocr", "ocr_languages"),
    kinds=(sniff.PDF,),
    # Browsers send the second where Hancom Office is installed.
    aliases=("application/x-pdf", "application/haansoftpdf"),
    text_size=text_sizes.of_pdf,
)
