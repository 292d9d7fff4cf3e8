"""Decodes and parses a page as a browser does, without running or fetching anything."""

import re

import turbohtml

from docbeam.schemas.document import ParseWarning
from docbeam.schemas.errors import DocumentError, ErrorCode

_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding=["']([\w-]+)""")
_MOST_UNDECODED = 0.05  # of the characters outside ASCII; boards often cut a title in the middle of one
_PROPERTIES = {
    "title": ("citation_title", "dc.title", "og:title"),
    "author": ("citation_author", "dc.creator", "author"),
    "subject": ("description", "og:description"),
    "keywords": ("keywords",),
    "created": ("citation_publication_date", "article:published_time", "dc.date", "date"),
}


def parse_page(data: bytes, encoding: str) -> tuple[turbohtml.Document, list[ParseWarning]]:
    """A byte order mark or a declared charset decides the encoding, and `encoding` if there is neither."""
    declared = _XML_DECLARATION.match(data)
    try:
        page = turbohtml.parse(data, encoding=declared and declared[1].decode(), positions=False)
        if page.encoding_confidence != "certain":
            page = turbohtml.parse(data.decode(encoding), positions=False)
    except (UnicodeError, LookupError):
        raise DocumentError(
            ErrorCode.TEXT_DECODE_FAILED,
            f"The page declares no known charset, and is not valid {encoding}. Save it as UTF-8, "
            "or name its encoding, such as --set parse.encoding=cp949.",
        ) from None
    text = page.text
    if not (undecoded := text.count("\ufffd")):
        return page, []
    if undecoded > max(3, _MOST_UNDECODED * (len(text) - len(text.encode("ascii", "ignore")))):
        raise DocumentError(
            ErrorCode.TEXT_DECODE_FAILED,
            "The page is not in the charset that it declares. Correct its <meta charset>, or save it again.",
        )
    return page, [
        ParseWarning("CHARACTERS_UNREAD", f"{undecoded} characters are damaged, and read as \ufffd.")
    ]


def properties_of(page: turbohtml.Document) -> dict[str, str]:
    stated: dict[str, list[str]] = {}
    for meta in page.select("meta[content]"):
        name = meta.attr("name") or meta.attr("property") or ""
        stated.setdefault(name.lower(), []).append(meta.attr("content") or "")
    found = {}
    for key, names in _PROPERTIES.items():
        values = next((stated[name] for name in names if name in stated), [""])
        found[key] = "; ".join(values) if key == "author" else values[0]
    if not found["title"] and (title := page.select_one("head > title")):
        found["title"] = title.text
    return {key: text.strip() for key, text in found.items() if text.strip()}
