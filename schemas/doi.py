"""Finds DOIs in text."""

import re
from collections.abc import Iterator

DOI = re.compile(r"(?<!\d)(?<!\d\.)10\.\d{4,9}/[^\s\"<>|\]가-힣]{1,200}")


def find_dois(text: str) -> Iterator[tuple[int, str]]:
    """Yield each DOI with its offset, and without the punctuation that follows it."""
    for match in DOI.finditer(text):
        doi = match[0].rstrip(".,;:'")
        if doi.count(")") > doi.count("("):
            doi = doi[: doi.rindex(")")].rstrip(".")
        yield match.start(), doi
