"""Tables as rows of text, and as CSV files that a spreadsheet opens safely."""

import csv
import re
from pathlib import Path

from msgspec.structs import replace

from docbeam.schemas.document import ParsedDocument, Table

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER_OR_DASH = re.compile(r"[+-]?(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?%?|-+")


def table_rows(table: Table) -> list[list[str]]:
    """A full grid. A merged cell's text stands in its first place only."""
    height = max((cell.row + cell.row_span for cell in table.cells), default=0)
    width = max((cell.column + cell.column_span for cell in table.cells), default=0)
    rows = [[""] * width for _ in range(height)]
    for cell in table.cells:
        rows[cell.row][cell.column] = cell.text
    return rows


def write_table_files(document: ParsedDocument, assets_dir: Path) -> ParsedDocument:
    tables = {
        block.asset: block.table for segment in document.segments for block in segment.blocks if block.table
    }
    assets = []
    for asset in document.assets:
        if table := tables.get(asset.id):
            csv_path = f"tables/{asset.id}.csv"
            _write_csv(table, assets_dir / csv_path)
            asset = replace(asset, csv_path=csv_path)
        assets.append(asset)
    return replace(document, assets=assets)


def _write_csv(table: Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Without the byte order mark Excel reads the file in the system's code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in table_rows(table))


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER_OR_DASH.fullmatch(text) else text
