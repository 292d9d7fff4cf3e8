"""Finds what a caption belongs to: a table, or the drawings and labels on one side of it."""

import re

from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box
from docbeam.transforms.parse.pdf.model import Drawing, Passage
from docbeam.transforms.parse.pdf.patterns import is_prose_line
from docbeam.transforms.parse.section_numbers import section_number

Pairs = list[tuple[Passage, Passage]]  # captions and tables

# Times the size of the body.
_REACH = 4.5  # the widest gap inside a figure, or between it and its caption
_TABLE_OFFSET = 3  # to the side of its caption
_LABEL_SIZE = 0.85
_SAME_SIZE = 0.5  # points
_SUBCAPTION = re.compile(r"\([a-z]\)")
_SET_OFF = re.compile(r"\D{0,9}\d+\s?[:.>\]]\s*\S(?!.*(?:\. ?){4})")


def is_set_off(caption: Passage) -> bool:
    """Whether it reads as a caption even with nothing drawn beside it."""
    return bool(_SET_OFF.match(caption.text))


def is_body(passage: Passage, body_size: float) -> bool:
    """Whether it stands on its own in the flow of the page, and cannot be part of a figure."""
    if passage.kind in ("caption", "figure") or passage.caption:
        return True
    if passage.kind == "table" or passage.size < _LABEL_SIZE * body_size or _SUBCAPTION.match(passage.text):
        return False
    first = passage.lines[0]
    is_prose = is_prose_line(first) and "\t" not in first.text
    is_heading = first.bold and passage.size >= body_size - _SAME_SIZE and bool(section_number(first.text))
    return is_prose or is_heading


def tie_tables(captions: list[Passage], tables: list[Passage], body_size: float) -> None:
    """Give tables their captions: nearest first, but all over or all under where that ties as many."""
    near = [
        (caption, table)
        for caption in captions
        for table in tables
        if not table.caption
        and caption.overlap_x(table) > -_TABLE_OFFSET * body_size
        and caption.overlap_y(table) > -_REACH * body_size
    ]
    near.sort(key=lambda pair: (pair[0].overlap_x(pair[1]) < 0, -pair[0].overlap_y(pair[1])))
    over = _matched([(caption, table) for caption, table in near if caption.y < table.y])
    under = _matched([(caption, table) for caption, table in near if caption.y > table.y])
    one_sided = sorted((over, under), key=lambda pairs: -sum(a.overlap_y(b) for a, b in pairs))
    for caption, table in max(*one_sided, _matched(near), key=len):
        table.caption = caption


def _matched(pairs: Pairs) -> Pairs:
    kept: Pairs = []
    taken: set[Passage] = set()
    for pair in pairs:
        if taken.isdisjoint(pair):
            kept.append(pair)
            taken.update(pair)
    return kept


class Surroundings:
    """The passages and the unclaimed drawings around one caption."""

    def __init__(self, caption: Passage, passages: list[Passage], drawings: list[Drawing], body_size: float):
        self._caption = caption
        self._passages = [passage for passage in passages if passage is not caption]
        self._captions = [passage for passage in self._passages if passage.kind == "caption"]
        self._drawings = drawings
        self._size = body_size

    def drawn_parts(self) -> list[Rect]:
        """Return the parts of the figure, which is above its caption unless one below is clearly nearer."""
        above, below = (self._if_drawn(self._walk(side)) for side in (-1, 1))
        if (
            above
            and below
            and not any(other.y > below[-1].y for other in self._captions_near(bounding_box(below)))
        ):
            is_nearer = (
                self._distance(bounding_box(below)) < self._distance(bounding_box(above)) - self._size / 2
            )
            above = [] if is_nearer else above
        parts = above or below
        return parts and parts + self._other_panels(bounding_box(parts))

    def typed_parts(self) -> list[Rect]:
        """Return a figure of text alone, such as a listing, or a table that could not be read as one."""
        sides = [self._walk(side) for side in (-1, 1)]
        typed = [parts for parts in sides if any(isinstance(part, Passage) for part in parts)]
        return min(typed, key=lambda parts: self._distance(bounding_box(parts)), default=[])

    def _distance(self, item: Rect) -> float:
        return (
            item.top - self._caption.bottom if item.y > self._caption.y else self._caption.top - item.bottom
        )

    def _walk(self, side: int) -> list[Rect]:
        """Return what lies above (-1) or below (1), as far as the first body text or wide gap."""
        caption = self._caption
        items = [
            i for i in (*self._drawings, *self._passages) if (i.y - caption.y) * side > caption.height / 2
        ]
        found: list[Rect] = []
        extent: Rect = caption
        for item in sorted(items, key=self._distance):
            if item.overlap_x(extent) <= 0 and not self._is_in_line(item):
                continue
            if item.overlap_y(extent) < -_REACH * self._size:
                break
            if not (isinstance(item, Passage) and is_body(item, self._size)):
                found.append(item)
                extent = bounding_box([extent, item])
                continue
            is_framed = item.kind != "caption" and any(
                isinstance(d, Drawing) and d.contains_centre(item) for d in found
            )
            if item.overlap_x(caption) > 0 and not is_framed:
                break
        return found

    def _is_in_line(self, item: Rect) -> bool:
        """A drawing may stand a little aside of its caption."""
        gap = -item.overlap_x(self._caption)
        return gap <= 0 or (
            gap <= 2 * self._size and isinstance(item, Drawing) and not self._is_neighbours(item)
        )

    def _if_drawn(self, parts: list[Rect]) -> list[Rect]:
        drawings = [part for part in parts if isinstance(part, Drawing)]
        solid = [drawing for drawing in drawings if drawing.height >= self._size]
        has_table = any(isinstance(part, Passage) and part.grid for part in parts)
        only_frames_table = has_table and not any(drawing.images or drawing.curves for drawing in drawings)
        if only_frames_table or not (solid or len(drawings) > 1):
            return []
        # Text beyond the last drawing belongs to the figure only where it is close, like a chart's title.
        drawn = bounding_box(solid or drawings)
        limit = self._distance(drawn) + drawn.height + self._size
        return [part for part in parts if self._distance(part) < limit]

    def _captions_near(self, box: Rect) -> list[Passage]:
        return [c for c in self._captions if c.overlap_y(box) > -_REACH * self._size and c.overlap_x(box) > 0]

    def _is_neighbours(self, drawing: Rect) -> bool:
        """Whether it goes with a caption to the left or right of ours."""
        return any(other.overlap_x(self._caption) < 0 for other in self._captions_near(drawing))

    def _other_panels(self, box: Rect) -> list[Rect]:
        """Return the rest of a figure that is wider than its caption."""
        panels: list[Rect] = []
        outside = [passage for passage in self._passages if not box.contains_centre(passage)]
        for drawing in sorted(self._drawings, key=lambda drawing: -drawing.overlap_x(box)):
            is_beside = (
                drawing.overlap_y(box) > drawing.height / 2
                and drawing.overlap_x(box) > -2 * _REACH * self._size
            )
            if not is_beside or self._is_neighbours(drawing):
                continue
            covered = filter(bounding_box([box, drawing, self._caption]).shared_area, outside)
            if not any(is_body(passage, self._size) for passage in covered):
                panels.append(drawing)
                box = bounding_box([box, drawing])
        return panels
