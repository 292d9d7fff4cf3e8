"""The parse stage: one file in, one `ParsedDocument` out."""

from pathlib import Path

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse import pages
from docbeam.transforms.parse.file import LocalFile, read_draft
from docbeam.transforms.parse.formats import Formats

__all__ = ["parse_document", "read_draft"]


def parse_document(path: Path, settings: Settings, *, assets_dir: Path | None = None) -> ParsedDocument:
    """Parse a file of a built-in format, with no plug-in and no cache."""
    return pages.parse(LocalFile(path, path.name, Formats().choose(path.name)), settings, assets_dir)
