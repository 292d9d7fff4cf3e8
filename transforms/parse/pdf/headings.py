"""Pass 9: headings and their levels, from the outline, the numbering and the type."""

import re
from collections import Counter, defaultdict, deque
from typing import NamedTuple

from msgspec import Struct

from docbeam.transforms.parse.pdf.file import Bookmark
from docbeam.transforms.parse.pdf.front_matter import is_paper
from docbeam.transforms.parse.pdf.model import Line, Page, Passage
from docbeam.transforms.parse.pdf.patterns import without_footnote_marks
from docbeam.transforms.parse.section_numbers import KOREAN_UNITS, SectionNumber, section_number
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, HANGUL, KEYWORDS_LABEL, squash

_USUAL = re.compile(
    r"references?|bibliography|acknowledge?ments?|appendix|appendices|introduction|conclusions?"
    r"|참[고조]문헌|감사의글|사사|부록|서론|결론|저자(?:소개|약력)"
)
_NOT_A_HEADING = re.compile(
    r"(?:Theorem|Lemma|Proposition|Corollary|Definition|Remark|Assumption|Proof|Algorithm|Claim|Example|Input|Output)"
    r"(?:\s+[A-Z]?[\d.]+|\s*[.:(]|$)|.*(?:[=@]|(?:[.·…]\s?){4}|[,;]$|\t\d+$|https?:)"
)
_WORD = re.compile(r"[^\W\d_]{3}|[가-힣一-鿿]\s*[가-힣一-鿿]")
_SENTENCE = re.compile(r"(?:[a-z)\]]{2}|[다음함됨임])\.$|[a-z]{3}\. [A-Z][a-z]* [a-z]")

_LARGER = 1.08  # times the size of the body


class _Style(NamedTuple):
    """Sorts from the least prominent up."""

    size: float
    bold: bool
    roman: bool


class _Candidate(Struct, eq=False):
    passage: Passage
    page_no: int
    number: SectionNumber | None
    style: _Style
    stands_out: bool
    is_spaced: bool  # has more room over it than lines of a paragraph have
    before: Passage | None
    following: Passage | None
    outline_level: int | None = None


def mark_headings(pages: list[Page], front: Page, outline: list[Bookmark], body: Line) -> None:
    candidates = [candidate for page in pages for candidate in _candidates(page, body)]
    candidates = _after_front_matter(candidates, front)
    _match_outline(candidates, outline)
    sure = {*_numbered(candidates), *(candidate for candidate in candidates if candidate.outline_level)}
    sure.update(_unnumbered(candidates, sure, body, is_paper(front)))
    _set_levels([candidate for candidate in candidates if candidate in sure])


def _candidates(page: Page, body: Line) -> list[_Candidate]:
    found = []
    passages = page.passages
    for before, passage, after in zip([None, *passages], passages, [*passages[1:], None], strict=False):
        if passage.kind not in ("paragraph", "list_item") or len(passage.lines) > 3:
            continue
        line, text = passage.lines[0], passage.text
        if len(text) > 160 or not line.upright or line.size < 0.75 * body.size:
            continue
        if not _WORD.search(text) or _NOT_A_HEADING.match(text) or KEYWORDS_LABEL.match(text):
            continue
        is_bold = all(line.bold for line in passage.lines)
        is_larger = all(line.size > _LARGER * body.size for line in passage.lines)
        stands_out = is_larger or (is_bold and not body.bold)
        is_spaced = not before or passage.y < before.y or passage.top - before.bottom > 0.55 * body.size
        style = _Style(round(2 * line.size) / 2, is_bold, not line.italic)
        number = section_number(without_footnote_marks(text, passage.lines))
        found.append(_Candidate(passage, page.number, number, style, stands_out, is_spaced, before, after))
    return found


def _after_front_matter(candidates: list[_Candidate], front: Page) -> list[_Candidate]:
    """Authors' names are set like headings, and so is much of a cover sheet."""
    passages = front.passages
    title = max((index for index, passage in enumerate(passages) if passage.role == "title"), default=None)
    if title is None:
        return candidates
    later = range(title + 1, len(passages))
    abstract = next((index for index in later if ABSTRACT_LABEL.match(passages[index].text)), None)
    first_section = next((index - 1 for index in later if _is_prose(passages[index])), title)
    byline = set(passages[: abstract or first_section])
    return [
        c
        for c in candidates
        if c.page_no >= front.number
        and (c.passage not in byline or (not abstract and c.number and c.stands_out))
    ]


def _is_prose(passage: Passage) -> bool:
    text = passage.text
    return passage.kind == "paragraph" and len(text) > 25 and text[-1] in ".:" and "@" not in text


def _match_outline(candidates: list[_Candidate], outline: list[Bookmark]) -> None:
    by_title: dict[tuple[int | None, str], list[_Candidate]] = defaultdict(list)
    for candidate in candidates if outline else ():
        for page_no in (candidate.page_no, None):
            by_title[page_no, _words_of(candidate.passage.text)].append(candidate)
    for bookmark in outline:
        key = _words_of(bookmark.title)
        # A bookmark may point at the foot of the page before its heading.
        next_page = bookmark.page_no and bookmark.page_no + 1
        matches = by_title[bookmark.page_no, key] or by_title[next_page, key]
        if free := [candidate for candidate in matches[:20] if not candidate.outline_level]:
            max(free, key=lambda candidate: candidate.style).outline_level = bookmark.level


def _words_of(title: str) -> str:
    number = section_number(title)
    return squash(number.words if number and number.words else title)


