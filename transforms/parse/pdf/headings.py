"""Finds headings from the outline, the numbering and the type."""

import re
from collections import Counter, defaultdict, deque

from docbeam.transforms.parse.pdf.file import Bookmark
from docbeam.transforms.parse.pdf.front_matter import cover_pages, is_paper
from docbeam.transforms.parse.pdf.heading_candidates import WORD, Candidate, find_candidates
from docbeam.transforms.parse.pdf.heading_levels import has_usual_name, is_usual_name, set_levels
from docbeam.transforms.parse.pdf.model import Line, Page, Passage
from docbeam.transforms.parse.pdf.patterns import KOREAN_SENTENCE_END, ends_sentence, is_prose_line
from docbeam.transforms.parse.pdf.slides import is_deck, slide_title
from docbeam.transforms.parse.section_numbers import (
    ADDENDA,
    ARTICLE,
    BARE_ARTICLE,
    KOREAN_UNITS,
    SectionNumber,
    section_number,
)
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, HANGUL, squash

_SENTENCE = re.compile(r"(?:[a-z)\]]{2}|[다음함됨임요])\.$|[a-z]{3}\. [A-Z][a-z]* [a-z]")
# Characters.
_SHORTEST_PROSE = 25
_LONGEST_SHORT_SENTENCE = 50
_LONGEST_PLAIN = 70  # of a heading in the body's own size and weight
_LONGEST_BOLD = 100
# Times the size of the body.
_SLIGHTLY_LARGER, _CLEARLY_LARGER, _MUCH_LARGER = 1.04, 1.15, 1.3
_SAME_SIZE = 0.5  # points
_MAX_GAP_BELOW = 3  # type sizes, from a heading to its text
_BYLINE_REACH = 0.1  # of the page's width, beside the title
_ENOUGH_TO_GO_BY = 3  # headings
_MAX_NAMESAKES = 20  # of one bookmark


def mark_headings(pages: list[Page], front: Page, outline: list[Bookmark], body: Line) -> None:
    in_paper, covers = is_paper(front), {page.number for page in cover_pages(pages, front)}
    candidates = [each for each in find_candidates(pages, body, in_paper) if each.page_no not in covers]
    candidates = _after_front_matter(candidates, front)
    if is_deck(pages):
        _mark_slide_headings(pages, candidates, covers)
        return
    _match_outline(candidates, outline)
    sure = {*_numbered(candidates), *(candidate for candidate in candidates if candidate.outline_level)}
    sure.update(_unnumbered(candidates, sure, in_paper), _articles(candidates))
    set_levels([candidate for candidate in candidates if candidate in sure])


def _mark_slide_headings(pages: list[Page], candidates: list[Candidate], covers: set[int]) -> None:
    """Each slide's title is a heading of the first level, and what stands out on the slide lies under it."""
    for page in pages:
        title = slide_title([p.lines[0] for p in page.passages if p.lines and p.kind != "figure"], page)
        for passage in page.passages:
            if (
                title
                and passage.lines[:1] == [title]
                and page.number not in covers
                and passage.kind != "caption"
            ):
                passage.kind, passage.level = "heading", 1
    for candidate in candidates:
        passage, following = candidate.passage, candidate.following
        outranks = (
            following
            and following.lines
            and (passage.size, passage.lines[0].bold) > (following.size, following.lines[0].bold)
        )
        if (
            passage.kind == "paragraph"
            and candidate.stands_out
            and outranks
            and _looks_like_heading(candidate)
        ):
            passage.kind, passage.level = "heading", 2


def _after_front_matter(candidates: list[Candidate], front: Page) -> list[Candidate]:
    """Leave out the authors' names, which are set like headings, and a repository's cover sheet."""
    passages = front.passages
    title = max((index for index, passage in enumerate(passages) if passage.role == "title"), default=None)
    if title is None:
        return candidates
    later = range(title + 1, len(passages))
    abstract = next((index for index in later if ABSTRACT_LABEL.match(passages[index].text)), None)
    first_section = next((index - 1 for index in later if _is_prose(passages[index])), title)
    byline = set(passages[: abstract or first_section])
    if not is_paper(front):  # what stands beside the title, on the other page of a spread, is no byline
        byline = {
            passage for passage in byline if passage.overlap_x(passages[title]) > -_BYLINE_REACH * front.width
        }
    return [
        c
        for c in candidates
        if c.page_no >= front.number
        and (c.passage not in byline or (not abstract and c.number and c.stands_out))
    ]


def _is_prose(passage: Passage) -> bool:
    text = passage.text
    is_text = passage.kind in ("paragraph", "list_item") and len(text) > _SHORTEST_PROSE
    return is_text and text[-1] in ".:" and "@" not in text


