"""Reads a table from the way its text lines up, with whatever rules it has as hints."""

import re
from bisect import bisect_right
from itertools import groupby, pairwise

import numpy as np

from docbeam.transforms.parse.pdf.geometry import Rect, VerticalIndex, bounding_box
from docbeam.transforms.parse.pdf.lines import gap_before, split_run
from docbeam.transforms.parse.pdf.model import Grid, GridCell, Line
from docbeam.transforms.parse.pdf.tables.cells import chunk_rows, grid_of, is_number
from docbeam.transforms.parse.pdf.tables.rules import Rules

Row = list[GridCell]  # one line of text; its cells have their columns, but no row yet

_YEAR = re.compile(r"(?:19|20)\d\d(?:\W\d{2,4})?\W*|\(\d{1,2}\)")
_RUNS_ON = re.compile(r"(?:[,/&-]|\b(?:and|or|of|the|for|in|to|by|with))$")
_MAX_HEADER_LINES, _MIN_RULED_ROWS = 9, 3
_RULE_SHARE = 0.6  # of the table's width, for a rule to part two rows
_MAX_STEPS = 2000  # across the table, at which gutters are sought
_MIN_STEP, _GUTTER_SLACK = 0.5, 2  # points
# Type sizes.
_STUB_INDENT, _GUTTER_GAP, _BLANK_LINE, _SHARED_HEIGHT = 4, 0.4, 0.8, 0.15


def read_aligned(box: Rect, runs: list[Line], rules: Rules) -> Grid | None:
    chunks = chunk_rows(runs, rules.vertical)
    if len(chunks) < 2:
        return None
    horizontal = VerticalIndex(rules.horizontal)
    ruled_above = [False, *(_is_ruled(upper, lower, horizontal, box) for upper, lower in pairwise(chunks))]
    header = _header_lines(chunks, ruled_above)
    gutters = _gutters(chunks[header:] if len(chunks) - header > 2 else chunks, chunks, rules)
    if not gutters:
        return None
    rows = [_placed(row, gutters) for row in chunks]
    cells = _header_cells(rows[:header], gutters, rules, box)
    header_rows = max((cell.row + cell.row_span for cell in cells), default=0)
    for number, record in enumerate(_records(rows[header:], ruled_above[header:]), header_rows):
        for cell in record:
            cell.row = number
        cells += record
    return grid_of(box, cells, header_rows)


def _is_ruled(upper: list[Line], lower: list[Line], horizontal: VerticalIndex[Rect], box: Rect) -> bool:
    return sum(rule.width for rule in horizontal.between(upper[0].y, lower[0].y)) > _RULE_SHARE * box.width


def _is_data(row: list[Line]) -> bool:
    figures = sum(is_number(chunk.text) and not _YEAR.fullmatch(chunk.text) for chunk in row[1:])
    return figures > 0 and 2 * figures >= len(row) - 1


def _header_lines(rows: list[list[Line]], ruled_above: list[bool]) -> int:
    reach = range(1, min(len(rows), _MAX_HEADER_LINES + 1))
    ruled = [index for index in reach if ruled_above[index]]
    left = min(row[0].left for row in rows)
    has_stub = [row[0].left < left + _STUB_INDENT * row[0].size for row in rows]
    data = next((index for index in (0, *reach) if _is_data(rows[index]) and has_stub[index]), None)
    if data is None:
        return ruled[0] if ruled and ruled[0] <= len(rows) / 2 else 1
    while data > 1 and len(rows[data - 1]) == 1 and has_stub[data - 1] and not ruled_above[data]:
        data -= 1  # a label over the first rows
    # A rule under the first line or two ends the header, even if those hold figures.
    if ruled and ruled[0] <= min(len(rows) / 2, max(data, 2)):
        return max([ruled[0], *(index for index in ruled if index <= data and len(rows[index - 1]) > 1)])
    return data


