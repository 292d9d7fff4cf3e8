"""Pass 8: marks the title, in each language that has one."""

import re

from docbeam.transforms.parse.pdf.front_matter import is_paper, is_running_text
from docbeam.transforms.parse.pdf.geometry import bounding_box
from docbeam.transforms.parse.pdf.model import Page, Passage
from docbeam.transforms.parse.section_numbers import section_number
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, AFFILIATION, HANGUL, squash

_NO_TITLE = re.compile(
    r"(?i)\W*(?:(?:original|research|review|regular)\s+(?:article|paper)|article|contents"
    r"|table of contents|목\s*차|차\s*례"
    r"|(?:연\s*구\s*)?논\s*문|introduction)\W*$|arxiv:|https?:|(?:journal|proceedings|transactions) o[fn] "
)


def mark_titles(page: Page, pages: list[Page], body_size: float) -> None:
    """The largest type on the page; and in a Korean paper, the largest in the other language too."""
    candidates = [passage for passage in page.passages if _may_be_title(passage, page, body_size)]
    if not is_paper(page):
        candidates = _without_masthead(candidates, page, body_size)
    if not candidates:
        return
    largest = max(passage.size for passage in candidates)
    title = next(passage for passage in candidates if passage.size > 0.93 * largest)
    if not is_paper(page) and not _is_unrivalled(title, page, pages):
        return
    _mark_title(title, page)
    others = [
        passage
        for passage in candidates
        if bool(HANGUL.search(passage.text)) != bool(HANGUL.search(title.text))
        and passage in page.passages
        and len(passage.text.split()) > 2
        and "@" not in passage.text
        and not _is_byline(passage)
    ]
    if others and is_paper(page) and sum(passage.role == "title" for passage in page.passages) == 1:
        _mark_title(max(others, key=lambda passage: passage.size), page)


def _without_masthead(candidates: list[Passage], page: Page, body_size: float) -> list[Passage]:
    """A Korean report's series often has a name in Latin capitals, set larger than the report's own title."""
    has_title = any(HANGUL.search(c.text) and c.size > 1.5 * body_size for c in candidates)
    is_korean = 2 * sum(bool(HANGUL.search(passage.text)) for passage in page.passages) > len(page.passages)
    if not (has_title and is_korean):
        return candidates
    return [c for c in candidates if HANGUL.search(c.text) or not c.text.isupper()]


def _is_byline(passage: Passage) -> bool:
    text = passage.text
    is_spaced_out = HANGUL.search(text) and sum(map(len, text.split())) < 1.7 * len(text.split())
    is_list = sum(map(text.count, ",\t·⋅")) > len(text.split()) / 4
    return bool(is_spaced_out or is_list or (AFFILIATION.match(text) and len(text.split()) < 6))


def _is_unrivalled(title: Passage, page: Page, pages: list[Page]) -> bool:
    """Outside a paper, type that comes after running text, or comes again, is a section's heading."""
    above = (
        passage for passage in page.passages if passage.bottom < title.top and passage.overlap_x(title) > 0
    )
    if any(
        is_running_text(passage) or (passage.kind == "table" and passage.height > 100) for passage in above
    ):
        return False
    return not any(
        passage.kind != "figure"
        and passage.lines
        and abs(passage.size - title.size) < 0.2
        and passage.lines[0].bold == title.lines[0].bold
        and squash(passage.text) not in squash(title.text)
        and (other is not page or not -1 < passage.top - title.top < title.height + 4 * title.size)
        for other in pages[page.number - 1 : page.number + 4]
        for passage in other.passages
    )


def _may_be_title(passage: Passage, page: Page, body_size: float) -> bool:
    if (
        passage.kind not in ("paragraph", "list_item")
        or len(passage.lines) > 5
        or not passage.lines[0].upright
    ):
        return False
    stands_out = passage.size > 1.1 * body_size or (
        passage.lines[0].bold and passage.size > 0.98 * body_size and abs(passage.x - page.width / 2) < 30
    )
    text = passage.text
    number = section_number(text)
    return (
        stands_out
        and passage.top < 0.66 * page.height
        and sum(map(str.isalpha, text)) > 3
        and not text.endswith(("다.", ").", ","))
        and not (
            ABSTRACT_LABEL.match(text) or _NO_TITLE.match(text) or (number and number.scheme != "letter")
        )
    )


def _mark_title(title: Passage, page: Page) -> None:
    """Lines of one title may be set so far apart that each became a passage."""
    title.kind, title.level, title.role = "heading", 1, "title"
    index = page.passages.index(title) + 1
    while index < len(page.passages) and _goes_on(title, more := page.passages[index]):
        title.absorb(more)
        del page.passages[index]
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
        > 3
    ):
        other, title.lines = title.lines[cut:], title.lines[:cut]
        title.bottom = title.lines[-1].bottom
        page.passages.insert(index, Passage(*bounding_box(other).edges, other, "heading", 1, "title"))


def _goes_on(title: Passage, more: Passage) -> bool:
    return (
        more.kind in ("paragraph", "list_item")
        and abs(more.size - title.size) < 0.04 * title.size
        and more.lines[0].bold == title.lines[-1].bold
        and more.y - title.y > 0
        and more.top - title.bottom < 1.6 * title.size
        and bool(HANGUL.search(more.text)) == bool(HANGUL.search(title.text))
        and not (section_number(more.text) or ABSTRACT_LABEL.match(more.text))
    )
