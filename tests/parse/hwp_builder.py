"""Small Hangul documents. `Hwp` and `Hwpx` have the same methods, so one description gives both formats."""

import struct
import zlib
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.parse.compound_builder import compound_file
from tests.parse.docx_builder import image_bytes, zipped

# By name: the size, the flags of HWP 5, and the same in XML.
FONTS = {
    "plain": (1000, 0, ""),
    "bold": (1000, 2, "<hh:bold/>"),
    "large": (1600, 2, "<hh:bold/>"),
    "raised": (1000, 1 << 15, "<hh:supscript/>"),
    "struck": (1000, 1 << 18, '<hh:strikeout shape="SOLID"/>'),
    "never struck": (1000, 1 << 18 | 15 << 26, '<hh:strikeout shape="3D"/>'),
}
HEADS = ["NONE", "OUTLINE", "NUMBER", "BULLET"]
# By name: the kind of head, its depth, and whether it is centred.
SHAPES = {
    "plain": ("NONE", 0, False),
    "centred": ("NONE", 0, True),
    "outline 1": ("OUTLINE", 0, False),
    "outline 2": ("OUTLINE", 1, False),
    "number 1": ("NUMBER", 0, False),
    "number 2": ("NUMBER", 1, False),
    "number 3": ("NUMBER", 2, False),
    "bullet": ("BULLET", 0, False),
}
LEVELS = [("^1.", 0, "DIGIT"), ("^2.", 8, "HANGUL_SYLLABLE"), ("^n", 0, "DIGIT"), *[("", 0, "DIGIT")] * 4]
CHART = """<c:chartSpace xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:ser>
<c:tx><c:v>매출</c:v></c:tx><c:cat><c:pt idx="0"><c:v>서울</c:v></c:pt></c:cat>
<c:val><c:pt idx="0"><c:v>4.5</c:v></c:pt></c:val></c:ser></c:chartSpace>"""


class Run(NamedTuple):
    text: str
    font: str = "plain"
    deleted: bool = False


class Cell(NamedTuple):
    content: object
    row: int
    column: int
    rows: int = 1
    columns: int = 1
    is_header: bool = False


class Control(NamedTuple):
    content: object


class Paragraph(NamedTuple):
    content: object


class Builder:
    def blocks(self, content):
        """Of a paragraph, the one piece of a paragraph, or a list of those."""
        listed = content if isinstance(content, list) else [content]
        return [(each if isinstance(each, Paragraph) else self.p(each)).content for each in listed]

    def p(self, *pieces, shape="plain", font="plain"):
        runs = [Run(piece, font) if isinstance(piece, str) else piece for piece in pieces]
        return self.paragraph(runs, [*SHAPES].index(shape))

    def grid(self, *rows, **options):
        cells = [Cell(text, at, column) for at, row in enumerate(rows) for column, text in enumerate(row)]
        return self.table(*cells, **options)

    def file(self, *content, **options):
        return self.packed(self.parts(*content, **options))


