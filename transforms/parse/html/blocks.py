"""Reads the visible tree into blocks."""

import re
from base64 import b64decode
from itertools import count

from docbeam.schemas.document import Cell
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.blocks.budget import TextBudget
from docbeam.transforms.parse.blocks.grid import flattened, table_item
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.blocks.runs import Run, joined
from docbeam.transforms.parse.draft import DraftBlock
from docbeam.transforms.parse.html.tables import header_end, is_layout, placed_cells, rows_of
from docbeam.transforms.parse.html.visible import Node
from docbeam.transforms.parse.notation import CHECKED, UNCHECKED
from docbeam.transforms.parse.office.markup import number
from docbeam.transforms.parse.wording import LONGEST_HEADING

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CODE = ("pre", "listing", "xmp", "plaintext")
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog"),
    *(
        "dir",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "hgroup",
        "hr",
    ),
    *("legend", "li", "main", "menu", "ol", "p", "section", "summary", "table", "td", "th", "tr", "ul"),
    *_HEADINGS,
    *_CODE,
}
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_SPACES = re.compile("[ \t\n\r\f]+")
_LINE_END = re.compile(" *\n *")
_PARAGRAPH_END = re.compile("\n[\n\xa0 ]*\n")
_UNSEEN = str.maketrans({"\xa0": " ", "\xad": None, "\u200b": None, "\ufeff": None})
_DATA_ADDRESS = re.compile(r"data:image/[\w.+-]+;base64,")
_PLAIN = Run("")
_LONGEST_SYMBOL = 2  # characters of alternative text


class _DataAddresses:
    """The only pictures that are in the file itself."""

    def read(self, address: str, /) -> bytes:
        return b64decode(address.partition(",")[2])


_EMBEDDED = _DataAddresses()


