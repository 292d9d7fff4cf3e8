"""The one form in which docbeam stores text."""

import hashlib
import re
import unicodedata
from itertools import groupby
from typing import Any, Literal
from urllib.parse import unquote

Language = Literal["en", "ko"]

_NOT_LETTERS = bytes(code for code in range(256) if not bytes([code]).isalpha())
_STARTS_OF_SYLLABLES = bytes(range(0xEA, 0xEE))  # in UTF-8
_LETTERS_A_SYLLABLE = 4  # Korean text is full of English terms, and the reverse is rare
_SPACE_IN_HANGUL = re.compile("(?<=[가-힣]) (?=[가-힣])")
_LINE_END = re.compile("\r\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HEAP = re.compile(r"(?<![^\w\s])[^\w\s]{200,}")  # combining marks are neither letters nor spaces


def canonical(text: str) -> str:
    """NFC with LF line ends, and without the NULs and lone surrogates that databases reject."""
    if text.isprintable() and unicodedata.is_normalized("NFC", text):  # as most cells and lines are
        return text
    text = _LINE_END.sub("\n", text.replace("\0", ""))
    if _SURROGATE.search(text):
        # PDFs give astral characters as two halves; the round trip joins those and replaces the rest.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _HEAP.sub(_in_order, text))


def canonical_values(value: Any) -> Any:
    """Make every key and string in a JSON value canonical."""
    if isinstance(value, dict):
        return {canonical(key): canonical_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [canonical_values(item) for item in value]
    return canonical(value) if isinstance(value, str) else value


def _in_order(heap: re.Match[str]) -> str:
    """Python puts the marks on a letter in order by insertion, which takes hours for millions of them."""
    parts = "".join(unicodedata.normalize("NFD", character) for character in heap[0])
    runs = groupby(parts, key=lambda character: not unicodedata.combining(character))
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def language_of(text: str) -> Language:
    """Tell Korean by its script. Any other language counts as English."""
    if text.isascii():
        return "en"
    encoded = text.encode(errors="ignore")
    letters = len(encoded.translate(None, _NOT_LETTERS))
    syllables = len(encoded) - len(encoded.translate(None, _STARTS_OF_SYLLABLES))
    return "ko" if _LETTERS_A_SYLLABLE * syllables > letters else "en"


def folded(text: str) -> str:
    """Return the form in which names are compared."""
    return canonical(text).casefold()


def unspaced_name(name: str) -> str:
    """Papers space a Korean name out (홍 신) to the width of longer ones."""
    return _SPACE_IN_HANGUL.sub("", " ".join(name.split()))


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def file_name(source: str) -> str:
    name = source.rpartition("/")[2]
    return canonical(unquote(name) if source.startswith("file://") else name)
