"""Reads the body, its text boxes and its notes into one list of blocks, in reading order."""

import io
import zipfile
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.blocks.tables import flat_text, is_sparse
from docbeam.transforms.parse.docx.imports import imported_lines
from docbeam.transforms.parse.docx.markup import WORD_FILE, W, child, content
from docbeam.transforms.parse.docx.numbering import BULLET, Numbering
from docbeam.transforms.parse.docx.runs import TEXT_TAGS, has_sequence_field, is_bold, text_of
from docbeam.transforms.parse.docx.styles import BODY_OUTLINE, Look, Styles
from docbeam.transforms.parse.docx.tables import layout_cells, read_table
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.office import graphics
from docbeam.transforms.parse.office.markup import VML, A, Element, R
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.wording import LONGEST_HEADING

_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_GRAPHICS = {*graphics.PICTURE_TAGS, graphics.CHART, graphics.SMART_ART, A + "p", VML + "textpath"}
_BLOCK_TAGS = {W + "p", W + "tbl", W + "altChunk"}
_INLINE_TAGS = {*TEXT_TAGS, *_NOTES, *_GRAPHICS, *_BLOCK_TAGS, W + "txbxContent"}


@dataclass
class Item(BlockItem):
    """A block, with what the later passes need to know about how it was written."""

    look: Look = field(default_factory=Look)
    bold: int = 0  # how many characters at its start are bold


@dataclass
class _Line:
    pieces: list[str] = field(default_factory=list)
    bold: int = 0
    all_bold: bool = True
    in_sequence: bool = False
    anchored: list[Element] = field(default_factory=list)

    def add(self, text: str, bold: bool = False) -> None:
        if text:
            self.pieces.append(text)
            self.all_bold = self.all_bold and (bold or text.isspace())
            self.bold += len(text) if self.all_bold else 0