def _gutters(body: list[list[Line]], rows: list[list[Line]], rules: Rules) -> list[float]:
    """Return the places between columns: where many rows have a gap, and few have text."""
    box = bounding_box(chunk for row in rows for chunk in row)
    step = max(box.width / _MAX_STEPS, _MIN_STEP)

    def profile(some_rows: list[list[Line]]) -> np.ndarray:
        counts = np.zeros(int(box.width / step) + 2)
        for chunk in (chunk for row in some_rows if len(row) > 1 for chunk in row):
            counts[int((chunk.left - box.left) / step) : int((chunk.right - box.left) / step) + 1] += 1
        return counts

    # The header decides only where the body leaves a choice.
    in_body = profile(body)
    covered = in_body + (profile(rows) - in_body) / (len(rows) + 1)
    levels = [(level, len(list(places))) for level, places in groupby(covered.tolist())]
    ends = np.cumsum([width for _, width in levels]).tolist()
    dips = [
        (levels[index][0], -levels[index][1], box.left + step * (ends[index] - levels[index][1] / 2))
        for index in range(1, len(levels) - 1)
        if levels[index - 1][0] > levels[index][0] < levels[index + 1][0]
    ]
    drawn = [rule.left for rule in rules.vertical if box.left < rule.left < box.right]
    gutters: list[float] = []
    for x in (*drawn, *(x for _, _, x in sorted(dips))):
        place = bisect_right(gutters, x)
        left, right = [box.left - 1, *gutters, box.right + 1][place : place + 2]
        if _parts_columns(rows, body, left, x, right, x in drawn):
            gutters.insert(place, x)
    return gutters


def _parts_columns(
    rows: list[list[Line]], body: list[list[Line]], left: float, x: float, right: float, drawn: bool
) -> bool:
    """Whether enough rows have text on both sides of x, between the gutters already known."""
    parted = sum(
        any(left < chunk.x and chunk.right <= x + 1 for chunk in row)
        and any(x - 1 <= chunk.left and chunk.x < right for chunk in row)
        for row in rows
    )
    crossed = sum(chunk.left + 1 < x < chunk.right - 1 for row in body if len(row) > 1 for chunk in row)
    return parted > 0 if drawn else parted > 2 * crossed


def _placed(chunks: list[Line], gutters: list[float]) -> Row:
    row: Row = []
    for chunk in [part for whole in chunks for part in _cut_at_gutters(whole, gutters)]:
        slack = min(chunk.width / 3, chunk.size)
        first, last = bisect_right(gutters, chunk.left + slack), bisect_right(gutters, chunk.right - slack)
        if row and row[-1].column == first:
            row[-1].lines.append(chunk)
            continue
        if row:
            row[-1].column_span = max(min(row[-1].column_span, first - row[-1].column), 1)
        row.append(GridCell([chunk], 0, first, 1, last - first + 1))
    return row


def _cut_at_gutters(chunk: Line, gutters: list[float]) -> list[Line]:
    crossed = [x for x in gutters if chunk.left < x < chunk.right]

    def is_gutter(word: int) -> bool:
        start, end = gap_before(chunk, word)
        is_wide = end - start > _GUTTER_GAP * chunk.size
        return is_wide and any(start - _GUTTER_SLACK < x < end + _GUTTER_SLACK for x in crossed)

    return split_run(chunk, is_gutter) if crossed else [chunk]


def _header_cells(rows: list[Row], gutters: list[float], rules: Rules, box: Rect) -> list[GridCell]:
    """Make one cell of the lines over the same columns, a row below the cells over it."""
    middles = [(left + right) / 2 for left, right in pairwise([box.left, *gutters, box.right])]
    cells: list[GridCell] = []
    lowest: dict[int, GridCell] = {}
    for row in rows:
        for cell in row:
            if row is not rows[-1]:
                _widen_to_underline(cell, row, middles, rules)
            columns = range(cell.column, cell.column + cell.column_span)
            above = [lowest[column] for column in columns if column in lowest]
            if above and _same_cell(above[0], cell, rules):
                above[0].lines += cell.lines
                continue
            cell.row = max((other.row + 1 for other in above), default=0)
            cells.append(cell)
            lowest |= dict.fromkeys(columns, cell)
    depth = max((cell.row + 1 for cell in cells), default=0)
    for cell in cells:
        if all(lowest[column] is cell for column in range(cell.column, cell.column + cell.column_span)):
            cell.row_span = depth - cell.row
    return cells


