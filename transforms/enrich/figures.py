"""The figures stage: a model that can see describes each figure and table, for search and for hits."""

import hashlib
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from docbeam.backends.models.chat import Picture
from docbeam.backends.models.endpoint import ModelError
from docbeam.schemas.document import Asset, picture_type
from docbeam.schemas.jobs import ChunkSet, ExtraUnit
from docbeam.schemas.text import canonical
from docbeam.transforms.calls import Call
from docbeam.transforms.enrich import chatting, notes
from docbeam.transforms.enrich.context import EnrichContext

_INSTRUCTIONS = (
    "Describe this figure or table in two to four sentences, for someone who searches for it: what it shows, "
    "and its main finding. Use the language of its caption, or else of its own text."
)
_ROWS_SENT, _ROWS_EMBEDDED = 6000, 1000  # characters


class Description(Struct):
    description: Annotated[str, Meta(pattern=r"\w", max_length=3000)]


_REPLY: Any = Description | None


def describe_figures(context: EnrichContext, chunk_set: ChunkSet) -> ChunkSet:
    document = chunk_set.document
    blocks = (block for segment in document.segments for block in segment.blocks)
    rows = {block.asset: document.text[block.start : block.end] for block in blocks if block.table}
    asked = {
        asset.id: call
        for asset in document.assets
        if (call := _call(context, chunk_set, asset, rows.get(asset.id, "")[:_ROWS_SENT]))
    }
    pool = chatting.pool(context)
    chunk_set, replies = context.calls.gather(chunk_set, "figures", list(asked.values()), _REPLY, pool)
    told = {name: canonical(reply.description) for name, reply in zip(asked, replies, strict=True) if reply}
    assets = [replace(asset, description=told.get(asset.id)) for asset in document.assets]
    pages = {chunk.page_no: chunk.index for chunk in reversed(chunk_set.chunks)}
    homes = {name: chunk.index for chunk in reversed(chunk_set.chunks) for name in chunk.assets}
    units = [
        ExtraUnit(
            "description",
            "\n".join(
                filter(None, [asset.caption, asset.description, rows.get(asset.id, "")[:_ROWS_EMBEDDED]])
            ),
            homes.get(asset.id, pages.get(asset.page_no, 0)),
        )
        for asset in assets
        if asset.description
    ]
    chunk_set = notes.leave(
        context.settings, notes.amend(chunk_set, assets=assets), "figures", descriptions=told
    )
    return replace(chunk_set, extra_units=[*chunk_set.extra_units, *units])


def _call(context: EnrichContext, chunk_set: ChunkSet, asset: Asset, rows: str) -> Call[Any] | None:
    data = {"type": asset.type, "caption": asset.caption, "rows": rows}
    media_type = picture_type(asset.image_path)
    content = context.read_asset(chunk_set, asset.image_path or "") if media_type else None
    if not media_type or content is None:
        return chatting.ask(context, _INSTRUCTIONS, data, Description) if rows else None

    def describe() -> Description | None:
        picture = Picture(
            "The picture:", context.read_asset(chunk_set, asset.image_path or "") or b"", media_type
        )
        try:
            seen = chatting.ask_now(context, _INSTRUCTIONS, data, Description, pictures=[picture])
            # The picture shows what the rewrite took out of the text, and the model may repeat it.
            return Description(context.rewrite.function(seen.description) or "_") if context.rewrite else seen
        except ModelError as error:
            if not error.blames_the_request:
                raise
        # If it answers now, the picture was at fault. A table has its rows, but a figure would be made up.
        unseen = chatting.ask_now(context, _INSTRUCTIONS, data, Description)
        return unseen if rows else None

    # The call reads the picture again, so that a document's pictures are never all in memory.
    shaped_by = [
        hashlib.sha256(content).hexdigest(),
        *([context.rewrite.fingerprint] if context.rewrite else []),
    ]
    return Call(chatting.key_of(context, _INSTRUCTIONS, data, *shaped_by), describe)
