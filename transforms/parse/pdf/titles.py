"""Marks the title, in each language that has one."""

import re

from docbeam.transforms.parse.metadata.people import names_in
from docbeam.transforms.parse.pdf.front_matter import is_cover, is_paper, is_running_text
from docbeam.transforms.parse.pdf.geometry import bounding_box
from docbeam.transforms.parse.pdf.model import Line, Page, Passage
from docbeam.transforms.parse.section_numbers import section_number
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, AFFILIATION, HANGUL, squash

_NO_TITLE = re.compile(
    r"(?i)\W*(?:(?:original|research|review|regular)\s+(?:article|paper)|article|contents"
    r"|table of contents|목\s*차|차\s*례"
    r"|(?:연\s*구\s*)?논\s*문|introduction)\W*$|arxiv:|https?:|(?:journal|proceedings|transactions) o[fn] "
)
# Times the size of the body.
_BODY_SIZE, _LARGER, _MUCH_LARGER = 0.98, 1.1, 1.5
_NEARLY_LARGEST = 0.93  # of the largest type
_SAME_SIZE = 0.04  # of the title's
_SAME_STYLE, _CENTRED, _TALL_TABLE = 0.2, 30, 100  # points
_LINE_GAP, _SUBTITLE_GAP = 1.6, 4  # type sizes
_TITLE_BAND = 0.66  # of the page's height
_MAX_LINES = 5
_MIN_LETTERS, _MIN_WORDS, _MIN_WORDS_IN_ONE_BLOCK, _MAX_AFFILIATION_WORDS = 4, 3, 4, 5
_SPACED_OUT = 1.7  # syllables a word
_RIVAL_PAGES = 4


def mark_titles(page: Page, pages: list[Page], body_size: float) -> None:
    """Mark the largest type on the page; and in a paper or on a cover, that in the other language too."""
    candidates = [passage for passage in page.passages if _may_be_title(passage, page, body_size)]
    if not is_paper(page):
        candidates = _without_masthead(candidates, page, body_size)
    if not candidates:
        return
    largest = max(passage.size for passage in candidates)
    title = next(passage for passage in candidates if passage.size > _NEARLY_LARGEST * largest)
    if not is_paper(page) and not _is_unrivalled(title, page, pages):
        return
    _mark_title(title, page)
    others = [
        passage
        for passage in candidates
        if bool(HANGUL.search(passage.text)) != bool(HANGUL.search(title.text))
        and passage in page.passages
        and len(passage.text.split()) >= _MIN_WORDS
        and "@" not in passage.text
        and not _is_byline(passage)
    ]
    if not is_paper(page):  # on a cover, words in the other language that are no title name its publisher
        following = page.passages[page.passages.index(title) + 1 :][:1] if is_cover(page, pages) else []
        others = [
            passage for passage in others if passage in following and not AFFILIATION.match(passage.text)
        ]
    if others and sum(passage.role == "title" for passage in page.passages) == 1:
        _mark_title(max(others, key=lambda passage: passage.size), page)


def _without_masthead(candidates: list[Passage], page: Page, body_size: float) -> list[Passage]:
    """Leave out the name of a Korean report's series, which is often in large Latin capitals."""
    has_title = any(HANGUL.search(c.text) and c.size > _MUCH_LARGER * body_size for c in candidates)
    is_korean = 2 * sum(bool(HANGUL.search(passage.text)) for passage in page.passages) > len(page.passages)
    if not (has_title and is_korean):
        return candidates
    return [c for c in candidates if HANGUL.search(c.text) or not c.text.isupper()]


def _is_byline(passage: Passage) -> bool:
    text = passage.text
    is_spaced_out = HANGUL.search(text) and sum(map(len, text.split())) < _SPACED_OUT * len(text.split())
    is_list = sum(map(text.count, ",\t·⋅")) > len(text.split()) / 4
    return bool(
        is_spaced_out or is_list or (AFFILIATION.match(text) and len(text.split()) <= _MAX_AFFILIATION_WORDS)
    )


