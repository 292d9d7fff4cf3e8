"""Ties figures and tables to their captions, and saves the pictures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from docbeam.schemas.document import Asset, AssetType
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.pictures import Picture, as_png, save_picture
from docbeam.transforms.parse.wording import CHART_WORDS, caption_type

_LONGEST_PLAIN_CAPTION = 300
_ABOVE, _BELOW = -1, 1


def assets_of(items: Sequence[BlockItem], pictures_dir: Path | None) -> list[Asset]:
    items = [item for item in items if not item.is_note]
    captions = _captions(items)
    counts: Counter[AssetType] = Counter()
    saved: dict[Picture, str | None] = {}  # a logo that is shown many times is saved once
    assets = []
    for index, item in enumerate(items):
        if not item.type:
            continue
        caption = items[captions[index]].block if index in captions else item.caption
        kind = "chart" if item.picture and caption and _names_chart(caption.text) else item.type
        counts[kind] += 1
        item.block.asset = asset_id = f"{kind}_{counts[kind]}"
        if caption:
            caption.kind, caption.level, caption.asset = "caption", None, asset_id
        if item.picture and pictures_dir and item.picture not in saved:
            png, path = as_png(*item.picture), f"images/{kind}/{asset_id}.png"
            if png:
                save_picture(png, pictures_dir / path)
            saved[item.picture] = path if png else None
        image_path = saved.get(item.picture) if item.picture else None
        caption_text = caption.text if caption else None
        assets.append(Asset(asset_id, kind, item.page_no, caption_text, image_path=image_path))
    return assets


def _names_chart(caption: str) -> bool:
    return caption_type(caption) == "chart" or bool(CHART_WORDS.search(caption))


def _captions(items: Sequence[BlockItem]) -> dict[int, int]:
    """For the position of a figure or a table, that of its caption."""
    tied = {id(item.caption) for item in items if item.caption}
    choices = {
        index: _sides(items, index)
        for index, item in enumerate(items)
        if _may_be_caption(item) and id(item.block) not in tied
    }
    # Between two tables a caption goes the way that the document's other captions of tables go.
    habit: Counter[tuple[bool, int]] = Counter({(True, _BELOW): 1, (False, _ABOVE): 1})
    for index, sides in choices.items():
        if len(sides) == 1:
            habit[items[index + sides[0]].type == "table", sides[0]] += 2
    captions: dict[int, int] = {}
    for index, sides in choices.items():
        if free := [side for side in sides if index + side not in captions]:
            side = max(free, key=lambda side: habit[items[index + side].type == "table", side])
            captions[index + side] = index
    return captions


def _may_be_caption(item: BlockItem) -> bool:
    block = item.block
    if block.kind in ("paragraph", "list_item") and len(block.text) <= _LONGEST_PLAIN_CAPTION:
        return item.in_sequence or bool(caption_type(block.text))
    return block.kind == "caption"


def _sides(items: Sequence[BlockItem], index: int) -> list[int]:
    """Where a caption has a figure or a table next to it; of the sort that it names, if there is a choice."""
    beside = {side: items[index + side] for side in (_ABOVE, _BELOW) if 0 <= index + side < len(items)}
    page_no = items[index].page_no
    sides = [
        side for side, item in beside.items() if item.type and not item.caption and item.page_no == page_no
    ]
    names_table = caption_type(items[index].block.text) == "table"
    return [side for side in sides if (items[index + side].type == "table") == names_table] or sides
