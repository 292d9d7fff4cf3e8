"""PowerPoint presentations."""

from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats import text_sizes
from docbeam.transforms.parse.formats.base import ZIP_TYPES, Format

PPTX = Format(
    name="pptx",
    suffixes=(".pptx",),
    media_type="application/vnd.openxmlformats-officedocument.presentationml.presentation",
    reader="docbeam.transforms.parse.pptx:read_pptx",
    version=1,
    kinds=(sniff.PPTX,),
    aliases=("application/haansoftpptx",),  # what browsers send where Hancom Office is installed
    also_sent_as=(*ZIP_TYPES, "application/vnd.ms-powerpoint"),
    is_office_zip=True,
    text_size=text_sizes.of_archive,
)
