"""Removes running headers, footers, page numbers and logos."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import Rect, y_range
from docbeam.transforms.parse.pdf.model import Line, Page
from docbeam.transforms.parse.pdf.patterns import caption_start
from docbeam.transforms.parse.pdf.slides import is_deck, slide_title

_BAND = 0.16  # of the page's height, at the top and at the bottom
_EDGE = 0.08  # of the height, within which body text seldom starts
_SIDE = 0.075  # of the page's width
_WHITE = 0.7  # of the type size
# Times the size of the body.
_SMALL_PRINT, _NUMBERED_HEAD, _LARGEST_PAGE_NUMBER = 0.95, 1.1, 1.5
_COPIED_SHARE = 0.6  # of a page's lines
_TEMPLATE_SHARE, _MIN_TEMPLATE_USES = 0.8, 5  # of the slides; a title on so many is the deck's own
_MAX_STRIPS = 4
_LONGEST_HEAD = 300  # characters
_FEW_LINES = 8
_NEARBY_PAGES = 4
_PAGE_NUMBER = re.compile(
    r"(?i)[\W_]*(?:page|p\.)?\s*(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))(?:\s*(?:/|of)\s*\d{1,4})?\s*(?:쪽|페이지)?[^\w.)]*"
)
_BESIDE_PAGE_NUMBER = re.compile(r"\t\d{1,3}$")
_DIGITS = re.compile(r"\d+")

Seen = dict[str, dict[int, Line]]  # the outer lines, by their words and their page


def remove_margins(pages: list[Page], body_size: float) -> None:
    outer = [_outer_strips(page) for page in pages]
    seen: Seen = defaultdict(dict)
    for page, sides in zip(pages, outer, strict=True):
        for line in (line for side in sides for strip in side for line in strip):
            seen[_key(line)][page.number] = line
    for page, sides in zip(pages, outer, strict=True):
        page.margins = [line for side in sides for line in _running_lines(side, page, seen, body_size)]
        if _is_copy(page, pages):  # everything repeats, so only the very edge can be told for a margin
            page.margins = [line for line in page.margins if is_at_edge(line, page) or is_page_number(line)]
        page.margins += [line for line in page.lines if _is_stamp(line, page) and line not in page.margins]
    if is_deck(pages):
        least = max(_TEMPLATE_SHARE * len(pages), _MIN_TEMPLATE_USES)
        for page in pages:
            title = slide_title(page.lines, page)
            if title and title in page.margins and len(seen[_key(title)]) < least:
                page.margins.remove(title)
    # Where most pages would be left bare, their text only looks like a header.
    bare = [page for page in pages if 0 < len(page.lines) == len(page.margins) and not page.grids]
    if 2 * len(bare) >= sum(bool(page.lines) for page in pages):
        for page in bare:
            page.margins = []
    for page in pages:
        page.lines = [line for line in page.lines if line not in page.margins]
    _remove_logos(pages)


def _is_copy(page: Page, pages: list[Page]) -> bool:
    """Whether the page is much the same as one beside it, as the pages of a batch of forms are."""
    beside = (other for other in pages[max(page.number - 2, 0) : page.number + 1] if other is not page)
    theirs = {line.text for other in beside for line in other.lines}
    body = [line.text for line in page.lines if line not in page.margins]
    return len(body) >= _FEW_LINES and sum(map(theirs.__contains__, body)) > _COPIED_SHARE * len(body)


def _running_lines(strips: list[list[Line]], page: Page, seen: Seen, body_size: float) -> list[Line]:
    """Return the lines that repeat, from the edge inwards, as far as white space parts them from the rest."""
    found: list[Line] = []
    parted = 0
    for strip in strips:
        running = [line for line in strip if _is_running(line, page, seen, body_size)]
        if not running:
            break
        # A chapter's name changes too often to repeat, but shares its strip with the page number.
        is_small = all(line.size <= body_size and line.overlap_y(running[0]) > 0 for line in strip)
        found += strip if is_small and _stands_apart(strip, page) else running
        if _stands_apart(found, page) or all(
            is_at_edge(line, page) and line.size < _SMALL_PRINT * body_size for line in found
        ):
            parted = len(found)
    return found[:parted]


def _outer_strips(page: Page) -> tuple[list[list[Line]], list[list[Line]]]:
    """Return the strips of text near the top and near the bottom, outermost first."""
    top = min([_BAND * page.height, *(grid.top for grid in page.grids)])
    bottom = max([(1 - _BAND) * page.height, *(grid.bottom for grid in page.grids)])
    upper = [line for line in page.lines if line.bottom < top]
    lower = [line for line in page.lines if line.top > bottom]
    return split_at_gaps(upper, y_range, -1)[:_MAX_STRIPS], split_at_gaps(lower, y_range, -1)[::-1][
        :_MAX_STRIPS
    ]


def _key(line: Line) -> str:
    return "".join(_DIGITS.sub("", line.text).split())


def _is_running(line: Line, page: Page, seen: Seen, body_size: float) -> bool:
    if is_page_number(line):
        return line.size < _LARGEST_PAGE_NUMBER * body_size
    at_edge = is_at_edge(line, page)
    if caption_start(line.text) or (not at_edge and line.size >= body_size and len(page.lines) < _FEW_LINES):
        return False
    if at_edge and line.size <= body_size and _BESIDE_PAGE_NUMBER.search(line.text):
        return True
    twins = seen[_key(line)]
    return any(
        (twin := twins.get(page.number - pages_on))
        and abs(twin.top - line.top) < line.size
        and abs(twin.size - line.size) < 1
        and _only_the_page_differs(line, twin, pages_on, body_size)
        for pages_on in range(-_NEARBY_PAGES, _NEARBY_PAGES + 1)
        if pages_on
    )


def is_page_number(line: Line) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(line.text))


def is_at_edge(line: Line, page: Page) -> bool:
    return min(line.bottom, page.height - line.top) < _EDGE * page.height


def _only_the_page_differs(line: Line, twin: Line, pages_on: int, body_size: float) -> bool:
    """`Chapter 2` atop one page and `Chapter 3` atop the next are headings, as their size shows."""
    ours, theirs = _DIGITS.findall(line.text[:_LONGEST_HEAD]), _DIGITS.findall(twin.text[:_LONGEST_HEAD])
    steps = {int(a) - int(b) for a, b in zip(ours, theirs, strict=False)} - {0}
    # A spread holds two printed pages.
    return not steps or (steps in ({pages_on}, {2 * pages_on}) and line.size <= _NUMBERED_HEAD * body_size)


def _stands_apart(lines: list[Line], page: Page) -> bool:
    for line in lines:
        top, bottom = line.top - _WHITE * line.size, line.bottom + _WHITE * line.size
        near = [other for other in page.lines if other.top < bottom and other.bottom > top]
        if any(other.overlap_x(line) > -line.size and other not in lines for other in near):
            return False
    return True


def _is_stamp(line: Line, page: Page) -> bool:
    """Whether it runs up the side of the page, such as a repository's stamp or a chapter tab."""
    return not line.upright and (line.right < _SIDE * page.width or line.left > (1 - _SIDE) * page.width)


def _remove_logos(pages: list[Page]) -> None:
    def place(rect: Rect) -> tuple[int, ...]:
        return tuple(round(edge) for edge in rect.edges)

    counts = Counter(place(drawing) for page in pages for drawing in page.drawings)
    for page in pages:
        page.drawings = [
            drawing
            for drawing in page.drawings
            if counts[place(drawing)] < 2
            or (drawing.bottom > _BAND * page.height and drawing.top < (1 - _BAND) * page.height)
        ]
