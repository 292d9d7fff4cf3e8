"""Reads the model into one list of blocks, in reading order."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from docbeam.schemas.document import Cell
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.grid import flattened, table_item
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.blocks.runs import Run, joined
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.hwp import model
from docbeam.transforms.parse.hwp.characters import standard
from docbeam.transforms.parse.hwp.model import Font, Paragraph, Text
from docbeam.transforms.parse.hwp.numbering import Numbering

_HEADING_STYLE = re.compile(r"(?i)(?:개요|제목|outline|heading) ?([1-9])")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Every character that the canonical text writes in another way, and a few more.
_REWRITTEN = re.compile("[\xad²³¹⁰-⁾☑\ud800-\uf8ff\ufdd0\U000f0000-\U000fffff]")
_WIDEST_BANNER = 3
_LONGEST_BANNER = 100
_LONGEST_NUMBER = 8  # characters in the first cell of a banner, such as `Ⅱ` or `붙임 1`


@dataclass
class Item(BlockItem):
    """A paragraph's block, with what is needed to tell whether it is a heading."""

    font: Font = field(default_factory=Font)  # that of most of its text
    centred: bool = False
    outline: int | None = None  # its level, from 1
    banner: bool = False  # alone in a table or a box


class Body:
    def __init__(self, document: model.Document, limits: Limits) -> None:
        self._paragraphs = document.paragraphs
        self._numbering = Numbering(document)
        self._budget = TextBudget(limits)
        self._note_counts: Counter[str] = Counter()
        self._cited: list[BlockItem] = []
        self.margin_lines: dict[str, None] = {}  # of the page headers and footers, each once
        self.unknown_characters = 0

    def items(self) -> list[BlockItem]:
        items: list[BlockItem] = []
        for paragraph in self._paragraphs:
            # A note follows the block that cites it, so both fall in one section and mostly in one chunk.
            items += self._paragraph(paragraph)
            items += self._cited
            self._cited.clear()
        return items

    def _all(self, paragraphs: Iterable[Paragraph]) -> list[BlockItem]:
        items = []
        for paragraph in paragraphs:
            items += self._paragraph(paragraph)
        return items

    def _paragraph(self, paragraph: Paragraph) -> list[BlockItem]:
        """Its block, with those of whatever is anchored in it."""
        parts, shape = paragraph.parts, paragraph.shape
        if shape.head == "none" and len(parts) <= 1:  # as nearly all are, so worth a short way
            if not parts:
                return []
            if isinstance(only := parts[0], Text) and _is_plain(only):
                words = only.text.strip()
                self._budget.spend(len(words))
                block = DraftBlock("paragraph", words)
                return (
                    [Item(block, only.font, shape.centred, _styled_level(paragraph.style))] if words else []
                )
        texts: list[Text] = []
        anchored: list[model.Anchored] = []
        items: list[BlockItem] = []
        has_text = False
        for part in parts:
            if isinstance(part, Text):
                texts.append(part)
                has_text = has_text or bool(part.text.strip())
            elif isinstance(part, model.Anchored):
                if part.in_line and not has_text:
                    items += self._anchored(part)
                else:
                    anchored.append(part)
            elif isinstance(part, model.Note):
                texts.append(Text(self._cite(part), Font(0)))
                has_text = True
            elif isinstance(part, model.SectionStart):
                self._numbering.outline_id = part.outline_id
            else:
                lines = flattened(self._all(part.paragraphs))[0].splitlines()
                self.margin_lines |= dict.fromkeys(line for line in lines if any(map(str.isalpha, line)))
        label = "" if shape.head == "none" else self._numbering.next_label(shape)
        if has_text:
            text = self._text(texts, label)
            block = DraftBlock("list_item", text, shape.depth + 1) if label else DraftBlock("paragraph", text)
            font = (
                texts[0].font if len(texts) == 1 else max(texts, key=lambda each: len(each.text.strip())).font
            )
            level = shape.depth + 1 if shape.head == "outline" else _styled_level(paragraph.style)
            items.append(Item(block, font, shape.centred, level))
        for part in anchored:
            items += self._anchored(part)
        return items

    def _text(self, texts: list[Text], label: str) -> str:
        if not (label or any(each.font.raised or each.font.struck for each in texts)):
            text = "".join([each.text for each in texts])
            if not _REWRITTEN.search(text):
                return self._budget.take(text.strip())
        text = joined([Run(each.text, each.font.raised, each.font.struck) for each in texts]).strip()
        if label:
            text = f"{label} {text}"
        if not text.isprintable():
            if _SURROGATE.search(text):
                text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = standard(text)
            self.unknown_characters += text.count("\ufffd")
        return self._budget.take(text)

    def _cite(self, note: model.Note) -> str:
        self._note_counts[note.kind] += 1
        marker = (
            f"[{spell(self._note_counts[note.kind], 'decimal' if note.kind == 'footnote' else 'lowerRoman')}]"
        )
        text, figures = flattened(self._all(note.paragraphs))
        if text:
            self._cited.append(BlockItem(DraftBlock("paragraph", f"{marker} {text}"), is_note=True))
        self._cited += figures
        return marker

    def _anchored(self, anchored: model.Anchored) -> list[BlockItem]:
        items = [item for content in anchored.content for item in self._content(content)]
        text, figures = flattened(self._all(anchored.caption))
        if not text:
            return items + figures
        caption = BlockItem(DraftBlock("caption", text))
        if owner := next((item for item in items if item.type and not item.caption), None):
            owner.caption = caption.block
        return [caption, *items, *figures] if anchored.caption_first else [*items, caption, *figures]

    def _content(self, content: model.Grid | model.TextBox | model.Figure) -> list[BlockItem]:
        if isinstance(content, model.Grid):
            return self._table(content.cells)
        if isinstance(content, model.TextBox):
            return _framed([self._all(content.paragraphs)])
        block = DraftBlock("figure", self._budget.take(content.chart))
        return [BlockItem(block, type="figure" if content.picture else "chart", picture=content.picture)]

    def _table(self, cells: list[model.TableCell]) -> list[BlockItem]:
        filled = [cell for cell in cells if _begins_with_text(cell.paragraphs)]
        if len(filled) > max(_WIDEST_BANNER, len({cell.row for cell in filled})):  # so it is no frame
            flat = [self._cell_text(cell.paragraphs) for cell in cells]
        else:
            contents = [self._all(cell.paragraphs) for cell in cells]
            if _is_frame([pair for pair in zip(cells, contents, strict=True) if _has_text(pair[1])]):
                return _framed(contents)
            flat = list(map(flattened, contents))
        grid = [
            Cell(text, cell.row, cell.column, cell.row_span, cell.column_span)
            for cell, (text, _) in zip(cells, flat, strict=True)
        ]
        header_end = _header_end(cell for cell, (text, _) in zip(cells, flat, strict=True) if text)
        return [table_item(grid, header_end), *(figure for _, figures in flat for figure in figures)]

    def _cell_text(self, paragraphs: list[Paragraph]) -> tuple[str, list[BlockItem]]:
        """As `flattened` gives it, with a short way for the usual cell of one plain run."""
        if len(paragraphs) == 1 and paragraphs[0].shape.head == "none":
            match paragraphs[0].parts:
                case []:
                    return "", []
                case [Text() as only] if _is_plain(only):
                    self._budget.spend(len(only.text))
                    return only.text.strip(), []
        return flattened(self._all(paragraphs))


