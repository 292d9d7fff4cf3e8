"""One HWP, HWPX, PPTX, XLSX and HTML file each, with some of everything that its reader knows."""

from tests.parse import office_builder as office
from tests.parse.hwp_builder import Cell, Run
from tests.parse.pdf_builder import PROSE
from tests.parse.rich_files import KOREAN_PROSE, ROWS

HTML = f"""<!DOCTYPE html><html><head><meta charset="utf-8"><title>Harbour log</title>
<style>.draft p {{ display: none }} @media screen {{ #old {{ visibility: hidden }} }}</style></head>
<body><nav><a href="/">Home</a></nav><div class="sidebar"><h3>More</h3></div><main><h1>Harbour log</h1>
<p>{PROSE} 10<sup>6</sup> <del>300</del>450<br><input type="checkbox" checked> {KOREAN_PROSE}</p>
<h2>Tides</h2><ol start="3" type="a" reversed><li value="2">Spring<ul><li>Neap</li></ul></li></ol>
<table><caption>Ships</caption><thead><tr><th rowspan="2">Port</th><th colspan="2">Ships</th></tr></thead>
<tr><td>부산</td><td><table><tr><td>1</td><td>2</td></tr></table></td><td rowspan="0">88</td></tr></table>
<figure><img alt="A buoy" src="data:image/png;base64,iVBORw0KGgo="><figcaption>Dawn</figcaption></figure>
<pre>tide = 1</pre><math><mfrac><mi>a</mi><mn>2</mn></mfrac></math><div class="draft"><p>Hidden</p></div>
</main><footer>Port</footer></body></html>"""


def rich_hangul_parts(b):
    merged = [Cell("항구", 0, 0, rows=2, is_header=True), Cell("선박", 0, 1, columns=2), Cell("입항", 1, 1)]
    return b.parts(
        b.p(b.holder("header", "해양 제3호"), "항만 운영 계획", shape="centred", font="large"),
        b.grid(["Ⅰ", "추진 배경"]),
        *("1. 현황", KOREAN_PROSE, "□ 과제", "제1조(목적) 조수를 다룬다."),
        b.p("개요", shape="outline 1"),
        b.p("🌊 10", Run("6", "raised"), Run("300", "struck"), Run("지움", deleted=True), "\t끝"),
        b.p(KOREAN_PROSE, b.holder("footNote", "각주"), b.holder("hiddenComment", "설명"), shape="number 2"),
        b.p(b.equation("a over b"), b.ruby("漢", "한"), b.overlapped("12"), shape="bullet"),
        b.p(b.check_box("동의", True), b.box(["상자", b.grid(*ROWS)]), b.picture("부산항"), b.chart()),
        b.table(*merged, Cell(b.grid("가나", "다라"), 1, 2), caption=b.p("표 ", b.table_number(1))),
        title="항만 운영 계획",
        author="김하나",
    )


def rich_pptx_members():
    numbered = office.line("10", office.run("6", 'baseline="30000"'), level=1, bullet="<a:buAutoNum/>")
    boxes = office.shape(PROSE, at=(0, 300, 400, 90)) + office.shape(KOREAN_PROSE, at=(500, 300, 400, 90))
    return office.pptx_members(
        office.title("Harbour log") + office.shape(PROSE, numbered, holds="body", index=1) + office.PICTURE,
        office.group(boxes, at=(0, 0, 900, 400)) + office.table([("Port", 'gridSpan="2"'), ""], *ROWS),
        office.title("Charts") + office.CHART_FRAME + office.SMART_ART_FRAME,
        office.title("Hidden"),
        hidden=[4],
        notes={1: PROSE},
    )


def rich_xlsx_members():
    codes = ['#,##0.0;[Red](#,##0);"-"', "yyyy-mm-dd h:mm AM/PM", "[>9]0.0E+00;# ?/?", 9]
    values = [office.cell(45366.5, f's="{style}"') for style in range(6)]
    others = [office.cell(0, 't="s"'), '<c r="D9"><f>A1</f></c>', '<c t="d" s="3"><v>2024-03-15</v></c>']
    ports = office.sheet(
        *(["Harbour log"], [], ["Port", "Ships"], [None, "In", "Out"], values, values, [], ROWS[0], others),
        hidden=[6],
        merged=["A1:C1", "A3:A4", "B3:C3"],
        before='<cols><col min="5" max="5" hidden="1"/></cols>',
        after='<autoFilter ref="A8:C9"/><drawing r:id="drawing"/>',
    )
    return office.xlsx_members(
        {"Ports": ports, "Log": office.sheet(*ROWS), "Pay": ""},
        hidden=["Pay"],
        formats=codes,
        strings=[f"<r><rPr><strike/></rPr><t>{KOREAN_PROSE}</t></r>"],
        shapes=[office.shape(PROSE), office.CHART_FRAME, office.PICTURE],
    )
