"""Where on a page a table may be: between rules of one width, or where short texts line up."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docbeam.transforms.parse.pdf.geometry import Rect, VerticalIndex, bounding_box, split_at_gaps, x_range
from docbeam.transforms.parse.pdf.lines import text_rows
from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.pdf.patterns import caption_start, is_math_font
from docbeam.transforms.parse.pdf.tables.cells import chunk_rows, is_number
from docbeam.transforms.parse.pdf.tables.rules import Rules

_NOT_A_ROW = re.compile(r"Algorithm\s+\d|(?:Sources?|Notes?|SOURCES?|NOTES?|자료|출처|주)\s*[:.：]")
_SAME_WIDTH = 8.0  # points


def rule_stacks(lattices: list[Rules], runs: list[Line]) -> list[list[Rules]]:
    """Lattices and lone rules of one width, one over the other, with rows of cells between them."""
    if not lattices:
        return []
    by_height = VerticalIndex(runs)
    found: list[list[Rules]] = []
    open_stacks: list[tuple[Rect, list[Rules]]] = []
    for box, lattice in sorted(
        ((lattice.box, lattice) for lattice in lattices), key=lambda pair: pair[0].top
    ):
        if box.width < 50:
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
        return band.height < (4 if between_grids else 14)
    if any(_ends_table(run, band) for run in inside):
        return False
    rows = text_rows(inside)
    size = inside[0].size
    levels = [band.top - size / 2, *(row[0].y for row in rows), band.bottom + size / 2]
    if max(lower - upper for upper, lower in pairwise(levels)) > 5 * size:
        return False
    if all(len(row) == 1 for row in rows):
        return not between_grids and len(rows) <= 2 and band.height < (1.6 + 1.2 * len(rows)) * size
    prose = sum(_is_prose_row(row, band) for row in rows)
    return prose <= 0.25 * len(rows)


def _ends_table(run: Line, band: Rect) -> bool:
    juts_out = run.left < band.left - 1.5 * run.size or run.right > band.right + 1.5 * run.size
    return juts_out or bool(caption_start(run.text) or _NOT_A_ROW.match(run.text))


def _is_long(run: Line) -> bool:
    return run.right - run.left > 14 * run.size and run.text.count(" ") >= 4


def _is_prose_row(row: list[Line], box: Rect) -> bool:
    starts_long = _is_long(row[0]) and row[0].left < box.left + 3 * row[0].size
    return starts_long and all(_is_long(run) for run in row)


def with_rows_beyond(box: Rect, runs: list[Line]) -> Rect:
    """Takes in a header that stands over the first rule, and rows that go on under the last."""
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
    return (len(row) > 1 or indented) and not any(_ends_table(run, box) or _is_long(run) for run in row)


def unruled_regions(runs: list[Line]) -> Iterator[Rect]:
    """Three or more rows, close together, each of three or more short texts or of a label and figures."""
    candidates = _outside_paragraphs([run for run in runs if run.upright])
    plain = [run for row in text_rows(candidates) if _may_be_seed(row) for run in row]
    seeds = [bounding_box(row) for row in chunk_rows(plain, []) if _is_seed(row)]
    if len(seeds) < 3:
        return
    size = candidates[len(candidates) // 2].size
    by_height = VerticalIndex(runs)
    box, rows = seeds[0], 1
    for seed in (*seeds[1:], None):
        if seed and _goes_on(box, seed, by_height, size):
            box, rows = bounding_box([box, seed]), rows + 1
            continue
        if rows >= 3:
            yield with_rows_beyond(box, runs)
        box, rows = seed or box, 1


def _may_be_seed(row: list[Line]) -> bool:
    """A quick test, which most lines of text and of mathematics fail."""
    if len(row) == 1 and not row[0].text[-1].isdigit():
        return False
    return math_share(row) <= 0.25


def math_share(runs: list[Line]) -> float:
    return sum("=" in run.text or is_math_font(run.font) for run in runs) / len(runs)


def _is_seed(row: list[Line]) -> bool:
    wide_gaps = len(split_at_gaps(row, x_range, 1.3 * row[0].size)) - 1
    return wide_gaps > 1 or (is_number(row[-1].text) and (wide_gaps > 0 or len(row) > 2))


def _goes_on(box: Rect, seed: Rect, runs: VerticalIndex[Line], size: float) -> bool:
    if seed.top - box.bottom > 4 * size or seed.overlap_x(box) < 0.5 * min(seed.width, box.width):
        return False
    both = bounding_box([box, seed])
    between = [run for run in runs.between(box.bottom, seed.top) if run.overlap_x(both) > 0]
    return not any(
        caption_start(run.text) or _NOT_A_ROW.match(run.text) or run.width > 0.7 * both.width
        for run in between
    )


def _outside_paragraphs(runs: list[Line]) -> list[Line]:
    """Without the long lines that nothing follows on their baseline, or the line that ends them."""
    kept = []
    in_paragraph = False
    for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
        alone = not after or abs(after.top - run.top) > run.size / 2 or _is_long(after)
        is_tail = in_paragraph and before is not None and abs(before.left - run.left) < 2 * run.size
        in_paragraph = _is_long(run) and (alone or not (after and is_number(after.text)))
        if not (in_paragraph or (is_tail and alone)):
            kept.append(run)
    return kept
