"""Small PPTX and XLSX files written as raw XML."""

from xml.sax.saxutils import escape, quoteattr

from tests.parse.docx_builder import NAMESPACES, OOXML, image_bytes, zipped
from tests.parse.hwp_builder import CHART

TYPES = f"{OOXML}/officeDocument/2006/relationships"
DRAWING = f'{NAMESPACES} xmlns:p="{OOXML}/presentationml/2006/main"'
SHEET = f'{NAMESPACES} xmlns="{OOXML}/spreadsheetml/2006/main"'
SMART_ART = f"""<dgm:dataModel {NAMESPACES}><dgm:ptLst><dgm:pt modelId="0" type="doc"/>
<dgm:pt modelId="1"><a:p><a:r><a:t>Review</a:t></a:r></a:p></dgm:pt>
<dgm:pt modelId="2"><a:p><a:r><a:t>Plan</a:t></a:r></a:p></dgm:pt></dgm:ptLst><dgm:cxnLst>
<dgm:cxn srcId="0" destId="1" srcOrd="1"/><dgm:cxn srcId="0" destId="2" srcOrd="0"/>
</dgm:cxnLst></dgm:dataModel>"""
MEDIA = {"media/picture.png": image_bytes(), "media/chart.xml": CHART, "media/data.xml": SMART_ART}
MEDIA_LINKS = [(name.split("/")[1].split(".")[0], "media", f"/{name}") for name in MEDIA]


def related(*links):
    """Each link is an id, a type and a target."""
    entries = "".join(
        f'<Relationship Id="{key}" Type="{TYPES}/{kind}" Target="{target}"/>' for key, kind, target in links
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{entries}</Relationships>'


def package(main, author=""):
    return {
        "_rels/.rels": related(("1", "officeDocument", main)),
        "docProps/core.xml": f"<coreProperties><creator>{author}</creator></coreProperties>",
        **MEDIA,
    }


def run(text, properties=""):
    return f"<a:r><a:rPr {properties}/><a:t>{escape(text)}</a:t></a:r>"


def line(*pieces, level=0, bullet=""):
    content = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f'<a:p><a:pPr lvl="{level}">{bullet}</a:pPr>{content}</a:p>'


def lines(texts):
    return "".join(text if text.startswith("<a:p>") else line(text) for text in texts)


def transform(at, tag="a:xfrm"):
    """`at` is left, top, width and height, on a slide of 1000 by 1000."""
    return '<{0}><a:off x="{1}" y="{2}"/><a:ext cx="{3}" cy="{4}"/></{0}>'.format(tag, *at) if at else ""


def shape(*texts, at=None, holds=None, index=0, hidden=False):
    placeholder = f'<p:ph type="{holds}" idx="{index}"/>' if holds else ""
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="2" hidden="{hidden:d}"/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>'
        f"<p:spPr>{transform(at)}</p:spPr><p:txBody>{lines(texts)}</p:txBody></p:sp>"
    )


def title(text):
    return shape(text, holds="title")


def group(*shapes, at):
    return f"<p:grpSp><p:grpSpPr>{transform(at)}</p:grpSpPr>{''.join(shapes)}</p:grpSp>"


def graphic(content, at=(0, 500, 900, 400)):
    data = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f"<p:graphicFrame>{transform(at, 'p:xfrm')}{data}</p:graphicFrame>"


def table(*rows):
    """A cell is its text, or its text and its attributes."""
    pairs = [[(each, "") if isinstance(each, str) else each for each in row] for row in rows]
    cells = (
        "".join(f"<a:tc {at}><a:txBody>{line(text)}</a:txBody></a:tc>" for text, at in row) for row in pairs
    )
    return graphic(f"<a:tbl>{''.join(f'<a:tr>{row}</a:tr>' for row in cells)}</a:tbl>")


PICTURE = f'<p:pic><a:blip r:embed="picture"/><p:spPr>{transform((0, 0, 1000, 1000))}</p:spPr></p:pic>'
CHART_FRAME, SMART_ART_FRAME = graphic('<c:chart r:id="chart"/>'), graphic('<dgm:relIds r:dm="data"/>')


def page(tag, shapes, attributes="", after=""):
    return f"<p:{tag} {DRAWING} {attributes}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>{after}</p:{tag}>"


