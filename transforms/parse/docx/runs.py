"""The text that the pieces of a paragraph show."""

from contextlib import suppress

from docbeam.transforms.parse.docx.equations import equation_text
from docbeam.transforms.parse.docx.markup import M, W, child, content, is_on, value
from docbeam.transforms.parse.notation import CHECKED, UNCHECKED
from docbeam.transforms.parse.office.markup import Element, number
from docbeam.transforms.parse.symbol_fonts import symbol_character, symbol_encoding

_CHARACTERS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
# A field's code is `instrText`, which is not among these; its last result is ordinary text.
TEXT_TAGS = {*_CHARACTERS, W + "t", W + "sym", W + "ruby", W + "checkBox", W + "ddList", M + "oMath"}


def text_of(element: Element, font: str) -> str:
    """Return the text of an element with one of `TEXT_TAGS`, which is set in this font."""
    tag = element.tag
    if tag == W + "t":
        text = element.text or ""
        if (encoding := symbol_encoding(font)) is not None:
            text = "".join(symbol_character(encoding, ord(letter)) for letter in text)
        return text.replace("\xad", "").replace("\n", " ").replace("☑", CHECKED)
    if tag == M + "oMath":
        in_display = (parent := element.getparent()) is not None and parent.tag == M + "oMathPara"
        return f"\n{equation_text(element)}\n" if in_display else equation_text(element)
    if tag == W + "sym":
        return _symbol(element)
    if tag == W + "ruby":
        base, reading = (_plain(child(element, name)) for name in ("rubyBase", "rt"))
        return f"{base}({reading})"
    if tag == W + "checkBox":
        state = "default" if child(element, "checked") is None else "checked"
        return CHECKED if is_on(element, state) else UNCHECKED
    if tag == W + "ddList":
        entries = dict(enumerate(element.iterchildren(W + "listEntry")))
        return value(entries.get(number(value(element, "result")) or 0)) or ""
    return _CHARACTERS[tag]


def is_bold(text: Element, by_style: bool) -> bool:
    properties = child(text.getparent(), "rPr")
    if child(properties, "b") is None:
        return by_style or value(properties, "rStyle") == "Strong"
    return is_on(properties, "b")


def has_sequence_field(paragraph: Element) -> bool:
    fields = paragraph.iter(W + "instrText", W + "fldSimple")
    return any((field.get(W + "instr") or field.text or "").lstrip().startswith("SEQ ") for field in fields)


def _plain(element: Element | None) -> str:
    return "" if element is None else "".join(text.text or "" for text in content(element, {W + "t"}))


def _symbol(element: Element) -> str:
    with suppress(ValueError, OverflowError):
        code = int(element.get(W + "char") or "", 16)
        if code > 0xFF and not 0xE000 <= code <= 0xF8FF:
            return chr(code)
        if (encoding := symbol_encoding(element.get(W + "font") or "")) is not None:
            return symbol_character(encoding, code & 0xFF)
    return " "
