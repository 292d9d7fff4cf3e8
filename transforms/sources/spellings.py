"""Finds a local file whose path was typed on one system and saved on another."""

import unicodedata
from os.path import lexists

from docbeam.backends.files import locate


def as_on_disk(location: str) -> str:
    """Return the spelling that exists: with Hangul composed or, as a Mac saves it, not; and `/` for `\\`."""
    has_one_spelling = location.isascii() and "\\" not in location
    if has_one_spelling or not location.startswith("/") or lexists(location):
        return location
    path = ""
    for name in location.replace("\\", "/").split("/")[1:]:
        names = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
        if not (path := next(filter(lexists, [f"{path}/{each}" for each in names]), "")):
            return location
    return locate(path)
