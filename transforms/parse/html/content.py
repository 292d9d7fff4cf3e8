"""Takes a page's navigation, banners and footers away from its main content."""

import re

from docbeam.transforms.parse.html.visible import Node

_NAVIGATION_ROLES = {"navigation", "search", "menu", "menubar", "toolbar", "doc-toc", "dialog", "alertdialog"}
_AROUND_TAGS = {"header", "footer", "aside"}
_AROUND_ROLES = {"banner", "contentinfo", "complementary"}
_CONTAINERS = {"div", "ul", "ol", "dl", "section", "table", "td", "form", "center", "p", "menu"}
# Words in a class or an id. The first kind counts only where the element is mostly links.
_LINK_NAMES = re.compile(
    r"(?:^|[\s_-])(?:(?:top|main|sub|site)?(?:nav|navi|navbar|navigation|menu)|navbox|toc|quickview|[gls]nb|breadcrumbs?"
    r"|pager|paging|pagination|share|sharing|social|sns|related|tags|catlinks|skip|(?:top|bottom)lang|toolbar)(?:$|[\s_\d-])"
)
_AROUND_NAMES = re.compile(
    r"(?:^|[\s_-])(?:header|footer|foot|masthead|sidebar|side|aside|banner|ads?|advert\w*|cookies?|consent|popup|modal"
    r"|login|search|subscribe|newsletter|copyright|comments?)(?:$|[\s_\d-])"
)
_PART_OF_CONTENT = re.compile(
    r"(?:post|article|entry|view|board|bbs|section|card|panel|table|content|doc|chapter)[_-]+(?:header|foot|side)"
)
_HEADINGS = ("h1", "h2", "h3", "h4")
_LONGEST_NAVIGATION = 2000  # characters outside links
_CORE_SHARE = 0.6  # of the text outside links
_MAIN_SHARE = 0.25


def main_content(body: Node) -> Node:
    """The body, changed to hold only the main content and the page's first heading."""
    nodes = list(body.descendants())
    title = next((node for node in nodes if node.tag == "h1" and node.length > node.link_length), None)
    if main := _declared_main(body, nodes):
        _prune(main, set(), is_inside=True)
        has_title = any(node.tag == "h1" for node in main.descendants())
        body.children = [main] if has_title or title is None else [title, main]
    else:
        path = _path_to_core(body)
        is_index = 10 * _prose(body) < body.length  # its links are all that it has
        _prune(body, {*path}, is_inside=is_index, core=path[-1] if len(path) > 1 else None)
        if title and not any(node.tag == "h1" for node in body.descendants()):
            body.children.insert(0, title)
    return body


def _prose(node: Node) -> int:
    return node.length - node.link_length


def _declared_main(body: Node, nodes: list[Node]) -> Node | None:
    """What the page itself calls its content, unless that leaves out most of the prose."""
    for found in (
        [node for node in nodes if node.tag == "main" or node.element.attr("role") == "main"],
        [node for node in nodes if node.tag == "article"],
    ):
        largest = max(found, key=_prose, default=None)
        if largest is None or not largest.length or _prose(largest) < _MAIN_SHARE * _prose(body):
            continue
        inner = set(largest.descendants())
        others = sum(_prose(node) for node in found if node is not largest and node not in inner)
        is_main = largest.tag != "article"
        if is_main or (_prose(largest) >= _CORE_SHARE * _prose(body) and others < 0.1 * _prose(largest)):
            return largest
    return None


def _path_to_core(body: Node) -> list[Node]:
    """Down to the innermost element that holds most of the prose."""
    path = [body]
    while inner := next(
        (node for node in path[-1].nodes() if _prose(node) > _CORE_SHARE * _prose(body)), None
    ):
        path.append(inner)
    return path


def _prune(node: Node, kept: set[Node], is_inside: bool, core: Node | None = None) -> None:
    """What is `kept` holds the core, so is no navigation. Inside the core, lists of links are content."""
    children = []
    for child in node.children:
        if isinstance(child, Node):
            if _is_navigation(child) or (child not in kept and _is_boilerplate(child, is_inside)):
                continue
            # A table of data may well have links for its cells.
            if child.tag != "table" or child in kept or not _has_header_cells(child):
                _prune(child, kept, is_inside or child is core or child.tag == "article", core)
        children.append(child)
    node.children = children


def _is_navigation(node: Node) -> bool:
    # A <nav> that is never closed holds the rest of the page.
    is_marked = node.tag in ("nav", "search") or node.element.attr("role") in _NAVIGATION_ROLES
    return is_marked and _prose(node) < _LONGEST_NAVIGATION


def _is_boilerplate(node: Node, is_inside: bool) -> bool:
    attr = node.element.attr
    role = attr("role")
    if node.tag in ("button", "textarea"):  # an accordion's heading is a button too
        return attr("aria-expanded") is None or not is_inside
    if node.tag == "a" and not node.length:
        return _is_icon_link(node)
    is_around = node.tag in _AROUND_TAGS or role in _AROUND_ROLES
    if not (is_around or node.tag in _CONTAINERS):
        return False
    names = f"{attr('class') or ''} {attr('id') or ''}".lower()
    is_links = node.links > 0 and 2 * node.link_length >= node.length
    is_menu = node.links >= 3 and node.link_length >= 0.8 * node.length and not _has_header_cells(node)
    if is_links and (is_around or _LINK_NAMES.search(names)):
        return not _has_heading(node, "h1")
    if (is_menu and _is_contents(node)) or (is_links and "footer" in names.split()):
        return True
    if is_inside:
        return False
    if is_around or (_AROUND_NAMES.search(names) and not _PART_OF_CONTENT.search(names)):
        # A header may be that of a section.
        return not _has_heading(node, *(_HEADINGS if node.tag == "header" or "header" in names else ["h1"]))
    return is_menu and node.tag != "p"


def _is_icon_link(link: Node) -> bool:
    """Such as an arrow to the top, or a logo. A figure that links to its larger copy has more to say."""
    texts = [each.element.attr("alt") or "" for each in link.descendants() if each.tag == "img"]
    is_jump = (link.element.attr("href") or "").startswith("#")
    return is_jump or (link.links > 0 and all(text and text.isascii() and " " not in text for text in texts))


def _is_contents(menu: Node) -> bool:
    """Whether it only links to places on the page."""
    links = (each.element.attr("href") or "#" for each in menu.descendants() if each.tag == "a")
    return all(address.startswith("#") for address in links) and not _has_heading(
        menu, *_HEADINGS, linked=True
    )


def _has_heading(node: Node, *tags: str, linked: bool = False) -> bool:
    return any(each.tag in tags and (linked or _prose(each)) for each in node.descendants())


def _has_header_cells(node: Node) -> bool:
    rows = [row for section in node.nodes() for row in section.nodes()][:2] if node.tag == "table" else []
    return any(cell.tag == "th" for row in rows for cell in row.nodes())
