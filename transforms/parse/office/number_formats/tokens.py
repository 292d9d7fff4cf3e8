"""Splits a format code into sections, and those into tokens."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r'(?is)"(?P<literal>[^"]*)"?|\\(?P<escaped>.)|(?P<padding>_.)|(?P<fill>\*.)'
    r"|(?P<general>general|g/표준)|(?P<exponent>e[-+])"
    r"|(?P<date>\[(?:h+|m+|s+)\]|am/pm|a/p|오전/오후|y+|m+|d+|h+|s+|e+|a{3,4})"
    r"|\[(?P<bracket>[^\]]*)\]|(?P<digit>[0#?])|(?P<sign>[.,%/@;])|(?P<other>.)"
)


class Token(NamedTuple):
    kind: str  # the name of a group above, or the sign itself
    text: str


def sections_of(code: str) -> list[list[Token]]:
    sections: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(code):
        kind = match.lastgroup or "other"
        text, tokens = match[kind], sections[-1]
        if match[0] == ";":
            sections.append([])
        elif kind == "bracket" and text.startswith("$"):  # a currency and a locale, as in [$€-407]
            currency, _, locale = text[1:].partition("-")
            tokens += [Token("literal", currency), Token("locale", locale.lower())]
        elif kind in ("escaped", "other"):
            tokens.append(Token("literal", text))
        elif kind not in ("padding", "fill"):
            tokens.append(Token(text if kind == "sign" else kind, text))
    return sections
