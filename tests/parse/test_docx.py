import io
import random

import docx as python_docx
import pytest
from PIL import Image

from docbeam.schemas.document import Cell
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings, Settings
from docbeam.transforms.parse import parse_document
from docbeam.transforms.parse.docx import read_docx
from tests.parse.docx_builder import (
    OOXML,
    blocks,
    cell,
    docx,
    drawing,
    image_bytes,
    members,
    paragraph,
    parse_bytes,
    part,
    picture,
    relationships,
    row,
    run,
    table,
    zipped,
)

GRID = table(row("a", "b"), row("c", "d"))


@pytest.fixture
def read(tmp_path):
    return lambda body, **options: parse_bytes(tmp_path, docx(body, **options), "a.docx")


def span(columns):
    return f'<w:gridSpan w:val="{columns}"/>'


def control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def test_a_file_from_python_docx_is_read_in_a_child(tmp_path):
    source = python_docx.Document()
    source.core_properties.title = "연차 보고서"
    source.add_paragraph("머리말")
    source.add_heading("매출", 1)
    source.add_paragraph("늘었다", "List Number")
    for place, text in zip(source.add_table(1, 2).rows[0].cells, ("서울", "12"), strict=True):
        place.text = text
    source.add_heading("비용", 2)
    source.save(path := tmp_path / "report.docx")

    document = parse_document(path, Settings())

    assert [(segment.section_title, segment.text, segment.page_no) for segment in document.segments] == [
        (None, "머리말", None),
        ("매출", "매출\n\n1. 늘었다\n\n서울 | 12", None),
        ("비용", "비용", None),
    ]
    assert read_docx(path, ParseSettings(), Limits(), None).properties == {"title": "연차 보고서"}


def test_wrappers_give_up_their_text(read):
    link = f'<w:hyperlink r:id="gone">{run("link ")}</w:hyperlink>'
    inline = paragraph(control(control(run("control "))), link, f"<w:smartTag>{run('tag')}</w:smartTag>")
    grid = table(control(f"<w:tr>{cell('a')}{control(cell('b'))}</w:tr>"))
    assert read(control(inline) + f"<w:customXml>{grid}</w:customXml>").text == "control link tag\n\na | b"


def test_tracked_changes_are_accepted(read):
    changes = (
        f"<w:{change}>{run(change + ' ')}</w:{change}>" for change in ("ins", "del", "moveFrom", "moveTo")
    )
    body = paragraph(*changes, properties="<w:rPr><w:del/></w:rPr>") + paragraph("joined")
    body += table(row("a", "b"), row("old", "row", properties="<w:del/>"))
    assert read(body).text == "ins moveTo joined\n\na | b"


def test_a_text_box_is_read_once_after_its_paragraph(read):
    box = f"<w:txbxContent>{paragraph('boxed')}</w:txbxContent>"
    both = f"<mc:Choice>{drawing(box)}</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    emoji = f"<mc:Choice><w:unknown/></mc:Choice><mc:Fallback>{run('🙂')}</mc:Fallback>"
    first, second = (f"<mc:AlternateContent>{branches}</mc:AlternateContent>" for branches in (both, emoji))
    assert read(paragraph("one ", first, "line", second)).text == "one line🙂\n\nboxed"


