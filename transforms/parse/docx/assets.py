"""Ties figures and tables to their captions, and saves the pictures."""

import re
from collections import Counter
from pathlib import Path

from docbeam.schemas.document import Asset, AssetType
from docbeam.transforms.parse.docx.body import Item
from docbeam.transforms.parse.docx.graphics import as_png, save_picture
from docbeam.transforms.parse.docx.package import Package

_TABLE = r"table|tab\.|표"
_FIGURE = r"figure|fig\.?|chart|graph|그림|그래프|차트|도표|사진"
_TABLE_LABEL = re.compile(rf"(?i)[\[<〈(]?(?:{_TABLE})")
# The mark after the number tells a caption from a sentence such as "Table 2 shows".
_LABEL = re.compile(rf"[\[<〈(]?(?i:{_TABLE}|{_FIGURE}) ?[\dⅠ-ⅫIVX][\d.-]*+(?:(?<=\.)|[:\]>〉)]|\s+[^a-z]|$)")
_CHART_WORDS = re.compile(r"(?i)\b(?:chart|graph|plot|histogram)s?\b|그래프|차트|추이")
_LONGEST_PLAIN_CAPTION = 300


def assets_of(items: list[Item], pictures_dir: Path | None) -> list[Asset]:
    items = [item for item in items if not item.is_note]
    captions = _captions(items)
    counts: Counter[AssetType] = Counter()
    saved: dict[tuple[Package, str], str | None] = {}  # a logo that is shown many times is saved once
    assets = []
    for index, item in enumerate(items):
        if not item.type:
            continue
        caption = items[captions[index]].block if index in captions else None
        kind = "chart" if item.picture and caption and _CHART_WORDS.search(caption.text) else item.type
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
        assets.append(Asset(asset_id, kind, None, caption.text if caption else None, image_path=image_path))
    return assets


def _captions(items: list[Item]) -> dict[int, int]:
    """For the position of a figure or a table, that of its caption."""
    captions: dict[int, int] = {}
    for index, item in enumerate(items):
        block = item.block
        labelled = len(block.text) <= _LONGEST_PLAIN_CAPTION and _LABEL.match(block.text)
        if block.kind != "caption" and not (labelled and block.kind in ("paragraph", "list_item")):
            continue
        wants_table = bool(_TABLE_LABEL.match(block.text))
        # The neighbour above comes first: where captions stand above, it has its own by now.
        sides = (index - 1, index + 1)
        free = [
            side for side in sides if 0 <= side < len(items) and items[side].type and side not in captions
        ]
        if free:
            captions[min(free, key=lambda side: (items[side].type == "table") != wants_table)] = index
    return captions
