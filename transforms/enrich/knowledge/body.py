"""What the extractors read of a document: its own words, and what kind of writing they are."""

from typing import NamedTuple

from docbeam.schemas.document import Block, ParsedDocument
from docbeam.transforms.enrich.knowledge.bibliography import reference_list

SHORT_TEXT = 1500  # characters

_MIN_STRUCTURE = 3  # headings, tables, figures and captions


class Body(NamedTuple):
    text: str  # with the references and the labels of figures blanked, so offsets stay as they are
    references: list[Block]
    is_technical: bool  # built like a paper, a report or a manual, where an unknown word is seldom a name


def body_of(document: ParsedDocument) -> Body:
    blocks = [block for segment in document.segments for block in segment.blocks]
    references, figures = reference_list(document), [block for block in blocks if block.kind == "figure"]
    return Body(_blanked(document.text, figures + references), references, _is_technical(document, blocks))


def _blanked(text: str, blocks: list[Block]) -> str:
    pieces, done = [], 0
    for block in sorted(blocks, key=lambda block: block.start):
        pieces += [text[done : block.start], " " * (block.end - block.start)]
        done = block.end
    return "".join([*pieces, text[done:]])


def _is_technical(document: ParsedDocument, blocks: list[Block]) -> bool:
    metadata = document.metadata
    if metadata.summary or metadata.keywords_ko or metadata.keywords_en:
        return True
    structure = sum(block.kind in ("heading", "table", "figure", "caption") for block in blocks)
    has_pages = document.segments[0].page_no is not None
    return len(document.text) >= SHORT_TEXT and (has_pages or structure >= _MIN_STRUCTURE)
