"""Finds the title and the headings. Few Hangul documents use outline styles; most type their markers."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.hwp.body import Item
from docbeam.transforms.parse.section_numbers import ADDENDA, ARTICLE, USUAL_HEADING, section_number
from docbeam.transforms.parse.wording import caption_type

_LONGEST_HEADING = 80
_LONGEST_PLAIN_HEADING = 40  # one that is set like the text around it
_LONGEST_TITLE = 150
_FRONT_ITEMS = 15
_TITLE_SIZE = 1.15  # times that of the body

_ATTACHMENT = re.compile(
    r"[\[<【〔(]?\s*(?:붙\s?임|별\s?첨|첨\s?부|별\s?지|별\s?표|참\s?고|부\s?록|서\s?식)\s*(?:제\s?)?-?(\d{0,2})"
)
_MAY_BE_MARKED = re.compile(
    r"(?i)[\d(\[<【〔□■▣❏-❒◈Ⅰ-Ⅻ제부붙별첨참서]|\w{1,4}[.\t]|chapter|part|section|a[pn]"
)
_SQUARE = re.compile(r"[□■▣❏❐❑❒◈]\s*(?=\S)")
_CIRCLED = re.compile(r"[①-⑳]")
_BARE_NUMBER = re.compile(r"(?:[IVX]{1,4}|\d{1,2})(?= )")
_CONTENTS_LINE = re.compile(r"(?:\t|[.·…‥─-]{3}|\s{4}) ?\d+$")
_BULLET = re.compile(r"[^\w(\[<〈《【「『｢“‘\"'] ")
_WORD = re.compile(r"[^\W\d_][^.)]|[^\W\d_]$")
# A sentence, a row of check boxes, or a line of the contents.
_NO_HEADING = re.compile(rf"\n|[다요음함임됨까오][.?]$|니다$|[,;]$|.[□☐☒■]|{_CONTENTS_LINE.pattern}")
_NO_TITLE = re.compile(r"목\s*차|차\s*례|^\W*보\s*도\s*자\s*료\W*$|^[\W\d]*$")
_LABEL = re.compile(r"([^:：]{2,40}?)(\s*)([:：]\s*\S.*)", re.DOTALL)
_NOTE_MARK = re.compile(r"\[(?:\d+|[ivx]+)\]$")
# A lower tier is always outside a higher one. Within the last, the kind that comes first is the outer.
_TIERS = {"attachment": 0, "편": 1, "부": 1, "part": 1, "장": 2, "chapter": 2, "절": 3, "관": 4, "roman": 5}
_BANNER_TIER, _LAST_TIER = 6, 7


class _Kind(NamedTuple):
    """Headings of one kind are on one level."""

    tier: int
    scheme: str
    depth: int = 1


@dataclass
class _Marked:
    """A paragraph that begins as a heading would."""

    item: Item
    kind: _Kind
    count: int | None
    is_empty: bool = False  # nothing stands under it, as with an item of a list or of the contents
    is_heading: bool = False
    parents: tuple[_Kind, ...] = ()


def with_headings(items: list[BlockItem]) -> list[BlockItem]:
    """The items with the title and the headings marked. A heading that runs into its text is split off."""
    written = [item for item in items if item.block.kind != "figure" and not item.is_note]
    size = _body_size(written)
    _mark_title(written, size)
    _name_attachments(written, size)
    marked = {
        at: _Marked(item, *found)
        for at, item in enumerate(written)
        if isinstance(item, Item)
        and item.block.text
        and not item.block.role
        and (found := _marker(item, size))
    }
    for at, each in marked.items():
        if following := marked.get(at + 1):
            each.is_empty = following.kind == each.kind or following.kind.tier < each.kind.tier
        each.is_empty |= at + 1 == len(written) or bool(
            _CONTENTS_LINE.search(written[at + 1].block.text[-20:])
        )
    for series in _series(marked.values()):
        _choose(series, size)
    rests = {
        id(each.item): _as_heading(each)
        for each in _nested([each for each in marked.values() if each.is_heading])
    }
    kept = (item for item in items if item.block.text or item.type)
    return [each for item in kept for each in (item, rests.get(id(item))) if each]


def _body_size(items: list[BlockItem]) -> int:
    sizes: Counter[int] = Counter()
    for item in items:
        if isinstance(item, Item) and not item.banner:
            sizes[item.font.size] += len(item.block.text)
    # A form has nearly all of its text in tables.
    return sizes.most_common(1)[0][0] if sizes.total() > 200 else min([1200, *sizes])


def _mark_title(items: list[BlockItem], size: int) -> None:
    """The largest type ahead of the first section, if it stands out. Lines that continue it join it."""
    front: dict[int, Item] = {}
    for at, item in enumerate(items[:_FRONT_ITEMS]):
        if isinstance(item, Item):
            text, is_attachment = item.block.text, _is_attachment_label(item.block.text)
            if item.outline or (section_number(text) and not item.centred) or (is_attachment and at > 1):
                break
            if 4 <= len(text) <= _LONGEST_TITLE and not is_attachment and not _NO_TITLE.search(text):
                front[at] = item
    if not front:
        return
    at, title = max(front.items(), key=lambda entry: entry[1].font.size)
    is_large = title.font.size >= _TITLE_SIZE * size and (title.centred or title.banner or not at)
    if is_large or (title.font.bold and title.centred):
        title.block.kind, title.block.level, title.block.role = "heading", 1, "title"
        while (line := front.get(at := at + 1)) and line.font == title.font and line.centred == title.centred:
            title.block.text += f"\n{line.block.text}"
            line.block.text = ""


def _name_attachments(items: list[BlockItem], size: int) -> None:
    """Joins a bare label such as `[서식 2]` with the form's title under it."""
    for label, title in pairwise(items):
        if isinstance(title, Item) and title.centred and title.font.size > size and not title.block.role:
            text = title.block.text
            is_short = len(text) <= _LONGEST_PLAIN_HEADING and not _NO_HEADING.search(text)
            if is_short and isinstance(label, Item) and _is_attachment_label(label.block.text):
                label.block.text, label.banner, title.block.text = f"{label.block.text} {text}", True, ""


