"""Wordings that more than one pass looks for."""

import re

from docbeam.schemas.document import AssetType
from docbeam.transforms.parse.pdf.model import Line

BULLET = re.compile(r"[•‣∙·▪▫◦●○◎■□◆◇▶▷►▸➢➤✓✔❍❏ㅇ※⦁∘](?!$)|[-–—*∗o]\s")
ENUMERATOR = re.compile(
    r"(?:\(?(?:\d{1,2}|[a-z가나다라마바사아자차]|[ivx]{1,4})[.)]|\[\d{1,3}\])\s|[①-⑳㉠-㉭➀-➉❶-❿]"
)

# Hangul's word processor hides the anchor of a first-page footnote ahead of a heading: `1)1. 서론`.
_HIDDEN_ANCHOR = re.compile(r"^\d\)(?=\d\.|[Ⅰ-Ⅻ])")

_CAPTION = re.compile(
    r"[<\[(〈《【［]?\s*(?:(?P<table>Table|TABLE|Tab\.|Tabelle|표)|(?P<chart>Chart|CHART|Graph|차트|그래프)"
    r"|Figure|FIGURE|Fig\.?|FIG\.?|Exhibit|EXHIBIT|Abbildung|그\s?림|도표|사진)\s*"
    r"(?:[A-Z]{0,3}[-.]?\d{1,3}|[IVX]{1,5}\b|[Ⅰ-Ⅻ])(?:[-.–]\s?\d{1,3})*[a-z]?"
    r"(?:\s*[:|：]|\.(?!\d)|\s*[>\])〉》】］](?!(?:[은는이가을를과와의에]|에서|에는|처럼)\S?\s)|\s*$|\s*[–—-]\s|\t"
    r"|\s+(?![a-z(,]|(?:[은는이가을를과와의에]|에서\S?|에는|참조\S*)(?:\s|$))\S)"
)


def caption_type(text: str) -> AssetType | None:
    """What a caption that starts so would speak of. `Table 2 shows` and `그림 1은` are sentences."""
    match = _CAPTION.match(text)
    if not match:
        return None
    return "table" if match["table"] else "chart" if match["chart"] else "figure"


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"'”’)]").endswith((".", "!", "?", ":", "。"))


def without_footnote_marks(text: str, lines: list[Line]) -> str:
    """The text of these lines, less the superscripts at either end."""
    start = len(lines[0].unmarked) - len(lines[0].unmarked.lstrip(", "))
    end = len(lines[-1].unmarked) - len(lines[-1].unmarked.rstrip(", "))
    return _HIDDEN_ANCHOR.sub("", text[start : len(text) - end]).strip() or text
