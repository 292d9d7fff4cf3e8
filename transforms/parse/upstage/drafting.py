"""Turns Upstage's elements into a draft like that of any other PDF."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import lxml.etree
import pypdfium2

from docbeam.backends.models.upstage import Element
from docbeam.schemas.document import Asset, AssetType, BlockKind, Box, Cell, Table
from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.draft import WRAP, Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.errors import too_much_text
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.metadata.opening import front_matter_of, opening_blocks
from docbeam.transforms.parse.pdf.file import open_pdf, read_properties
from docbeam.transforms.parse.pdf.pictures import write_pictures

_KINDS: dict[str, BlockKind] = {
    "heading1": "heading",
    "list": "list_item",
    "caption": "caption",
    "table": "table",
    "figure": "figure",
    "chart": "figure",
}
_ASSETS: dict[str, AssetType] = {"table": "table", "figure": "figure", "chart": "chart"}
_MARGINS = ("header", "footer")
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*\b")
_WIDEST_SPAN = 100
_LINE_TAGS = ("br", "p", "li", "tr", "figcaption", "chart_type", "chart_description")
_CHART_FACT = re.compile(r"(?i)(?:chart (?:title|type)|[xy]-axis):")


def cut_pages(path: Path, pages: range, limits: Limits) -> bytes:
    with closing(open_pdf(path, limits)) as document, closing(pypdfium2.PdfDocument.new()) as part:
        part.import_pages(document, list(pages))
        part.save(content := io.BytesIO())
    return content.getvalue()


def draft_elements(path: Path, elements: list[Element], limits: Limits, assets_dir: Path | None) -> Draft:
    with closing(open_pdf(path, limits)) as document:
        sizes = (document.get_page_size(index) for index in range(len(document)))
        segments = [
            DraftSegment([], number, (round(w, 1), round(h, 1)), "upstage")
            for number, (w, h) in enumerate(sizes, 1)
        ]
        draft, margins = Draft(PDF.media_type, segments, read_properties(document)), []
        shown: list[list[tuple[int, AssetType]]] = [[] for _ in segments]
        for element in elements:
            segment = segments[element.page - 1]
            root = _html_of(element)
            caption = _take_caption(root) if element.category in _ASSETS else None
            block = _block(element, root, segment)
            if element.category in _MARGINS:
                margins += [block.text] * (element.page == 1)
            elif block.text or block.kind in ("table", "figure"):
                if caption and block.kind == "table":
                    segment.blocks.append(caption)
                if kind := _ASSETS.get(element.category):
                    shown[element.page - 1].append((len(segment.blocks), kind))
                segment.blocks += [block, caption] if caption and block.kind != "table" else [block]
        if sum(len(block.text) for segment in segments for block in segment.blocks) > limits.characters:
            raise too_much_text(limits)
        draft.assets = [asset for pair in zip(segments, shown, strict=True) for asset in _assets(*pair)]
        if assets_dir:
            draft.assets = write_pictures(document, draft.assets, assets_dir)
    title = next(
        (block for segment in segments[:1] for block in segment.blocks if block.kind == "heading"), None
    )
    if title and not _NUMBERED.match(title.text):
        title.role = "title"
    draft.front = front_matter_of(opening_blocks(draft))
    draft.front.imprint += margins
    return draft


def _html_of(element: Element) -> lxml.etree._Element:
    root = lxml.etree.fromstring(f"<div>{element.content.html}</div>", lxml.etree.HTMLParser())
    for line_end in root.iter(*_LINE_TAGS):
        line_end.tail = f"\n{line_end.tail or ''}"
    return root


def _take_caption(root: lxml.etree._Element) -> DraftBlock | None:
    """Remove the caption from a table's or a figure's HTML. What Upstage says about a chart is no caption."""
    for node in root.iter("caption", "figcaption"):
        if (text := _text(node)) and not _CHART_FACT.match(text):
            node.clear()
            return DraftBlock("caption", text)
    return None


def _figure_text(root: lxml.etree._Element) -> str:
    """Return the words that were read in the picture, and then a chart's labels and a line for each row."""
    for picture in root.iter("img"):
        picture.tail = f"{picture.get('alt', '')}\n{picture.tail or ''}"
    for cell in root.iter("td", "th"):
        cell.tail = " | " if cell.getnext() is not None else None
    return _text(root, keep_lines=True)


def _block(element: Element, root: lxml.etree._Element, segment: DraftSegment) -> DraftBlock:
    kind = _KINDS.get(element.category, "paragraph")
    block = DraftBlock(kind, "")
    if kind == "table" and (cells := list(_cells(root))):
        block.table = Table(cells, len(root.findall(".//thead/tr")) or 1)
    else:
        block.text = _figure_text(root) if kind == "figure" else _text(root, keep_lines=kind == "list_item")
    if kind == "heading":  # Upstage's standard mode knows one level, so the numbering tells the rest
        number, lower = _NUMBERED.match(block.text), next(root.iter("h2", "h3", "h4", "h5", "h6"), None)
        block.level = int(lower.tag[1]) if lower is not None else number[0].count(".") + 1 if number else 1
    elif kind == "list_item":
        block.level = 1
    if element.coordinates and segment.page_size:
        width, height = segment.page_size
        xs = [round(min(max(point.x, 0), 1) * width, 1) for point in element.coordinates]
        ys = [round(min(max(point.y, 0), 1) * height, 1) for point in element.coordinates]
        block.box = Box(min(xs), min(ys), max(xs), max(ys))
    return block


def _text(node: lxml.etree._Element, keep_lines: bool = False) -> str:
    lines = filter(None, (" ".join(line.split()) for line in "".join(map(str, node.itertext())).split("\n")))
    text = "\n".join(lines)
    return text if keep_lines else re.sub("(?<=[가-힣])\n(?=[가-힣])", WRAP, text).replace("\n", " ")


def _cells(root: lxml.etree._Element) -> Iterator[Cell]:
    rows = list(root.iter("tr"))
    free_from: Counter[int] = Counter()  # by column, the first row that no cell above reaches into
    for row, line in enumerate(rows):
        column = 0
        for cell in line.iterchildren("td", "th"):
            while free_from[column] > row:
                column += 1
            down, across = _span(cell, "rowspan", len(rows) - row), _span(cell, "colspan", _WIDEST_SPAN)
            yield Cell(_text(cell), row, column, down, across)
            for covered in range(column, column + across):
                free_from[covered] = row + down
            column += across


def _span(cell: lxml.etree._Element, name: str, most: int) -> int:
    value = cell.get(name, "")
    return min(max(int(value), 1), most) if value.isdecimal() else 1


def _assets(segment: DraftSegment, shown: list[tuple[int, AssetType]]) -> Iterator[Asset]:
    counts: Counter[str] = Counter()
    for at, kind in shown:
        counts[kind] += 1
        block = segment.blocks[at]
        block.asset = f"{kind}_p{segment.page_no}_{counts[kind]}"
        before, after = segment.blocks[max(at - 1, 0) : at], segment.blocks[at + 1 : at + 2]
        near = before + after if kind == "table" else after + before
        caption = next((each for each in near if each.kind == "caption" and not each.asset), None)
        if caption:
            caption.asset = block.asset
        text, caption_box = (caption.text, caption.box) if caption else (None, None)
        yield Asset(block.asset, kind, segment.page_no, text, block.box, caption_box)
