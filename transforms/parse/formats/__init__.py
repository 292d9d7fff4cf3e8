"""The format registry. Listings, uploads, messages and fingerprints all read it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.formats import docx, html, hwp, markdown, pdf, pptx, text, xlsx
from docbeam.transforms.parse.formats.base import Format

BUILT_IN = (
    pdf.PDF,
    docx.DOCX,
    text.TEXT,
    markdown.MARKDOWN,
    hwp.HWP,
    hwp.HWPX,
    pptx.PPTX,
    xlsx.XLSX,
    html.HTML,
)

# What servers and browsers say when they do not know.
_GENERIC = {
    "",
    "*/*",
    "application/binary",
    "application/download",
    "application/force-download",
    "application/octet-stream",
    "application/unknown",
    "application/x-download",
    "application/x-www-form-urlencoded",
    "binary/octet-stream",
}


class Formats:
    """The formats that a run reads. Of two with one suffix, the later one reads it."""

    def __init__(self, formats: Sequence[Format] = BUILT_IN) -> None:
        self.by_suffix = {suffix: each for each in formats for suffix in each.suffixes}
        self._by_type = {name: each for each in formats for name in (each.media_type, *each.aliases) if name}

    def by_name(self, name: str) -> Format | None:
        return self.by_suffix.get(suffix_of(name))

    def choose(self, name: str, content_type: str | None = None) -> Format:
        """The format that a file of this name and Content-Type is read as, or UNSUPPORTED_FORMAT."""
        suffix = suffix_of(name)
        declared = (content_type or "").partition(";")[0].strip().lower()
        if found := self.by_suffix.get(suffix):
            agrees = declared in {found.media_type, *found.aliases, *found.also_sent_as, *_GENERIC}
            if agrees or not found.media_type:
                return found
            raise DocumentError(
                ErrorCode.UNSUPPORTED_FORMAT,
                f"The name ends in {suffix}, but the Content-Type is not {found.media_type}. "
                "Correct the wrong one.",
            )
        if kind := sniff.REFUSED_SUFFIXES.get(suffix):
            raise DocumentError(ErrorCode.UNSUPPORTED_FORMAT, f"This is {kind.name}. {kind.advice}")
        if found := self._by_type.get(declared):
            return found
        raise DocumentError(
            ErrorCode.UNSUPPORTED_FORMAT,
            f"Only {', '.join(self.by_suffix)} files are read. Convert the file to one of those.",
        )

    def find(self, name: str, content_type: str | None = None) -> Format | None:
        """As `choose`, but None for a file that would be refused."""
        try:
            return self.choose(name, content_type)
        except DocumentError:
            return None


@lru_cache(maxsize=4096)  # each stage asks for a document's format
def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
