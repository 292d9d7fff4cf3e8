"""Renders figures and tables as PNG files."""

import math
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pypdfium2
from msgspec.structs import replace

from docbeam.schemas.document import Asset, Box

_SCALE = 1.5  # 108 dots an inch
_MAX_PIXELS, _MIN_SIDE = 1_000_000, 4  # pixels
_BORDER = 2.0  # points


def write_pictures(document: pypdfium2.PdfDocument, assets: list[Asset], assets_dir: Path) -> list[Asset]:
    written = []
    for page_no, on_page in groupby(assets, lambda asset: asset.page_no or 1):
        with closing(document[page_no - 1]) as page:
            for asset in on_page:
                image_path = f"images/{asset.type}/{asset.id}.png"
                made = asset.box and _write(page, asset.box, assets_dir / image_path)
                written.append(replace(asset, image_path=image_path) if made else asset)
    return written


def _write(page: pypdfium2.PdfPage, box: Box, path: Path) -> bool:
    width, height = box.right - box.left, box.bottom - box.top
    scale = min(_SCALE, math.sqrt(_MAX_PIXELS / ((width + 2 * _BORDER) * (height + 2 * _BORDER))))
    if min(width, height) * scale < _MIN_SIDE:
        return False
    page_width, page_height = page.get_size()
    margins = (box.left, page_height - box.bottom, page_width - box.right, box.top)
    crop = [max(margin - _BORDER, 0) for margin in margins]
    with closing(page.render(scale=scale, crop=crop, rev_byteorder=True)) as bitmap:
        path.parent.mkdir(parents=True, exist_ok=True)
        bitmap.to_pil().save(path, "PNG", compress_level=1)
    return True
