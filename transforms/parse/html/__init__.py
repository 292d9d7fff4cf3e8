"""Web pages: the main content that a browser shows, from the file alone."""

from pathlib import Path

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.blocks.assets import assets_of
from docbeam.transforms.parse.blocks.front import with_byline_if_paper
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.segments import split_at_headings
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.formats.html import HTML
from docbeam.transforms.parse.html.blocks import Blocks
from docbeam.transforms.parse.html.content import main_content
from docbeam.transforms.parse.html.page import parse_page, properties_of
from docbeam.transforms.parse.html.visible import visible_tree


def read_html(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    page, warnings = parse_page(path.read_bytes(), settings.encoding)
    body = visible_tree(page)
    items = Blocks(limits).items(main_content(body)) if body else []
    if not any(item.block.text or item.block.table for item in items):
        raise DocumentError(
            ErrorCode.EMPTY_DOCUMENT,
            "The page holds no text but navigation. If scripts or frames fill it, print it to PDF.",
        )
    _mark_title(items)
    assets = assets_of(items, assets_dir if settings.pictures else None)
    segments = split_at_headings(item.block for item in items)
    return with_byline_if_paper(
        Draft(HTML.media_type, segments, properties_of(page), assets, warnings=warnings)
    )


def _mark_title(items: list[BlockItem]) -> None:
    """A first heading that is the only <h1> names the page better than <title>, which adds the site."""
    headings = [item.block for item in items if item.block.kind == "heading"]
    if [heading.level for heading in headings].count(1) == 1 and headings[0].level == 1:
        headings[0].role = "title"