def _is_attachment_label(text: str) -> bool:
    return bool(_ATTACHMENT.match(text)) and len(text) <= 16


def _marker(item: Item, size: int) -> tuple[_Kind, int | None] | None:
    """The kind of heading that the paragraph would be, and its count in that kind."""
    text = item.block.text
    if not (item.outline or _stands_out(item, size) or _MAY_BE_MARKED.match(text)):
        return None
    tier = _BANNER_TIER if item.banner else _LAST_TIER
    if item.outline and not (_BULLET.match(text) or _CIRCLED.match(text)):  # such are used for lists too
        return _Kind(tier, "outline", item.outline), None
    if (found := _ATTACHMENT.match(text)) and (found[1] or item.banner or text[0] in "[<【〔"):
        is_label = not text[found.end() : found.end() + 1].isalpha() or text[found.end()] == "호"
        if is_label and (_stands_out(item, size) or _is_attachment_label(text)):
            return _Kind(0, "attachment"), None
    if ADDENDA.match(text):
        return _Kind(_TIERS["장"], "장"), None
    if ARTICLE.match(text):
        return _Kind(_LAST_TIER, "article"), None
    if bare := _BARE_NUMBER.match(text):
        if not _stands_out(item, size):
            return None
        text = f"{bare[0]}.{text[bare.end() :]}"
    if number := section_number(text):
        return _Kind(_TIERS.get(number.scheme, tier), number.scheme, len(number.path)), number.path[-1]
    if _SQUARE.match(text):
        return _Kind(tier, text[0]), None
    if _CIRCLED.match(text) and _stands_out(item, size):
        return _Kind(tier, "circled"), ord(text[0]) - ord("①") + 1
    if (
        item.banner
        and item.font.size > size
        and len(text) <= _LONGEST_PLAIN_HEADING
        and not caption_type(text)
    ):
        return _Kind(tier, "banner"), None
    if len(text) <= 20 and _stands_out(item, size) and USUAL_HEADING.fullmatch("".join(text.split())):
        return _Kind(_TIERS["roman"], "roman"), None
    return None


def _stands_out(item: Item, size: int) -> bool:
    return item.banner or item.font.bold or item.font.size > size


def _series(marked: Iterable[_Marked]) -> list[list[_Marked]]:
    """Groups the paragraphs that count on from each other. Those with no number group by their type."""
    series: list[list[_Marked]] = []
    waiting: dict[tuple[_Kind, object], list[_Marked]] = {}
    for each in marked:
        font = each.item.font
        members = waiting.pop((each.kind, font if each.count is None else each.count), None)
        if members is None:
            series.append(members := [])
        members.append(each)
        waiting[each.kind, font if each.count is None else each.count + 1] = members
    return series


def _choose(series: list[_Marked], size: int) -> None:
    """A series is made of headings if half of its members are short and have something under them."""
    kind = series[0].kind
    is_certain = kind.scheme in ("outline", "article")

    def fits(each: _Marked, longest: int) -> bool:
        text = each.item.block.text
        return len(text) <= longest and bool(_WORD.search(text)) and not _NO_HEADING.search(text)

    def is_typical(each: _Marked) -> bool:
        longest = _LONGEST_HEADING if _stands_out(each.item, size) else _LONGEST_PLAIN_HEADING
        return fits(each, longest) and not each.is_empty and not _LABEL.match(each.item.block.text)

    if is_certain or 2 * sum(map(is_typical, series)) >= len(series):
        for each in series:
            is_run_in = kind.scheme == "article" or bool(_LABEL.match(each.item.block.text))
            is_listed = each.count is None and each.is_empty and not is_certain
            each.is_heading = not is_listed and (is_run_in or fits(each, _LONGEST_HEADING))


def _nested(headings: list[_Marked]) -> list[_Marked]:
    """Gives each heading the kinds that it stands under."""
    open_kinds: tuple[_Kind, ...] = ()
    expected: dict[tuple[_Kind, int], tuple[_Kind, ...]] = {}
    for each in headings:
        kind = each.kind
        if each.count is not None and (kind, each.count) in expected:
            each.parents = expected.pop((kind, each.count))
        else:
            ends = (
                at
                for at, other in enumerate(open_kinds)
                if other.tier > kind.tier or (other[:2] == kind[:2] and other.depth >= kind.depth)
            )
            each.parents = open_kinds[: next(ends, len(open_kinds))]
        if each.count is not None:
            expected[kind, each.count + 1] = each.parents
        open_kinds = (*each.parents, kind)
    return headings


def _as_heading(marked: _Marked) -> BlockItem | None:
    """Makes the paragraph a heading, and returns the text that ran on after it."""
    block = marked.item.block
    block.kind, block.level = "heading", len(marked.parents) + 1
    whole = block.text
    if marked.kind.scheme == "article" and (article := ARTICLE.match(whole)):
        block.text = article[0]
    elif not marked.item.banner and (label := _LABEL.match(whole)):
        block.text = label[1]
    block.title = _NOTE_MARK.sub("", block.text)
    rest = whole[len(block.text) :]
    words = rest.lstrip()
    return BlockItem(DraftBlock("paragraph", words, gap=rest[: -len(words)])) if words else None
