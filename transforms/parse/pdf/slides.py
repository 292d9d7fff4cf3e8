"""Tells slides from pages, and finds a slide's title."""

from statistics import median

from docbeam.transforms.parse.pdf.model import Line, Page

_LANDSCAPE = 1.25  # times as wide as high
_MIN_SLIDES = 2
_MIN_SIZE = 0.021  # of the slide's height, for its usual type; a page printed sideways has smaller
_TITLE_BAND = 0.25  # of the slide's height, at the top
_SAME_SIZE = 0.95  # of the largest type


def is_deck(pages: list[Page]) -> bool:
    if len(pages) < _MIN_SLIDES or not all(page.width > _LANDSCAPE * page.height for page in pages):
        return False
    sizes = [line.size / page.height for page in pages for line in page.lines]
    return bool(sizes) and median(sizes) >= _MIN_SIZE


def slide_title(lines: list[Line], page: Page) -> Line | None:
    """Return the first of the largest lines at the top, unless most of the slide's text is larger."""
    top = [
        line
        for line in lines
        if line.upright and line.y < _TITLE_BAND * page.height and any(map(str.isalpha, line.text))
    ]
    if not top:
        return None
    largest = max(line.size for line in top)
    title = min(
        (line for line in top if line.size > _SAME_SIZE * largest),
        key=lambda line: (round(line.top), line.left),
    )
    others = [line for line in lines if line is not title]
    smaller = sum((line.size, line.bold) < (title.size, title.bold) for line in others)
    return title if 2 * smaller >= len(others) else None
