"""Markdown: CommonMark with pipe tables and YAML front matter."""

from pathlib import Path

from docbeam.schemas.document import Asset
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.draft import Draft, DraftSegment
from docbeam.transforms.parse.formats.base import Format
from docbeam.transforms.parse.text import cut_into_blocks, decode

MARKDOWN = Format(
    name="markdown",
    suffixes=(".md", ".markdown"),
    media_type="text/markdown",
    reader=f"{__name__}:read_markdown",
    version=3,
    settings=("pictures", "encoding"),
    aliases=("text/x-markdown",),
    also_sent_as=("text/plain",),
)


def read_markdown(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    return markdown_draft(decode(path, settings.encoding, limits))


def markdown_draft(text: str) -> Draft:
    """The draft of Markdown that is already canonical text."""
    # Imported here, since every listing imports this module.
    from docbeam.transforms.parse.markdown_hidden import without_hidden_parts
    from docbeam.transforms.parse.markdown_source import front_matter, markdown_starts

    text = without_hidden_parts(text)
    properties, body = front_matter(text)
    blocks = cut_into_blocks(text, markdown_starts(text, body))
    titles = [block for block in blocks if block.kind == "heading" and block.level == 1]
    first_heading = next((block for block in blocks if block.kind == "heading"), None)
    if len(titles) == 1 and titles[0] is first_heading and titles[0].title:
        properties.setdefault("title", titles[0].title)
    assets = []
    for number, block in enumerate((block for block in blocks if block.table), 1):
        block.asset = f"table_{number}"
        assets.append(Asset(block.asset, "table", None, None))
    return Draft(MARKDOWN.media_type, [DraftSegment(blocks)], properties, assets)
