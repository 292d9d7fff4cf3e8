"""Finds the page headers and footers that a document shows."""

import re
from collections.abc import Iterator
from typing import Literal

from docbeam.transforms.parse.docx.markup import W, is_on
from docbeam.transforms.parse.office.markup import VML, Element, R
from docbeam.transforms.parse.office.package import Package

_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)
_PAGE = "\ufdd1"  # a noncharacter, which stands where a page number was
_PAGE_LABEL = re.compile(
    rf"(?i)(?:\b(?:page|pg\.?|p\.)(?: \w{{1,2}}-)?|페이지|쪽)?[^\w{_PAGE}]{{0,5}}{_PAGE}+"
    rf"(?:\s*(?:of|/)\s*(?:{_PAGE}+|\d+))?(?:\s*(?:쪽|페이지))?[ )\]–—|-]{{0,5}}"
)


def shown_parts(package: Package, root: Element, kind: Literal["header", "footer"]) -> list[str]:
    """Return the parts' names. One for first or even pages counts only where it is switched on."""
    has_even_pages = is_on(package.sibling("settings"), "evenAndOddHeaders")
    parts = []
    for section in root.iter(W + "sectPr"):
        shown = {"first": is_on(section, "titlePg"), "even": has_even_pages}
        for reference in section.iterchildren(f"{W}{kind}Reference"):
            if shown.get(reference.get(W + "type") or "", True):
                parts.append(package.target(package.main, reference.get(R + "id")))
    return list(dict.fromkeys(filter(None, parts)))


def without_page_furniture(header: Element) -> Element:
    """Blank a header's watermark, and mark its page numbers for `without_page_numbers`."""
    for word_art in header.iter(VML + "textpath"):
        word_art.set("string", "")
    for text in _page_number_texts(header):
        text.text = _PAGE
    return header


def without_page_numbers(text: str) -> str:
    return " ".join(_PAGE_LABEL.sub(" ", text).split()).strip(" |")


def _page_number_texts(header: Element) -> Iterator[Element]:
    in_page_field = False
    for element in header.iter(W + "fldSimple", W + "instrText", W + "fldChar", W + "t"):
        if element.tag == W + "fldSimple" and _PAGE_FIELD.match(element.get(W + "instr") or ""):
            yield from element.iter(W + "t")
        elif element.tag == W + "instrText":
            in_page_field = in_page_field or bool(_PAGE_FIELD.match(element.text or ""))
        elif element.get(W + "fldCharType") == "end":
            in_page_field = False
        elif element.tag == W + "t" and in_page_field:
            yield element
