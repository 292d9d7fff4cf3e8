"""The properties of a run that change what its text reads as."""

import re

from msgspec import Struct
from msgspec.structs import replace

from docbeam.transforms.parse.docx.markup import W, is_on
from docbeam.transforms.parse.office.markup import Element, number

WHITE = "FFFFFF"

_HIGHLIGHTS = {"black": "000000", "white": WHITE}
_COLOUR = re.compile("[0-9A-F]{6}")
_MIN_RISE = 6  # half points; text is often moved by less, to line it up


class RunFormat(Struct, frozen=True, gc=False):
    hidden: bool = False
    struck: bool = False
    double_struck: bool = False
    superscript: bool = False
    lifted: bool = False  # raised by its position, with no superscript style
    font: str = ""
    colour: str | None = None
    shading: str | None = None
    highlight: str | None = None

    def overlaid(self, properties: Element | None) -> "RunFormat":
        """Return this format with the given `w:rPr` applied over it."""
        changes: dict[str, object] = {}
        for element in () if properties is None else properties:
            if not (name := _NAMES.get(element.tag)):
                continue
            setting = element.get(_VALUE)
            if name in _SWITCHES:
                changes[_SWITCHES[name]] = is_on(element)
            elif name == "vertAlign":
                changes["superscript"] = setting == "superscript"
            elif name == "position":
                changes["lifted"] = (number(setting) or 0) >= _MIN_RISE
            elif name == "rFonts" and ((font := element.get(_FONT)) or element.get(_THEME_FONT)):
                changes["font"] = font or ""
            elif name == "color":
                changes["colour"] = _colour(setting)
            elif name == "shd":
                changes["shading"] = shading_of(element)
            elif name == "highlight":
                changes["highlight"] = None if setting == "none" else _HIGHLIGHTS.get(setting or "", setting)
        return replace(self, **changes) if changes else self

    def is_invisible(self, background: str | None) -> bool:
        """Whether it is hidden, or has the colour of what is behind it. None is an unknown background."""
        behind = self.highlight or self.shading or background
        # Word turns automatic text white on dark shading, but not on a black highlight.
        colour = self.colour or ("000000" if self.highlight else None)
        return self.hidden or (behind is not None and colour == behind)


_SWITCHES = {"vanish": "hidden", "strike": "struck", "dstrike": "double_struck"}
_NAMES: dict[object, str] = {
    W + name: name for name in (*_SWITCHES, "vertAlign", "position", "rFonts", "color", "shd", "highlight")
}
_VALUE, _FONT, _THEME_FONT = W + "val", W + "ascii", W + "asciiTheme"


def shading_of(shading: Element | None) -> str | None:
    """Return the colour of a `w:shd`, or its pattern's name where it has no single colour."""
    if shading is None:
        return None
    pattern = shading.get(W + "val")
    if pattern == "solid":
        return _colour(shading.get(W + "color")) or pattern
    return _colour(shading.get(W + "fill")) if pattern in (None, "clear", "nil") else pattern


def _colour(text: str | None) -> str | None:
    return text.upper() if text and _COLOUR.fullmatch(text.upper()) else None
