"""The one form in which docbeam stores text."""

import hashlib
import re
import unicodedata
from urllib.parse import unquote

_LINE_END = re.compile("\r\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")


def canonical(text: str) -> str:
    """NFC with LF line ends, and without the NULs and lone surrogates that databases reject."""
    text = _LINE_END.sub("\n", text.replace("\0", ""))
    if _SURROGATE.search(text):
        # PDFs give astral characters as two halves; the round trip joins those and replaces the rest.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", text)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def file_name(source: str) -> str:
    name = source.rpartition("/")[2]
    return canonical(unquote(name) if source.startswith("file://") else name)