def test_notes_follow_the_block_that_cites_them(read):
    def cite(kind, number):
        return f'<w:r><w:{kind}Reference w:id="{number}"/></w:r>'

    footnotes = f'<w:footnote w:id="7">{paragraph("각주", cite("footnote", 7))}</w:footnote>'
    footnotes += f'<w:footnote w:id="8">{paragraph("cited nowhere")}</w:footnote>'
    endnotes = f'<w:endnote w:id="7">{paragraph("미주")}</w:endnote>'
    body = paragraph("본문", cite("footnote", 7), cite("footnote", 99))
    body += table(row(paragraph("칸", cite("endnote", 7)), "옆"))
    text = read(body, footnotes=footnotes, endnotes=endnotes).text
    assert text == "본문[1]\n\n[1] 각주[1]\n\n칸[i] | 옆\n\n[i] 미주"


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["<w:r><w:instrText> REF x </w:instrText></w:r>", "result"], "result"),
        ([f'<w:fldSimple w:instr="DATE">{run("today")}</w:fldSimple>'], "today"),
        (["a", "<w:r><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t><w:noBreakHyphen/></w:r>"], "a\tb\nc-"),
        (["5 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "m"], "5 μm"),
        (["10", *(run(digit, '<w:vertAlign w:val="superscript"/>') for digit in "23")], "10^23"),
        (["<w:r><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:r>", " yes"], "☒ yes"),
        (
            [f"<w:ruby><w:rt>{run('거소')}</w:rt><w:rubyBase>{run('居所')}</w:rubyBase></w:ruby>"],
            "居所(거소)",
        ),
        (['<w:pict><v:textpath string="WordArt"/></w:pict>'], "WordArt"),
    ],
)
def test_inline_content(read, pieces, text):
    assert read(paragraph(*pieces)).text == text


def test_a_drop_cap_joins_its_word(read):
    assert read(paragraph("O", properties='<w:framePr w:dropCap="drop"/>') + paragraph("nce")).text == "Once"


def math(kind, **arguments):
    def written(text):
        return text if text.startswith("<") else f"<m:r><m:t>{text}</m:t></m:r>"

    inner = "".join(f"<m:{name}>{written(text)}</m:{name}>" for name, text in arguments.items())
    return f"<m:{kind}>{inner}</m:{kind}>"


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (math("f", num="a+b", den="2"), "(a+b)/2"),
        (math("sSup", e=math("f", num="a", den="b"), sup="2"), "(a/b)^2"),
        (
            math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="n", e=math("sSub", e="x", sub="i")),
            "∑_(i=1)^n x_i",
        ),
        (math("func", fName="log", e=math("d", e="x")), "log(x)"),
        (math("rad", e="x+1"), "√(x+1)"),
    ],
)
def test_equations(read, equation, text):
    assert read(paragraph(f"<m:oMath>{equation}</m:oMath>")).text == text


def test_merged_cells(read):
    document = read(
        table(
            row(cell("지역", '<w:vMerge w:val="restart"/>'), cell("매출", span(2))),
            row(cell("", "<w:vMerge/>"), "상", "하"),
            row("1", "2", properties='<w:gridBefore w:val="1"/>'),
            row(cell("합", '<w:hMerge w:val="restart"/>'), cell("계", "<w:hMerge/>"), "3"),
        )
    )
    grid = blocks(document)[0].table
    assert grid.header_rows == 2
    assert grid.cells == [
        Cell("지역", 0, 0, row_span=2),
        Cell("매출", 0, 1, column_span=2),
        Cell("상", 1, 1),
        Cell("하", 1, 2),
        Cell("1", 2, 1),
        Cell("2", 2, 2),
        Cell("합\n계", 3, 0, column_span=2),
        Cell("3", 3, 2),
    ]


def test_a_nested_table_stays_in_its_cell(read):
    assert read(table(row(GRID, "right"))).text == "a / b; c / d | right"


def test_a_table_that_only_frames_text_is_unwrapped(read):
    document = read(table(row(GRID)) + table(row("Ⅰ", paragraph("개요", style="Heading1"))))
    assert [block.kind for block in blocks(document)] == ["table", "paragraph", "heading"]


@pytest.mark.parametrize("columns", ["2000000000", "-4", "wide", "9" * 5000])
def test_an_absurd_span_costs_nothing(read, columns):
    cells = blocks(read(table(row(cell("a", span(columns)), "b"))))[0].table.cells
    assert cells == [Cell("a", 0, 0), Cell("b", 0, 1)]


