"""The repair stage: the chat model mends broken words and heading levels, ahead of chunking.

It changes text within a block only, so nothing can move to another page.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from docbeam.schemas.document import Block, ParsedDocument
from docbeam.schemas.jobs import UnreadDocument, WholeDocument
from docbeam.schemas.text import canonical
from docbeam.transforms.counters import USAGE
from docbeam.transforms.enrich import chatting, notes
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.parse.editing import edit_blocks
from docbeam.transforms.parse.wording import squash

_PIECE = 15_000
_INSTRUCTIONS = (
    "These blocks were extracted from a document. Mend words that were split, run together or misread, and "
    "heading levels that do not fit (1 is outermost). Never reword, shorten, translate or change a number. "
    "List only the blocks that you change, each with its id, and its whole new text or its new level."
)
_NUMBER = re.compile(r"(?:(?<!\w)[-−+])?\.?\d+(?:[.,]\d+)*%?")
_LEEWAY = 0.04  # the share of a block's letters that may be put right


class Change(Struct):
    id: int
    text: str | None = None
    level: Annotated[int, Meta(ge=1, le=6)] | None = None


class Repair(Struct):
    changes: list[Change]


def repair_document(
    context: EnrichContext, whole: WholeDocument | UnreadDocument
) -> WholeDocument | UnreadDocument:
    if isinstance(whole, UnreadDocument):
        return whole
    document = whole.document
    pieces = list(_pieces(document))
    asked = [chatting.ask(context, _INSTRUCTIONS, _shown(document, piece), Repair) for piece in pieces]
    whole, replies = context.calls.gather(whole, "repair", asked, Repair, chatting.pool(context))
    changes: dict[tuple[int, int], Change] = {}
    for piece, reply in zip(pieces, replies, strict=True):
        for change in reply.changes if reply else ():
            if block := dict(enumerate(piece)).get(change.id):
                old = document.text[block.start : block.end]
                new = old if change.text is None else canonical(change.text).strip()
                if is_faithful(old, new):
                    changes[block.start, block.end] = replace(change, text=new)
                else:
                    context.counters.add({f"{USAGE}repairs_refused": 1})
    if not changes:
        return whole
    made = [
        {"was": document.text[start:end], "text": change.text, "level": change.level}
        for (start, end), change in sorted(changes.items())
    ]
    return notes.leave(
        context.settings, notes.amend(whole, **applied(document, changes)), "repair", repairs=made
    )


def is_faithful(old: str, new: str) -> bool:
    """The same numbers in the same order, no fewer letters, and nearly all of them as they were."""
    before, after = squash(old), squash(new)
    if not new or _NUMBER.findall(old) != _NUMBER.findall(new) or len(after) < len(before):
        return False
    unknown = Counter(pairwise(after)) - Counter(pairwise(before))
    return unknown.total() <= 2 + 2 * _LEEWAY * len(before)


def applied(document: ParsedDocument, changes: dict[tuple[int, int], Change]) -> dict[str, Any]:
    """The document's new text, segments, assets and metadata. Changes are keyed by their block's span."""
    captions: dict[str | None, str | None] = {}

    def edit(block: Block, old: str) -> tuple[Block, str]:
        if (change := changes.get((block.start, block.end))) is None:
            return block, old
        if block.kind == "caption":
            captions[block.asset] = change.text
        return _changed(block, old, change), change.text or ""

    edited = edit_blocks(document, edit)
    assets = [replace(asset, caption=captions.get(asset.id, asset.caption)) for asset in document.assets]
    return {"text": edited.text, "segments": edited.segments, "assets": assets, "metadata": edited.metadata}


def _changed(block: Block, old: str, change: Change) -> Block:
    if block.kind != "heading":
        return block
    is_plain = block.title == " ".join(old.split())  # or its text holds markup too
    title = " ".join((change.text or "").split()) if is_plain else block.title
    return replace(block, level=change.level or block.level, title=title)


def _pieces(document: ParsedDocument) -> Iterator[list[Block]]:
    piece: list[Block] = []
    size = 0
    for block in (block for segment in document.segments for block in segment.blocks):
        length = block.end - block.start
        if block.kind in ("table", "figure") or not 0 < length <= _PIECE:
            continue
        if size + length > _PIECE:
            yield piece
            piece, size = [], 0
        piece.append(block)
        size += length
    if piece:
        yield piece


def _shown(document: ParsedDocument, piece: list[Block]) -> dict[str, object]:
    return {
        "blocks": [
            {"id": number, "kind": block.kind, "text": document.text[block.start : block.end]}
            | ({"level": block.level} if block.kind == "heading" else {})
            for number, block in enumerate(piece)
        ]
    }
