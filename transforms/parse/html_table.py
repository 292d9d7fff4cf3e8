"""A table as HTML, for the web page and for the tables that Markdown's pipes cannot express."""

from html import escape

from docbeam.schemas.document import Cell, Table


def html_table(table: Table) -> str:
    """On lines with no blank one among them, since that would end an HTML block in Markdown."""
    cells = {(cell.row, cell.column): cell for cell in table.cells}
    height = max((cell.row + cell.row_span for cell in table.cells), default=0)
    width = max((cell.column + cell.column_span for cell in table.cells), default=0)
    free_from = [0] * width  # by column, the first row that no cell above reaches into
    lines = ["<table>"]
    for row in range(height):
        tag, pieces = "th" if row < table.header_rows else "td", []
        for column in range(width):
            if (row, column) in cells or free_from[column] <= row:
                cell = cells.get((row, column)) or Cell("", row, column)
                free_from[column : column + cell.column_span] = [row + cell.row_span] * cell.column_span
                pieces.append(f"<{tag}{_spans(cell)}>{html_text(cell.text)}</{tag}>")
        lines.append(f"<tr>{''.join(pieces)}</tr>")
    return "\n".join([*lines, "</table>"])


def html_text(text: str) -> str:
    return escape(text, quote=False).replace("\n", "<br>")


def _spans(cell: Cell) -> str:
    spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
    return "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
