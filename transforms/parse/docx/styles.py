"""What a paragraph is, from its own properties and the styles that it inherits."""

import re
from typing import Literal, NamedTuple

from docbeam.transforms.parse.docx.markup import W, child, is_on, value
from docbeam.transforms.parse.docx.run_format import RunFormat, shading_of
from docbeam.transforms.parse.office.markup import Element, number

Purpose = Literal["body", "title", "caption", "abstract", "contents"]

BODY_OUTLINE = 9  # the outline level of text that is no heading
_LONGEST_CHAIN = 50
_PLAIN = RunFormat()
# Word stores its built-in styles under English names. Other writers use the names that they show.
_HEADING = re.compile(r"(?:heading|제목|개요|見出し|标题|überschrift|titre|título|titolo|заголовок) ?([1-9])")
_PURPOSES: dict[Purpose, str] = {
    "title": r"(?:paper|article|document)? ?title|(?:논문)? ?제목",
    "body": r"subtitle|부제|author|date",  # often based on Title
    "caption": r".*caption|캡션|(?:표|그림) ?제목",
    "abstract": r"abstract(?: ?(?:text|body|title|heading))?|초록|요약",
    "contents": r"toc ?[1-9]|table of figures|목차 ?[1-9]",
}


class Look(NamedTuple):
    outline: int = BODY_OUTLINE
    purpose: Purpose = "body"
    list_id: str | None = None
    list_level: int | None = None
    list_style: str | None = None  # the style that names the list, which the list may tie to a level
    bold: bool = False
    centred: bool = False
    shading: str | None = None
    run: RunFormat = _PLAIN  # what its runs start from

    @property
    def is_heading(self) -> bool:
        return self.outline < BODY_OUTLINE or self.purpose == "title"


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else list(root.iterchildren(W + "style"))
        self._styles = {style.get(W + "styleId"): style for style in styles}
        self._looks: dict[str | None, Look] = {}
        self._run_formats: dict[tuple[RunFormat, str], RunFormat] = {}
        self._base = Look(run=_PLAIN.overlaid(child(root, "docDefaults", "rPrDefault", "rPr")))

    def look(self, properties: Element | None) -> Look:
        return _overlaid(self.of_style(value(properties, "pStyle")), properties)

    def run_format(self, look: Look, properties: Element | None) -> RunFormat:
        """Return the format of a run with this `w:rPr`, in a paragraph with this look."""
        if (style_id := value(properties, "rStyle")) is None:
            return look.run.overlaid(properties)
        if (look.run, style_id) not in self._run_formats:
            styled = look.run
            for link in self._chain(style_id):
                styled = styled.overlaid(child(self._styles.get(link), "rPr"))
            self._run_formats[look.run, style_id] = styled
        return self._run_formats[look.run, style_id].overlaid(properties)

    def of_style(self, style_id: str | None) -> Look:
        if style_id not in self._looks:
            look = self._base
            for link in self._chain(style_id):
                look = self._derived(look, link)
            self._looks[style_id] = look
        return self._looks[style_id]

    def _chain(self, style_id: str | None) -> list[str]:
        """Return the styles that this one is based on, from the first, and then itself."""
        chain: list[str] = []
        while style_id and style_id not in chain and len(chain) < _LONGEST_CHAIN:
            chain.append(style_id)
            style_id = value(self._styles.get(style_id), "basedOn")
        return chain[::-1]

    def _derived(self, look: Look, style_id: str) -> Look:
        style = self._styles.get(style_id)
        name = (value(style, "name") or style_id).casefold()
        if heading := _HEADING.fullmatch(name):
            look = look._replace(outline=int(heading[1]) - 1, purpose="body")
        elif child(style, "pPr", "outlineLvl") is not None:
            look = look._replace(purpose="body")
        for purpose, pattern in _PURPOSES.items():
            if re.fullmatch(pattern, name):
                look = look._replace(outline=BODY_OUTLINE, purpose=purpose)
        if child(style, "rPr", "b") is not None:
            look = look._replace(bold=is_on(style, "rPr", "b"))
        if child(style, "pPr", "numPr") is not None:
            look = look._replace(list_style=style_id)
        return _overlaid(look._replace(run=look.run.overlaid(child(style, "rPr"))), child(style, "pPr"))


def _overlaid(look: Look, properties: Element | None) -> Look:
    if (outline := number(value(properties, "outlineLvl"))) is not None:
        look = look._replace(outline=outline if 0 <= outline < BODY_OUTLINE else BODY_OUTLINE)
    if alignment := value(properties, "jc"):
        look = look._replace(centred=alignment == "center")
    if (shading := child(properties, "shd")) is not None:
        look = look._replace(shading=shading_of(shading))
    if (listing := child(properties, "numPr")) is not None:
        level = number(value(listing, "ilvl"))
        look = look._replace(
            list_id=value(listing, "numId") or look.list_id,
            list_level=look.list_level if level is None else level,
        )
    return look
