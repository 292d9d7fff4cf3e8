"""The parse stage: one file in, one `ParsedDocument` out."""

from pathlib import Path

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.formats.base import read_draft

__all__ = ["parse_document", "read_draft"]


def parse_document(path: Path, settings: Settings, *, assets_dir: Path | None = None) -> ParsedDocument:
    """Parse a file of a built-in format, with no plug-in and no cache."""
    # Every child process imports this package, and has no use for these.
    from docbeam.transforms.parse import pages
    from docbeam.transforms.parse.file import LocalFile

    file = LocalFile(path, path.name, Formats().choose(path.name))
    return file.assembled(pages.read(file, settings, assets_dir), assets_dir)