def string(text):
    data = text.encode("utf-16-le")
    return struct.pack("<H", len(data) // 2) + data


def stream(records, level=0):
    """Each record is a tag, its bytes, and the records under it."""
    pieces = []
    for tag, data, *children in records:
        pieces.append(struct.pack("<I", tag | level << 10 | min(len(data), 0xFFF) << 20))
        pieces += [struct.pack("<I", len(data)) * (len(data) >= 0xFFF), data, stream(children, level + 1)]
    return b"".join(pieces)


def deflated(data):
    return zlib.compress(data, wbits=-15)


def enciphered(data):
    """As in a 배포용 file."""
    seed, state, mask, key = 0x1234567A, 0x1234567A, [], b"sixteen byte key"
    while len(mask) < 256:
        state = (state * 214013 + 2531011) % 2**32
        value, state = state >> 16 & 0xFF, (state * 214013 + 2531011) % 2**32
        mask += [value] * ((state >> 16 & 0xF) + 1)
    masked = bytes(a ^ b for a, b in zip((bytes(4 + seed % 16) + key).ljust(256), mask, strict=False))
    body = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(data + bytes(-len(data) % 16))
    return stream([(28, struct.pack("<I", seed) + masked[4:])]) + body


def summary(properties):
    keys, index, values = {"title": 2, "author": 4, "keywords": 5}, b"", b""
    for name, text in properties.items():
        index += struct.pack("<II", keys[name], 8 + 8 * len(properties) + len(values))
        values += struct.pack("<II", 31, len(text) + 1) + f"{text}\0".encode("utf-16-le")
    return struct.pack("<44xIII", 48, 0, len(properties)) + index + values


class Hwp(Builder):
    suffix = "hwp"

    def paragraph(self, pieces, shape):
        text, fonts, ranges, controls = bytearray(), bytearray(), b"", []
        for piece in pieces:
            start = len(text) // 2
            if isinstance(piece, Control):
                # The bytes in between are a pointer, which may well look like a surrogate pair.
                text += b"\x0b\0" + b"\0\xd8\0\xdc" * 3 + b"\x0b\0"
                controls.append(piece.content)
                continue
            fonts += struct.pack("<II", start, [*FONTS].index(piece.font))
            text += piece.text.replace("\t", "\t\0\0\0\0\0\0\t").encode("utf-16-le")
            ranges += struct.pack("<III", start, len(text) // 2, 0x11 << 24) * piece.deleted
        header = struct.pack("<8xHB", shape, 0)
        return Paragraph(
            (66, header, (67, bytes(text) + b"\r\0"), (68, bytes(fonts)), (70, ranges), *controls)
        )

    def control(self, name, data=b"", *children):
        return Control((71, name.encode()[::-1] + data, *children))

    def listed(self, content, data=b""):
        return [(72, bytes(6) + data), *self.blocks(content)]

    def table(self, *cells, caption=None):
        records = [*self.listed(caption, struct.pack("<HI", 0, 2))] if caption else []
        records.append((77, b""))
        for content, row, column, rows, columns, is_header in cells:
            records += self.listed(content, struct.pack("<5H", 4 * is_header, column, row, columns, rows))
        return self.control("tbl ", struct.pack("<I", 1), *records)

    def box(self, content):
        return self.control("gso ", bytes(4), (76, b"", (76, b"", *self.listed(content))))

    def picture(self, caption=None):
        below = self.listed(caption, struct.pack("<HI", 0, 3)) if caption else []
        return self.control("gso ", bytes(4), *below, (76, b"", (85, struct.pack("<71xH", 1))))

    def chart(self):
        return self.control("gso ", bytes(4), (76, b"", (84, struct.pack("<12xH", 2))))

    def holder(self, kind, content):
        names = {"footNote": "fn  ", "endNote": "en  ", "header": "head", "hiddenComment": "tcmt"}
        return self.control(names[kind], b"", *self.listed(content))

    def equation(self, script):
        return self.control("eqed", b"", (88, bytes(4) + string(script)))

    def table_number(self, count):
        return self.control("atno", struct.pack("<I4H", 4, count, 0, 0, 0))

    def overlapped(self, text):
        return self.control("tcps", string(text))

    def ruby(self, text, reading):
        return self.control("tdut", string(text) + string(reading))

    def check_box(self, caption, is_checked):
        properties = f"Name:wstring:1:a Caption:wstring:{len(caption)}:{caption} Value:int:{is_checked:d} "
        return self.control("form", b"", (91, b"tbc+" + bytes(8) + string(properties)))

    def parts(self, *content, flags=1, **properties):
        heads = b"".join(struct.pack("<I8x", code << 5) + string(pattern) for pattern, code, _ in LEVELS)
        tables = [
            (18, struct.pack("<HH", 1, 1) + string("png")),
            (18, struct.pack("<HH", 2, 2) + string("OLE")),
            *((21, struct.pack("<42xiI", size, bits)) for size, bits, _ in FONTS.values()),
            (23, heads),
            (24, struct.pack("<12xH", 0xF06C)),
            *(
                (25, struct.pack("<I26xH", HEADS.index(head) << 23 | depth << 25 | 12 * centred, 1))
                for head, depth, centred in SHAPES.values()
            ),
        ]
        return {
            "FileHeader": struct.pack("<32sII216x", b"HWP Document File", 0x05010001, flags),
            "\x05HwpSummaryInformation": summary(properties),
            "DocInfo": stream([(16, struct.pack("<H", 1)), (17, b"", *tables)]),
            "BodyText/Section0": stream(self.blocks([*content])),
            "BinData/BIN0001.png": image_bytes(),
            "BinData/BIN0002.OLE": bytes(4) + compound_file({"OOXMLChartContents": CHART.encode()}),
        }

    def packed(self, parts):
        flags = parts.get("FileHeader", b"").ljust(37, b"\1")[36]
        streams = {
            name: deflated(data) if flags & 1 and name.startswith(("Doc", "Body", "Bin")) else data
            for name, data in parts.items()
        }
        if flags & 4 and "BodyText/Section0" in streams:
            streams["ViewText/Section0"] = enciphered(streams["BodyText/Section0"])
            streams["BodyText/Section0"] = deflated(stream(self.blocks("상위 버전의 배포용 문서입니다.")))
        return compound_file(streams)


OWPML = " ".join(
    f'xmlns:{prefix}="http://www.hancom.co.kr/hwpml/2011/{name}"'
    for prefix, name in {"hh": "head", "hp": "paragraph", "hs": "section", "hc": "core"}.items()
)


class Hwpx(Builder):
    suffix = "hwpx"

    def paragraph(self, pieces, shape):
        runs = []
        for piece in pieces:
            if isinstance(piece, Control):
                runs.append(f'<hp:run charPrIDRef="0">{piece.content}</hp:run>')
                continue
            text = escape(piece.text).replace("\t", "<hp:tab/>").replace("\n", "<hp:lineBreak/>")
            text = f"<hp:deleteBegin/>{text}<hp:deleteEnd/>" if piece.deleted else text
            runs.append(f'<hp:run charPrIDRef="{[*FONTS].index(piece.font)}"><hp:t>{text}</hp:t></hp:run>')
        return Paragraph(f'<hp:p paraPrIDRef="{shape}" styleIDRef="0">{"".join(runs)}</hp:p>')

    def listed(self, content):
        return f"<hp:subList>{''.join(self.blocks(content))}</hp:subList>"

    def caption(self, content, side):
        return f'<hp:caption side="{side}">{self.listed(content)}</hp:caption>' if content else ""

    def table(self, *cells, caption=None):
        written = "".join(
            f'<hp:tc header="{is_header:d}">{self.listed(content)}'
            f'<hp:cellAddr colAddr="{column}" rowAddr="{row}"/>'
            f'<hp:cellSpan colSpan="{columns}" rowSpan="{rows}"/></hp:tc>'
            for content, row, column, rows, columns, is_header in cells
        )
        above = self.caption(caption, "TOP")
        return Control(f'<hp:tbl><hp:pos treatAsChar="1"/>{above}<hp:tr>{written}</hp:tr></hp:tbl>')

    def box(self, content):
        shape = f"<hp:rect><hp:drawText>{self.listed(content)}</hp:drawText></hp:rect>"
        return Control(f"<hp:container>{shape}</hp:container>")

    def picture(self, caption=None):
        return Control(
            f'<hp:pic><hc:img binaryItemIDRef="image1"/>{self.caption(caption, "BOTTOM")}</hp:pic>'
        )

    def chart(self):
        chart = '<hp:chart chartIDRef="Chart/chart1.xml"/>'
        return Control(f"<hp:switch><hp:case>{chart}</hp:case><hp:default>{chart}</hp:default></hp:switch>")

    def holder(self, kind, content):
        return Control(f"<hp:ctrl><hp:{kind}>{self.listed(content)}</hp:{kind}></hp:ctrl>")

    def equation(self, script):
        return Control(f"<hp:equation><hp:script>{escape(script)}</hp:script></hp:equation>")

    def table_number(self, count):
        return Control(f'<hp:ctrl><hp:autoNum num="{count}" numType="TABLE"/></hp:ctrl>')

    def overlapped(self, text):
        return Control(f"<hp:compose composeText={quoteattr(text)}/>")

    def ruby(self, text, reading):
        return Control(
            f"<hp:dutmal><hp:mainText>{text}</hp:mainText><hp:subText>{reading}</hp:subText></hp:dutmal>"
        )

    def check_box(self, caption, is_checked):
        return Control(f'<hp:checkBtn caption="{caption}" value="{"" if is_checked else "UN"}CHECKED"/>')

    def parts(self, *content, title="", author="", keywords=""):
        fonts = (
            f'<hh:charPr id="{at}" height="{size}">{marks}</hh:charPr>'
            for at, (size, _, marks) in enumerate(FONTS.values())
        )
        shapes = (
            f'<hh:paraPr id="{at}"><hh:align horizontal="{"CENTER" if centred else "JUSTIFY"}"/>'
            f'<hh:heading type="{head}" idRef="1" level="{depth}"/></hh:paraPr>'
            for at, (head, depth, centred) in enumerate(SHAPES.values())
        )
        heads = (
            f'<hh:paraHead start="1" numFormat="{name}">{text}</hh:paraHead>' for text, _, name in LEVELS
        )
        tables = [*fonts, '<hh:numbering id="1">', *heads, '</hh:numbering><hh:bullet id="1" char="\uf06c"/>']
        return {
            "mimetype": "application/hwp+zip",
            "Contents/header.xml": f"<hh:head {OWPML}>{''.join([*tables, *shapes])}</hh:head>",
            "Contents/section0.xml": f"<hs:sec {OWPML}>{''.join(self.blocks([*content]))}</hs:sec>",
            "Contents/content.hpf": f"""<package xmlns="http://www.idpf.org/2007/opf/"><metadata>
<title>{title}</title><meta name="creator">{author}</meta><meta name="keyword">{keywords}</meta></metadata>
<manifest><item id="image1" href="BinData/image1.png"/><item id="s0" href="Contents/section0.xml"/></manifest>
<spine><itemref idref="s0"/></spine></package>""",
            "BinData/image1.png": image_bytes(),
            "Chart/chart1.xml": CHART,
        }

    def packed(self, parts):
        return zipped(parts)
