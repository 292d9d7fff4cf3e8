"""Decodes the records of an HWP 5 file into the model. Offsets are those of Hancom's format document."""

import io
import re
from codecs import utf_16_le_decode
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from struct import Struct, iter_unpack

from docbeam.schemas.errors import DocumentError
from docbeam.transforms.parse.blocks.numerals import spell
from docbeam.transforms.parse.hwp import characters, model
from docbeam.transforms.parse.hwp.compound import CompoundFile, HwpFile
from docbeam.transforms.parse.hwp.model import Font, Paragraph, Part, Shape, Text
from docbeam.transforms.parse.hwp.records import HWP_FILE, Record, fields, read_records, string_at
from docbeam.transforms.parse.office.graphics import chart_part_text

_PROPERTIES, _BIN_DATA, _CHAR_SHAPE, _NUMBERING, _BULLET, _PARA_SHAPE, _STYLE = 16, 18, 21, 23, 24, 25, 26
_DOC_INFO_TAGS = range(_PROPERTIES, _STYLE + 1)
_PARAGRAPH, _TEXT, _FONTS, _RANGES, _CONTROL, _LIST = 66, 67, 68, 70, 71, 72
_COMPONENT, _TABLE, _OLE, _PICTURE, _EQUATION, _TEXT_ART, _FORM = 76, 77, 84, 85, 88, 90, 91
_BODY_TAGS = {_PARAGRAPH, _TEXT, _FONTS, _RANGES, _CONTROL, _LIST}
_BODY_TAGS |= {_COMPONENT, _TABLE, _OLE, _PICTURE, _EQUATION, _TEXT_ART, _FORM}

# Most control characters take eight places. Those in the group each have a control record, in order.
_CONTROL_CHARACTER = re.compile(
    r"(?s)([\x01-\x03\x0b\x0c\x0e-\x12\x15-\x17]).{7}|[\x04-\x09\x13\x14].{7}|[\0-\x1f]"
)
_ANY_CONTROL = re.compile(r"[\0-\x1f]")
_SHOWN = {"\t": "\t", "\n": "\n", "\x18": "-", "\x1e": " ", "\x1f": " "}
_FORMATS = dict(enumerate(characters.NUMBER_FORMATS.values()))
_PARAGRAPH_HEADER, _CELL = Struct("<8xHB"), Struct("<6x5H")
_DELETION = 0x11
_NUMBERED_CAPTIONS = (3, 4, 5)  # figures, tables and equations; the others count pages and notes
_FORM_TEXT = re.compile(r"\b(?:Caption|Text):wstring:([0-9]{1,9}):")
_PLAIN_FONT = Font()


def decode_hwp(file: HwpFile) -> model.Document:
    lists: dict[int, list[bytes]] = defaultdict(list)
    for root in read_records(file.read("docinfo"), _DOC_INFO_TAGS):
        for tag, data, _ in (root, *root[2]):
            lists[tag].append(data)
    sections = file.sections()
    stated = fields("<H", lists[_PROPERTIES][0])[0] if lists[_PROPERTIES] else 0
    if len(sections) < max(stated, 1):
        raise HWP_FILE.damaged()
    decoder = _Decoder(file, lists)
    return model.Document(
        (paragraph for section in sections for paragraph in decoder.section(section)),
        dict(enumerate(map(_number_levels, lists[_NUMBERING]), 1)),
        dict(enumerate((chr(fields("<H", data, 12)[0]) for data in lists[_BULLET]), 1)),
        file.properties(),
    )


