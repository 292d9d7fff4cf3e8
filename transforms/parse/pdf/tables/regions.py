"""Where on a page a table may be: between rules of one width, or where short texts line up."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docbeam.transforms.parse.gaps import split_at_gaps
from docbeam.transforms.parse.pdf.geometry import Rect, VerticalIndex, bounding_box, x_range
from docbeam.transforms.parse.pdf.lines import text_rows
from docbeam.transforms.parse.pdf.model import Grid, Line
from docbeam.transforms.parse.pdf.patterns import caption_start, is_math_font, is_prose_line
from docbeam.transforms.parse.pdf.tables.cells import chunk_rows, is_number
from docbeam.transforms.parse.pdf.tables.rules import Rules

_NOT_A_ROW = re.compile(r"Algorithm\s+\d|(?:Sources?|Notes?|SOURCES?|NOTES?|자료|출처|주)\s*[:.：]")
# Points.
_SAME_WIDTH, _MIN_WIDTH = 8.0, 50
_DOUBLE_RULE, _EMPTY_ROW = 4, 14  # between two grids, and between two rules
# Type sizes.
_MAX_ROW_PITCH, _MAX_SEED_GAP = 5, 4
_LINE_PITCH, _ROW_PADDING = 1.2, 1.6
_OVERHANG, _INDENT, _TAIL_INDENT = 1.5, 3, 2
_CELL_GAP = 1.3
_TITLE_SPACE = 0.7  # more room over a line than under it
_CAPTION_REACH = 3
_TITLE_SIZE = 1.1  # times that of the text above it
# Shares.
_MAX_PROSE, _MAX_MATH = 0.25, 0.25  # of the rows, and of a row's runs
_WORDY = 0.5  # of the rows
_CROSSING_WIDTH, _WRAPPED_CELL_WIDTH = 0.7, 0.6  # of the table's
_MIN_ROWS, _MAX_LABEL_ROWS, _MAX_WRAPPED_ROWS, _MIN_COLUMN_ROWS = 3, 2, 4, 10
_WORDY_SPACES = 3


def rule_stacks(lattices: list[Rules], runs: list[Line]) -> list[list[Rules]]:
    """Return lattices and lone rules of one width, one over the other, with rows of cells between them."""
    if not lattices:
        return []
    by_height = VerticalIndex(runs)
    found: list[list[Rules]] = []
    open_stacks: list[tuple[Rect, list[Rules]]] = []
    for box, lattice in sorted(
        ((lattice.box, lattice) for lattice in lattices), key=lambda pair: pair[0].top
    ):
        if box.width < _MIN_WIDTH:
            continue
        for index, (upper, stack) in enumerate(open_stacks):
            if abs(upper.left - box.left) < _SAME_WIDTH > abs(upper.right - box.right):
                del open_stacks[index]
                band = Rect(box.left, upper.bottom, box.right, box.top)
                both_whole = all(
                    min(len(part.horizontal), len(part.vertical)) > 2 for part in (lattice, stack[-1])
                )
                if not both_whole and _joins(band, by_height, bool(lattice.vertical and stack[-1].vertical)):
                    stack.append(lattice)
                    open_stacks.append((box, stack))
                break
        if not open_stacks or open_stacks[-1][0] is not box:
            found.append([lattice])
            open_stacks.append((box, found[-1]))
    return [stack for stack in found if len(stack) > 1 or stack[0].vertical]


def _joins(band: Rect, runs: VerticalIndex[Line], between_grids: bool) -> bool:
    inside = [run for run in runs.between(band.top, band.bottom) if run.overlap_x(band) > 0]
    if not inside:
        return band.height < (_DOUBLE_RULE if between_grids else _EMPTY_ROW)
    if any(_ends_table(run, band) for run in inside):
        return False
    rows = text_rows(inside)
    size = inside[0].size
    levels = [band.top - size / 2, *(row[0].y for row in rows), band.bottom + size / 2]
    if max(lower - upper for upper, lower in pairwise(levels)) > _MAX_ROW_PITCH * size:
        return False
    if _ends_in_title(rows, band) or _is_page_columns(rows, band):
        return False
    if all(len(row) == 1 for row in rows):
        is_low = band.height < (_ROW_PADDING + _LINE_PITCH * len(rows)) * size
        return not between_grids and len(rows) <= _MAX_LABEL_ROWS and is_low
    prose = [row for row in rows if _is_prose_row(row, band)]
    if len(rows) <= _MAX_WRAPPED_ROWS:
        prose = [row for row in prose if row[-1].right - band.left > _WRAPPED_CELL_WIDTH * band.width]
    return len(prose) <= _MAX_PROSE * len(rows)


def _ends_in_title(rows: list[list[Line]], band: Rect) -> bool:
    """Whether the lower rule underlines a heading, or the title of the next table."""
    if len(rows[-1]) > 1 or is_number(rows[-1][0].text):
        return False
    title, above = rows[-1][0], rows[-2][0] if len(rows) > 1 else None
    is_spaced = (
        title.top - (above.bottom if above else band.top)
        > band.bottom - title.bottom + _TITLE_SPACE * title.size
    )
    return is_spaced and (not above or title.size > _TITLE_SIZE * above.size)


def _is_page_columns(rows: list[list[Line]], band: Rect) -> bool:
    """Whether the band is columns of text, each of which is drawn whole before the next."""
    if len(rows) < _MIN_COLUMN_ROWS:
        return False
    runs = sorted((run for row in rows for run in row), key=lambda run: run.order)
    wordy = [run for run in runs if run.text.count(" ") >= _WORDY_SPACES]
    restarts = any(before.top - run.top > band.height / 3 for before, run in pairwise(wordy))
    return restarts and len(wordy) > _WORDY * len(runs)


def _ends_table(run: Line, band: Rect) -> bool:
    juts_out = run.left < band.left - _OVERHANG * run.size or run.right > band.right + _OVERHANG * run.size
    return juts_out or bool(caption_start(run.text) or _NOT_A_ROW.match(run.text))


def _is_prose_row(row: list[Line], box: Rect) -> bool:
    starts_long = is_prose_line(row[0]) and row[0].left < box.left + _INDENT * row[0].size
    return starts_long and all(is_prose_line(run) for run in row)


def with_rows_beyond(box: Rect, runs: list[Line]) -> Rect:
    """Take in a header that stands over the first rule, and rows that go on under the last."""
    beside = [run for run in runs if run.overlap_x(box) > 0]
    top, bottom = box.top, box.bottom
    for row in reversed(text_rows(run for run in beside if run.y < top)):
        if not _is_row_of(row, box) or top - row[0].bottom > row[0].size:
            break
        top = min(run.top for run in row)
    for row in text_rows(run for run in beside if run.y > bottom):
        if not _is_row_of(row, box) or row[0].top - bottom > row[0].size or not is_number(row[-1].text):
            break
        bottom = max(run.bottom for run in row)
    return Rect(box.left, top, box.right, bottom)


def _is_row_of(row: list[Line], box: Rect) -> bool:
    indented = row[0].left > box.left + box.width / 2 and not row[0].text.endswith(")")
    return (len(row) > 1 or indented) and not any(_ends_table(run, box) or is_prose_line(run) for run in row)


def unruled_regions(runs: list[Line]) -> Iterator[Rect]:
    """Yield three or more rows, close together, each of three short texts or of a label and figures."""
    candidates = _outside_paragraphs([run for run in runs if run.upright])
    plain = [run for row in text_rows(candidates) if _may_be_seed(row) for run in row]
    seeds = [bounding_box(row) for row in chunk_rows(plain, []) if _is_seed(row)]
    if len(seeds) < _MIN_ROWS:
        return
    size = candidates[len(candidates) // 2].size
    by_height = VerticalIndex(runs)
    box, rows = seeds[0], 1
    for seed in (*seeds[1:], None):
        if seed and _goes_on(box, seed, by_height, size):
            box, rows = bounding_box([box, seed]), rows + 1
            continue
        if rows >= _MIN_ROWS:
            yield with_rows_beyond(box, runs)
        box, rows = seed or box, 1


def captioned_regions(runs: list[Line], grids: list[Grid]) -> Iterator[Rect]:
    """Yield the short texts that are drawn straight after the caption of a table that was not found."""
    for index, caption in enumerate(runs):
        if caption.text[0] not in "Tt표<[〈" or caption_start(caption.text) != "table":
            continue
        reach = _CAPTION_REACH * caption.size
        if any(grid.overlap_y(caption) > -2 * reach and grid.overlap_x(caption) > -reach for grid in grids):
            continue
        cells: list[Line] = []
        bottom = caption.bottom
        for run in runs[index + 1 :]:
            is_caption = not cells and (run.y < caption.bottom or is_prose_line(run))
            if (
                run.top > bottom + reach
                or run.bottom < caption.top
                or (is_prose_line(run) and cells)
                or _NOT_A_ROW.match(run.text)
            ):
                break
            cells += [] if is_caption else [run]
            bottom = max(bottom, run.bottom)
        rows = text_rows(cells)
        while rows and len(rows[-1]) == 1:
            rows.pop()
        if sum(len(row) > 1 for row in rows) >= _MAX_LABEL_ROWS:
            yield bounding_box(run for row in rows for run in row)


def _may_be_seed(row: list[Line]) -> bool:
    """Whether it passes a quick test, which most lines of text and of mathematics fail."""
    if len(row) == 1 and not row[0].text[-1].isdigit():
        return False
    return math_share(row) <= _MAX_MATH


def math_share(runs: list[Line]) -> float:
    return sum("=" in run.text or is_math_font(run.font) for run in runs) / len(runs)


def _is_seed(row: list[Line]) -> bool:
    wide_gaps = len(split_at_gaps(row, x_range, _CELL_GAP * row[0].size)) - 1
    return wide_gaps > 1 or (is_number(row[-1].text) and (wide_gaps > 0 or len(row) > 2))


def _goes_on(box: Rect, seed: Rect, runs: VerticalIndex[Line], size: float) -> bool:
    if seed.top - box.bottom > _MAX_SEED_GAP * size or seed.overlap_x(box) < min(seed.width, box.width) / 2:
        return False
    both = bounding_box([box, seed])
    between = [run for run in runs.between(box.bottom, seed.top) if run.overlap_x(both) > 0]
    return not any(
        caption_start(run.text) or _NOT_A_ROW.match(run.text) or run.width > _CROSSING_WIDTH * both.width
        for run in between
    )


def _outside_paragraphs(runs: list[Line]) -> list[Line]:
    """Leave out the long lines that nothing follows on their baseline, and the line that ends them."""
    kept = []
    in_paragraph = False
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        alone = not after or abs(after.top - run.top) > run.size / 2 or is_prose_line(after)
        is_tail = (
            in_paragraph and before is not None and abs(before.left - run.left) < _TAIL_INDENT * run.size
        )
        in_paragraph = is_prose_line(run) and (alone or not (after and is_number(after.text)))
        if not (in_paragraph or (is_tail and alone)):
            kept.append(run)
    return kept
