"""Picks out the passages that could be headings, and describes how each stands out from the text."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec import Struct

from docbeam.transforms.parse.pdf.model import Line, Page, Passage
from docbeam.transforms.parse.pdf.patterns import (
    is_article,
    is_math_font,
    is_prose_line,
    without_footnote_marks,
)
from docbeam.transforms.parse.section_numbers import ARTICLE, SectionNumber, section_number
from docbeam.transforms.parse.wording import HANGUL, KEYWORDS_LABEL

WORD = re.compile(r"[^\W\d_]{3}|[가-힣一-鿿]\s*[가-힣一-鿿]")

_NOT_A_HEADING = re.compile(
    r"(?:Theorem|Lemma|Proposition|Corollary|Definition|Remark|Assumption|Proof|Algorithm|Claim|Example|Input|Output)"
    r"(?:\s+[A-Z]?[\d.]+|\s*[.:(]|$)|(?:Figure|Fig\.|Table) \d+ \(|[•●⚫·▪◦ꞏ※*‣–－-]"
    r"|.*(?:[=@]|(?:[.·…]\s?){4}|[,;]$|\t\d+$|https?:|www\.)"
)
_AMENDMENT = re.compile(r"\s*<[^<>]*>$")
_MAX_LINES, _MAX_LENGTH = 3, 160  # the latter in characters
# Times the size of the body.
_SMALLEST, _SMALLEST_IN_OTHER_FONT, _LARGER = 0.75, 0.88, 1.08
_SPACE_ABOVE = 0.55
_BODY_FONT_SHARE = 0.1  # of the letters in running text
_MAX_KOREAN_WORDS, _MAX_SYLLABLES = 11, 36
_MIN_PAGE_PROSE = 6  # lines, for a page to have a body size of its own


class Style(NamedTuple):
    """Sorts from the least prominent up."""

    size: float
    bold: bool
    roman: bool


class Candidate(Struct, eq=False):
    passage: Passage
    page_no: int
    number: SectionNumber | None
    style: Style
    body_size: float  # of the text around it
    stands_out: bool  # by its size or its weight
    in_other_face: bool  # in a font or a colour that the running text does not have
    is_spaced: bool  # has more room over it than lines of a paragraph have
    before: Passage | None
    following: Passage | None
    outline_level: int | None = None

    @property
    def face(self) -> tuple[Style, str, int]:
        return self.style, self.passage.lines[0].font, self.passage.lines[0].colour


def find_candidates(pages: list[Page], body: Line, in_paper: bool) -> list[Candidate]:
    prose = [
        [line for p in page.passages if p.kind != "figure" for line in p.lines if is_prose_line(line)]
        for page in pages
    ]
    letters: Counter[tuple[str, int]] = Counter()
    for line in (line for lines in prose for line in lines):
        letters[line.font, line.colour] += len(line.text)
    faces = {face for face, count in letters.items() if count >= _BODY_FONT_SHARE * letters.total()}
    found = []
    for page, lines in zip(pages, prose, strict=True):
        _split_articles(page)
        # In a brochure or a report, one page may have smaller or larger text than the next.
        sizes = Counter(line.size for line in lines)
        size = sizes.most_common(1)[0][0] if not in_paper and len(lines) >= _MIN_PAGE_PROSE else body.size
        passages = page.passages
        for before, passage, after in zip([None, *passages], passages, [*passages[1:], None], strict=False):
            if not _may_be_heading(passage, size):
                continue
            line = passage.lines[0]
            is_bold = all(each.bold for each in passage.lines)
            is_larger = all(each.size > _LARGER * size for each in passage.lines)
            in_other_face = bool(faces) and all(_is_other_face(each, faces, size) for each in passage.lines)
            is_spaced = (
                not before or passage.y < before.y or passage.top - before.bottom > _SPACE_ABOVE * size
            )
            number = section_number(without_footnote_marks(passage.text, passage.lines))
            style = Style(round(2 * line.size) / 2, is_bold, not line.italic)
            stands_out = is_larger or (is_bold and not body.bold)
            found.append(
                Candidate(
                    passage,
                    page.number,
                    number,
                    style,
                    size,
                    stands_out,
                    in_other_face,
                    is_spaced,
                    before,
                    after,
                )
            )
    return found


def _may_be_heading(passage: Passage, body_size: float) -> bool:
    if passage.kind not in ("paragraph", "list_item") or len(passage.lines) > _MAX_LINES:
        return False
    line, text = passage.lines[0], passage.text
    if len(text) > _MAX_LENGTH or not line.upright or line.size < _SMALLEST * body_size:
        return False
    if not WORD.search(text) or _NOT_A_HEADING.match(text) or KEYWORDS_LABEL.match(text):
        return False
    if len(text.split()) > _MAX_KOREAN_WORDS and len(HANGUL.findall(text)) > _MAX_SYLLABLES:
        return False  # a report's key sentence, which ends in a noun and has no full stop
    number = section_number(text)
    words = _AMENDMENT.sub("", number.words if number and number.words else text)
    is_figure = sum(map(str.isdigit, words)) > sum(map(str.isalpha, words))  # an amount or a date
    return not is_figure and not re.match(r"\W?\d+,\d\d", text)


def _is_other_face(line: Line, faces: set[tuple[str, int]], body_size: float) -> bool:
    is_body_size = line.size > _SMALLEST_IN_OTHER_FONT * body_size
    return is_body_size and (line.font, line.colour) not in faces and not is_math_font(line.font)


def _split_articles(page: Page) -> None:
    """Split off the name that opens a statute's article, which shares a line with its text."""
    passages = []
    for passage in page.passages:
        if passage.kind == "paragraph" and is_article(passage.lines[0].text):
            line = passage.lines[0]
            name = match[0] if (match := ARTICLE.match(line.text)) else line.text
            if rest := line.text[len(name) :].strip():
                head, line.text, line.without_marks = line.part(name), rest, ""
                passages.append(Passage(*head.edges, [head]))
                passage.runs_in = True
        passages.append(passage)
    page.passages = passages
