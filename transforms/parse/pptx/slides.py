"""Reads a slide into blocks: its title, its shapes in reading order, then its speaker notes."""

from collections.abc import Iterator
from typing import NamedTuple

from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.office.drawing_text import children, paragraph_text
from docbeam.transforms.parse.office.markup import A, Element, number
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.office.shapes import SHAPE_NAMES, ShapeReader, is_hidden, name_of
from docbeam.transforms.parse.pptx.layouts import Inherited, Layouts, P, frame_of, placeholder_of
from docbeam.transforms.parse.pptx.order import Frame, reading_order
from docbeam.transforms.parse.wording import LONGEST_HEADING

_TITLES, _FOOTERS = ("title", "ctrTitle"), ("ftr", "hdr", "dt")
_LONGEST_PLAIN_TITLE = 100
_DEFAULT_SIZE = 1800
_TITLE_BAND = 0.25  # of the slide's height
_NOWHERE = Frame(0, 0, 0, 0)


class _Shape(NamedTuple):
    items: list[BlockItem]
    frame: Frame
    kind: str  # its type of placeholder, if it is one
    element: Element


class Slides:
    def __init__(self, package: Package, limits: Limits, size: tuple[int, int] | None) -> None:
        self._package, self._size = package, size
        self._budget = TextBudget(limits)
        self._reader, self._layouts = ShapeReader(package, self._budget), Layouts(package)
        self._footers: set[str] = set()
        self.outside: list[int] = []  # the slides that have text beyond their edges

    def items(self, part: str, root: Element, page_no: int) -> list[BlockItem]:
        tree = root.find(f"{P}cSld/{P}spTree")
        if tree is None:
            raise self._package.file_type.damaged()
        moving = {target.get("spid") for target in root.iterfind(f"{P}timing//{P}animMotion//{P}spTgt")}
        shapes = []
        for shape in self._shapes(part, tree):
            if not self._is_outside(shape, moving):
                shapes.append(shape)
            elif any(item.block.text for item in shape.items) and page_no not in self.outside[-1:]:
                self.outside.append(page_no)
        title = self._title(shapes)
        items = _in_order([shape for shape in shapes if shape is not title and shape.kind not in _FOOTERS])
        items += self._new_footers(shapes) + self._notes(part)
        if title:
            text = " ".join(
                word for item in title.items for word in item.block.text.removeprefix("• ").split()
            )
            items.insert(0, BlockItem(DraftBlock("heading", text, level=1)))
        elif any(item.block.text or item.block.table for item in items):
            # With no heading of its own, the slide would count as part of the one before.
            items.insert(0, BlockItem(DraftBlock("heading", "", level=1, title=f"Slide {page_no}")))
        for item in items:
            item.page_no = page_no
        return items

    def _shapes(self, part: str, group: Element) -> Iterator[_Shape]:
        for element in children(group):
            name = name_of(element)
            if name not in SHAPE_NAMES or is_hidden(element):
                continue
            placeholder = placeholder_of(element)
            inherited = self._layouts.inherited(part, placeholder) if placeholder else _NOTHING
            if name == "grpSp":
                items = _in_order(list(self._shapes(part, element)))
            else:
                items = self._reader.items(part, element, inherited.bullet)
            kind = placeholder[0] if placeholder else ""
            if items and kind != "sldNum":
                yield _Shape(items, frame_of(element) or inherited.frame or _NOWHERE, kind, element)

    def _is_outside(self, shape: _Shape, moving: set[str | None]) -> bool:
        """Whether it lies wholly off the slide. A title is put there to name a slide without showing."""
        left, top, right, bottom = shape.frame
        if not self._size or (right >= 0 and bottom >= 0 and left <= self._size[0] and top <= self._size[1]):
            return False
        return shape.kind not in _TITLES and not any(
            each.get("id") in moving for each in shape.element.iter(P + "cNvPr")
        )

    def _title(self, shapes: list[_Shape]) -> _Shape | None:
        """The title placeholder, or else a short text at the top in the slide's largest type."""
        texts = [shape for shape in shapes if not any(item.type for item in shape.items)]
        for shape in texts:
            if shape.kind in _TITLES and _length(shape) <= LONGEST_HEADING:
                return shape
        worded = [
            shape
            for shape in texts
            if shape.kind not in _FOOTERS and any(map(str.isalpha, shape.items[-1].block.text))
        ]
        largest = max(worded, key=lambda shape: (_type_size(shape), -shape.frame.top), default=None)
        if largest is None or len(largest.items) > 2 or _length(largest) > _LONGEST_PLAIN_TITLE:
            return None
        is_high = self._size and largest.frame.top <= _TITLE_BAND * self._size[1]
        return largest if is_high or _type_size(largest) >= 1.5 * _DEFAULT_SIZE else None

    def _new_footers(self, shapes: list[_Shape]) -> list[BlockItem]:
        """A footer is read on the first slide that shows it."""
        items = (item for shape in shapes if shape.kind in _FOOTERS for item in shape.items)
        new = [item for item in items if item.block.text not in self._footers]
        self._footers.update(item.block.text for item in new)
        return new

    def _notes(self, slide: str) -> list[BlockItem]:
        part = self._package.related(slide, "notesSlide")
        shapes = self._package.xml(part).iter(P + "sp") if part else ()
        bodies = (
            shape
            for shape in shapes
            if (placeholder_of(shape) or ("",))[0] == "body" and not is_hidden(shape)
        )
        lines = [text for body in bodies for line in body.iter(A + "p") if (text := paragraph_text(line))]
        lines[:1] = (f"Notes: {line}" for line in lines[:1])
        return [BlockItem(DraftBlock("paragraph", self._budget.take(line)), is_note=True) for line in lines]


_NOTHING = Inherited([])


def _in_order(shapes: list[_Shape]) -> list[BlockItem]:
    # A picture often lies behind text, and must not tie the columns over it together.
    frames = [
        shape.frame.centre() if shape.items[0].picture and len(shape.items) == 1 else shape.frame
        for shape in shapes
    ]
    return [item for at in reading_order(frames) for item in shapes[at].items]


def _length(shape: _Shape) -> int:
    return sum(len(item.block.text) for item in shape.items)


def _type_size(shape: _Shape) -> int:
    sizes = (number(each.get("sz")) or _DEFAULT_SIZE for each in shape.element.iter(A + "rPr"))
    return max(sizes, default=_DEFAULT_SIZE)
