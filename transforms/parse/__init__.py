"""One file in, one `ParsedDocument` out. Imports neither Beam nor the embedding runtime."""

from collections.abc import Callable
from pathlib import Path

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.errors import DocbeamError, is_disk_fault
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.formats import PDF, media_type_of, read_draft
from docbeam.transforms.sandbox import run_isolated, unreadable

# Raise it whenever the same file would parse differently, so that stored documents are parsed again.
PARSER_VERSION = 1

# Gives the answer that is cached under a key, or else calls the paid service for it.
Remember = Callable[[str, Callable[[], bytes]], bytes]


def uncached(_: str, call: Callable[[], bytes]) -> bytes:
    return call()


def parse_document(
    path: Path,
    settings: Settings,
    *,
    name: str | None = None,
    content_type: str | None = None,
    assets_dir: Path | None = None,
    remember: Remember = uncached,
) -> ParsedDocument:
    """Parse a local file, or raise `DocumentError`. Safe to call from several threads.

    `name` is the file's real name when `path` is a temporary copy. Pictures and CSV files are
    made only when there is an `assets_dir` to put them in.
    """
    name = name or path.name
    if settings.parse.pdf_parser == "upstage" and media_type_of(name, content_type) == PDF:
        from docbeam.transforms.parse.upstage import read_with_upstage

        draft = read_with_upstage(path, settings, assets_dir, remember)
    else:
        draft = run_isolated(
            settings.limits, read_draft, path, name, content_type, settings.parse, settings.limits, assets_dir
        )
    try:
        return assemble(draft, name, assets_dir)
    except Exception as error:
        if isinstance(error, DocbeamError) or is_disk_fault(error):
            raise
        raise unreadable(error) from error
