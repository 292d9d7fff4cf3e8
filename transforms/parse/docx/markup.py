"""Walks WordprocessingML as a reader sees it with every tracked change accepted."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from docx.oxml import parse_xml
from docx.oxml.ns import qn

from docbeam.transforms.parse.office.archive import FileType
from docbeam.transforms.parse.office.markup import MC, Element

WORD_FILE = FileType("DOCX", "Word", "word/document.xml", parse_xml)
W, M = qn("w:"), qn("m:")

_NOT_CONTENT = {W + name for name in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "tblPr", "tcPr")}


def open_zip(source: Path | BinaryIO) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (
        zipfile.BadZipFile,
        NotImplementedError,
        ValueError,
    ):  # the last two for a damaged version or name
        raise WORD_FILE.damaged() from None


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
        elif tag == MC + "AlternateContent":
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


def is_on(element: Element | None, *path: str) -> bool:
    found = child(element, *path)
    return found is not None and found.get(W + "val") not in ("0", "false", "off")
