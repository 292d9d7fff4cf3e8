"""Decodes the XML of an HWPX file (OWPML, KS X 6101) into the model.

Tags go by their local names, since each edition of the standard has namespaces of its own.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

from docbeam.schemas.errors import DocumentError
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.hwp import characters, model
from docbeam.transforms.parse.hwp.compound import needs_password
from docbeam.transforms.parse.hwp.model import Font, Paragraph, Part, Shape, Text
from docbeam.transforms.parse.office.archive import Archive, FileType, parse_xml, part_name
from docbeam.transforms.parse.office.graphics import chart_part_text
from docbeam.transforms.parse.office.markup import Element, number

# Where each line falls, and measures that say nothing of the text. They are two thirds of the XML.
_LAYOUT = re.compile(
    rb"<h(?:p:linesegarray>(?:<hp:lineseg [^<]*+)*+</hp:linesegarray>"
    rb"|p:cellSz [^<]*+<hp:cellMargin [^<>]*+(?<=/)>"
    rb"|h:fontRef [^<]*+(?:<hh:(?:ratio|spacing|relSz|offset) [^<]*+)*+(?<=/>)"
    rb"|h:breakSetting [^<>]*+(?<=/)>|h:margin>(?:<hc:[^<]*+)*+</hh:margin>)"
)
_LIST_LAYOUT = re.compile(rb"<hp:subList [^<>/]*+>")


def _parse_content(data: bytes) -> Element:
    return parse_xml(_LIST_LAYOUT.sub(b"<hp:subList>", _LAYOUT.sub(b"", data)))


HWPX_FILE = FileType("HWPX", "Hancom Office", parse_xml=_parse_content)

_PACKAGE, _HEADER, _MANIFEST = "/contents/content.hpf", "/contents/header.xml", "/meta-inf/manifest.xml"
_SECTION = re.compile(r"/contents/section([0-9]{1,9})\.xml")
_SHOWN = {"tab": "\t", "lineBreak": "\n", "hyphen": "-", "nbSpace": " ", "fwSpace": " "}
_DRAWINGS = {"container", "rect", "ellipse", "arc", "polygon", "curve", "line", "connectLine"}
_OBJECTS = {*_DRAWINGS, "tbl", "pic", "chart", "textart", "ole"}
_PROPERTIES = {"creator": "author", "subject": "subject", "keyword": "keywords", "CreatedDate": "created"}
_TRUE = ("1", "true")


def decode_hwpx(archive: Archive) -> model.Document:
    if _MANIFEST in archive.members and b"encryption-data" in archive.read(_MANIFEST):
        raise needs_password()
    if _HEADER not in archive.members:
        raise HWPX_FILE.damaged()
    header = archive.xml(_HEADER)
    package = archive.xml(_PACKAGE) if _PACKAGE in archive.members else None
    items = {} if package is None else _items(package, archive)
    decoder = _Decoder(archive, header, items)
    return model.Document(
        (paragraph for part in _sections(archive, package, items) for paragraph in decoder.section(part)),
        {_integer(each, "id"): _number_levels(each) for each in header.iter("{*}numbering")},
        {_integer(each, "id"): each.get("char", "")[:1] for each in header.iter("{*}bullet")},
        {} if package is None else _properties(package),
    )


class _Decoder:
    def __init__(self, archive: Archive, header: Element, items: dict[str, str]) -> None:
        self._archive, self._items = archive, items
        fonts = {each.get("id"): each for each in header.iter("{*}charPr")}
        shapes = {each.get("id"): each for each in header.iter("{*}paraPr")}
        self._font = cache(lambda key: _font(fonts[key]) if key in fonts else Font())
        self._shape = cache(lambda key: _shape(shapes[key]) if key in shapes else Shape())
        self._chart = cache(self._read_chart)
        self._styles = {each.get("id"): each.get("name", "") for each in header.iter("{*}style")}
        self._in_deletion = False  # one may run over several paragraphs

    def section(self, part: str) -> Iterator[Paragraph]:
        root = self._archive.xml(part)
        if _name(root.tag) != "sec":
            raise HWPX_FILE.damaged()
        self._in_deletion = False
        return map(self._paragraph, root.iterchildren("{*}p"))

    def _paragraphs(self, holder: Element | None) -> list[Paragraph]:
        lists = () if holder is None else holder.iterchildren("{*}subList")
        return [self._paragraph(paragraph) for each in lists for paragraph in each.iterchildren("{*}p")]

    def _paragraph(self, element: Element) -> Paragraph:
        parts: list[Part] = []
        for run in element:
            if len(run):
                self._read_run(run, self._font(run.get("charPrIDRef")), parts)
        shape = self._shape(element.get("paraPrIDRef"))
        return Paragraph(shape, self._styles.get(element.get("styleIDRef"), ""), parts)

    def _read_run(self, run: Element, font: Font, parts: list[Part]) -> None:
        for child in run:
            name = _name(child.tag)
            if name == "t":
                if (text := child.text) and not self._in_deletion:
                    parts.append(Text(text, font))
                if len(child):
                    self._read_tails(child, font, parts)
            elif name == "ctrl":
                self._read_run(child, font, parts)
            elif name == "switch":  # its branches say the same for different versions
                for branch in [*child][:1]:
                    self._read_run(branch, font, parts)
            elif name in ("deleteBegin", "deleteEnd"):
                self._in_deletion = name == "deleteBegin"
            elif not self._in_deletion and (part := self._control(name, child, font)):
                parts.append(part)

    def _read_tails(self, element: Element, font: Font, parts: list[Part]) -> None:
        for child in element:
            if (name := _name(child.tag)) in ("deleteBegin", "deleteEnd"):
                self._in_deletion = name == "deleteBegin"
            if not self._in_deletion:
                parts.append(Text(_SHOWN.get(name, "") + (child.tail or ""), font))

    def _control(self, name: str, element: Element, font: Font) -> Part | None:
        """None for what shows no text of its own: fields, memos and hidden comments."""
        if name in _OBJECTS:
            return self._anchored(name, element)
        match name:
            case "footNote":
                return model.Note("footnote", self._paragraphs(element))
            case "endNote":
                return model.Note("endnote", self._paragraphs(element))
            case "header" | "footer":
                return model.Margin(self._paragraphs(element))
            case "secPr":
                return model.SectionStart(_integer(element, "outlineShapeIDRef"))
            case "equation":
                return Text(characters.equation(_text(element, "script")), Font(font.size))
            case "autoNum":
                return Text(_caption_number(element), font)
            case "compose":
                return Text(characters.overlapped(element.get("composeText", "")), font)
            case "dutmal":
                return Text(
                    characters.with_reading(_text(element, "mainText"), _text(element, "subText")), font
                )
            case "checkBtn" | "radioBtn":
                return Text(
                    characters.check_box(element.get("value") == "CHECKED", element.get("caption", "")), font
                )
            case "btn":
                return Text(element.get("caption", ""), font)
            case "comboBox":
                return Text(element.get("selectedValue", ""), font)
            case "edit" if not element.get("passwordChar"):
                return Text(_text(element, "text"), font)
        return None

    def _anchored(self, name: str, element: Element) -> model.Anchored:
        caption, position = _child(element, "caption"), _child(element, "pos")
        return model.Anchored(
            list(self._content(name, element)),
            in_line=position is not None and position.get("treatAsChar") in _TRUE,
            caption=self._paragraphs(caption),
            caption_first=caption is not None and caption.get("side") in ("TOP", "LEFT"),
        )

    def _content(self, name: str, element: Element) -> Iterator[model.Grid | model.TextBox | model.Figure]:
        if name == "tbl":
            rows = element.iterchildren("{*}tr")
            yield model.Grid([self._cell(cell) for row in rows for cell in row.iterchildren("{*}tc")])
        elif name == "pic":
            image = _child(element, "img")
            part = None if image is None else self._items.get(image.get("binaryItemIDRef", ""))
            if part and part in self._archive.members:
                yield model.Figure((self._archive, part))
        elif name == "chart":
            if text := self._chart(part_name("/", element.get("chartIDRef", ""))):
                yield model.Figure(chart=text)
        elif name == "textart":
            yield model.plain_box(element.get("text", "").replace("␍␊", "\n"))
        else:
            for child in element:
                if (inner := _name(child.tag)) == "drawText":
                    yield model.TextBox(self._paragraphs(child))
                elif inner in _OBJECTS:
                    yield from self._content(inner, child)

    def _cell(self, element: Element) -> model.TableCell:
        cell = model.TableCell([], 0, 0, 1, 1, element.get("header") in _TRUE)
        for child in element:
            if (name := _name(child.tag)) == "subList":
                cell.paragraphs += map(self._paragraph, child)
            elif name == "cellAddr":
                cell.row, cell.column = _count(child.get("rowAddr")), _count(child.get("colAddr"))
            elif name == "cellSpan":
                cell.row_span, cell.column_span = (
                    _count(child.get("rowSpan")) or 1,
                    _count(child.get("colSpan")) or 1,
                )
        return cell

    def _read_chart(self, part: str) -> str:
        with suppress(DocumentError):
            return chart_part_text(self._archive.xml(part)) if part in self._archive.members else ""
        return ""


@lru_cache(maxsize=1024)
def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _child(element: Element, name: str) -> Element | None:
    return next(element.iterchildren("{*}" + name), None)


def _text(element: Element, name: str) -> str:
    return element.findtext("{*}" + name) or ""


def _integer(element: Element, attribute: str) -> int:
    return _count(element.get(attribute))


@lru_cache(maxsize=1024)
def _count(text: str | None) -> int:
    return max(number(text) or 0, 0)


def _items(package: Element, archive: Archive) -> dict[str, str]:
    """The parts by their ids. Hancom writes their paths from the root, and others from the package file."""
    paths = {item.get("id", ""): item.get("href", "") for item in package.iter("{*}item")}
    return {
        key: near if (near := part_name(_PACKAGE, path)) in archive.members else part_name("/", path)
        for key, path in paths.items()
    }


def _sections(archive: Archive, package: Element | None, items: dict[str, str]) -> list[str]:
    spine = () if package is None else package.iter("{*}itemref")
    listed = [part for each in spine if _SECTION.fullmatch(part := items.get(each.get("idref", ""), ""))]
    present = sorted(filter(None, map(_SECTION.fullmatch, archive.members)), key=lambda match: int(match[1]))
    sections = list(dict.fromkeys(listed)) or [match[0] for match in present]
    if not sections or not set(sections) <= archive.members.keys():
        raise HWPX_FILE.damaged()
    return sections


def _properties(package: Element) -> dict[str, str]:
    found = {_PROPERTIES.get(each.get("name", "")): each.text for each in package.iter("{*}meta")}
    found["title"] = package.findtext("{*}metadata/{*}title")
    return {key: text.strip() for key, text in found.items() if key and text and text.strip()}


def _font(element: Element) -> Font:
    marks = {
        _name(child.tag): child for child in element.iterchildren("{*}bold", "{*}supscript", "{*}strikeout")
    }
    # Files that were once HWP 5 say 3D, a kind of line that is never drawn.
    line = marks["strikeout"].get("shape", "NONE") if "strikeout" in marks else "NONE"
    is_struck = line != "NONE" and "3D" not in line
    return Font(_integer(element, "height"), "bold" in marks, "supscript" in marks, is_struck)


def _shape(element: Element) -> Shape:
    align, heading = (next(element.iter("{*}" + name), None) for name in ("align", "heading"))
    centred = align is not None and align.get("horizontal") == "CENTER"
    if heading is None:
        return Shape(centred=centred)
    head: model.Head = next((head for head in model.HEADS if head == heading.get("type", "").lower()), "none")
    return Shape(head, min(_integer(heading, "level"), 9), _integer(heading, "idRef"), centred)


def _number_levels(numbering: Element) -> list[model.NumberLevel]:
    return [
        model.NumberLevel(head.text or "", _format(head.get("numFormat")), _integer(head, "start") or 1)
        for head in numbering.iter("{*}paraHead")
    ]


def _format(name: str | None) -> str:
    return characters.NUMBER_FORMATS.get(name or "", "decimal")


def _caption_number(element: Element) -> str:
    if element.get("numType") not in ("PICTURE", "TABLE", "EQUATION"):
        return ""
    look = _child(element, "autoNumFormat")
    get = (element if look is None else look).get
    return (
        get("prefixChar", "") + spell(_integer(element, "num"), _format(get("type"))) + get("suffixChar", "")
    )