def pptx_members(*slides, hidden=(), notes=None, author=""):
    """`hidden` and `notes` go by the slides' numbers. The files are named in the reverse order."""
    bullets = "".join(f'<a:lvl{level}pPr><a:buChar char="-"/></a:lvl{level}pPr>' for level in (1, 2))
    columns = [
        shape("Click to add text", holds="body", index=at, at=(at * 500 - 500, 200, 450, 700))
        for at in (1, 2)
    ]
    names = {number: f"slide{len(slides) - number}.xml" for number in range(1, len(slides) + 1)}
    listed = "".join(f'<p:sldId r:id="{number}"/>' for number in names)
    members = package("ppt/presentation.xml", author) | {
        "ppt/presentation.xml": f"<p:presentation {DRAWING}><p:sldIdLst>{listed}</p:sldIdLst>"
        '<p:sldSz cx="1000" cy="1000"/></p:presentation>',
        "ppt/_rels/presentation.xml.rels": related(*((key, "slide", name) for key, name in names.items())),
        "ppt/layout.xml": page("sldLayout", "".join(columns)),
        "ppt/_rels/layout.xml.rels": related(("1", "slideMaster", "master.xml")),
        "ppt/master.xml": page(
            "sldMaster", "", after=f"<p:txStyles><p:bodyStyle>{bullets}</p:bodyStyle></p:txStyles>"
        ),
    }
    for number, name in names.items():
        members[f"ppt/{name}"] = page("sld", slides[number - 1], 'show="0"' * (number in hidden))
        members[f"ppt/_rels/{name}.rels"] = related(
            ("1", "slideLayout", "layout.xml"), ("2", "notesSlide", f"notes{number}.xml"), *MEDIA_LINKS
        )
    for number, text in (notes or {}).items():
        members[f"ppt/notes{number}.xml"] = page(
            "notes", shape(text, holds="body") + shape("7", holds="sldNum")
        )
    return members


def pptx(*slides, **options):
    return zipped(pptx_members(*slides, **options))


def cell(value, attributes=""):
    if isinstance(value, str):
        return (
            value
            if value.startswith("<c")
            else f'<c t="inlineStr" {attributes}><is><t>{escape(value)}</t></is></c>'
        )
    return "<c/>" if value is None else f"<c {attributes}><v>{value}</v></c>"


def sheet(*rows, hidden=(), before="", after="", merged=()):
    """Rows count from 1, and an empty one is a gap."""
    written = "".join(
        f'<row r="{number}" hidden="{number in hidden:d}">{"".join(map(cell, row))}</row>'
        for number, row in enumerate(rows, 1)
    )
    merges = "".join(f'<mergeCell ref="{area}"/>' for area in merged)
    return f"{before}<sheetData>{written}</sheetData><mergeCells>{merges}</mergeCells>{after}"


def xlsx_members(sheets, *, hidden=(), formats=(), strings=(), shapes=(), workbook="", parts=None):
    """Style 1 is struck, and those from 2 on have the `formats`: codes, or the numbers of built-in ones."""
    codes = {164 + at: code for at, code in enumerate(formats) if isinstance(code, str)}
    defined = "".join(
        f'<numFmt numFmtId="{key}" formatCode={quoteattr(code)}/>' for key, code in codes.items()
    )
    styles = "".join(
        f'<xf numFmtId="{164 + at if 164 + at in codes else each}"/>' for at, each in enumerate(formats)
    )
    listed = "".join(
        f'<sheet name="{name}" r:id="{at}" state="{"hidden" if name in hidden else "visible"}"/>'
        for at, name in enumerate(sheets)
    )
    anchors = "".join(f"<p:twoCellAnchor>{each}</p:twoCellAnchor>" for each in shapes)
    members = package("xl/workbook.xml") | {
        "xl/workbook.xml": f"<workbook {SHEET}>{workbook}<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": related(
            *((at, "worksheet", f"sheet{at}.xml") for at in range(len(sheets)))
        ),
        "xl/styles.xml": f"<styleSheet {SHEET}><numFmts>{defined}</numFmts><fonts><font/>"
        f'<font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/>{styles}</cellXfs></styleSheet>',
        "xl/sharedStrings.xml": f"<sst {SHEET}>{''.join(f'<si>{each}</si>' for each in strings)}</sst>",
        "xl/drawing.xml": f"<p:wsDr {DRAWING}>{anchors}</p:wsDr>",
        "xl/_rels/drawing.xml.rels": related(*MEDIA_LINKS),
        "xl/_rels/sheet0.xml.rels": related(
            ("drawing", "drawing", "drawing.xml"), ("table", "table", "table.xml")
        ),
        **(parts or {}),
    }
    return members | {
        f"xl/sheet{at}.xml": f"<worksheet {SHEET}>{each}</worksheet>"
        for at, each in enumerate(sheets.values())
    }


def xlsx(content, **options):
    """Of one sheet, or of several by their names."""
    return zipped(xlsx_members({"Data": content} if isinstance(content, str) else content, **options))
