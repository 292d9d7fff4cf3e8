"""One file in, one `ParsedDocument` out. Imports neither Beam nor the embedding runtime."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode, is_disk_fault
from docbeam.schemas.settings import Limits, ParseSettings, Settings
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.errors import check_size, missing
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.formats.base import Format
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.sandbox import run_isolated, unreadable

if TYPE_CHECKING:
    from docbeam.transforms.parse.pdf import Recognised


class LocalFile(NamedTuple):
    """Its methods raise `DocumentError`, and are safe to call from several threads.

    Pictures and CSV files are made only when there is an `assets_dir` to put them in.
    """

    path: Path
    name: str  # its real one, since `path` may be a temporary copy
    content_type: str | None = None

    @property
    def format(self) -> Format:
        return Formats().choose(self.name, self.content_type)

    @property
    def is_pdf(self) -> bool:
        return self.format == PDF

    def parse(self, settings: Settings, assets_dir: Path | None) -> ParsedDocument:
        """With Upstage or OCR where the settings say so. An ingest has stages for those, with a cache."""
        if settings.parse.pdf_parser == "upstage" and self.is_pdf:
            from docbeam.transforms.parse import upstage

            layouts = [upstage.ask(self, pages, settings) for pages in upstage.batches(self, settings)]
            return upstage.parse(self, layouts, settings, assets_dir)
        try:
            document = self.parse_here(settings, assets_dir)
            if not (settings.parse.ocr and document.unread_pages):
                return document
        except DocumentError as error:
            if not (settings.parse.ocr and error.code == ErrorCode.OCR_REQUIRED):
                raise
            document = None
        from docbeam.transforms.parse import ocr

        pages = ocr.pages_to_read(self, document, settings)
        return self.parse_here(settings, assets_dir, {page: ocr.ask(self, page, settings) for page in pages})

    def parse_here(
        self, settings: Settings, assets_dir: Path | None, recognised: "Recognised | None" = None
    ) -> ParsedDocument:
        limits = settings.limits
        scans = () if recognised is None else (recognised,)
        draft = run_isolated(
            limits, read_draft, self.format, self.path, settings.parse, limits, assets_dir, *scans
        )
        return self.assembled(draft, assets_dir)

    def assembled(self, draft: Draft, assets_dir: Path | None) -> ParsedDocument:
        try:
            return assemble(draft, self.name, assets_dir)
        except Exception as error:
            if isinstance(error, DocbeamError) or is_disk_fault(error):
                raise
            raise unreadable(error) from error


def read_draft(
    format: Format, path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None, *more: Any
) -> Draft:
    """Check the file against its format and the limits, then call the reader in this process."""
    if not path.exists():
        raise missing()
    check_size(path.stat().st_size, limits)
    format.check_content(path)
    return format.load_reader()(path, settings, limits, assets_dir, *more)


def parse_document(path: Path, settings: Settings, *, assets_dir: Path | None = None) -> ParsedDocument:
    return LocalFile(path, path.name).parse(settings, assets_dir)
