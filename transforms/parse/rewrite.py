"""Applies a user's rewrite to all the text of a parsed document."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from docbeam.schemas.document import Block, ParsedDocument
from docbeam.schemas.tables import table_text
from docbeam.transforms.parse.editing import edit_blocks
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.table_files import write_table_files

Rewrite = Callable[[str], str]


def rewrite_document(document: ParsedDocument, rewrite: Rewrite, assets_dir: Path | None) -> ParsedDocument:
    """Rewrite blocks, cells, captions, metadata and warnings, and then write the tables' CSV files."""

    def rewritten(value: Any) -> Any:
        if isinstance(value, list):
            return list(filter(None, map(rewritten, value))) or None
        return (rewrite(value) or None) if value and isinstance(value, str) else value

    document = edit_blocks(document, partial(_rewrite_block, lambda text: text and rewrite(text)))
    if not document.text.strip():
        raise no_text()
    fields = {name: rewritten(value) for name, value in asdict(document.metadata).items() if name != "toc"}
    document = replace(
        document,
        metadata=replace(document.metadata, **fields),
        assets=[replace(asset, caption=rewritten(asset.caption)) for asset in document.assets],
        warnings=[replace(warning, message=rewrite(warning.message)) for warning in document.warnings],
    )
    return write_table_files(document, assets_dir) if assets_dir else document


def _rewrite_block(rewrite: Rewrite, block: Block, text: str) -> tuple[Block, str]:
    if block.title:
        block = replace(block, title=" ".join(rewrite(block.title).split()))
    if table := block.table:
        cells = [replace(cell, text=rewrite(cell.text)) for cell in table.cells]
        block = replace(block, table=replace(table, cells=cells))
        if text == table_text(table.cells):
            return block, table_text(cells)
        # A table in Markdown keeps its own spelling, unless that would keep what a cell has lost.
        text = rewrite(text)
        if any(
            old.text != new.text and old.text in text for old, new in zip(table.cells, cells, strict=True)
        ):
            return block, table_text(cells)
        return block, text
    return block, rewrite(text)