def _match_outline(candidates: list[Candidate], outline: list[Bookmark]) -> None:
    by_title: dict[tuple[int | None, str], list[Candidate]] = defaultdict(list)
    for candidate in candidates if outline else ():
        if not _is_long_sentence(candidate.passage.text):
            for page_no in (candidate.page_no, None):
                by_title[page_no, _words_of(candidate.passage.text)].append(candidate)
    for bookmark in outline:
        key = _words_of(bookmark.title)
        # A bookmark may point at the foot of the page before its heading.
        next_page = bookmark.page_no and bookmark.page_no + 1
        matches = by_title[bookmark.page_no, key] or by_title[next_page, key]
        if free := [candidate for candidate in matches[:_MAX_NAMESAKES] if not candidate.outline_level]:
            max(free, key=lambda candidate: candidate.style).outline_level = bookmark.level


def _words_of(title: str) -> str:
    number = section_number(title)
    return squash(number.words if number and number.words else title)


def _is_long_sentence(text: str) -> bool:
    return len(text) > _LONGEST_BOLD and bool(_SENTENCE.search(text))


def _articles(candidates: list[Candidate]) -> list[Candidate]:
    """Return a statute's articles and addenda, but not those in its table of contents."""

    def is_name(passage: Passage | None) -> bool:
        return bool(passage and (ARTICLE.fullmatch(passage.text) or BARE_ARTICLE.match(passage.text)))

    articles = [c for c in candidates if is_name(c.passage) and not is_name(c.following)]
    return articles + [c for c in candidates if articles and ADDENDA.match(c.passage.text)]


def _numbered(candidates: list[Candidate]) -> list[Candidate]:
    """Return numbered lines that stand out; and plain ones, where they carry a sequence of headings on."""
    by_scheme: dict[str, list[tuple[Candidate, SectionNumber]]] = defaultdict(list)
    for candidate in candidates:
        if candidate.number and _reads_as_title(candidate, candidate.number):
            by_scheme[candidate.number.scheme].append((candidate, candidate.number))
    found: list[Candidate] = []
    for numbered in by_scheme.values():
        recent = deque([SectionNumber("", (0,), "")], maxlen=_ENOUGH_TO_GO_BY)
        top: Candidate | None = None  # the latest heading of the first level
        for index, (candidate, number) in enumerate(numbered):
            follows = any(number.follows(earlier) for earlier in recent)
            leads = [
                (other, later) for other, later in numbered[index + 1 : index + 2] if later.follows(number)
            ]
            same_chapter = number.path[0] == recent[-1].path[0]
            if len(number.path) > 1:
                accepted = bool(follows or leads or candidate.stands_out or same_chapter)
            elif _is_list_item(candidate, number):
                accepted = False
            elif candidate.stands_out:
                accepted = bool(follows or leads or candidate.is_spaced)
            else:
                has_subsections = any(len(later.path) > 1 for _, later in leads) and not same_chapter
                peers = [other for other, _ in leads] + found[-1:] * follows
                has_peer = candidate.in_other_face and any(other.face == candidate.face for other in peers)
                accepted = (
                    has_subsections
                    or bool(follows and top and top.stands_out and top.face == candidate.face)
                    or (has_peer and candidate.is_spaced)
                    or _is_plain_heading(candidate, number, follows, top)
                )
            if accepted:
                found.append(candidate)
                recent.append(number)
                top = candidate if len(number.path) == 1 else top
    return found


def _reads_as_title(candidate: Candidate, number: SectionNumber) -> bool:
    words = number.words
    if not words:
        return candidate.stands_out
    in_small_letters = words.split()[0].islower() and words[0].isascii() and not HANGUL.search(words)
    if in_small_letters and not (candidate.style.bold and candidate.is_spaced):
        return False
    if KOREAN_SENTENCE_END.search(words) or _is_long_sentence(words) or _runs_on(candidate):
        return False
    is_sentence = _SENTENCE.search(words) and (len(number.path) == 1 or len(words) > _LONGEST_SHORT_SENTENCE)
    return bool(WORD.search(words)) and (candidate.stands_out or not (is_sentence or number.path[0] == 0))


def _runs_on(candidate: Candidate) -> bool:
    """Whether it is only the bold start of a paragraph, whose text goes on straight under a full line."""
    passage, following = candidate.passage, candidate.following
    last = passage.lines[-1]
    if not following or following.kind != "paragraph" or not 0 < following.top - last.top < 2 * last.size:
        return False
    is_full = is_prose_line(last) and last.right > following.right - last.size
    return (
        is_full
        and len(passage.text) > _LONGEST_SHORT_SENTENCE
        and (len(passage.lines) > 1 or following.text[0].islower())
    )


