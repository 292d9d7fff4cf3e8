"""Walks WordprocessingML as a reader sees it with every tracked change accepted."""

from collections.abc import Collection, Iterator
from typing import TypeAlias

from docx.oxml.ns import qn
from lxml import etree

Element: TypeAlias = etree._Element

W, M, R, A, C = (qn(f"{prefix}:") for prefix in ("w", "m", "r", "a", "c"))
DIAGRAM = qn("dgm:")
VML = "{urn:schemas-microsoft-com:vml}"
_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"

_NOT_CONTENT = {W + name for name in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "tblPr", "tcPr")}


def content(element: Element, tags: Collection[str]) -> Iterator[Element]:
    """The outermost descendants with one of these tags.

    Every other element is looked through, so content controls, links, smart tags, insertions and
    wrappers that are yet to be invented all give up their text.
    """
    stack: list[Iterator[Element]] = [iter(element)]
    while stack:
        child = next(stack[-1], None)
        if child is None:
            stack.pop()
        elif (tag := child.tag) in tags:
            yield child
        elif tag == _MC + "AlternateContent":
            # The branches say the same thing for different versions of Word.
            yield from next(filter(None, (list(content(branch, tags)) for branch in child)), [])
        elif tag not in _NOT_CONTENT:
            stack.append(iter(child))


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is not None:
            element = next(element.iterchildren(W + name), None)
    return element


def value(element: Element | None, *path: str) -> str | None:
    found = child(element, *path)
    return None if found is None else found.get(W + "val")


def number(text: str | None) -> int | None:
    try:
        return int(text or "") if len(text or "") < 12 else None
    except ValueError:
        return None


def is_on(element: Element | None, *path: str) -> bool:
    found = child(element, *path)
    return found is not None and found.get(W + "val") not in ("0", "false", "off")
