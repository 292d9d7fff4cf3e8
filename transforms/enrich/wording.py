"""Finds in the text what a model or the metadata quotes from it."""

import re
from collections.abc import Iterator


def occurrences(quote: str, text: str) -> Iterator[tuple[int, int]]:
    """Whatever the case and the spacing, but never within a Latin word. Korean words take particles."""
    letters = "".join(quote.split())
    if letters:
        pattern = r"\s*".join(map(re.escape, letters))
        for match in re.finditer(rf"(?<![A-Za-z]){pattern}(?![A-Za-z])", text, re.IGNORECASE):
            yield match.span()


def is_in(quote: str, text: str) -> bool:
    return next(occurrences(quote, text), None) is not None