def _is_unrivalled(title: Passage, page: Page, pages: list[Page]) -> bool:
    """Whether no running text is above it and its type does not come again, as a section heading's does."""
    above = (
        passage for passage in page.passages if passage.bottom < title.top and passage.overlap_x(title) > 0
    )
    if any(
        is_running_text(passage) or (passage.kind == "table" and passage.height > _TALL_TABLE)
        for passage in above
    ):
        return False
    # In a set of forms or a deck, later pages have titles of their own in the same type.
    is_centred = abs(title.x - page.width / 2) < _CENTRED and title.width < _TITLE_BAND * page.width
    heads_page = is_cover(page, pages) or (is_centred and title is page.passages[0])
    return not any(
        passage.kind != "figure"
        and passage.lines
        and abs(passage.size - title.size) < _SAME_STYLE
        and passage.lines[0].bold == title.lines[0].bold
        and squash(passage.text) not in squash(title.text)
        and (
            other is not page or not -1 < passage.top - title.top < title.height + _SUBTITLE_GAP * title.size
        )
        for other in ([page] if heads_page else pages[page.number - 1 : page.number + _RIVAL_PAGES])
        for passage in other.passages
    )


def _may_be_title(passage: Passage, page: Page, body_size: float) -> bool:
    if (
        passage.kind not in ("paragraph", "list_item")
        or len(passage.lines) > _MAX_LINES
        or not passage.lines[0].upright
    ):
        return False
    stands_out = passage.size > _LARGER * body_size or (
        passage.lines[0].bold
        and passage.size > _BODY_SIZE * body_size
        and abs(passage.x - page.width / 2) < _CENTRED
    )
    text = passage.text
    number = section_number(text)
    return (
        stands_out
        and passage.top < _TITLE_BAND * page.height
        and sum(map(str.isalpha, text)) >= _MIN_LETTERS
        and not text.endswith(("다.", ").", ","))
        and not (
            ABSTRACT_LABEL.match(text) or _NO_TITLE.match(text) or (number and number.scheme != "letter")
        )
    )


def _mark_title(title: Passage, page: Page) -> None:
    """Mark the title, with any lines of it that are set so far apart that each became a passage."""
    title.kind, title.level, title.role = "heading", 1, "title"
    index = page.passages.index(title) + 1
    while index < len(page.passages) and _goes_on(title, more := page.passages[index]):
        title.absorb(more)
        del page.passages[index]
    if cut := next((n for n, line in enumerate(title.lines) if n and _lists_authors(line)), 0):
        byline, title.lines = title.lines[cut:], title.lines[:cut]
        title.bottom = title.lines[-1].bottom
        page.passages.insert(index, Passage(*bounding_box(byline).edges, byline))
    korean = [bool(HANGUL.search(line.text)) for line in title.lines]
    cut = next(
        (n for n in range(1, len(korean)) if len(set(korean[n:])) == 1 and korean[n] != korean[n - 1]), 0
    )
    if (
        cut
        and min(
            len(" ".join(line.text for line in part).split())
            for part in (title.lines[:cut], title.lines[cut:])
        )
        >= _MIN_WORDS_IN_ONE_BLOCK
    ):
        other, title.lines = title.lines[cut:], title.lines[:cut]
        title.bottom = title.lines[-1].bottom
        page.passages.insert(index, Passage(*bounding_box(other).edges, other, "heading", 1, "title"))


def _lists_authors(line: Line) -> bool:
    """Whether the line is a list of names. Two capitalised words may be anything, unless they carry marks."""
    names = names_in(line.without_marks or line.text)
    is_marked = bool(line.without_marks) or "*" in line.text
    is_korean_list = bool(HANGUL.search(line.text)) and bool(re.search("[,·⋅ㆍ]", line.text))
    fills_line = len(squash("".join(names))) == sum(map(str.isalpha, line.without_marks or line.text))
    return fills_line and len(names) >= 2 and (is_marked or is_korean_list)


def _goes_on(title: Passage, more: Passage) -> bool:
    return (
        more.kind in ("paragraph", "list_item")
        and abs(more.size - title.size) < _SAME_SIZE * title.size
        and more.lines[0].bold == title.lines[-1].bold
        and more.y - title.y > 0
        and more.top - title.bottom < _LINE_GAP * title.size
        and bool(HANGUL.search(more.text)) == bool(HANGUL.search(title.text))
        and not (section_number(more.text) or ABSTRACT_LABEL.match(more.text))
    )
