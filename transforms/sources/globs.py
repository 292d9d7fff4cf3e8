"""Glob patterns over paths, where `*` stays within a folder and `**` spans any number of them."""

from fnmatch import fnmatchcase

from docbeam.backends.files.paths import plain_path
from docbeam.schemas.text import canonical


def matches(location: str, pattern: str) -> bool:
    """Composed and decomposed spellings match each other."""
    return _matches(
        *([part for part in canonical(each).split("/") if part] for each in (plain_path(location), pattern))
    )


def _matches(parts: list[str], pattern: list[str]) -> bool:
    if not pattern or not parts:
        return not parts and set(pattern) <= {"**"}
    if pattern[0] == "**":
        return any(_matches(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
