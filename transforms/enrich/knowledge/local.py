"""The extractor that needs no key: each sentence goes to the reader for its language."""

import re
from collections.abc import Iterator

from docbeam.backends import interrupt
from docbeam.transforms.enrich.knowledge import english, korean
from docbeam.transforms.enrich.knowledge.findings import Findings
from docbeam.transforms.parse.wording import HANGUL

_LONGEST_SENTENCE = 1000
_SHORT_FORMS = (
    "Mr",
    "Ms",
    "Mrs",
    "Dr",
    "Prof",
    "St",
    "Mt",
    "Jr",
    "Gen",
    "Lt",
    "Col",
    "Inc",
    "Co",
    "Fig",
    "al",
)
_NOT_AFTER = "".join(rf"(?<!\b{word}\.)" for word in (*_SHORT_FORMS, "[A-Za-z]"))
# A single line end divides nothing in wrapped prose, but it does before a list item or a table's row.
_BREAK = re.compile(
    rf"(?<=[.!?]){_NOT_AFTER}[\"”’)]?\s+(?![a-z])|(?<=다\.)|\n\s*\n|\n(?=[^\n]{{0,200}}\|)"
    rf"|\n(?= {{0,8}}(?:[^\w\s(]|\d+[.)] ))"
)
_HEADING = re.compile(r"^#.*\n", re.M)


def extract(text: str, model: str, technical: bool = False) -> Findings:
    found = Findings()
    for start, sentence in _sentences(text):
        interrupt.check()
        is_korean = 4 * len(HANGUL.findall(sentence)) > len(re.findall("[A-Za-z]", sentence))
        own = korean.read(sentence) if is_korean else english.read(sentence, model, technical)
        if "|" in sentence:  # a table's cells make no statement
            own.statements = []
        found.add(own, start)
    return found


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    ends = {match.end() for pattern in (_BREAK, _HEADING) for match in pattern.finditer(text)}
    start = 0
    for end in sorted({*ends, len(text)}):
        while start < end:
            cut = end
            if end - start > _LONGEST_SENTENCE:
                limit = start + _LONGEST_SENTENCE
                cut = text.rfind(" ", start, limit) + 1 or limit
            piece = text[start:cut]
            if piece.strip():
                yield cut - len(piece.lstrip()), piece.strip()
            start = cut
