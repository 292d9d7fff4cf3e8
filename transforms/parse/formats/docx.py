"""Word documents."""

from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats import text_sizes
from docbeam.transforms.parse.formats.base import Format

DOCX = Format(
    name="docx",
    suffixes=(".docx",),
    media_type="application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    reader="docbeam.transforms.parse.docx:read_docx",
    version=3,
    kinds=(sniff.DOCX,),
    aliases=("application/haansoftdocx",),  # what browsers send where Hancom Office is installed
    also_sent_as=("application/zip", "application/x-zip-compressed", "application/msword"),
    is_office_zip=True,
    text_size=text_sizes.of_archive,
)