class _Decoder:
    def __init__(self, file: HwpFile, lists: dict[int, list[bytes]]) -> None:
        self._file = file
        fonts, shapes = lists[_CHAR_SHAPE], lists[_PARA_SHAPE]
        self._font = cache(lambda number: _font(fonts[number]) if number < len(fonts) else _PLAIN_FONT)
        self._shape = cache(lambda number: _shape(shapes[number]) if number < len(shapes) else Shape())
        self._styles = dict(enumerate(string_at(data, 0)[0] for data in lists[_STYLE]))
        self._streams = dict(enumerate(map(self._stream_name, lists[_BIN_DATA]), 1))
        self._charts: dict[str, str] = {}

    def section(self, name: str) -> Iterator[Paragraph]:
        records = read_records(self._file.read(name), _BODY_TAGS)
        if not records:
            raise HWP_FILE.damaged()  # even a blank section has a paragraph
        return (self._paragraph(data, children) for tag, data, children in records if tag == _PARAGRAPH)

    def _stream_name(self, data: bytes) -> str:
        flags, number = fields("<HH", data)
        name = f"bindata/bin{number:04x}.{string_at(data, 4)[0].lower() or 'ole'}"
        if packing := flags >> 4 & 3:
            self._file.compressed[name] = packing == 1
        return name if flags & 0xF else ""  # a linked file is not fetched

    def _paragraphs(self, records: list[Record]) -> list[Paragraph]:
        return [self._paragraph(data, children) for tag, data, children in records if tag == _PARAGRAPH]

    def _paragraph(self, header: bytes, children: list[Record]) -> Paragraph:
        raw = fonts = ranges = b""
        controls = []
        for record in children:
            if (tag := record[0]) == _TEXT:
                raw = record[1]
            elif tag == _FONTS:
                fonts = record[1]
            elif tag == _CONTROL:
                controls.append(record)
            elif tag == _RANGES:
                ranges += record[1]
        shape, style = _PARAGRAPH_HEADER.unpack_from(header.ljust(_PARAGRAPH_HEADER.size, b"\0"))
        parts = self._parts(raw, fonts, ranges, controls) if raw or controls else []
        return Paragraph(self._shape(shape), self._styles.get(style, ""), parts)

    def _parts(self, raw: bytes, fonts: bytes, ranges: bytes, controls: list[Record]) -> list[Part]:
        text = utf_16_le_decode(raw, "ignore", True)[0]
        text = (text if 2 * len(text) == len(raw) else _code_units(raw)).removesuffix("\r")
        is_only_text = not (controls or ranges or _ANY_CONTROL.search(text))
        if is_only_text and len(fonts) == 8:
            return [Text(text, self._font(int.from_bytes(fonts[4:], "little")))]
        font_from: dict[int, Font] = {}
        font = _PLAIN_FONT
        for start, number in iter_unpack("<II", fonts[: len(fonts) // 8 * 8]):
            if font != (font := self._font(number)):  # most runs differ only in their spacing
                font_from[start] = font
        if is_only_text:
            starts = sorted({0, *font_from})
            return [
                Text(text[start:end], font_from.get(start, _PLAIN_FONT))
                for start, end in pairwise([*starts, len(text)])
            ]
        parts: list[Part] = []
        specials = {match.start(): match for match in _CONTROL_CHARACTER.finditer(text)}
        deletions = _deletion_edges(ranges)
        cuts = sorted(
            {0, len(text), *font_from, *deletions, *specials, *(m.end() for m in specials.values())}
        )
        waiting = iter(controls)
        font, deleted, read_up_to = _PLAIN_FONT, 0, 0
        for start, end in pairwise(cuts):
            font = font_from.get(start, font)
            deleted += deletions.get(start, 0)
            part: Part | None = None
            if special := specials.get(start):
                read_up_to = special.end()
                if not special[1]:
                    part = Text(_SHOWN[text[start]], font) if text[start] in _SHOWN else None
                elif control := next(waiting, None):
                    part = self._control(control, font)
            elif start >= read_up_to:
                part = Text(text[start:end], font)
            if part and not deleted:
                parts.append(part)
        parts += filter(None, (self._control(control, font) for control in waiting))
        return parts

    def _control(self, control: Record, font: Font) -> Part | None:
        """None for what shows no text of its own: fields, bookmarks, memos and hidden comments."""
        _, data, children = control
        match data[:4][::-1]:
            case b"tbl " | b"gso ":
                return self._anchored(data, children)
            case b"fn  ":
                return model.Note("footnote", self._paragraphs(children))
            case b"en  ":
                return model.Note("endnote", self._paragraphs(children))
            case b"head" | b"foot":
                return model.Margin(self._paragraphs(children))
            case b"secd":
                return model.SectionStart(fields("<H", data, 18)[0])
            case b"eqed":
                script = characters.equation(string_at(_data_of(_EQUATION, children), 4)[0])
                return Text(script, Font(font.size))
            case b"atno":
                return Text(_caption_number(data), font)
            case b"tcps":
                return Text(characters.overlapped(string_at(data, 4)[0]), font)
            case b"tdut":
                text, end = string_at(data, 4)
                return Text(characters.with_reading(text, string_at(data, end)[0]), font)
            case b"form":
                return Text(_form_text(_data_of(_FORM, children)), font)
        return None

    def _anchored(self, data: bytes, children: list[Record]) -> model.Anchored:
        # The caption's paragraphs come first, and a table's cells follow its own record.
        start = next((at for at, child in enumerate(children) if child[0] in (_TABLE, _COMPONENT)), 0)
        caption, body = children[:start], children[start:]
        is_table = bool(body) and body[0][0] == _TABLE
        return model.Anchored(
            [self._grid(body)] if is_table else list(self._drawn(body)),
            in_line=bool(fields("<I", data, 4)[0] & 1),
            caption=self._paragraphs(caption),
            caption_first=fields("<I", _data_of(_LIST, caption), 8)[0] & 3 in (0, 2),  # left or top
        )

    def _grid(self, records: list[Record]) -> model.Grid:
        cells: list[model.TableCell] = []
        for tag, data, children in records:
            if tag == _LIST:
                flags, column, row, columns, rows = _CELL.unpack_from(data.ljust(_CELL.size, b"\0"))
                cells.append(model.TableCell([], row, column, rows or 1, columns or 1, bool(flags & 4)))
            elif tag == _PARAGRAPH and cells:
                cells[-1].paragraphs.append(self._paragraph(data, children))
        return model.Grid(cells)

    def _drawn(self, records: list[Record]) -> Iterator[model.Grid | model.TextBox | model.Figure]:
        if paragraphs := self._paragraphs(records):
            yield model.TextBox(paragraphs)
        for tag, data, children in records:
            if tag == _COMPONENT:
                yield from self._drawn(children)
            elif tag == _TEXT_ART:
                yield model.plain_box(string_at(data, 32)[0])
            elif tag == _PICTURE and (name := self._stream(data, 71)):
                yield model.Figure((self._file, name))
            elif tag == _OLE and (name := self._stream(data, 12)) and (chart := self._chart(name)):
                yield model.Figure(chart=chart)

    def _stream(self, data: bytes, offset: int) -> str | None:
        name = self._streams.get(fields("<H", data, offset)[0])
        return name if name in self._file.names else None

    def _chart(self, name: str) -> str:
        """Since Hangul 2018 a chart is an embedded object that holds Office's chart XML."""
        if name not in self._charts:
            self._charts[name] = ""
            with suppress(DocumentError):  # any other object
                embedded = CompoundFile(io.BytesIO(self._file.read(name)[4:]))
                self._charts[name] = chart_part_text(HWP_FILE.xml(embedded.raw("ooxmlchartcontents")))
        return self._charts[name]


def _code_units(raw: bytes) -> str:
    """One character for each UTF-16 unit, since that is what positions count."""
    return "".join(chr(unit) for (unit,) in iter_unpack("<H", raw[: len(raw) // 2 * 2]))


def _deletion_edges(ranges: bytes) -> dict[int, int]:
    """By position, how many tracked deletions begin there, less how many end."""
    edges: dict[int, int] = defaultdict(int)
    for start, end, tag in iter_unpack("<III", ranges[: len(ranges) // 12 * 12]):
        if tag >> 24 == _DELETION and start < end:
            edges[start] += 1
            edges[end] -= 1
    return edges


def _data_of(wanted: int, records: list[Record]) -> bytes:
    return next((data for tag, data, _ in records if tag == wanted), b"")


def _font(data: bytes) -> Font:
    size, flags = fields("<iI", data, 42)
    # Old versions leave the strike bits set, with a kind of line that is never drawn.
    return Font(size, bool(flags & 2), bool(flags >> 15 & 1), bool(flags >> 18 & 7) and flags >> 26 & 15 < 13)


def _shape(data: bytes) -> Shape:
    flags, list_id = fields("<I26xH", data)
    return Shape(model.HEADS[flags >> 23 & 3], flags >> 25 & 7, list_id, flags >> 2 & 7 == 3)


def _number_levels(data: bytes) -> list[model.NumberLevel]:
    levels, at = [], 0
    for _ in range(7):
        (flags,) = fields("<I", data, at)
        pattern, at = string_at(data, at + 12)
        levels.append((pattern, _FORMATS.get(flags >> 5 & 31, "decimal")))
    starts = fields("<7I", data, at + 2)
    return [model.NumberLevel(*level, start or 1) for level, start in zip(levels, starts, strict=True)]


def _caption_number(data: bytes) -> str:
    flags, count, _, *around = fields("<I4H", data, 4)
    before, after = (chr(code) if code else "" for code in around)
    number = spell(count, _FORMATS.get(flags >> 4 & 0xFF, "decimal"))
    return before + number + after if flags & 0xF in _NUMBERED_CAPTIONS else ""


def _form_text(data: bytes) -> str:
    """A form control keeps its properties in one string, such as `Caption:wstring:2:동의 Value:int:1`."""
    kind, properties = data[:4][::-1], data[14:].decode("utf-16-le", "replace")
    found = _FORM_TEXT.search(properties)
    text = properties[found.end() : found.end() + int(found[1])] if found else ""
    if kind in (b"+cbt", b"+rbt"):
        return characters.check_box(bool(re.search(r"\bValue:int:1\b", properties)), text)
    return "" if re.search(r"\bPasswordChar:wstring:[1-9]", properties) else text
