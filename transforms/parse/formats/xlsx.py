"""Excel workbooks."""

from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats import text_sizes
from docbeam.transforms.parse.formats.base import ZIP_TYPES, Format

XLSX = Format(
    name="xlsx",
    suffixes=(".xlsx",),
    media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    reader="docbeam.transforms.parse.xlsx:read_xlsx",
    version=1,
    kinds=(sniff.XLSX,),
    aliases=("application/haansoftxlsx",),  # what browsers send where Hancom Office is installed
    also_sent_as=(*ZIP_TYPES, "application/vnd.ms-excel"),
    is_office_zip=True,
    text_size=text_sizes.of_archive,
)