def _begins_with_text(paragraphs: list[Paragraph]) -> bool:
    parts = paragraphs[0].parts if paragraphs else None
    return isinstance(first := parts and parts[0], Text) and bool(first.text.strip())


def _is_plain(text: Text) -> bool:
    return not (text.font.raised or text.font.struck or _REWRITTEN.search(text.text))


@lru_cache(maxsize=256)
def _styled_level(style: str) -> int | None:
    named = _HEADING_STYLE.fullmatch(style)
    return int(named[1]) if named else None


def _has_text(items: list[BlockItem]) -> bool:
    return bool(items) and (
        items[0].block.kind != "figure" or any(item.block.kind != "figure" for item in items)
    )


def _is_frame(written: list[tuple[model.TableCell, list[BlockItem]]]) -> bool:
    """Whether a table only frames ordinary text: one column of it, or a title beside its number."""
    rows = {cell.row for cell, _ in written}
    if len(rows) == len(written):
        return len({cell.column for cell, _ in written}) <= 1 or len(written) <= _WIDEST_BANNER
    if len(rows) > 1 or len(written) > _WIDEST_BANNER:
        return False
    number, title = (flattened(items)[0] for _, items in written[:2])
    return len(number) <= _LONGEST_NUMBER and len(number) < len(title) <= _LONGEST_BANNER


def _framed(cells: list[list[BlockItem]]) -> list[BlockItem]:
    """The items of a frame. A single short line, or a number and the words after it, make a banner."""
    items = [item for cell in cells for item in cell]
    lines = [item for item in items if item.block.kind != "figure"]
    if not lines or len(lines) > _WIDEST_BANNER or not all(isinstance(item, Item) for item in lines):
        return items
    text = " ".join(item.block.text for item in lines)
    is_numbered = len(lines[0].block.text) <= _LONGEST_NUMBER and sum(map(_has_text, cells)) > 1
    if len(text) > _LONGEST_BANNER or not (len(lines) == 1 or is_numbered):
        return items
    banner = max(lines, key=lambda item: len(item.block.text))
    assert isinstance(banner, Item)
    banner.block.text, banner.banner = text, True
    return [banner, *(item for item in items if item.block.kind == "figure")]


def _header_end(cells: Iterable[model.TableCell]) -> int | None:
    """Where the rows that are marked as a header end. None if none is, or all are."""
    rows: dict[int, bool] = {}
    for cell in cells:
        rows[cell.row] = rows.get(cell.row, True) and cell.is_header
    first_body_row = min((row for row, is_header in rows.items() if not is_header), default=None)
    return None if first_body_row == min(rows) else first_body_row