def test_a_grid_that_is_nearly_all_holes_becomes_text(read):
    (block,) = blocks(document := read(table(row(*["x"] * 300), *[row("y")] * 300)))
    assert block.kind == "paragraph"
    assert (document.text.count("x"), document.text.count("y")) == (300, 300)


@pytest.mark.parametrize(
    ("wrap", "deepest"),
    [
        (lambda inner: table(row(inner, "x")), 82),
        (lambda inner: f"<w:p>{inner}</w:p>", 248),
        (lambda inner: f"<w:p><w:txbxContent>{inner}</w:txbxContent></w:p>", 124),
        (lambda inner: f"<mc:AlternateContent><mc:Choice>{inner}</mc:Choice></mc:AlternateContent>", 124),
    ],
)
def test_nesting_is_read_up_to_a_limit(read, wrap, deepest):
    body = paragraph("core")
    for _ in range(deepest):
        body = wrap(body)
    assert "core" in read(body).text
    for _ in range(10):
        body = wrap(body)
    with pytest.raises(DocumentError, match="256 levels") as raised:
        read(body)
    assert raised.value.code == ErrorCode.LIMIT_EXCEEDED


def test_strict_ooxml_with_the_main_part_elsewhere(tmp_path):
    main = part("w:document", paragraph("Strict", style="Heading1"))
    main = main.replace(f"{OOXML}/wordprocessingml/2006/", "http://purl.oclc.org/ooxml/wordprocessingml/")
    data = zipped({"_rels/.rels": relationships({"officeDocument": "/Doc/main.xml"}), "doc\\Main.xml": main})
    assert parse_bytes(tmp_path, data, "a.docx").segments[0].section_title == "Strict"


def test_broken_relationships_and_pictures_cost_no_text(tmp_path):
    body = paragraph("kept", picture("gone"), picture("unlisted"), picture("bad.png"))
    data = docx(body, links={"gone": "../NULL", "styles": "missing.xml"}, files={"bad.png": b"\x89PNG cut"})
    document = parse_bytes(tmp_path, data, "a.docx", assets_dir=tmp_path / "out")
    assert (document.text, [asset.image_path for asset in document.assets]) == ("kept", [None])


def test_entities_are_refused(tmp_path):
    files = members(paragraph("<w:r><w:t>&x;</w:t></w:r>"))
    files["word/document.xml"] = '<!DOCTYPE d [<!ENTITY x "text">]>' + files["word/document.xml"]
    with pytest.raises(DocumentError) as raised:
        parse_bytes(tmp_path, zipped(files), "a.docx")
    assert raised.value.code == ErrorCode.PARSE_FAILED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "chunk.html",
            "<html><head><title>no</title></head><body><p>하나</p>둘<script>no</script></body></html>",
        ),
        ("chunk.mht", "Content-Type: text/html; charset=utf-8\n\n<p>하나<p>둘"),
        ("chunk.txt", "하나\r\n둘"),
        ("chunk.docx", docx(paragraph("하나") + paragraph("둘"))),
    ],
    ids=["html", "mht", "txt", "docx"],
)
def test_imported_chunks(read, name, content):
    assert read(f'<w:altChunk r:id="{name}"/>', files={name: content}).text == "하나\n\n둘"


def test_an_imported_chunk_that_cannot_be_read_is_not_passed_over(read):
    with pytest.raises(DocumentError, match="only Word converts"):
        read(paragraph("a") + '<w:altChunk r:id="c.rtf"/>', files={"c.rtf": "{\\rtf1 b}"})


