"""A parsed document as Markdown. Whatever the document says stays text."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from docbeam.schemas.document import Asset, Block, ParsedDocument, Table
from docbeam.transforms.parse.formats.markdown import MARKDOWN
from docbeam.transforms.parse.html_table import html_table
from docbeam.transforms.parse.table_files import table_rows

BULLET = re.compile(r"[-*•‣∙·▪▫◦●■\uf0a7\uf0b7]\s+")
_ORDINAL = re.compile(r"([0-9]{1,9})[.)] ")
# Only what a renderer would act on, so that snake_case, [1] and R&D read as they were written.
# It opens with one class of characters, which `re` scans for several times as fast as for alternatives.
_INLINE = re.compile(
    r"[\\`*~_<&\]](?:(?<=[\\`*~])|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))|(?<=<)(?=\S)|(?<=&)(?=#?\w+;)|(?<=\])(?=[(:]))"
)
_LINE_START = re.compile(r"[0-9]+(?=[.)](?:\s|$))|(?=[#>|=:]|[-+](?:[-:|\s]|$))")


def to_markdown(document: ParsedDocument, *, link_assets: bool = False) -> str:
    """With `link_assets`, pictures and CSV files are linked by their paths in the asset folder."""
    if document.media_type == MARKDOWN.media_type:
        return document.text
    assets = {asset.id: asset for asset in document.assets} if link_assets else {}
    pieces: list[str] = []
    open_items: list[tuple[int, int | None]] = []  # where each one's text begins, and its number
    for block, text in blocks_of(document):
        if block.kind == "list_item":
            pieces.append(_list_item(text, block.level or 1, open_items))
            continue
        open_items.clear()
        if block.kind == "heading":
            title = re.sub(r"#$", r"\\#", _escape(" ".join((block.title or text).split())))
            pieces.append(f"{'#' * min(block.level or 1, 6)} {title}")
        else:
            pieces.append(_table(block.table) if block.table else _paragraph(text))
        if block.kind != "caption" and (asset := assets.get(block.asset or "")):
            pieces.append(_links(asset))
    return "\n\n".join(filter(None, pieces)) + "\n"


def blocks_of(document: ParsedDocument) -> Iterator[tuple[Block, str]]:
    for segment in document.segments:
        for block in segment.blocks:
            yield block, document.text[block.start : block.end].strip()


def asset_links(asset: Asset) -> dict[str, str]:
    """The relative addresses of a table's files, by the words to show for them."""
    paths = {"Table as a picture": asset.image_path, "Table as CSV": asset.csv_path}
    return {label: quote(path) for label, path in paths.items() if path}


def _escape(text: str) -> str:
    return _INLINE.sub(lambda match: "\\" + match[0], text)


def _with_start_escaped(line: str) -> str:
    start = _LINE_START.match(line)
    return f"{start[0]}\\{line[start.end() :]}" if start else line


def _paragraph(text: str, indent: int = 0) -> str:
    lines = (_with_start_escaped(_escape(line.strip())) for line in text.split("\n"))
    return ("  \n" + " " * indent).join(filter(None, lines))


def _list_item(text: str, level: int, open_items: list[tuple[int, int | None]]) -> str:
    previous = open_items[level - 1][1] if level <= len(open_items) else None
    del open_items[level - 1 :]
    indent = open_items[-1][0] if open_items else 0
    ordinal = _ORDINAL.match(text)
    if ordinal and previous not in (None, int(ordinal[1]) - 1):
        ordinal = None  # a renderer would count on from the item before, so this number stays in the text
    marker = ordinal[0] if ordinal else "- "
    if found := ordinal or BULLET.match(text):
        text = text[found.end() :]
    open_items.append((indent + len(marker), int(ordinal[1]) if ordinal else None))
    return " " * indent + marker + _paragraph(text, indent + len(marker))


def _table(table: Table) -> str:
    if table.header_rows > 1 or any(cell.row_span > 1 or cell.column_span > 1 for cell in table.cells):
        return html_table(table)
    rows = [[_cell(text) for text in row] for row in table_rows(table)]
    if rows:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(text: str) -> str:
    return _escape(text).replace("|", r"\|").replace("\n", "<br>")


def _links(asset: Asset) -> str:
    if asset.type == "table":
        return " · ".join(f"[{label}]({address})" for label, address in asset_links(asset).items())
    return f"![{asset.type}]({quote(asset.image_path)})" if asset.image_path else ""