def _numbered(candidates: list[_Candidate]) -> list[_Candidate]:
    """Numbered lines that stand out; and plain ones, where they carry a sequence of headings on."""
    by_scheme: dict[str, list[tuple[_Candidate, SectionNumber]]] = defaultdict(list)
    for candidate in candidates:
        if candidate.number and _reads_as_title(candidate, candidate.number):
            by_scheme[candidate.number.scheme].append((candidate, candidate.number))
    found = []
    for numbered in by_scheme.values():
        recent = deque([SectionNumber("", (0,), "")], maxlen=3)
        top: _Candidate | None = None  # the latest heading of the first level
        for index, (candidate, number) in enumerate(numbered):
            follows = any(number.follows(earlier) for earlier in recent)
            leads = [later for _, later in numbered[index + 1 : index + 2] if later.follows(number)]
            same_chapter = number.path[0] == recent[-1].path[0]
            if len(number.path) > 1:
                accepted = bool(follows or leads or candidate.stands_out or same_chapter)
            elif _is_list_item(candidate, number):
                accepted = False
            elif candidate.stands_out:
                accepted = bool(follows or leads or candidate.is_spaced)
            else:
                has_subsections = any(len(later.path) > 1 for later in leads) and not same_chapter
                accepted = has_subsections or _is_plain_heading(candidate, number, follows, top)
            if accepted:
                found.append(candidate)
                recent.append(number)
                top = candidate if len(number.path) == 1 else top
    return found


def _reads_as_title(candidate: _Candidate, number: SectionNumber) -> bool:
    words = number.words
    if not words:
        return candidate.stands_out
    in_small_letters = words.split()[0].islower() and words[0].isascii() and not HANGUL.search(words)
    if in_small_letters and not (candidate.style.bold and candidate.is_spaced):
        return False
    is_sentence = _SENTENCE.search(words) and (len(number.path) == 1 or len(words) > 50)
    return bool(_WORD.search(words)) and (candidate.stands_out or not (is_sentence or number.path[0] == 0))


def _is_list_item(candidate: _Candidate, number: SectionNumber) -> bool:
    """A heading has text of its own, so the next number does not come straight before or after it."""
    for neighbour, step in ((candidate.before, -1), (candidate.following, 1)):
        other = section_number(neighbour.text) if neighbour and neighbour.kind != "figure" else None
        if neighbour and other and (other.scheme, other.path) == (number.scheme, (number.path[0] + step,)):
            return (
                abs(neighbour.size - candidate.passage.size) < 0.5
                and neighbour.lines[0].bold == candidate.style.bold
            )
    return False


def _is_plain_heading(
    candidate: _Candidate, number: SectionNumber, follows: bool, top: _Candidate | None
) -> bool:
    """Whether a line of the first level, in the body's own type, is a heading."""
    lines = len(candidate.passage.lines)
    if number.scheme in KOREAN_UNITS or _USUAL.fullmatch(squash(number.words)):
        return lines == 1
    if number.scheme == "bracketed" or lines > 2 or len(number.words) > 70 or (top and top.stands_out):
        return False
    restarts = number.path == (1,) and number.scheme != "decimal"
    return (follows or restarts) and (candidate.is_spaced or top is not None)


def _unnumbered(
    candidates: list[_Candidate], sure: set[_Candidate], body: Line, in_paper: bool
) -> list[_Candidate]:
    """Where numbers or an outline give the structure, bold type alone is only emphasis."""
    plain = [candidate for candidate in candidates if not candidate.number]
    displayed = [c for c in plain if c.stands_out and _looks_like_heading(c, body)]
    if len(sure) >= 3:
        known = {c.style for c in sure if c.outline_level or (c.number and len(c.number.path) == 1)}
        if not in_paper:  # a report may number its chapters, and not the sections in them
            known |= {style for style, count in Counter(c.style for c in displayed).items() if count >= 3}
        displayed = [
            c
            for c in displayed
            if c.passage.size > 1.04 * body.size and (c.style in known or c.passage.size > 1.3 * body.size)
        ]
    return displayed + [candidate for candidate in plain if _has_usual_name(candidate)]


def _has_usual_name(candidate: _Candidate) -> bool:
    text = candidate.passage.text
    return bool(_USUAL.fullmatch(squash(text))) and text[-1] != "." and not text[0].islower()


def _looks_like_heading(candidate: _Candidate, body: Line) -> bool:
    passage, following = candidate.passage, candidate.following
    text = passage.text
    if text[0].islower() or _SENTENCE.search(text) or text.count("\t") > 1:
        return False
    if passage.size > 1.15 * body.size:
        return True
    return (
        candidate.is_spaced
        and len(passage.lines) <= 2
        and len(text) < 100
        and following is not None
        and not following.text[:1].islower()
    )


def _set_levels(headings: list[_Candidate]) -> None:
    """A heading of a kind that is already open closes it. One of a new kind nests under larger type."""
    open_kinds: list[tuple[object, _Candidate]] = []
    for heading in headings:
        number = heading.number
        kind = (number.scheme, len(number.path)) if number else heading.style
        kinds = [kind for kind, _ in open_kinds]
        if heading.outline_level:
            del open_kinds[heading.outline_level - 1 :]
        elif kind in kinds:
            del open_kinds[kinds.index(kind) :]
        elif _has_usual_name(heading) and all(
            other.style.size < heading.style.size + 3 for _, other in open_kinds
        ):
            open_kinds.clear()
        else:
            while open_kinds and not _nests(heading, open_kinds[-1][1]):
                open_kinds.pop()
        open_kinds.append((kind, heading))
        heading.passage.kind, heading.passage.level = "heading", len(open_kinds)


def _nests(inner: _Candidate, outer: _Candidate) -> bool:
    if inner.number and outer.number:
        if inner.number.scheme == outer.number.scheme or len(inner.number.path) > 1:
            return len(inner.number.path) > len(outer.number.path)
        return inner.style.size <= outer.style.size
    return inner.style < outer.style
