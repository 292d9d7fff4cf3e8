"""Pass 8: marks the title, and a paper's abstract."""

import re
from itertools import groupby

from docbeam.transforms.parse.draft import BylinePart, FrontMatter
from docbeam.transforms.parse.pdf.geometry import around
from docbeam.transforms.parse.pdf.model import Line, Page, Passage
from docbeam.transforms.parse.pdf.numbering import section_number
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, AFFILIATION, HANGUL, KEYWORDS_LABEL, squash

_COVER_SHEET = re.compile(
    r"researchgate\.net/publication|DBpia|jstor\.org/|kiss\.kstudy|earticle\.net|To cite this (?:article|version)"
)
_NO_TITLE = re.compile(
    r"(?i)\W*(?:(?:original|research|review|regular)\s+(?:article|paper)|article|contents|table of contents|목\s*차|차\s*례"
    r"|(?:연\s*구\s*)?논\s*문|introduction)\W*$|arxiv:|https?:|(?:journal|proceedings|transactions) o[fn] "
)


def front_page(pages: list[Page]) -> Page:
    """The first page with text, past the cover sheet that a repository puts ahead of a paper."""
    with_text = [page for page in pages[:4] if any(passage.lines for passage in page.passages)]
    if len(with_text) > 1 and not any(ABSTRACT_LABEL.match(p.text) for p in with_text[0].passages):
        lines = [
            *with_text[0].margins,
            *(line for passage in with_text[0].passages for line in passage.lines),
        ]
        if any(_COVER_SHEET.search(line.text) for line in lines):
            return with_text[1]
    return with_text[0] if with_text else pages[0]


def mark_titles(page: Page, body_size: float) -> None:
    """The largest type on the page; and in a Korean paper, the largest in the other language too."""
    candidates = [passage for passage in page.passages if _may_be_title(passage, page, body_size)]
    if not candidates:
        return
    largest = max(passage.size for passage in candidates)
    title = next(passage for passage in candidates if passage.size > 0.93 * largest)
    before = page.passages[: page.passages.index(title)]
    korean = bool(HANGUL.search(title.text))
    is_paper = any(ABSTRACT_LABEL.match(passage.text) for passage in page.passages)
    if not is_paper and any(len(passage.text) > 300 and passage.bottom < title.top for passage in before):
        return
    _mark_title(title, page)
    others = [
        passage
        for passage in candidates
        if bool(HANGUL.search(passage.text)) != korean
        and passage in page.passages
        and len(passage.text.split()) > 2
        and not AFFILIATION.match(passage.text)
        and "@" not in passage.text
    ]
    if others and is_paper:
        _mark_title(max(others, key=lambda passage: passage.size), page)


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
        and not (
            ABSTRACT_LABEL.match(text) or _NO_TITLE.match(text) or (number and number.scheme != "letter")
        )
    )


def _mark_title(title: Passage, page: Page) -> None:
    """Lines of one title may be set so far apart that each became a passage."""
    title.kind, title.level, title.role = "heading", 1, "title"
    index = page.passages.index(title) + 1
    while index < len(page.passages) and _goes_on(title, more := page.passages[index]):
        title.lines += more.lines
        title.left, title.top, title.right, title.bottom = around([title, more]).edges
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
        page.passages.insert(index, Passage(*around(other).edges, other, "heading", 1, "title"))


def _goes_on(title: Passage, more: Passage) -> bool:
    return (
        more.kind in ("paragraph", "list_item")
        and abs(more.size - title.size) < 0.04 * title.size
        and more.lines[0].bold == title.lines[-1].bold
        and 0 < more.y - title.y
        and more.top - title.bottom < 1.6 * title.size
        and bool(HANGUL.search(more.text)) == bool(HANGUL.search(title.text))
        and not (section_number(more.text) or ABSTRACT_LABEL.match(more.text))
    )


def mark_abstracts(pages: list[Page]) -> None:
    """From the word Abstract, in either language, to the keywords or the next heading."""
    for page in pages:
        first: Passage | None = None
        inside = False
        for passage in page.passages:
            if passage.kind in ("table", "figure", "caption") or passage.role:
                continue
            if label := ABSTRACT_LABEL.match(passage.text):
                alone = not squash(passage.text[label.end() :])
                inside, first = True, None if alone else passage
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
        abs(passage.size - first.lines[-1].size) > 0.07 * passage.size
        or passage.left < first.left - passage.size
        or not 0 < passage.y - first.y
        or passage.overlap_x(first) < 0
    )


def read_front_matter(pages: list[Page], front: Page, body_size: float) -> FrontMatter:
    byline: list[BylinePart] = []
    imprint: list[str] = []
    title: Passage | None = None
    for passage in front.passages:
        if passage.role == "title":
            title = passage
        elif passage.role == "abstract" or passage.kind == "heading" or _is_running_text(passage):
            title = None
        elif title and passage.kind != "figure":
            cells = passage.grid.cells if passage.grid else []
            for style, lines in groupby(
                passage.lines or [line for cell in cells for line in cell.lines], _style
            ):
                byline.append(BylinePart([line.unmarked or line.text for line in lines], style))
        if passage.lines and not passage.role and passage.kind != "heading":
            is_foot = passage.top > 0.8 * front.height and passage.size < 0.96 * body_size
            if is_foot or (
                len(passage.lines) <= 3 and not _is_running_text(passage) and len(passage.text) < 250
            ):
                imprint.append(passage.text[:1000])
    for page in pages[front.number - 1 : front.number + 2]:
        imprint.append(" ".join(line.text for line in sorted(page.margins, key=lambda line: line.top))[:1000])
    for cover in pages[: front.number - 1]:
        imprint += [passage.text for passage in cover.passages if 0 < len(passage.text) < 250]
    return FrontMatter(byline, imprint, front.number)


def _style(line: Line) -> str:
    return f"{round(line.size)} {line.bold} {line.italic}"


def _is_running_text(passage: Passage) -> bool:
    words = passage.text.split()
    if HANGUL.search(passage.text):
        return len(words) > 12 and "다." in passage.text
    return len(words) > 25 and sum(word.islower() for word in words) > 0.6 * len(words)
