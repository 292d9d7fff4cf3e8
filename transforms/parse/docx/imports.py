"""Content that a report generator left for Word to convert on opening (`altChunk`): HTML, MHTML or text."""

import email
import email.policy

import lxml.html
from lxml import etree

from docbeam.schemas.errors import DocumentError, ErrorCode

_BREAKS = ("p", "div", "br", "li", "tr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "dt", "dd")


def imported_lines(part: str, data: bytes) -> list[str]:
    suffix = part.rpartition(".")[2]
    try:
        if suffix in ("mht", "mhtml"):
            page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
            text = _page_text(page.get_content()) if page else None
        elif suffix in ("htm", "html", "xhtml"):
            text = _page_text(data.decode("utf-8-sig"))
        else:
            text = data.decode("utf-8-sig") if suffix == "txt" else None
    except (UnicodeError, LookupError):
        text = None
    if text is None:
        raise DocumentError(
            ErrorCode.PARSE_FAILED,
            "Part of the text is an embedded file that only Word converts. Open it there and save it again.",
        )
    return [line for raw in text.splitlines() if (line := " ".join(raw.split()))]


def _page_text(page: str) -> str:
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root = etree.fromstring(" ".join(page.split()).encode() or b" ", parser)
    if root is None:
        return ""
    etree.strip_elements(root, "head", "script", "style", with_tail=False)
    for element in root.iter(*_BREAKS):
        element.text, element.tail = f"\n{element.text or ''}", f"\n{element.tail or ''}"
    for cell in root.iter("td", "th"):
        if cell.getnext() is not None:
            cell.tail = " | "
    return etree.tostring(root, method="text", encoding="unicode")
