"""Which encoding a text file is read in. It is always one that the user named, now or before."""

import codecs
from contextlib import suppress
from email.message import Message
from pathlib import Path

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import MEGABYTE, ParseSettings, check_encoding
from docbeam.transforms.sources.globs import matches

# As browsers read these labels: Korean Windows calls cp949 by both of the first two names.
_LABELS = {"euc-kr": "cp949", "ks_c_5601-1987": "cp949", "windows-949": "cp949", "us-ascii": "utf-8"}


def encoding_of(ref: DocumentRef, settings: ParseSettings) -> str:
    """Take the first of: its charset, a glob's encoding, this command's, the one remembered, and UTF-8."""
    if ref.is_row:
        return "utf-8"
    if charset := charset_of(ref.content_type):
        return charset
    for pattern, encoding in settings.encodings.items():
        if matches(ref.source, f"**/{pattern}"):
            return encoding
    return settings.encoding if settings.encoding != "utf-8" else ref.encoding or "utf-8"


def charset_of(content_type: str | None) -> str | None:
    if not content_type or ";" not in content_type:
        return None
    header = Message()
    header["Content-Type"] = " ".join(content_type.split())
    charset = header.get_content_charset()
    return _LABELS.get(charset, charset) if charset else None


def require_known(encoding: str) -> str:
    try:
        check_encoding(encoding)
    except ValueError as error:
        raise DocumentError(ErrorCode.TEXT_DECODE_FAILED, f"Its charset is wrong: {error}.") from None
    return encoding


def is_utf8(path: Path) -> bool:
    """Whether a file needs no encoding remembered. English in UTF-16 is valid UTF-8 too, but full of NULs."""
    with suppress(UnicodeError), path.open("rb") as file:
        pieces = codecs.iterdecode(iter(lambda: file.read(MEGABYTE), b""), "utf-8")
        return not any("\0" in piece for piece in pieces)
    return False
