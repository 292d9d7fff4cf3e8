"""A DOCX reads as Word shows it."""

import pytest

from tests.parse.docx_builder import cell, docx, paragraph, parse_bytes, part, picture, row, run, table

HIDDEN, STRUCK, RAISED = "<w:vanish/>", "<w:strike/>", '<w:vertAlign w:val="superscript"/>'
WHITE = '<w:color w:val="FFFFFF"/>'
STYLES = f"""
<w:style w:styleId="Key"><w:rPr>{HIDDEN}</w:rPr></w:style>
<w:style w:styleId="Answer"><w:basedOn w:val="Key"/></w:style>
<w:style w:styleId="Note"><w:rPr>{RAISED}</w:rPr></w:style>
"""


def font(name):
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'


def shaded(colour):
    return f'<w:shd w:val="clear" w:fill="{colour}"/>'


@pytest.fixture
def read(tmp_path):
    return lambda body, **parts: parse_bytes(tmp_path, docx(body, styles=STYLES, **parts), "a.docx")


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["a", run(" secret", HIDDEN), run(" key", '<w:rStyle w:val="Answer"/>'), " b"], "a b"),
        (["a", run(" b", '<w:rStyle w:val="Key"/><w:vanish w:val="0"/>')], "a b"),
        (["a", run(" secret", WHITE), run(" b", WHITE + shaded("000080"))], "a b"),
        (["by ", run("Kim", '<w:highlight w:val="black"/>'), "."], "by ."),
        (["fee ", run("30", STRUCK), run("0", "<w:dstrike/><w:b/>"), "450"], "fee ~~300~~450"),
        (["10", run("-", RAISED), run("3", RAISED), " m", run("2", RAISED)], "10^-3 m^2"),
        (["Hartley", run("12", '<w:rStyle w:val="Note"/>'), " 10⁶"], "Hartley[12] 10^6"),
        (["CO", run("2", '<w:vertAlign w:val="subscript"/>')], "CO2"),
        (["5 ", run("± ", font("Symbol")), run("m\uf067", font("Symbol"))], "5 ± μγ"),
        ([run("\uf0fe", font("Wingdings")), " yes ", run("o", font("Wingdings")), " no"], "☒ yes ☐ no"),
        ([run("m", font("Segoe UI Symbol"))], "m"),
    ],
)
def test_runs(read, pieces, text):
    assert read(paragraph(*pieces)).text == text


def test_hidden_styles_and_pictures_stay_out(read):
    hidden_picture = picture("a.png").replace("<w:r>", f"<w:r><w:rPr>{HIDDEN}</w:rPr>")
    body = paragraph("Question") + paragraph("Forty-two", style="Answer") + paragraph("Next", hidden_picture)
    document = read(body, files={"a.png": b""})
    assert (document.text, document.assets) == ("Question\n\nNext", [])


def test_white_text_stays_where_something_may_be_behind_it(read):
    cells = cell(paragraph(run("Port", WHITE)), shaded("1F3864")), cell(paragraph(run("Ships", WHITE)))
    body = paragraph(run("Banner", WHITE), properties=shaded("000000")) + table(row(*cells), row("a", "1"))
    assert read(body).text == "Banner\n\nPort | Ships\na | 1"


def test_page_headers_appear_once_and_without_page_numbers(read):
    def section(first):
        kinds = [("header", "default", "h.xml"), ("header", "first", first), ("footer", "default", "f.xml")]
        links = "".join(f'<w:{kind}Reference w:type="{on}" r:id="{name}"/>' for kind, on, name in kinds)
        return f"<w:sectPr>{links}</w:sectPr>"

    page = f'<w:fldSimple w:instr=" PAGE ">{run("7")}</w:fldSimple>'
    files = {
        "h.xml": part("w:hdr", paragraph("Procedure PO-7", '<w:pict><v:textpath string="DRAFT"/></w:pict>')),
        "unused.xml": part("w:hdr", paragraph("Left from a template")),
        "f.xml": part("w:ftr", paragraph("Rev. B\tPage ", page, " of 9") + paragraph("- ", page, " -")),
    }
    body = paragraph("Pump Care", style="Heading1", properties=section("unused.xml")) + paragraph("Oil it.")
    document = read(body + section("h.xml"), files=files)
    assert document.text == "Procedure PO-7\n\nRev. B\n\nPump Care\n\nOil it."
    assert document.metadata.title_en == "Pump Care"


@pytest.mark.parametrize(
    "caption",
    ["table 1: prices", "table 1. prices", "tab. 2 - prices", "table iv: prices", "table a1: prices"],
)
def test_a_caption_may_be_in_lower_case(read, caption):
    (asset,) = read(paragraph(caption) + table(row("a", "b"), row("1", "2"))).assets
    assert asset.caption == caption


def test_lower_case_labels_of_figures_and_abstracts(read):
    body = paragraph("abstract: We log tides.") + paragraph(picture("a.png")) + paragraph("figure 1: a quay")
    document = read(body + paragraph("table 1 shows prices") + table(row("a", "b")), files={"a.png": b""})
    assert [asset.caption for asset in document.assets] == ["figure 1: a quay", None]
    assert document.metadata.summary == "We log tides."