def _widen_to_underline(cell: GridCell, row: Row, middles: list[float], rules: Rules) -> None:
    text = cell.lines[0]
    for rule in rules.horizontal:
        if text.y < rule.top < text.bottom + text.size and rule.left < text.x < rule.right:
            over = [other for other in row if rule.left < other.lines[0].x < rule.right]
            # Several labels over one rule share its columns out by nearness.
            columns = [
                column
                for column, x in enumerate(middles)
                if rule.left < x < rule.right
                and (column > 0 or cell.column == 0)
                and min(over, key=lambda other: abs(other.lines[0].x - x)) is cell
            ]
            if columns and cell.column > 0:
                cell.column, cell.column_span = columns[0], len(columns)


def _same_cell(upper: GridCell, lower: GridCell, rules: Rules) -> bool:
    top, bottom = upper.lines[-1], lower.lines[0]
    ruled = any(top.y < rule.top < bottom.y and rule.left < top.x < rule.right for rule in rules.horizontal)
    return (upper.column, upper.column_span) == (lower.column, lower.column_span) and not ruled


def _records(rows: list[Row], ruled_above: list[bool]) -> list[Row]:
    """Return the body's rows, each of which may take several lines."""
    bands: list[list[Row]] = []
    for row, ruled in zip(rows, ruled_above, strict=True):
        if ruled or not bands:
            bands.append([])
        bands[-1].append(row)
    single = sum(sum(map(_is_record, band)) <= 1 for band in bands)
    all_ruled = len(bands) >= _MIN_RULED_ROWS and 2 * single > len(bands)
    records: list[Row] = []
    for band in bands:
        is_one = all_ruled and sum(_has_figures(row) for row in band) <= 1
        records.append(band[0])
        for above, row in pairwise(band):
            if (is_one and not (_is_record(row) and _is_spaced(above, row))) or _continues(
                records[-1], above, row
            ):
                records[-1] = records[-1] + row
            else:
                records.append(row)
    return records


def _has_figures(row: Row) -> bool:
    return any(cell.column > 0 and is_number(cell.lines[0].text) for cell in row)


def _is_record(row: Row) -> bool:
    return len(row) > 1 and row[0].column == 0 and not row[0].lines[0].text[0].islower()


def _is_spaced(above: Row, row: Row) -> bool:
    return row[0].lines[0].top - above[0].lines[0].bottom > _BLANK_LINE * row[0].lines[0].size


def _continues(record: Row, above: Row, row: Row) -> bool:
    figures = {cell.column for cell in record if is_number(cell.lines[0].text)}
    if any(cell.column in figures and is_number(cell.lines[0].text) for cell in row):
        return False
    first = row[0].lines[0]
    if first.overlap_y(above[0].lines[0]) > _SHARED_HEIGHT * first.size:  # cells centred on their row
        return True
    if _is_spaced(above, row):
        return False
    wraps = first.text[0].islower() or first.text[0] == "("
    if row[0].column > 0:
        fewer = len(row) < len({cell.column for cell in record if cell.column})
        return not _has_figures(row) and (wraps or fewer or not figures)
    label = next((cell.lines[-1].text for cell in reversed(record) if cell.column == 0), "")
    if _has_figures(row) and _has_figures(record):
        return False
    return bool(label) and (
        bool(_RUNS_ON.search(label)) or (wraps and not record[0].lines[0].text[0].islower())
    )
