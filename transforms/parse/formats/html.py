"""Web pages."""

from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats.base import Format

HTML = Format(
    name="html",
    suffixes=(".html", ".htm", ".xhtml"),
    media_type="text/html",
    reader="docbeam.transforms.parse.html:read_html",
    version=1,
    settings=("pictures", "encoding"),
    kinds=(sniff.HTML, sniff.TEXT),
    aliases=("application/xhtml+xml",),
    also_sent_as=("text/plain", "text/xml", "application/xml"),
)
