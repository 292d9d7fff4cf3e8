"""Puts the values of form fields among a page's runs, each beside its label."""

import re

from docbeam.schemas.text import canonical
from docbeam.transforms.parse.draft import WRAP
from docbeam.transforms.parse.notation import CHECKED, UNCHECKED
from docbeam.transforms.parse.pdf.content import GAP, Field
from docbeam.transforms.parse.pdf.geometry import VerticalIndex
from docbeam.transforms.parse.pdf.lines import split_run
from docbeam.transforms.parse.pdf.model import Line

_USUAL_SIZE = 10.0  # points, for a field with no label
# Type sizes.
_LETTER_WIDTH = 0.5
_ONE_LINE = 2.6  # the height of a field
_PITCH = 1.2
_BOX_LABEL_GAP = 2.5
_LABEL_ABOVE = 4
_BLANK = re.compile(r"[_.…□☐❑❏]+")


def with_fields(runs: list[Line], fields: list[Field]) -> list[Line]:
    """Return the runs with one for each line of each value, in the place where it is read."""
    if not fields:
        return runs
    runs = [part for run in runs for part in _cut_around(run, fields)]
    by_height = VerticalIndex([run for run in runs if run.upright])
    before: dict[Line | None, list[Line]] = {}
    after: dict[Line | None, list[Line]] = {}
    for field in sorted(fields, key=lambda field: (round(field.y / _USUAL_SIZE), field.left)):
        row = by_height.between(field.top - 1, field.bottom + 1)
        left = max((run for run in row if run.right < field.x), key=lambda run: run.right, default=None)
        right = min((run for run in row if run.left > field.x), key=lambda run: run.left, default=None)
        if (
            right
            and field.text in (CHECKED, UNCHECKED)
            and right.left - field.right < _BOX_LABEL_GAP * right.size
        ):
            before.setdefault(right, []).extend(_value_runs(field, right, on_its_line=True))
            continue
        over = by_height.between(field.top - _LABEL_ABOVE * _USUAL_SIZE, field.top + field.height / 4)
        above = max((run for run in over if run.overlap_x(field) > 0), key=lambda run: run.top, default=None)
        label = left if left and not (above and _heads(above, field, left)) else above
        label = label or max(
            by_height.between(-1, field.y), key=lambda run: (run.top, run.left), default=None
        )
        after.setdefault(label, []).extend(_value_runs(field, label, on_its_line=label is left))
    placed = [line for run in runs for line in (*before.get(run, ()), run, *after.get(run, ()))]
    return after.get(None, []) + placed


def _heads(above: Line, field: Field, left: Line) -> bool:
    """Whether the text over a field is nearer to it than the text on its left, and starts where it does."""
    is_aligned = abs(above.left - field.left) < above.size
    return (
        is_aligned
        and field.top - above.bottom < above.size
        and field.left - left.right > _LABEL_ABOVE * left.size
    )


def _cut_around(run: Line, fields: list[Field]) -> list[Line]:
    """Return the run in parts where a field stands within it, less the blanks that the field fills."""
    inside = [field for field in fields if field.top < run.y < field.bottom and field.overlap_x(run) > 0]
    if not inside or len(run.word_edges) != 2 * len(words := run.text.split()):
        return [run]
    middles = [
        (left + right) / 2 for left, right in zip(run.word_edges[::2], run.word_edges[1::2], strict=True)
    ]
    blanks = {
        index
        for index, x in enumerate(middles)
        if _BLANK.fullmatch(words[index]) and any(field.left < x < field.right for field in inside)
    }

    def is_cut(word: int) -> bool:
        return bool({word - 1, word} & blanks) or any(
            middles[word - 1] < field.x < middles[word] for field in inside
        )

    parts = split_run(run, is_cut)
    for part in parts:  # a label and its blank may be one word, as in `Name:_____`
        kept = part.text.rstrip("_")
        if (
            kept
            and kept != part.text
            and (ends := [field.left for field in inside if field.left > part.left])
        ):
            part.text, part.right, part.word_edges = kept.rstrip(), min(part.right, min(ends)), []
    return [
        part for part in parts if not (_BLANK.fullmatch(part.text) and any(map(part.shared_area, inside)))
    ]


def _value_runs(field: Field, label: Line | None, on_its_line: bool) -> list[Line]:
    """Return the value's lines in the label's size, so that the two are laid out together."""
    size = label.size if label else _USUAL_SIZE
    texts = [
        " ".join(line.split())
        for line in canonical(field.text).replace(WRAP, GAP).splitlines()
        if line.strip()
    ]
    if field.height < _ONE_LINE * size or len(texts) * _PITCH * size > field.height:
        texts = [" ".join(texts)] if texts else []
    top = (
        label.top
        if label and on_its_line
        else field.y - size / 2
        if field.height < _ONE_LINE * size
        else field.top
    )
    order, font = (label.order, label.font) if label else (0, "")
    lines = []
    for index, text in enumerate(texts):
        left, y = field.left + min(1, field.width / 4), top + index * _PITCH * size
        right = min(left + _LETTER_WIDTH * size * len(text), field.right)
        lines.append(
            Line(left, y, right, y + size, text, size, font, False, False, order, [], "", True, True)
        )
    return lines
