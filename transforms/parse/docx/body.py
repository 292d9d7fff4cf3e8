"""Reads the body, its text boxes and its notes into one list of blocks, in reading order."""

import io
import zipfile
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.grid import flattened
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.blocks.tables import flat_text, is_sparse
from docbeam.transforms.parse.docx.imports import imported_lines
from docbeam.transforms.parse.docx.markup import WORD_FILE, W, child, content, open_zip
from docbeam.transforms.parse.docx.numbering import BULLET, Numbering
from docbeam.transforms.parse.docx.page_headers import (
    shown_parts,
    without_page_furniture,
    without_page_numbers,
)
from docbeam.transforms.parse.docx.paragraph_text import ParagraphText, Piece
from docbeam.transforms.parse.docx.run_format import WHITE, shading_of
from docbeam.transforms.parse.docx.runs import TEXT_TAGS, has_sequence_field, is_bold, text_of
from docbeam.transforms.parse.docx.styles import BODY_OUTLINE, Look, Styles
from docbeam.transforms.parse.docx.tables import layout_cells, read_table
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.office import graphics
from docbeam.transforms.parse.office.markup import VML, A, Element, R
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.wording import LONGEST_HEADING

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}"
_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_GRAPHICS = {*graphics.PICTURE_TAGS, graphics.CHART, graphics.SMART_ART, A + "p", VML + "textpath"}
_BLOCK_TAGS = {W + "p", W + "tbl", W + "altChunk"}
_RUN_HOLDERS = (W + "r", W + "p")
_INLINE_TAGS = {*TEXT_TAGS, *_NOTES, *_GRAPHICS, *_BLOCK_TAGS, W + "txbxContent"}
_LONGEST_LIFTED_SCRIPT = 3  # characters


@dataclass
class Item(BlockItem):
    """A block, with what the later passes need to know about how it was written."""

    look: Look = field(default_factory=Look)
    bold: int = 0  # how many characters at its start are bold


