"""Joins runs into lines, which never reach across the gutter between two columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from operator import add

from msgspec.structs import replace

from docbeam.transforms.parse import notation
from docbeam.transforms.parse.pdf.geometry import bounding_box, x_range
from docbeam.transforms.parse.pdf.model import Line
from docbeam.transforms.parse.pdf.patterns import caption_start
from docbeam.transforms.parse.pdf.runs import SCRIPT_SIZE

_MARKER = re.compile(r"\W|[\dⅠ-Ⅻ][\d.]{0,5}")
_LONGEST_SCRIPT = 12  # characters
_MIN_ALIGNED = 4  # long runs that start at a column's edge
_BOLD_SHARE = 0.7  # of a line's width
# Type sizes.
_MAX_KERN, _WORD_GAP, _TOUCHING, _NEAR = 0.3, 0.12, 0.6, 0.7
_TAB_GAP, _MARKER_GAP, _WIDE_GAP, _LABEL_GAP = 1.4, 2, 3, 5
_MAX_OVERLAP = 4
_LABEL_WIDTH, _COLUMN_WIDTH, _LONG_RUN, _VERY_LONG_RUN = 4, 8, 10, 15
_SAME_ROW, _SAME_ROW_OF_SMALLER, _SAME_LINE = 0.42, 0.6, 0.85  # between two middles
_MIN_SHARED_HEIGHT = 0.3
# Ratios of two type sizes.
_OTHER_SIZE, _DROP_CAPITAL = 1.15, 3


def build_lines(runs: list[Line]) -> list[Line]:
    lefts = Counter(round(run.left) for run in runs if run.right - run.left > _LONG_RUN * run.size)
    column_edges = {
        left + nudge for left, count in lefts.items() if count >= _MIN_ALIGNED for nudge in (-1, 0, 1)
    }
    gutters = _crossed_gutters(runs)
    groups: list[list[Line]] = []
    main = None
    for run in runs:
        crosses = gutters and main and any(main.right < x < run.left + 1 for x in gutters)
        if main and not crosses and _follows(groups[-1], main, run, column_edges):
            groups[-1].append(run)
            main = run if len(run.text) > len(main.text) else main
        else:
            groups.append([run])
            main = run
    lines = [join_runs(group) for group in groups]
    runs_of = dict(zip(lines, groups, strict=True))
    # Bullets, and words in another font, may be drawn long after the rest of their line.
    mended = [line for line in lines if not line.upright]
    for row in text_rows(line for line in lines if line.upright):
        for pieces in _touching(row) if len(row) > 1 else [row]:
            if len(pieces) > 1:
                pieces = sorted((run for piece in pieces for run in runs_of[piece]), key=x_range)
            mended.append(join_runs(pieces))
    for line in mended:
        line.word_edges = []
    return mended


def _crossed_gutters(runs: list[Line]) -> list[int]:
    """Return the left edges of the columns that the page is drawn across, row by row."""
    lefts = Counter(
        round(run.left)
        for before, run in pairwise(runs)
        if run.left - before.right > 0
        and min(run.right - run.left, before.right - before.left) > _LONG_RUN * run.size
        and run.overlap_y(before) > 0
    )
    return [left for left, count in lefts.items() if count >= _MIN_ALIGNED]


def text_rows(lines: Iterable[Line]) -> list[list[Line]]:
    """Return the lines that share each baseline, from the top down and from the left."""
    rows: list[list[Line]] = []
    level, size = float("-inf"), 0.0
    for line in sorted(lines, key=lambda line: line.top + line.bottom):
        middle = (line.top + line.bottom) / 2
        if middle - level > _SAME_ROW * size or middle - level > _SAME_ROW_OF_SMALLER * line.size:
            rows.append([])
            level, size = middle, line.size
        rows[-1].append(line)
    return [sorted(row, key=x_range) if len(row) > 1 else row for row in rows]


def join_runs(runs: list[Line]) -> Line:
    if len(runs) == 1:
        return runs[0]
    main = max(runs, key=lambda run: ("@" not in run.text, len(run.text)))
    gaps = [(after.left - before.right) / main.size for before, after in pairwise(runs)]
    spaces = ["", *("\t" if gap > _TAB_GAP else "" if -_MAX_KERN < gap < _WORD_GAP else " " for gap in gaps)]
    texts, marks = [run.text for run in runs], [run.without_marks for run in runs]
    for index, run in enumerate(runs):
        if run.size < SCRIPT_SIZE * main.size and run.bottom < main.y + 1:
            before = texts[index - 1] + spaces[index] if index else ""
            if len(run.text) <= _LONGEST_SCRIPT:
                texts[index] = notation.raised(
                    before, run.text, texts[index + 1] if run is not runs[-1] else ""
                )
            marks[index] = "," * len(texts[index])
    without_marks = [space + (mark or run.text) for space, mark, run in zip(spaces, marks, runs, strict=True)]
    word_edges: list[float] = []
    for space, run in zip(spaces, runs, strict=True):
        if word_edges and not space:  # the two make one word
            word_edges[-1:] = run.word_edges[1:]
        else:
            word_edges += run.word_edges
    box = bounding_box(runs)
    return replace(
        main,
        left=box.left,
        right=box.right,
        text="".join(map(add, spaces, texts)),
        bold=sum(run.width for run in runs if run.bold)
        > _BOLD_SHARE * sum(run.width for run in runs if run.size > SCRIPT_SIZE * main.size),
        order=runs[0].order,
        word_edges=word_edges,
        without_marks="".join(without_marks) if any(marks) else "",
        ends_in_space=runs[-1].ends_in_space,
    )


def _follows(group: list[Line], main: Line, run: Line, column_edges: set[int]) -> bool:
    size = max(main.size, run.size)
    if abs(run.top + run.bottom - main.top - main.bottom) > 2 * _SAME_LINE * size or not (
        run.upright and main.upright
    ):
        return False
    gap = (run.left - group[-1].right) / size
    # A drop capital leads its line, but other large words have no small ones beside them.
    if run.size > _DROP_CAPITAL * main.size or (
        main.size > _DROP_CAPITAL * run.size and len(main.text) > len("“A")
    ):
        return False
    if gap < _NEAR:
        return gap > -_MAX_OVERLAP and run.left > group[0].left
    if run.overlap_y(main) < _MIN_SHARED_HEIGHT * min(main.size, run.size) and gap > _TAB_GAP:
        return False
    if "@" in run.text and run.text.count(" ") <= 1:  # an author's address, at the far end of the name's line
        return True
    if group[-1].right - group[0].left < _LABEL_WIDTH * size:  # a bullet or a number
        return gap < _LABEL_GAP
    starts_column = round(run.left) in column_edges and (gap > _TAB_GAP or run.width > _COLUMN_WIDTH * size)
    if gap > _WIDE_GAP and (
        size > _OTHER_SIZE * min(main.size, run.size) or run.width > _VERY_LONG_RUN * size
    ):
        return False
    in_next_column = gap > _WIDE_GAP and any(group[-1].right < edge < run.left for edge in column_edges)
    return not (starts_column or in_next_column or (gap > _TAB_GAP and caption_start(run.text)))


def _touching(row: list[Line]) -> list[list[Line]]:
    groups = [[row[0]]]
    reach = row[0].right
    for before, line in pairwise(row):
        is_marker = len(groups[-1]) == 1 and bool(_MARKER.fullmatch(before.text))
        if line.left - reach < (_MARKER_GAP if is_marker else _TOUCHING) * min(line.size, before.size):
            groups[-1].append(line)
        else:
            groups.append([line])
        reach = max(reach, line.right)
    return groups


def split_run(run: Line, cuts_between: Callable[[int], bool]) -> list[Line]:
    """Cut the run ahead of each word, by its index, for which the test holds."""
    words = run.text.split()
    if not run.upright or len(run.word_edges) != 2 * len(words):
        return [run]
    cuts = [index for index in range(1, len(words)) if cuts_between(index)]
    if not cuts:
        return [run]
    return [
        replace(
            run,
            left=min(run.word_edges[2 * start : 2 * end]),
            right=max(run.word_edges[2 * start : 2 * end]),
            text=" ".join(words[start:end]),
            word_edges=run.word_edges[2 * start : 2 * end],
            without_marks="",
        )
        for start, end in zip([0, *cuts], [*cuts, len(words)], strict=True)
    ]


def gap_before(run: Line, word: int) -> tuple[float, float]:
    return run.word_edges[2 * word - 1], run.word_edges[2 * word]