class Body:
    def __init__(self, package: Package, limits: Limits, *, is_imported: bool = False) -> None:
        self._package, self._limits, self._is_imported = package, limits, is_imported
        self._styles = Styles(package.sibling("styles"))
        self._numbering = Numbering(package.sibling("numbering"), self._styles)
        self._part = package.main  # the one whose relationships apply to what is being read
        self._budget = TextBudget(limits)
        self._note_counts: Counter[str] = Counter()
        self._markers: dict[tuple[str, str | None], str] = {}
        self._cited: deque[tuple[str, str, Element]] = deque()
        self._notes: dict[tuple[str, str | None], tuple[str, Element]] = {}
        for kind in _NOTES.values():
            if part := package.part_of_type(package.main, f"{kind}s", usually=f"{kind}s.xml"):
                for note in package.xml(part).iterchildren(W + kind):
                    self._notes[kind, note.get(W + "id")] = (part, note)

    def items(self) -> Iterator[Item]:
        root = self._package.xml(self._package.main)
        if root.tag != W + "document":
            raise WORD_FILE.damaged()
        for group in self._groups(root):
            yield from group
            # A note follows the block that cites it, so both fall in one section and mostly in one chunk.
            while self._cited:
                marker, self._part, note = self._cited.popleft()
                text, figures = self._flattened(note)
                if text:
                    yield Item(DraftBlock("paragraph", f"{marker} {text}".lstrip()), is_note=True)
                yield from figures
            self._part = self._package.main

    def _groups(self, container: Element) -> Iterator[list[Item]]:
        """For each paragraph or table, its block and those of whatever is anchored in it."""
        line = _Line()
        for element in content(container, _BLOCK_TAGS):
            if element.tag != W + "p":
                yield self._paragraph(line, Look()) + self._anchored(element)
                line = _Line()
                continue
            properties = child(element, "pPr")
            look = self._styles.look(properties)
            self._read_line(element, look, line)
            if not _runs_on(properties):
                yield self._paragraph(line, look)
                line = _Line()
        yield self._paragraph(line, Look())

    def _read_line(self, paragraph: Element, look: Look, line: _Line) -> None:
        line.in_sequence = line.in_sequence or has_sequence_field(paragraph)
        for element in content(paragraph, _INLINE_TAGS):
            if element.tag in TEXT_TAGS:
                text = text_of(element, line.pieces[-1] if line.pieces else "")
                line.add(text, line.all_bold and is_bold(element, look.bold))
            elif element.tag in _NOTES:
                marker = self._cite(element)
                # A marker would become part of the section's name.
                if not look.is_heading:
                    line.add(marker)
            else:
                line.anchored.append(element)

    def _paragraph(self, line: _Line, look: Look) -> list[Item]:
        label = self._numbering.next_label(look)  # an empty item still takes a number
        items = []
        if text := "".join(line.pieces).strip():
            block = DraftBlock("paragraph", "")
            is_short = len(text) <= LONGEST_HEADING
            if look.purpose == "title" and is_short:
                block = DraftBlock("heading", "", level=1, role="title")
            elif look.purpose == "caption":
                block.kind = "caption"
            elif look.outline < BODY_OUTLINE and is_short:
                block = DraftBlock("heading", "", level=look.outline + 1)
            elif label and label.text:
                block = DraftBlock("list_item", "", level=label.depth + 1)
            prefix = label.text if label and (label.text != BULLET or block.kind == "list_item") else ""
            if block.kind == "heading":
                text = " ".join(text.split())
            block.text = self._budget.take(f"{prefix} {text}".lstrip())
            bold = line.bold and line.bold + len(block.text) - len(text)
            items.append(Item(block, look, bold, in_sequence=line.in_sequence))
        for element in line.anchored:
            items += self._anchored(element)
        return items

    def _anchored(self, element: Element) -> list[Item]:
        package, tag = self._package, element.tag
        if tag == W + "tbl":
            return self._table(element)
        if tag in (W + "txbxContent", W + "p"):
            return self._frame(element)
        if tag == W + "altChunk":
            return self._imported(element)
        if tag in graphics.PICTURE_TAGS:
            part = graphics.picture_part(package, self._part, element)
            return [Item(DraftBlock("figure", ""), type="figure", picture=(package, part))] if part else []
        if tag == graphics.CHART:
            text = graphics.chart_text(package, self._part, element)
            return [Item(DraftBlock("figure", self._budget.take(text)), type="chart")]
        if tag == graphics.SMART_ART:
            text = graphics.smart_art_text(package, self._part, element)
            return [Item(DraftBlock("figure", self._budget.take(text)), type="figure")]
        word_art = element.get("string") or "".join(text.text or "" for text in element.iter(A + "t"))
        return self._prose([word_art])

    def _frame(self, container: Element) -> list[Item]:
        if container.tag != W + "p":
            return [item for group in self._groups(container) for item in group]
        line = _Line()  # some generators put one paragraph straight inside another
        self._read_line(container, Look(), line)
        return self._paragraph(line, Look())

    def _table(self, element: Element) -> list[Item]:
        if cells := layout_cells(element, lambda found: self._styles.look(child(found, "pPr")).is_heading):
            return [item for cell in cells for item in self._frame(cell)]
        figures: list[Item] = []

        def cell_text(cell: Element) -> str:
            text, found = self._flattened(cell)
            figures.extend(found)
            return text

        table = read_table(element, cell_text)
        if not any(cell.text for cell in table.cells):
            return figures
        if is_sparse(table):
            return [Item(DraftBlock("paragraph", flat_text(table))), *figures]
        return [Item(DraftBlock("table", "", table=table), type="table"), *figures]

    def _flattened(self, container: Element) -> tuple[str, list[Item]]:
        """The text of a cell or a note, and the figures that it cannot hold."""
        lines, figures = [], []
        for item in self._frame(container):
            if item.block.kind == "figure":
                figures.append(item)
            else:
                lines.append(flat_text(item.block.table) if item.block.table else item.block.text)
        return "\n".join(lines), figures

    def _imported(self, element: Element) -> list[Item]:
        part = self._package.target(self._part, element.get(R + "id"))
        if part is None:
            return []
        data = self._package.read(part)
        if self._is_imported or not zipfile.is_zipfile(io.BytesIO(data)):
            return self._prose(imported_lines(part, data))
        package = Package(zipfile.ZipFile(io.BytesIO(data)), self._limits, WORD_FILE)
        body = Body(package, self._limits, is_imported=True)
        body._budget = self._budget
        return list(body.items())

    def _prose(self, lines: list[str]) -> list[Item]:
        return [
            Item(DraftBlock("paragraph", self._budget.take(line.strip()))) for line in lines if line.strip()
        ]

    def _cite(self, reference: Element) -> str:
        kind = _NOTES[reference.tag]
        key = (kind, reference.get(W + "id"))
        if key in self._notes and key not in self._markers:
            self._markers[key] = ""
            if reference.get(W + "customMarkFollows") not in ("1", "true", "on"):
                self._note_counts[kind] += 1
                numerals = "decimal" if kind == "footnote" else "lowerRoman"
                self._markers[key] = f"[{spell(self._note_counts[kind], numerals)}]"
            self._cited.append((self._markers[key], *self._notes[key]))
        return self._markers.get(key, "")


def _runs_on(properties: Element | None) -> bool:
    """Whether the next paragraph continues this one: it is a drop cap, or its end was deleted."""
    frame = child(properties, "framePr")
    if frame is not None and frame.get(W + "dropCap") in ("drop", "margin"):
        return True
    return any(child(properties, "rPr", change) is not None for change in ("del", "moveFrom"))