class Blocks:
    def __init__(self, limits: Limits) -> None:
        self._budget = TextBudget(limits)
        self._items: list[BlockItem] = []
        self._runs: list[Run] = []
        self._figures: list[BlockItem] = []  # those in the open paragraph, which follow it
        self._is_code = False
        self._label = ""  # of the list item whose first paragraph is still to come
        self._depth = 0  # of lists

    def items(self, node: Node, style: Run = _PLAIN, keeps_spaces: bool = False) -> list[BlockItem]:
        """The blocks of the node's content. `style` says whether its text is raised or struck."""
        self._end_paragraph()
        outer, self._items = self._items, []
        self._read_children(node, style, keeps_spaces)
        self._end_paragraph()
        items, self._items = self._items, outer
        return items

    def _read_children(self, node: Node, style: Run, keeps_spaces: bool) -> None:
        for child in node.children:
            if isinstance(child, Node):
                self._read(child, style, keeps_spaces or child.keeps_spaces)
                continue
            text = child if keeps_spaces else _SPACES.sub(" ", child)
            if not keeps_spaces and (not self._runs or self._runs[-1].text.endswith(" ")):
                text = text.lstrip(" ")
            if text:
                self._runs.append(Run(text, style.raised, style.struck))

    def _read(self, node: Node, style: Run, keeps_spaces: bool) -> None:
        tag = node.tag
        if tag in ("del", "s", "strike") or "line-through" in (node.element.attr("style") or ""):
            style = style._replace(struck=True)
        if tag in _BLOCKS or (node.is_block and tag not in ("img", "br", "math") and not self._is_code):
            self._read_block(node, style, keeps_spaces)
        elif tag == "br":
            self._runs.append(Run("\n"))
        elif tag == "img":
            self._read_picture(node)
        elif tag == "input":
            self._runs.append(Run(_input_text(node)))
        elif tag == "math":
            self._runs.append(Run(_formula(node)))
        elif tag == "rt":
            self._runs.append(Run(f"({node.element.text.strip()})"))
        else:
            self._read_children(node, style._replace(raised=True) if tag == "sup" else style, keeps_spaces)

    def _read_block(self, node: Node, style: Run, keeps_spaces: bool) -> None:
        tag = node.tag
        self._end_paragraph()
        if tag in _HEADINGS and node.length <= LONGEST_HEADING:
            self._label = ""
            text, figures = flattened(self.items(node, style))
            title = " ".join(text.split()).rstrip("¶§ ").removesuffix(" #")
            heading = DraftBlock("heading", title, _HEADINGS[tag])
            self._items += [BlockItem(heading), *figures] if title else figures
        elif tag in ("ul", "ol", "menu", "dir"):
            self._read_list(node, style)
        elif tag == "table":
            self._read_table(node, style)
        elif tag == "figure":
            self._read_figure(node, style)
        else:
            was_code, self._is_code = self._is_code, self._is_code or tag in _CODE
            self._read_children(node, style, keeps_spaces or self._is_code)
            self._end_paragraph()
            self._is_code = was_code

    def _read_list(self, node: Node, style: Run) -> None:
        attr = node.element.attr
        step = -1 if attr("reversed") is not None else 1
        first = number(attr("start")) or (1 if step > 0 else sum(each.tag == "li" for each in node.nodes()))
        counts = count(first, step)
        self._depth += 1
        for child in node.children:
            if isinstance(child, Node) and child.tag == "li":
                if (value := number(child.element.attr("value"))) is not None:
                    counts = count(value, step)
                numerals = _NUMERALS.get(attr("type") or "", "decimal")
                self._end_paragraph()
                self._label = f"{spell(next(counts), numerals)}." if node.tag == "ol" else "•"
            self._read_children(Node(node.tag, node.element, [child]), style, keeps_spaces=False)
            self._label = ""
        self._end_paragraph()
        self._depth -= 1

    def _read_table(self, node: Node, style: Run) -> None:
        rows = rows_of(node)
        if is_layout(node, rows):
            self._read_children(node, style, keeps_spaces=False)
            return
        self._label = ""
        cells: list[Cell] = []
        figures: list[BlockItem] = []
        for cell, *place in placed_cells(rows):
            text, found = flattened(self.items(cell, style))
            # A picture in a cell often is its value, such as a flag or a tick.
            text = "\n".join(filter(None, [text, *(figure.block.text for figure in found)]))
            for figure in found:
                figure.block.text = ""
            figures += (figure for figure in found if figure.picture)
            cells.append(Cell(text, *place))
        items = [table_item(cells, header_end(rows))] if any(cell.text for cell in cells) else []
        captions = [self._caption(each, items, style) for each in node.nodes() if each.tag == "caption"]
        self._items += [*(item for caption in captions for item in caption), *items, *figures]

    def _read_figure(self, node: Node, style: Run) -> None:
        caption = next((each for each in node.nodes() if each.tag == "figcaption"), None)
        items = self.items(
            Node(node.tag, node.element, [each for each in node.children if each is not caption]), style
        )
        written = self._caption(caption, items, style) if caption else []
        self._items += written + items if caption is next(node.nodes(), None) else items + written

    def _caption(self, node: Node, owners: list[BlockItem], style: Run) -> list[BlockItem]:
        text, figures = flattened(self.items(node, style))
        caption = DraftBlock("caption", text)
        if text and (owner := next((item for item in owners if item.type and not item.caption), None)):
            owner.caption = caption
        return [BlockItem(caption), *figures] if text else figures

    def _read_picture(self, node: Node) -> None:
        attr = node.element.attr
        text, address = " ".join((attr("alt") or "").split()), attr("src") or ""
        picture = (_EMBEDDED, address) if _DATA_ADDRESS.match(address) else None
        if 0 < len(text) <= _LONGEST_SYMBOL or (text and "math" in (attr("class") or "")):
            self._runs.append(Run(text))
        elif text or picture:
            self._figures.append(
                BlockItem(DraftBlock("figure", self._budget.take(text)), type="figure", picture=picture)
            )

    def _end_paragraph(self) -> None:
        if self._runs:
            text = joined(self._runs).translate(_UNSEEN)
            self._runs = []
            # Two line breaks in a row are how many pages end a paragraph.
            pieces = [text.strip("\n").rstrip()] if self._is_code else _PARAGRAPH_END.split(text)
            for piece in pieces:
                if piece.strip():
                    self._add(piece if self._is_code else _LINE_END.sub("\n", piece.strip()))
        if self._figures:
            self._items += self._figures
            self._figures = []

    def _add(self, text: str) -> None:
        label, self._label = self._label, ""
        text = self._budget.take(f"{label} {text}" if label else text)
        self._items.append(
            BlockItem(DraftBlock("list_item", text, self._depth) if label else DraftBlock("paragraph", text))
        )


def _input_text(node: Node) -> str:
    kind = (node.element.attr("type") or "text").lower()
    if kind in ("checkbox", "radio") and node.element.attr("role") != "button":
        return UNCHECKED if node.element.attr("checked") is None else CHECKED
    is_filled_in = kind in ("text", "number", "date", "email", "tel")
    return f" {value} " if is_filled_in and (value := node.element.attr("value")) else ""


def _formula(node: Node) -> str:
    """Its source where the page has one, as most give TeX beside the MathML."""
    source = next((each.element.text for each in node.descendants() if each.tag == "annotation"), None)
    return " ".join((node.element.attr("alttext") or source or _linear(node)).split())


def _linear(node: Node) -> str:
    parts = [_linear(child) if isinstance(child, Node) else child.strip() for child in node.children]
    parts = list(filter(None, parts))
    signs = {"msup": "^", "msub": "_", "msubsup": "_^", "mfrac": "/"}.get(node.tag)
    if not signs:
        return f"√({''.join(parts)})" if node.tag == "msqrt" else "".join(parts)
    grouped = (part if part.isalnum() else f"({part})" for part in parts)
    return "".join(sign + part for sign, part in zip(["", *signs], grouped, strict=False))
