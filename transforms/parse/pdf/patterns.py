"""Wordings that more than one pass looks for."""

import re
from functools import lru_cache

from docbeam.schemas.document import AssetType
from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.section_numbers import ARTICLE, BARE_ARTICLE
from docbeam.transforms.parse.wording import HANGUL, caption_type

BULLET = re.compile(r"[•‣∙·ꞏ⚫▪▫◦●○◎■□◆◇▶▷►▸➢➤✓✔❍❏ㅇ※⦁∘](?!$)|[-–—*∗o]\s")
ENUMERATOR = re.compile(
    r"(?:\(?(?:\d{1,2}|[a-z가나다라마바사아자차]|[ivx]{1,4})[.)]|\[\d{1,3}\])\s|[①-⑳㉠-㉭➀-➉❶-❿]"
)
KOREAN_SENTENCE_END = re.compile(r"다\.(?:\s|$)")  # or the third item of a list

_PROSE_WIDTH = 14  # type sizes
_PROSE_SPACES = 4
_MATH_FONT = re.compile(r"(?i)cmmi|cmsy|cmex|math|msbm|txmi|txsy|mtmi|mtsy|hwpeq")

# Hangul's word processor hides the anchor of a first-page footnote ahead of a heading: `1)1. 서론`.
_HIDDEN_ANCHOR = re.compile(r"^(?:\d\)|\[\d\])(?=\d\.|[Ⅰ-Ⅻ])")


@lru_cache(maxsize=1024)
def is_math_font(name: str) -> bool:
    return bool(_MATH_FONT.search(name))


def is_prose_line(line: Line) -> bool:
    """Whether it is as long as a line of running text, and has as many words."""
    return line.right - line.left > _PROSE_WIDTH * line.size and line.text.count(" ") >= _PROSE_SPACES


def is_hangul(letter: str) -> bool:
    return "가" <= letter <= "힣"


def is_article(text: str) -> bool:
    """Whether it opens a statute's article. `제5조(최저임금액)에 따라` only cites one."""
    match = ARTICLE.match(text)
    return not HANGUL.match(text, match.end()) if match else bool(BARE_ARTICLE.match(text))


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"'”’)]").endswith((".", "!", "?", ":", "。"))


def without_footnote_marks(text: str, lines: list[Line]) -> str:
    """Return the text of these lines, less the footnote marks at either end."""
    start = len(lines[0].without_marks) - len(lines[0].without_marks.lstrip(", "))
    end = len(lines[-1].without_marks) - len(lines[-1].without_marks.rstrip(", "))
    if text[len(text) - end :].startswith("^"):
        end = 0
    return _HIDDEN_ANCHOR.sub("", text[start : len(text) - end]).strip() or text


def caption_start(text: str) -> AssetType | None:
    """Return what a caption would speak of, for a line that may be in the middle of a paragraph."""
    return caption_type(text, starts_paragraph=False)