def test_pictures_are_saved_as_png_with_their_captions(tmp_path):
    body = paragraph(picture("a.jpg")) + paragraph("그림 1. 장치") + paragraph(picture("b.png"))
    body += (
        paragraph("Sales chart", style="Caption")
        + paragraph(picture("a.jpg"))
        + paragraph("Figure 1 shows it.")
    )
    data = docx(body, files={"a.jpg": image_bytes("JPEG"), "b.png": image_bytes()})

    document = parse_bytes(tmp_path, data, "a.docx", assets_dir=tmp_path)

    assert [(asset.type, asset.caption, asset.image_path) for asset in document.assets] == [
        ("figure", "그림 1. 장치", "images/figure/figure_1.png"),
        ("chart", "Sales chart", "images/chart/chart_1.png"),
        ("figure", None, "images/figure/figure_1.png"),
    ]
    saved = Image.open(io.BytesIO((tmp_path / "images/figure/figure_1.png").read_bytes()))
    assert (saved.format, saved.size) == ("PNG", (8, 6))
    without = parse_bytes(tmp_path, data, "a.docx", assets_dir=tmp_path / "none", pictures=False)
    assert (without.text, (tmp_path / "none").exists()) == (document.text, False)


@pytest.mark.parametrize(
    ("order", "captions"),
    [("1T2T", ["<표 1>", "<표 2>"]), ("T1T2", ["<표 1>", "<표 2>"]), ("T1T", [None, "<표 1>"])],
)
def test_table_captions_above_or_below(read, order, captions):
    document = read("".join(GRID if sign == "T" else paragraph(f"<표 {sign}>") for sign in order))
    assert [asset.caption for asset in document.assets] == captions


def test_a_sequence_field_marks_a_caption_in_any_language(read):
    caption = paragraph("Tabelle ", f'<w:fldSimple w:instr=" SEQ Tabelle">{run("1")}</w:fldSimple>')
    assert read(caption + GRID).assets[0].caption == "Tabelle 1"


def test_charts_and_smart_art_give_their_words(read):
    def points(tag, text):
        return f'<c:{tag}><c:pt idx="0"><c:v>{text}</c:v></c:pt></c:{tag}>'

    series = points("tx", "매출") + points("cat", "서울") + points("val", "4.4000000000000004")
    files = {
        "chart.xml": part("c:chart", f"<c:title><a:p><a:t>실적</a:t></a:p></c:title><c:ser>{series}</c:ser>"),
        "art.xml": part("dgm:dataModel", "<a:p><a:t>계획</a:t></a:p><a:p><a:t>실행</a:t></a:p>"),
    }
    document = read(
        paragraph(drawing('<c:chart r:id="chart.xml"/><dgm:relIds r:dm="art.xml"/>')), files=files
    )
    assert document.text == "실적\n매출: 서울 4.4\n\n계획\n실행"
    assert [asset.type for asset in document.assets] == ["chart", "figure"]


def test_a_part_whose_name_is_damaged_does_not_pass_for_absent(tmp_path):
    before, _, after = docx(paragraph("a"), footnotes="").rpartition(b"footnotes")
    with pytest.raises(DocumentError, match="damaged"):
        parse_bytes(tmp_path, before + b"fo?tnotes" + after, "a.docx")


def test_an_empty_date_costs_no_other_property(tmp_path):
    source = python_docx.Document()
    source.add_paragraph("a")
    source.core_properties.author = "김하나"
    source.core_properties._element.created.text = None
    source.save(path := tmp_path / "a.docx")
    assert read_docx(path, ParseSettings(), Limits(), None).properties == {"author": "김하나"}


def test_a_damaged_copy_gives_the_same_text_or_a_code(tmp_path):
    whole = docx(paragraph("본문", style="Heading1") + GRID)
    expected, chance = parse_bytes(tmp_path, whole, "a.docx").text, random.Random(0)
    for place in range(4, len(whole), 3):
        with pytest.raises(DocumentError) as raised:
            parse_bytes(tmp_path, whole[:place], "a.docx")
        assert raised.value.code == ErrorCode.PARSE_FAILED
        changed = whole[:place] + chance.randbytes(1) + whole[place + 1 :]
        try:
            assert parse_bytes(tmp_path, changed, "a.docx").text == expected
        except DocumentError as error:
            assert error.code == ErrorCode.PARSE_FAILED
