"""Finds the front page, with its byline, small print and abstract."""

import re
from itertools import groupby

from docbeam.transforms.parse.draft import BylinePart, FrontMatter
from docbeam.transforms.parse.pdf.joining import Joiner
from docbeam.transforms.parse.pdf.margins import is_page_number
from docbeam.transforms.parse.pdf.model import Line, Page, Passage
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, HANGUL, KEYWORDS_LABEL, squash

_LONGEST = 1000  # characters of one line or note that metadata is sought in
_LONGEST_NOTE = 250  # characters of small print that is not at the foot of the page
_NOTE_LINES = 3
_FOOT = 0.8  # of the page's height
_FOOTNOTE_SIZE = 0.96  # times that of the body
_SIZE_CHANGE = 0.07  # of the type size
_FRONT_PAGES = 4
_MAX_COVER_LINES = 25
_MIN_PAGES_WITH_COVER = 3
# Words in running text.
_KOREAN_PROSE, _LATIN_PROSE = 12, 25
_LOWER_CASE_SHARE = 0.6
_SENTENCE_END = re.compile(r"(?:\b[a-z]+ [a-z]{3,}|다)\.$")
_COVER_SHEET = re.compile(
    r"researchgate\.net/publication|DBpia|jstor\.org/|kiss\.kstudy|earticle\.net"
    r"|To cite this (?:article|version)"
)


def front_page(pages: list[Page]) -> Page:
    """Return the first page with text, past the cover sheet that a repository puts ahead of a paper."""
    with_text = [page for page in pages[:_FRONT_PAGES] if any(passage.lines for passage in page.passages)]
    if len(with_text) > 1 and not is_paper(with_text[0]):
        lines = [
            *with_text[0].margins,
            *(line for passage in with_text[0].passages for line in passage.all_lines),
        ]
        if any(_COVER_SHEET.search(line.text) for line in lines):
            return with_text[1]
    return with_text[0] if with_text else pages[0]


def is_paper(front: Page) -> bool:
    texts = [passage.text for passage in front.passages]
    return any(map(ABSTRACT_LABEL.match, texts)) or any(map(KEYWORDS_LABEL.match, texts))


def is_cover(page: Page, pages: list[Page]) -> bool:
    """Whether the page has only a few short lines, as the title page of a thesis, a report or a deck has."""
    passages = [passage for passage in page.passages if passage.kind != "figure"]
    if (
        len(pages) < _MIN_PAGES_WITH_COVER
        or sum(len(passage.all_lines) for passage in passages) > _MAX_COVER_LINES
    ):
        return False
    return not any(
        passage.kind in ("table", "list_item", "caption")
        or is_running_text(passage)
        or _SENTENCE_END.search(passage.text)
        for passage in passages
        if not passage.role
    )


def cover_pages(pages: list[Page], front: Page) -> list[Page]:
    """Return the title page, and those after it that print the title again."""
    title = next((squash(passage.text) for passage in front.passages if passage.role == "title"), None)
    if not title or not is_cover(front, pages):
        return []
    later = (page for page in pages[front.number : front.number + _FRONT_PAGES] if is_cover(page, pages))
    return [front, *(page for page in later if any(title in squash(each.text) for each in page.passages))]


def gather_byline(front: Page) -> None:
    """Move up the authors who stand side by side over two columns, and were read as their tops."""
    passages = front.passages
    label = next(
        (index for index, passage in enumerate(passages) if ABSTRACT_LABEL.match(passage.text)), None
    )
    if label is None:
        return
    strays = [
        passage
        for passage in passages[label:]
        if passage.kind == "paragraph"
        and passage.bottom < passages[label].top - passage.size / 2
        and not is_running_text(passage)
    ]
    front.passages = [
        *passages[:label],
        *strays,
        *(passage for passage in passages[label:] if passage not in strays),
    ]


def mark_abstracts(pages: list[Page]) -> None:
    """Mark the text from the word Abstract, in either language, to the keywords or the next heading."""
    found = False
    for page in pages:
        first: Passage | None = None
        inside = False
        for passage in page.passages:
            if passage.kind in ("table", "figure", "caption") or passage.role:
                continue
            label = ABSTRACT_LABEL.match(passage.text)
            if label and not (found and label["summary"]):
                alone = not squash(passage.text[label.end() :])
                found, inside, first = True, True, None if alone else passage
                passage.kind, passage.level = ("heading", 1) if alone else ("paragraph", None)
            elif inside and _ends_abstract(passage, first):
                inside = False
            elif inside and not first:
                first = passage
            if inside:
                passage.role = "abstract"


def _ends_abstract(passage: Passage, first: Passage | None) -> bool:
    if passage.kind == "heading" or KEYWORDS_LABEL.match(passage.text):
        return True
    return first is not None and (
        abs(passage.size - first.lines[-1].size) > _SIZE_CHANGE * passage.size
        or passage.left < first.left - passage.size
        or not passage.y - first.y > 0
        or passage.overlap_x(first) < 0
    )


def read_front_matter(pages: list[Page], front: Page, joiner: Joiner, body_size: float) -> FrontMatter:
    byline: list[BylinePart] = []
    imprint: list[str] = []
    title: Passage | None = None
    for passage in front.passages:
        if passage.role == "title":
            title = passage
        elif passage.role == "abstract" or passage.kind == "heading" or is_running_text(passage):
            title = None
        elif title and passage.kind != "figure":
            for style, lines in groupby(passage.all_lines, _style):
                byline.append(
                    BylinePart([(line.without_marks or line.text)[:_LONGEST] for line in lines], style)
                )
        if passage.lines and not passage.role and passage.kind != "heading":
            is_foot = passage.top > _FOOT * front.height and passage.size < _FOOTNOTE_SIZE * body_size
            if is_foot or (
                len(passage.lines) <= _NOTE_LINES
                and not is_running_text(passage)
                and len(passage.text) < _LONGEST_NOTE
            ):
                imprint.append(joiner.join(passage.lines, passage.kind)[:_LONGEST])
    for page in pages[front.number - 1 : front.number + 2]:
        heads = sorted((line for line in page.margins if not is_page_number(line)), key=lambda line: line.top)
        imprint.append(" ".join(line.text for line in heads)[:_LONGEST])
    for cover in pages[: front.number - 1]:
        imprint += [passage.text for passage in cover.passages if 0 < len(passage.text) < _LONGEST_NOTE]
    return FrontMatter(byline, imprint, front.number, is_cover(front, pages))


def _style(line: Line) -> str:
    return f"{round(line.size)} {line.bold} {line.italic}"


def is_running_text(passage: Passage) -> bool:
    words = passage.text.split()
    if HANGUL.search(passage.text):
        return len(words) > _KOREAN_PROSE and "다." in passage.text
    return len(words) > _LATIN_PROSE and sum(word.islower() for word in words) > _LOWER_CASE_SHARE * len(
        words
    )
