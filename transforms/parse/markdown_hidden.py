"""Takes out of Markdown what no renderer shows as text: comments, and pictures written in base64."""

import re

from docbeam.transforms.parse.markdown_source import code_blocks

_DATA = r"data:[\w.+/-]*(?:;[\w=.-]+)*;base64,"
_DEFINITION = rf"^ {{0,3}}\[(?P<label>[^\]\n]+)\]:\s*<?{_DATA}[^\n]*"
_HIDDEN = re.compile(
    "|".join(
        (
            r"(?P<code>\\.|(?P<ticks>`++)(?:(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`))?)",
            r"(?P<comment>^[ \t>]*<!--(?:(?!-->).)*+(?:-->)?|<!--(?:(?!-->|\n\n).)*+(?:-->)?)",
            r"^\[(?://|comment)\]: (?:#|<>) [^\n]*",  # a link definition that is only there to be a comment
            _DEFINITION,
            rf"!\[(?P<alt>[^\[\]]*+)\](?:\(\s*<?{_DATA}[^()]*+\)|\[(?P<reference>[^\[\]]*+)\])",
            rf"<img\b[^<>]*?{_DATA}[^<>]*+>",
            rf"{_DATA}[A-Za-z0-9+/=%]{{64,}}",
        )
    ),
    re.DOTALL | re.MULTILINE,
)


def without_hidden_parts(text: str) -> str:
    """Return the text less its comments and embedded pictures, whose descriptions stay. Code stays too."""
    if not any(sign in text for sign in ("<!--", ";base64,", "[//]:", "[comment]:")):
        return text
    embedded = {label.casefold() for label in re.findall(_DEFINITION, text, re.MULTILINE)}

    def shown(match: re.Match[str]) -> str:
        if match["comment"]:
            return match[0].partition("<!--")[0] if match[0].endswith("-->") else match[0]
        is_linked = (
            match["reference"] is not None and (match["reference"] or match["alt"]).casefold() not in embedded
        )
        return match[0] if match["code"] or is_linked else match["alt"] or ""

    pieces, done = [], 0
    for start, end in (*code_blocks(text), (len(text), len(text))):
        pieces += [_HIDDEN.sub(shown, text[done:start]), text[start:end]]
        done = end
    return "".join(pieces)
