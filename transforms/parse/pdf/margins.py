"""Pass 4: running headers, footers, page numbers and logos leave the flow."""

import re
from collections import Counter, defaultdict

from docbeam.transforms.parse.pdf.geometry import Rect, down, split_at_gaps
from docbeam.transforms.parse.pdf.model import Line, Page
from docbeam.transforms.parse.pdf.patterns import caption_type

_BAND = 0.16  # of the page's height, at the top and at the bottom
_NEARBY_PAGES = 4
_PAGE_NUMBER = re.compile(
    r"(?i)[\W_]*(?:page|p\.)?\s*(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))(?:\s*(?:/|of)\s*\d{1,4})?\s*(?:쪽|페이지)?[^\w.)]*"
)
_DIGITS = re.compile(r"\d+")


def remove_margins(pages: list[Page], body_size: float) -> None:
    outer = [_outer_strips(page) for page in pages]
    seen: dict[str, dict[int, Line]] = defaultdict(dict)
    for page, sides in zip(pages, outer, strict=True):
        for line in (line for side in sides for strip in side for line in strip):
            seen[_key(line)][page.number] = line
    for page, sides in zip(pages, outer, strict=True):
        for side in sides:
            for strip in side:
                running = [line for line in strip if _runs(line, page, seen, body_size, strip is side[0])]
                if not running:
                    break
                # A chapter's name changes too often to repeat, but shares its strip with the page number.
                is_small = all(line.size <= body_size and line.overlap_y(running[0]) > 0 for line in strip)
                page.margins += strip if is_small and _stands_apart(strip, page) else running
        page.margins += [line for line in page.lines if _is_stamp(line, page) and line not in page.margins]
        if len(page.margins) < len(page.lines) or page.grids or _has_only_numbers(page):
            page.lines = [line for line in page.lines if line not in page.margins]
    _remove_logos(pages)


def _outer_strips(page: Page) -> tuple[list[list[Line]], list[list[Line]]]:
    """The strips of text near the top and near the bottom, outermost first."""
    top = min([_BAND * page.height, *(grid.top for grid in page.grids)])
    bottom = max([(1 - _BAND) * page.height, *(grid.bottom for grid in page.grids)])
    upper = [line for line in page.lines if line.bottom < top]
    lower = [line for line in page.lines if line.top > bottom]
    return split_at_gaps(upper, down, -1)[:4], split_at_gaps(lower, down, -1)[::-1][:4]


def _key(line: Line) -> str:
    return "".join(_DIGITS.sub("", line.text).split())


def _runs(
    line: Line, page: Page, seen: dict[str, dict[int, Line]], body_size: float, outermost: bool
) -> bool:
    if _PAGE_NUMBER.fullmatch(line.text):
        return line.size < 1.5 * body_size and _stands_apart([line], page)
    if caption_type(line.text):
        return False
    twins = seen[_key(line)]
    nearby = range(page.number - _NEARBY_PAGES, page.number + _NEARBY_PAGES + 1)
    return any(
        number != page.number
        and (twin := twins.get(number))
        and abs(twin.top - line.top) < line.size
        and abs(twin.size - line.size) < 1
        and _only_the_page_differs(line, twin, page.number - number, body_size)
        for number in nearby
    )


def _only_the_page_differs(line: Line, twin: Line, pages_on: int, body_size: float) -> bool:
    """`Chapter 2` atop one page and `Chapter 3` atop another are headings, and `Item 7` is text."""
    ours, theirs = _DIGITS.findall(line.text[:300]), _DIGITS.findall(twin.text[:300])
    if ours == theirs:
        return True
    steps = {int(a) - int(b) for a, b in zip(ours, theirs, strict=False)}
    counts_pages = steps <= {0, pages_on} or sorted(steps) == sorted({0, 2 * pages_on})
    moved = (
        len(ours) == len(theirs)
        and len(set(ours) ^ set(theirs)) <= 2
        and line.left != twin.left
        and len(ours) > 1
    )
    return (counts_pages or moved) and line.size <= 1.1 * body_size


def _stands_apart(strip: list[Line], page: Page) -> bool:
    first = strip[0]
    return not any(
        line.overlap_y(first) > -0.5 * first.size
        and line.overlap_x(first) > -first.size
        and line not in strip
        for line in page.lines
    )


def _is_stamp(line: Line, page: Page) -> bool:
    """Text that runs up the side of the page, such as a repository's stamp or a chapter tab."""
    return not line.upright and (line.right < 0.075 * page.width or line.left > 0.925 * page.width)


def _has_only_numbers(page: Page) -> bool:
    return all(_PAGE_NUMBER.fullmatch(line.text) for line in page.lines)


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
