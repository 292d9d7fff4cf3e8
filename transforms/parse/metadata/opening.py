"""The opening of a document, and what it holds in formats that have no pages to tell by."""

from itertools import islice, takewhile

from docbeam.transforms.parse.draft import BylinePart, Draft, DraftBlock, FrontMatter
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, KEYWORDS_LABEL

_OPENING_BLOCKS = 40
_SMALL_PRINT = 200  # characters


def opening_blocks(draft: Draft) -> list[DraftBlock]:
    if draft.front:
        pages = draft.segments[draft.front.page_no - 1 : draft.front.page_no + 1]
        return [block for page in pages for block in page.blocks if block.text]
    blocks = (block for segment in draft.segments for block in segment.blocks if block.text)
    return list(islice((block for block in blocks if not block.is_margin), _OPENING_BLOCKS))


def mark_abstract(draft: Draft) -> None:
    """Mark the abstract. A PDF's reader has done so already, with the type to go by."""
    if draft.front:
        return
    under_label = False
    for block in opening_blocks(draft):
        text = block.title or block.text
        is_numbered = block.kind != "paragraph" and text[0].isdigit()
        if label := ABSTRACT_LABEL.match(text):
            under_label = label.end() == len(text)
        elif is_numbered and block.kind == "heading" and not block.role:
            return  # the sections have begun
        elif is_numbered or block.kind not in ("paragraph", "list_item") or KEYWORDS_LABEL.match(text):
            under_label = False
        if (label or under_label) and not block.role:
            block.role = "abstract"


def front_matter_of(opening: list[DraftBlock]) -> FrontMatter:
    """Return the short paragraphs ahead of the abstract, or of the first section."""

    def is_front(block: DraftBlock) -> bool:
        return block is opening[0] or block.role == "title" or not (block.role or block.kind == "heading")

    head = list(takewhile(is_front, opening))
    short = [block for block in head if block.kind == "paragraph" and len(block.text) < _SMALL_PRINT]
    lines = [line for block in short for line in block.text.splitlines() if line.strip()]
    has_title = any(block.kind == "heading" for block in head)
    return FrontMatter([BylinePart([line], "") for line in lines if has_title], lines)


def titles_of(draft: Draft, opening: list[DraftBlock]) -> list[str]:
    """Return the marked titles, or else a heading that opens the document and has no peer."""
    titles = [block for block in opening if block.role == "title"]
    if not titles and not draft.front:
        tops = [
            b for segment in draft.segments for b in segment.blocks if b.kind == "heading" and b.level == 1
        ]
        titles = tops if len(tops) == 1 and tops[0] is opening[0] and not tops[0].role else []
    return [block.title for block in titles if block.title]
