"""Finds identifiers in lower-case text, and gives each one term however it is written.

| text | term |
|---|---|
| `ab-1204-c`, `ab1204c` | `ab1204c` |
| `102,960`, `3.14` | `102960`, `3.14` |
| `c++`, `c#` | the same |
| `55조`, `2024년` | the same |
| `제55조의2(세율)`, `table 3:` at the start of a line | `^55조의2`, `^table3` |
"""

import re
from collections.abc import Iterator
from itertools import filterfalse

LABEL_MARK = "^"

_DIGIT = re.compile("[0-9]")
_JOINER = "-‐–−_/"
# Letters and digits with joiners between them. The look-ahead is bounded to keep the search linear.
_CODE = re.compile(rf"(?<![a-z0-9])(?=[{_JOINER}a-z]{{0,24}}[0-9])[a-z0-9]+(?:[{_JOINER}][a-z0-9]+)*")
_JOINERS = re.compile(f"[{_JOINER}]")
_SHORTEST_JOINED_NUMBER = 6  # so that a telephone number is a code, and the range 3-4 is not 34
_LONGEST_CODE = 64
# A word that changes between letters and digits up to three times. One that does so more often is a hash.
_MIXED_WORD = re.compile(
    r"(?<![a-z0-9])(?:[a-z]++[0-9]++(?:[a-z]++[0-9]*+)?|[0-9]++[a-z]++(?:[0-9]++[a-z]*+)?)(?![a-z0-9])"
)
_LETTERS_OR_DIGITS = re.compile("[a-z]+|[0-9]+")
_NUMBER = re.compile(r"(?<![0-9])(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]++(?:\.[0-9]+)+)")
_COUNTED = re.compile("(?<![0-9])[0-9]++[가-힣]")
_SIGNED = re.compile(r"(?<![a-z])[a-z]++(?:\+\+|[#+](?![a-z0-9]))")
_ARTICLE = "[0-9]{1,4} ?[조장절관편](?: ?의 ?[0-9]+)?"
_LABEL = r"(?:article|section|chapter|table|figure|appendix|별표|표|그림) ?[0-9]+(?:[.-][0-9]+)*+"
# A heading or a caption, as against a reference to one.
_LABEL_IN_DOCUMENT = re.compile(rf"^[ \t#*<\[【]{{0,12}}(?:제 ?({_ARTICLE})|({_LABEL}))(?![가-힣0-9])", re.M)
_LABEL_IN_QUERY = re.compile(rf"(?<![0-9])({_ARTICLE})|\b({_LABEL})")


def find(text: str, *, is_query: bool = False) -> Iterator[tuple[str, str]]:
    """Yield each identifier's term, and the text that it stands for."""
    # Most words are letters alone, and dropping those first is much quicker than searching through them.
    marked = " ".join(filterfalse(str.isalpha, text.split()))
    if "+" in marked or "#" in marked:
        yield from ((each, each) for each in _SIGNED.findall(marked) if len(each) <= _LONGEST_CODE)
    if not _DIGIT.search(marked):
        return
    for code in _CODE.findall(marked):
        term = _JOINERS.sub("", code)
        is_joined_number = term != code and len(term) >= _SHORTEST_JOINED_NUMBER
        if len(term) <= _LONGEST_CODE and (is_joined_number or not term.isdigit()):
            yield term, code
    yield from (
        (each.replace(",", ""), each) for each in _NUMBER.findall(marked) if len(each) <= _LONGEST_CODE
    )
    yield from ((each, each) for each in _COUNTED.findall(marked) if len(each) <= _LONGEST_CODE)
    for label in (_LABEL_IN_QUERY if is_query else _LABEL_IN_DOCUMENT).finditer(text):
        yield LABEL_MARK + (label[1] or label[2]).replace(" ", "")[:_LONGEST_CODE], label[0]


def split_codes(text: str) -> str:
    """Put a space where letters meet digits, so that `ab1204c` has the words of `ab-1204-c`."""
    if not _DIGIT.search(text):
        return text
    return _MIXED_WORD.sub(lambda word: " ".join(_LETTERS_OR_DIGITS.findall(word[0])), text)