def _is_list_item(candidate: Candidate, number: SectionNumber) -> bool:
    """Whether the next number comes straight before or after it, though a heading has text of its own."""
    for neighbour, step in ((candidate.before, -1), (candidate.following, 1)):
        other = section_number(neighbour.text) if neighbour and neighbour.kind != "figure" else None
        if neighbour and other and (other.scheme, other.path) == (number.scheme, (number.path[0] + step,)):
            return (
                abs(neighbour.size - candidate.passage.size) < _SAME_SIZE
                and neighbour.lines[0].bold == candidate.style.bold
            )
    return False


def _is_plain_heading(
    candidate: Candidate, number: SectionNumber, follows: bool, top: Candidate | None
) -> bool:
    """Whether a line of the first level, in the body's own type, is a heading."""
    lines = len(candidate.passage.lines)
    if number.scheme in KOREAN_UNITS or number.scheme == "attachment" or is_usual_name(number.words):
        return lines == 1
    if (
        number.scheme == "bracketed"
        or lines > 2
        or len(number.words) > _LONGEST_PLAIN
        or (top and top.stands_out)
    ):
        return False
    restarts = number.path == (1,) and number.scheme != "decimal"
    return (follows or restarts) and (candidate.is_spaced or top is not None)


def _unnumbered(candidates: list[Candidate], sure: set[Candidate], in_paper: bool) -> list[Candidate]:
    """Return the headings that have no number. Where numbers or an outline give the structure, few do."""
    plain = [candidate for candidate in candidates if not candidate.number]
    displayed = [c for c in plain if c.stands_out and _looks_like_heading(c)]
    in_other_face = [c for c in plain if c.in_other_face and not c.stands_out and _heads_text(c)]
    uses = Counter(c.face for c in in_other_face)
    in_other_face = [c for c in in_other_face if uses[c.face] >= 2]
    if len(sure) >= _ENOUGH_TO_GO_BY:
        known = {c.style for c in sure if c.outline_level or (c.number and len(c.number.path) == 1)}
        if not in_paper:  # a report may number its chapters, and not the sections in them
            counts = Counter(c.style for c in displayed)
            known |= {style for style, count in counts.items() if count >= _ENOUGH_TO_GO_BY}
        in_outline = {c.face for c in sure if c.outline_level and not c.number}
        numbers_rule = in_paper and 2 * sum(bool(c.number) for c in sure) > len(sure)
        displayed = [
            c
            for c in displayed
            if (c.passage.size > _SLIGHTLY_LARGER * c.body_size and c.style in known)
            or c.passage.size > _MUCH_LARGER * c.body_size
            or (not numbers_rule and (c.face in in_outline or c.style in known) and _heads_text(c))
        ]
        in_other_face = [] if numbers_rule else in_other_face
    return displayed + in_other_face + [candidate for candidate in plain if has_usual_name(candidate)]


def _looks_like_heading(candidate: Candidate) -> bool:
    passage, following = candidate.passage, candidate.following
    text = passage.text
    if text[0].islower() or _SENTENCE.search(text) or text.count("\t") > 1 or _runs_on(candidate):
        return False
    if passage.size > _CLEARLY_LARGER * candidate.body_size:
        return True
    after_heading = (
        candidate.before is not None and len(candidate.before.lines) == 1 and candidate.before.text.isupper()
    )
    return (
        (candidate.is_spaced or after_heading)
        and len(passage.lines) <= 2
        and len(text) < _LONGEST_BOLD
        and following is not None
        and not following.text[:1].islower()
    )


def _heads_text(candidate: Candidate) -> bool:
    """Whether it is a short line with room above it, and running text or another such line under it."""
    passage, following = candidate.passage, candidate.following
    text = passage.text
    if not following or not following.lines or following.kind not in ("paragraph", "list_item"):
        return False
    is_under = 0 < following.top - passage.top < passage.height + _MAX_GAP_BELOW * passage.size
    is_text = is_prose_line(following.lines[0]) or len(following.lines) == 1
    differs = (following.lines[0].font, following.lines[0].colour) != candidate.face[1:] or text.isupper()
    is_title = (
        len(text) < _LONGEST_PLAIN and not ends_sentence(text) and text[0].isalpha() and ": " not in text
    )
    return (
        is_under
        and is_text
        and differs
        and is_title
        and passage.overlap_x(following) > -passage.width
        and _looks_like_heading(candidate)
    )
