"""The record that describes a format."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

from msgspec import Struct

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse import sniff
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.errors import check_size, missing, no_text

ZIP_TYPES = ("application/zip", "application/x-zip-compressed")

TextSize = Callable[[Path], int]


class Reader(Protocol):
    """Reads one file, in a child process. Pictures go to `assets_dir`, if there is one.

    It raises `DocumentError` for a fault of the file. Any other exception counts as a bug.
    """

    def __call__(
        self, path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None, /
    ) -> Draft: ...


class Format(Struct, frozen=True, kw_only=True):
    name: str
    suffixes: tuple[str, ...]  # in lower case, with the dot
    media_type: str
    # A `module:function` is imported on first use, so that a listing loads no reader's libraries.
    reader: str | Reader
    # Raise it whenever the same file would read differently, so that stored documents are read again.
    version: int | str
    settings: tuple[str, ...] = ("pictures",)  # the `parse.*` keys that shape the result
    kinds: tuple[sniff.Kind, ...] = (sniff.TEXT,)  # what the first bytes may say; empty for anything
    aliases: tuple[str, ...] = ()  # other media types that mean this format
    also_sent_as: tuple[str, ...] = ()  # media types that do not name it, but do not contradict its suffix
    is_office_zip: bool = False  # so a damaged or encrypted container is this format's, and no other's
    is_plain: bool = False  # its reader uses no library, takes linear time, and makes no assets
    text_size: TextSize | None = None  # for estimates; None takes the file's size

    def load_reader(self) -> Reader:
        return resolve_name(self.reader) if isinstance(self.reader, str) else self.reader

    def check_content(self, path: Path) -> None:
        """Raise unless the file's first bytes fit this format."""
        found = sniff.kind_of(path)
        if found == sniff.BLANK:
            raise no_text()
        if found in self.kinds or not self.kinds:
            return
        expected = self.kinds[0].name
        if found.is_drm or (found == sniff.ENCRYPTED_OFFICE and self.is_office_zip):
            raise found.refusal()
        if found == sniff.TEXT or (found in (sniff.BROKEN_ZIP, sniff.BROKEN_COMPOUND) and self.is_office_zip):
            raise DocumentError(
                ErrorCode.PARSE_FAILED,
                f"The file is damaged, cut off, or not {expected} at all. Fetch it or save it again.",
            )
        raise DocumentError(
            ErrorCode.UNSUPPORTED_FORMAT, f"This is {found.name}, not {expected}. {found.advice}"
        )


def read_draft(
    format: Format, path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None, *more: Any
) -> Draft:
    """Check the file against its format and the limits, then call the reader in this process."""
    if not path.exists():
        raise missing()
    check_size(path.stat().st_size, limits)
    format.check_content(path)
    return format.load_reader()(path, settings, limits, assets_dir, *more)


def load_readers(formats: list[Format]) -> None:
    """Get a child process ready for these formats while it has nothing else to do."""
    for each in formats:
        each.load_reader()
