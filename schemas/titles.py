"""Tells whether an entry in a list of references cites a title."""

import re
import unicodedata
from collections.abc import Iterator

_KEY_BYTES = 20  # a shorter title says too little to be cited by
_BYTES_WITHOUT_A_YEAR = 30
_YEARS_APART = 1  # a preprint or a conference may be dated before its volume
_BOUNDARY = re.compile(r"[.,;?!()\[\]“”\"‘’「」『』《》〈〉<>]|''|``")
_YEAR = re.compile(r"(?<![\d./])(?:19|20)\d\d(?!\d)")


def title_key(title: str) -> str | None:
    return _key(_letters(title))


def entry_keys(entry: str) -> set[str]:
    """Return the key of each title that the entry might hold."""
    pieces = _pieces(entry)
    starts = ("".join(pieces[at : at + _KEY_BYTES]) for at in range(len(pieces)))
    return set(filter(None, map(_key, starts)))


def cites(entry: str, title: str, year: int | None) -> bool:
    """Whether the entry has the whole title between punctuation marks, and no other year."""
    wanted = _letters(title)
    if not any(run == wanted for run in _runs(_pieces(entry), len(wanted))):
        return False
    if year and (years := _YEAR.findall(entry)):
        return any(abs(int(each) - year) <= _YEARS_APART for each in years)
    return len(wanted.encode()) >= _BYTES_WITHOUT_A_YEAR


def _runs(pieces: list[str], length: int) -> Iterator[str]:
    for start in range(len(pieces)):
        run = ""
        for piece in pieces[start:]:
            if len(run := run + piece) >= length:
                yield run
                break


def _pieces(entry: str) -> list[str]:
    return list(filter(None, map(_letters, _BOUNDARY.split(entry))))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _key(letters: str) -> str | None:
    start = letters.encode()[:_KEY_BYTES]
    return start.decode(errors="ignore") if len(start) == _KEY_BYTES else None