class Body:
    def __init__(self, package: Package, limits: Limits, *, is_imported: bool = False) -> None:
        self._package, self._limits, self._is_imported = package, limits, is_imported
        self._styles = Styles(package.sibling("styles"))
        self._numbering = Numbering(package.sibling("numbering"), self._styles)
        self._part = package.main  # the one whose relationships apply to what is being read
        self._budget = TextBudget(limits)
        self._root = package.xml(package.main)
        self._paper = _paper_colour(self._root)
        self._note_counts: Counter[str] = Counter()
        self._markers: dict[tuple[str, str | None], str] = {}
        self._cited: deque[tuple[str, str, Element]] = deque()
        self._notes: dict[tuple[str, str | None], tuple[str, Element]] = {}
        for kind in _NOTES.values():
            if part := package.part_of_type(package.main, f"{kind}s", usually=f"{kind}s.xml"):
                for note in package.xml(part).iterchildren(W + kind):
                    self._notes[kind, note.get(W + "id")] = (part, note)

    def items(self) -> Iterator[Item]:
        if self._root.tag != W + "document":
            raise WORD_FILE.damaged()
        for group in self._groups(self._root):
            yield from group
            # A note follows the block that cites it, so both fall in one section and mostly in one chunk.
            while self._cited:
                marker, self._part, note = self._cited.popleft()
                text, figures = flattened(self._frame(note))
                if text:
                    yield Item(DraftBlock("paragraph", f"{marker} {text}".lstrip()), is_note=True)
                yield from figures
            self._part = self._package.main

    def margin_text(self, kind: Literal["header", "footer"]) -> str:
        """Return each line of the page headers, or of the footers, once and without page numbers."""
        lines: list[str] = []
        for part in shown_parts(self._package, self._root, kind):
            self._part, root = part, without_page_furniture(self._package.xml(part))
            if _paper_colour(root) is None:  # a picture in a header may lie behind the whole page
                self._paper = None
            lines += map(without_page_numbers, flattened(self._frame(root))[0].splitlines())
        self._part = self._package.main
        return "\n".join(dict.fromkeys(line for line in lines if any(map(str.isalnum, line))))

    def _groups(self, container: Element) -> Iterator[list[Item]]:
        """For each paragraph or table, its block and those of whatever is anchored in it."""
        line = ParagraphText()
        for element in content(container, _BLOCK_TAGS):
            if element.tag != W + "p":
                yield self._paragraph(line, Look()) + self._anchored(element)
                line = ParagraphText()
                continue
            properties = child(element, "pPr")
            look = self._styles.look(properties)
            self._read_line(element, look, line)
            is_hidden = self._styles.run_format(look, child(properties, "rPr")).hidden
            # Word joins a paragraph with a hidden end to the next, but a heading then keeps its own style.
            if not (_runs_on(properties) or (is_hidden and not line.pieces)):
                yield self._paragraph(line, look)
                line = ParagraphText()
        yield self._paragraph(line, Look())

    def _read_line(self, paragraph: Element, look: Look, line: ParagraphText) -> None:
        line.in_sequence = line.in_sequence or has_sequence_field(paragraph)
        background = look.shading or self._background(paragraph)
        for element in content(paragraph, _INLINE_TAGS):
            run = self._styles.run_format(look, child(_run_of(element), "rPr"))
            if run.hidden or (element.tag in TEXT_TAGS and run.is_invisible(background)):
                if element.tag == W + "t" and (element.text or "").isspace() and not run.hidden:
                    line.add(Piece(" "))
            elif element.tag in TEXT_TAGS:
                text = text_of(element, run.font)
                is_raised = run.superscript or (run.lifted and len(text) <= _LONGEST_LIFTED_SCRIPT)
                bold = line.all_bold and is_bold(element, look.bold)
                line.add(Piece(text, bold, is_raised, run.struck or run.double_struck))
            elif element.tag in _NOTES:
                marker = self._cite(element)
                # A marker would become part of the section's name.
                if not look.is_heading:
                    line.add(Piece(marker))
            else:
                line.anchored.append(element)

    def _background(self, paragraph: Element) -> str | None:
        """Return the colour behind a paragraph, or None where a table's style or a shape may give it."""
        holder = next(paragraph.iterancestors(W + "tc", W + "txbxContent"), None)
        return self._paper if holder is None else shading_of(child(holder, "tcPr", "shd"))

    def _paragraph(self, line: ParagraphText, look: Look) -> list[Item]:
        label = self._numbering.next_label(look)  # an empty item still takes a number
        items = []
        written, bold = line.written()
        if text := written.strip():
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
            bold = bold and bold + len(block.text) - len(text)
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
        line = ParagraphText()  # some generators put one paragraph straight inside another
        self._read_line(container, Look(), line)
        return self._paragraph(line, Look())

    def _table(self, element: Element) -> list[Item]:
        if cells := layout_cells(element, lambda found: self._styles.look(child(found, "pPr")).is_heading):
            return [item for cell in cells for item in self._frame(cell)]
        figures: list[Item] = []

        def cell_text(cell: Element) -> str:
            text, found = flattened(self._frame(cell))
            figures.extend(found)
            return text

        table = read_table(element, cell_text)
        if not any(cell.text for cell in table.cells):
            return figures
        if is_sparse(table):
            return [Item(DraftBlock("paragraph", flat_text(table))), *figures]
        return [Item(DraftBlock("table", "", table=table), type="table"), *figures]

    def _imported(self, element: Element) -> list[Item]:
        part = self._package.target(self._part, element.get(R + "id"))
        if part is None:
            return []
        data = self._package.read(part)
        if self._is_imported or not zipfile.is_zipfile(io.BytesIO(data)):
            return self._prose(imported_lines(part, data))
        package = Package(open_zip(io.BytesIO(data)), self._limits, WORD_FILE)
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


def _run_of(element: Element) -> Element | None:
    parent = element.getparent()
    return parent if parent is None or parent.tag in _RUN_HOLDERS else _run_of(parent)


def _paper_colour(root: Element) -> str | None:
    """Return white, or None if the page has a colour or something floats on it that text may stand on."""
    floating = (_DRAWING + "anchor", W + "background", VML + "rect", VML + "shape", VML + "roundrect")
    return WHITE if next(root.iter(*floating), None) is None else None


def _runs_on(properties: Element | None) -> bool:
    """Whether the next paragraph continues this one: it is a drop cap, or its end was deleted."""
    frame = child(properties, "framePr")
    if frame is not None and frame.get(W + "dropCap") in ("drop", "margin"):
        return True
    return any(child(properties, "rPr", change) is not None for change in ("del", "moveFrom"))
