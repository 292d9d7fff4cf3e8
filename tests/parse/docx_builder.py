"""Small DOCX files written as raw XML, since python-docx cannot make most of what has to be read."""

import io
import zipfile
from xml.sax.saxutils import escape

from PIL import Image

from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse import read_draft
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.formats import Formats

OOXML = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": f"{OOXML}/wordprocessingml/2006/main",
        "r": f"{OOXML}/officeDocument/2006/relationships",
        "m": f"{OOXML}/officeDocument/2006/math",
        "a": f"{OOXML}/drawingml/2006/main",
        "c": f"{OOXML}/drawingml/2006/chart",
        "dgm": f"{OOXML}/drawingml/2006/diagram",
        "mc": f"{OOXML}/markup-compatibility/2006",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)


def parse_bytes(folder, data, name, *, content_type=None, assets_dir=None, limits=None, **settings):
    """As `parse_document` does, but in this process."""
    path = folder / "input"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    draft = read_draft(
        Formats().choose(name, content_type), path, ParseSettings(**settings), limits or Limits(), assets_dir
    )
    return assemble(draft, name, assets_dir)


def blocks(document):
    return [block for segment in document.segments for block in segment.blocks]


def outline(document):
    return [(block.level, block.title) for block in blocks(document) if block.kind == "heading"]


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def part(tag, content):
    return f"<{tag} {NAMESPACES}>{content}</{tag}>"


def relationships(targets):
    entries = "".join(
        f'<Relationship Id="{key}" Type="{OOXML}/officeDocument/2006/relationships/{key}" Target="{target}"/>'
        for key, target in targets.items()
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{entries}</Relationships>'


def members(body, *, files=None, links=None, **parts):
    """`parts` are styles, numbering, footnotes or endnotes. `files` are related under their own names."""
    files = files or {}
    targets = {**{name: f"{name}.xml" for name in parts}, **{name: name for name in files}, **(links or {})}
    return {
        "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
        "word/document.xml": part("w:document", f"<w:body>{body}</w:body>"),
        "word/_rels/document.xml.rels": relationships(targets),
        **{f"word/{name}.xml": part(f"w:{name}", content) for name, content in parts.items()},
        **{f"word/{name}": content for name, content in files.items()},
    }


def docx(body, **options):
    return zipped(members(body, **options))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(*pieces, style=None, properties=""):
    """A piece is XML where it starts with a prefixed tag, and text otherwise."""
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    content = "".join(piece if piece.startswith(("<w:", "<m:", "<mc:")) else run(piece) for piece in pieces)
    return f"<w:p><w:pPr>{named}{properties}</w:pPr>{content}</w:p>"


def style(style_id, name, based_on=None, properties=""):
    parent = f'<w:basedOn w:val="{based_on}"/>' if based_on else ""
    content = f'<w:name w:val="{name}"/>{parent}<w:pPr>{properties}</w:pPr>'
    return f'<w:style w:styleId="{style_id}">{content}</w:style>'


def cell(content, properties=""):
    content = content if content.startswith("<w:") else paragraph(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def row(*cells, properties=""):
    content = "".join(text if text.startswith("<w:tc>") else cell(text) for text in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def drawing(content):
    return f"<w:r><w:drawing>{content}</w:drawing></w:r>"


def picture(name):
    return drawing(f'<a:blip r:embed="{name}"/>')


def image_bytes(image_format="PNG", size=(8, 6)):
    data = io.BytesIO()
    Image.new("RGB", size, "red").save(data, image_format)
    return data.getvalue()
