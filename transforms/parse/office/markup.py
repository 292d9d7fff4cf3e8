"""The XML namespaces that Word, PowerPoint and Excel share."""

from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

_OOXML = "{http://schemas.openxmlformats.org/"
A = _OOXML + "drawingml/2006/main}"
C = _OOXML + "drawingml/2006/chart}"
DIAGRAM = _OOXML + "drawingml/2006/diagram}"
R = _OOXML + "officeDocument/2006/relationships}"
MC = _OOXML + "markup-compatibility/2006}"
VML = "{urn:schemas-microsoft-com:vml}"


def number(text: str | None) -> int | None:
    """An attribute's value as an integer, or None if it is not one or is absurdly long."""
    try:
        return int(text or "") if len(text or "") < 12 else None
    except ValueError:
        return None


def is_true(text: str | None) -> bool:
    return text in ("1", "true")
