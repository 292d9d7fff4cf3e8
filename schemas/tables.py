"""A table as text, in a document's canonical text and in a hit."""

from collections import defaultdict
from collections.abc import Sequence

from docbeam.schemas.document import Cell


def table_text(cells: Sequence[Cell]) -> str:
    """Write one line for each row. A cell from above leaves its place empty, so columns stay in step."""
    if not any(cell.text.strip() for cell in cells):
        return ""
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for cell in cells:
        for row in range(cell.row + 1, cell.row + cell.row_span):
            rows[row].setdefault(cell.column, "")
        rows[cell.row][cell.column] = " ".join(cell.text.split())
    lines = (" | ".join(text for _, text in sorted(rows[row].items())) for row in range(max(rows) + 1))
    return "\n".join(line.strip() for line in lines)
