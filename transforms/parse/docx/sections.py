"""Settles titles and the abstract, finds headings that have no style, and cuts the blocks into segments."""

import re
from collections.abc import Iterator

from docbeam.transforms.parse.blocks.segments import split_at_headings
from docbeam.transforms.parse.docx.body import Item
from docbeam.transforms.parse.draft import DraftBlock, DraftSegment
from docbeam.transforms.parse.section_numbers import ADDENDA, ARTICLE, USUAL_HEADING, section_number
from docbeam.transforms.parse.wording import ABSTRACT_LABEL

Rank = tuple[int, int]  # the place of a heading's kind of number in `_SCHEMES`, and how many parts it has

_LONGEST_PLAIN_HEADING = 100
_LONGEST_PLAIN_TITLE = 200
# From the outermost kind of numbering to the innermost.
_SCHEMES = ("편 부 part", "장 chapter appendix annex", "절 section", "관", "roman", "decimal", "korean")
_DEPTHS = {scheme: depth for depth, schemes in enumerate(_SCHEMES) for scheme in schemes.split()}
_NO_HEADING = re.compile(r"\n|\.$|(?:\t|[.·…]{3}) ?\d+$")  # a sentence, or a line of the contents
_AMENDMENT = re.compile(r"<[^<>]*>$")
_FRONT_BLOCKS = 40


def segments_of(items: list[Item]) -> list[DraftSegment]:
    _keep_one_title(items)
    if not any(_opens_section(item.block) for item in items):
        items = _with_plain_headings(items)
    _find_plain_title(items)
    _mark_abstract(items)
    return split_at_headings(item.block for item in items)


def _opens_section(block: DraftBlock) -> bool:
    return block.kind == "heading" and block.role != "title"


def _keep_one_title(items: list[Item]) -> None:
    """The title may take several paragraphs in a row. Used again further on, its style opens a section."""
    written = [item.block for item in items if item.block.text and not item.is_note]
    first = next((index for index, block in enumerate(written) if block.kind == "heading"), 0)
    in_title = True
    for block in written[first:]:
        in_title = in_title and block.role == "title"
        if not in_title:
            block.role = None


def _find_plain_title(items: list[Item]) -> None:
    """Where the Title style is not used, a first paragraph that is bold and centred."""
    first = next((item for item in items if item.block.text or item.block.table), None)
    if not first or first.block.kind != "paragraph" or any(item.block.role for item in items):
        return
    block = first.block
    stands_out = first.look.centred and first.bold >= len(block.text)
    if stands_out and len(block.text) <= _LONGEST_PLAIN_TITLE and not ABSTRACT_LABEL.match(block.text):
        block.kind, block.level, block.role = "heading", 1, "title"


def _with_plain_headings(items: list[Item]) -> list[Item]:
    """For a document with no heading style, as statutes and files converted from HWP are."""
    ranked: list[tuple[Rank | None, DraftBlock]] = []
    result = []
    for item in items:
        block = item.block
        if block.kind in ("paragraph", "list_item") and item.bold and item.look.purpose == "body":
            article = ARTICLE.match(block.text)
            if article and item.bold >= article.end():
                # An article's name is set on the first line of its text.
                rest = block.text[article.end() :]
                ranked.append(((len(_SCHEMES), 1), block))
                block.text = article[0]
                if words := rest.lstrip():
                    result.append(item)
                    item = Item(DraftBlock("paragraph", words, gap=rest[: -len(words)]))
            else:
                ranked += ((rank, block) for rank in _ranks(item))
        result.append(item)
    levels = {rank: level for level, rank in enumerate(sorted({r for r, _ in ranked if r is not None}), 1)}
    for rank, block in ranked:
        block.kind, block.level = "heading", 1 if rank is None else levels[rank]
        block.title = _AMENDMENT.sub("", block.text).strip()
    return result


def _ranks(item: Item) -> Iterator[Rank | None]:
    """That of its number, None for a usual name, or nothing for no heading."""
    text = item.block.text
    if len(text) > _LONGEST_PLAIN_HEADING or _NO_HEADING.search(text):
        return
    if item.bold >= len(_AMENDMENT.sub("", text).strip()):
        if USUAL_HEADING.fullmatch("".join(text.split())):
            yield None
        elif ADDENDA.match(text):
            yield _DEPTHS["장"], 1
        elif (number := section_number(text)) and number.scheme in _DEPTHS:
            yield _DEPTHS[number.scheme], len(number.path)


def _mark_abstract(items: list[Item]) -> None:
    """By its style. One that has a label is marked later, in the same way for every format."""
    top = min((item.block.level or 1 for item in items if _opens_section(item.block)), default=None)
    for item in [item for item in items if item.block.text][:_FRONT_BLOCKS]:
        block = item.block
        if block.kind == "paragraph" and item.look.purpose == "abstract":
            block.role = "abstract"
        # With no other heading to end it, the label's section would be the whole text.
        if block.kind == "paragraph" and top and ABSTRACT_LABEL.fullmatch(block.text):
            block.kind, block.level = "heading", top
