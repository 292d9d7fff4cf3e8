"""The part of a page that a browser shows, as a small tree that knows how much of it is links."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import turbohtml
from turbohtml.cssom import computed_style

from docbeam.schemas.errors import DocumentError, ErrorCode

_DEEPEST = 500  # the parser flattens what is a little deeper, which would bring hidden text out
_CALLS_A_LEVEL = 6
_NEVER_SHOWN = {
    *("head", "title", "script", "style", "template", "noscript", "noembed", "noframes", "datalist", "rp"),
    *("iframe", "object", "embed", "canvas", "audio", "video", "svg", "map", "select"),
}
# What the common frameworks hide by, in style sheets that are not in the file.
_HIDING_CLASSES = {
    *("hidden", "hide", "d-none", "is-hidden", "blind", "screen_out", "sound_only", "headerlink"),
    *("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "mw-editsection"),
}
_ON_WIDE_SCREENS = re.compile(r"(?:d-)?(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table)")
_MEDIA_RULE = re.compile(r"@media([^{};]{0,200})\{((?:[^{}@]*+\{[^{}]*+\})*+)\s*\}")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)")
_RULE = re.compile(r"(?<![^{}])[^{}]*+\{([^{}]*+)\}")
_SHOWING = re.compile(r"(?i)(?<![\w-])(?:display|visibility|white-space|text-indent|left|top)\s*:")
_MOST_MATCHES = 500_000_000  # each selector is tried on each element, and so many take about ten seconds
_OTHER_MEDIA = re.compile(r"(?i)print|speech|max-|prefers|<|\bnot\b")
_FAR_OFF = re.compile(r"-\d{4,}px|-\d{3,}r?em")
_ZERO = re.compile(r"0(?:px|pt|r?em|%)?")


@dataclass(slots=True, eq=False)
class Node:
    tag: str
    element: turbohtml.Element
    children: list["Node | str"] = field(default_factory=list)
    is_block: bool = False  # by the page's own styles
    keeps_spaces: bool = False
    length: int = 0  # of its text, without the space around each piece
    link_length: int = 0
    links: int = 0

    def nodes(self) -> Iterator["Node"]:
        return (child for child in self.children if isinstance(child, Node))

    def descendants(self) -> Iterator["Node"]:
        waiting = [*self.nodes()][::-1]
        while waiting:
            yield (node := waiting.pop())
            waiting += [*node.nodes()][::-1]


def visible_tree(page: turbohtml.Document) -> Node | None:
    body = page.select_one("body")
    if body is None:
        return None
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _CALLS_A_LEVEL * _DEEPEST + 1000))
    sheets = page.select("style")
    for sheet in sheets:
        sheet.set_text("" if _OTHER_MEDIA.search(sheet.attr("media") or "") else _showing_rules(sheet.text))
    selectors = sum(sheet.text.count("{") + sheet.text.count(",") for sheet in sheets)
    if selectors and selectors * len(page.select("*")) > _MOST_MATCHES:
        raise _too_many_styles()
    try:
        return _Reader(body, has_sheets=bool(sheets)).read(body, 0, shows_text=True)
    except (RecursionError, ValueError):  # how the cascade refuses selectors that would take too long
        raise _too_many_styles() from None


def _showing_rules(sheet: str) -> str:
    """The rules that bear on what a wide screen shows. The cascade skips any that stay in a media rule."""
    sheet = _MEDIA_RULE.sub(
        lambda rule: "" if _OTHER_MEDIA.search(rule[1]) else rule[2], _COMMENT.sub("", sheet)
    )
    return _RULE.sub(lambda rule: rule[0] if _SHOWING.search(rule[1]) else "", sheet)


def _too_many_styles() -> DocumentError:
    return DocumentError(
        ErrorCode.LIMIT_EXCEEDED, "The page has too many style rules for its size. Print it to PDF."
    )


class _Reader:
    def __init__(self, body: turbohtml.Element, has_sheets: bool) -> None:
        self._has_sheets, self._page_length = has_sheets, len(body.text)
        # A page that hides its whole body shows it from a script.
        self._honours_visibility = computed_style(body).get("visibility") != "hidden"

    def read(self, element: turbohtml.Element, depth: int, shows_text: bool) -> Node:
        node = Node(element.tag, element)
        for child in element.children:
            if isinstance(child, turbohtml.Text):
                if shows_text:
                    node.children.append(text := child.data)
                    node.length += len(text.strip())
            elif isinstance(child, turbohtml.Element) and (
                found := self._shown(child, depth + 1, shows_text)
            ):
                node.children.append(found)
                node.length += found.length
                node.link_length += found.link_length
                node.links += found.links
        if node.tag == "a" and element.attr("href") is not None:
            node.link_length, node.links = node.length, 1
        return node

    def _shown(self, element: turbohtml.Element, depth: int, shows_text: bool) -> Node | None:
        if depth > _DEEPEST:
            raise DocumentError(
                ErrorCode.LIMIT_EXCEEDED, f"The page nests more than {_DEEPEST} levels deep. Print it to PDF."
            )
        if self._is_hidden(element):
            return None
        display = spaces = ""
        if self._has_sheets or element.attr("style"):
            style = computed_style(element)
            display, spaces, visibility, size, *offsets = (
                (style.get(name) or "").lower()
                for name in (
                    "display",
                    "white-space",
                    "visibility",
                    "font-size",
                    "text-indent",
                    "left",
                    "top",
                )
            )
            if display == "none" or any(map(_FAR_OFF.fullmatch, offsets)):
                return None
            is_invisible = self._honours_visibility and visibility in ("hidden", "collapse")
            # A size of 0 also closes the gaps between boxes, whose own size may be set in another file.
            shows_text = not is_invisible and not (
                _ZERO.fullmatch(size) and "font-size" in (element.attr("style") or "")
            )
        if not shows_text and element.tag in ("img", "input"):
            return None
        node = self.read(element, depth, shows_text)
        node.is_block, node.keeps_spaces = display in ("block", "flex", "grid"), spaces.startswith("pre")
        return node

    def _is_hidden(self, element: turbohtml.Element) -> bool:
        tag, attr = element.tag, element.attr
        if tag in _NEVER_SHOWN or attr("hidden") not in (None, "until-found"):
            return True
        if tag == "dialog" and attr("open") is None:
            return True
        classes = attr("class") or ""
        if not _HIDING_CLASSES.isdisjoint(classes.split()) and not _ON_WIDE_SCREENS.search(classes):
            return self._is_minor(element)
        # A formula's picture is hidden from screen readers, yet is all that is shown.
        return attr("aria-hidden") == "true" and tag != "img" and self._is_minor(element)

    def _is_minor(self, element: turbohtml.Element) -> bool:
        """False for a page's whole content, which is marked so while a dialog is open or a script loads."""
        length = len(element.text)
        return length < 1000 or 2 * length < self._page_length
