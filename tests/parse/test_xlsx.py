import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.settings import ChunkSettings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.parse.office.number_formats import number_format
from docbeam.transforms.parse.table_files import table_rows
from tests.parse import office_builder as office
from tests.parse.docx_builder import OOXML, blocks, parse_bytes, zipped
from tests.parse.office_builder import cell, sheet, xlsx
from tests.parse.test_formats import failure

PORTS = [["Port", "Ships"], ["Busan", 88], ["Bergen", 41], ["Cork", 7]]


@pytest.fixture
def read(tmp_path):
    return lambda content, **options: parse_bytes(tmp_path, xlsx(content, **options), "a.xlsx")


def tables(document):
    return [(block.table.header_rows, table_rows(block.table)) for block in blocks(document) if block.table]


def messages(document):
    return [warning.message for warning in document.warnings]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 8801234567890, "8801234567890"),
        ("General", -1 / 3, "-0.333333333"),
        ("General", 1.5e-12, "1.5E-12"),
        ('G/표준"명"', 12, "12명"),
        ("@", 12.5, "12.5"),
        ("#,##0", -1234567.5, "-1,234,568"),
        ("0.00", 1.005, "1.01"),
        ("0.0", -0.04, "0.0"),
        ("#.0#", 0.5, ".5"),
        ("0.0%", 0.1234, "12.3%"),
        ('#,##0,,"백만원"', 1234567890, "1,235백만원"),
        ("0.0,", 12345, "12.3"),
        ("00000", 123, "00123"),
        ("000-0000-0000", 1012345678, "010-1234-5678"),
        ('_-"₩"* #,##0_-;\\-"₩"* #,##0_-;_-"₩"* "-"_-;_-@_-', -1500, "-₩1,500"),
        ('_-* #,##0_-;-* #,##0_-;_-* "-"??_-;_-@_-', 0, "-"),
        ('#,##0;[Red]"△"#,##0', -1500, "△1,500"),
        ("#,##0.00\\ [$€-407]", 1500, "1,500.00 €"),
        ('[>=1000000]0.0,,"M";[>=1000]0,"K";0', 25_000, "25K"),
        ('[>=1000000]0.0,,"M";[>=1000]0,"K";0', -25, "-25"),
        ("[<=9999999]###-####;(###) ###-####", 2125551234, "(212) 555-1234"),
        ("0.00E+00", 99_999, "1.00E+05"),
        ("##0.0E+0", 0.0123, "12.3E-3"),
        ("# ?/?", 2.75, "2 3/4"),
        ("?/8", 1.26, "10/8"),
        (";;;", 5, ""),
        ("yyyy-mm-dd hh:mm:ss", 45366.5729166667, "2024-03-15 13:45:00"),
        ('yyyy"년" m"월" d"일"(aaa)', 45366, "2024년 3월 15일(금)"),
        ("[$-412]dddd AM/PM h:mm", 45366.75, "금요일 오후 6:00"),
        ("ddd, mmm d, yy h:mm AM/PM", 45366, "Fri, Mar 15, 24 12:00 AM"),
        ("[h]:mm", 1.5, "36:00"),
        ("mm:ss.0", 61.26 / 86400, "01:01.3"),
        ("yyyy-mm-dd", 1, "1900-01-01"),
        ("yyyy-mm-dd", 20240315, "20240315"),
    ],
)
def test_number_formats(code, value, shown):
    assert number_format(code).number(value) == shown


@given(st.text('0#?.,%/E+-;@"\\_*[]<=1ymdhsa ', max_size=14), st.floats(), st.booleans())
def test_any_format_code_shows_any_value(code, value, from_1904):
    assert len(number_format(code, from_1904).number(value)) < 1000


def test_values_as_displayed(read):
    raised = (
        '<r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><rPh><t>reading</t></rPh>'
    )
    row = [cell(0.25, 's="2"'), cell(43904, 's="3"'), cell(300, 's="1"'), cell(1, 't="b"'), cell(0, 't="s"')]
    row += [cell(1, 't="s"'), '<c t="e"><v>#DIV/0!</v></c>', '<c s="4"><f>A1*4000</f><v>1000</v></c>']
    row += [cell("secret", 's="5"'), '<c t="d" s="3"><v>2024-03-16T00:00:00</v></c>']
    document = read(
        sheet(row),
        formats=[9, 14, "#,##0", ";;;"],
        strings=[raised, "<t>a_x000D_\nb</t>"],
        workbook='<workbookPr date1904="1"/>',
    )
    assert (
        document.text
        == "Data\n\n25% | 2024-03-15 | ~~300~~ | TRUE | m^2 | a\nb | #DIV/0! | 1,000 | 2024-03-16"
    )


def test_a_formula_with_no_result_is_reported(read):
    document = read(sheet(["Total", "<c><f>SUM(C1:C9)</f><v/></c>", '<c t="str"><f>""</f><v></v></c>']))
    assert document.text.endswith("Total | [not calculated]")
    assert document.warnings[0].code == "FORMULA_NOT_CALCULATED" and ": B1." in messages(document)[0]


def test_the_header_is_found_under_titles_and_goes_with_every_chunk(read):
    top = [
        ["항구별 입항 실적"],
        [],
        ["기준일: 3월", None, "(단위: 척)"],
        ["항구", "선박"],
        [None, "입항", "출항"],
    ]
    body = [[f"항구 {number}", number, number] for number in range(300)]
    document = read(sheet(*top, *body, [], ["자료: 항만공사"], merged=["A1:C1", "A4:A5", "B4:C4"]))
    [(header_rows, rows)] = tables(document)
    assert (header_rows, rows[:2], len(rows)) == (2, [["항구", "선박", ""], ["", "입항", "출항"]], 302)
    chunks = [chunk for chunk in chunk_document(document, ChunkSettings()) if " | 2" in chunk.text]
    assert len(chunks) > 2 and all("항구 | 선박\n| 입항 | 출항" in chunk.search_text for chunk in chunks)
    assert {chunk.section_title for chunk in chunks} == {"Data"}
    assert document.metadata.title_ko == "항구별 입항 실적" and document.text.endswith("\n\n자료: 항만공사")


def test_a_gap_ends_a_table_only_where_a_new_header_follows(read):
    document = read(sheet(*PORTS, [], ["Total", 136], [], ["Crew"], ["Name", "Age"], ["Mina", 31]))
    assert [(rows[0], len(rows)) for _, rows in tables(document)] == [(PORTS[0], 5), (["Name", "Age"], 2)]


def test_tables_side_by_side(read):
    beside = [["Pilot", "Trips"], ["Mina", 3], [], []]
    document = read(sheet(*([*left, None, *right] for left, right in zip(PORTS, beside, strict=True))))
    assert [rows[0] for _, rows in tables(document)] == [PORTS[0], beside[0]]


def test_hidden_sheets_rows_and_columns_are_left_out_and_named(read):
    rows = [[name, "secret", ships] for name, ships in PORTS]
    shown = sheet(*rows, [], hidden=[2, 3, 5], before='<cols><col min="2" max="2" hidden="1"/></cols>')
    document = read({"Ports": shown, "Pay": sheet(["secret"]), "Blank": sheet()}, hidden=["Pay"])
    assert [segment.text for segment in document.segments] == ["Ports\n\nPort | Ships\nCork | 7"]
    assert messages(document) == [
        'Hidden rows of sheet "Ports" were left out: 2:3.',
        'Hidden columns of sheet "Ports" were left out: B.',
        'Hidden sheets were left out: "Pay".',
    ]


CONDITION = '<filterColumn colId="0"><filters><filter val="Cork"/></filters></filterColumn>'


@pytest.mark.parametrize(
    ("after", "is_read"),
    [
        (f'<autoFilter ref="A1:B4">{CONDITION}</autoFilter>', True),
        ('<tableParts><tablePart r:id="table"/></tableParts>', True),
        ('<autoFilter ref="A1:B4"/>', False),
        (f'<customSheetView><autoFilter ref="A1:B4">{CONDITION}</autoFilter></customSheetView>', False),
    ],
    ids=["the sheet's filter", "a table's filter", "no conditions", "another view's filter"],
)
def test_rows_that_only_a_filter_hides_are_read(read, after, is_read):
    table = f'<table ref="A1:B4"><autoFilter ref="A1:B4">{CONDITION}</autoFilter></table>'
    document = read(sheet(*PORTS, ["Below", 1], hidden=[2, 5], after=after), parts={"xl/table.xml": table})
    assert ("Busan" in document.text, "Below" in document.text) == (is_read, False)


def test_a_merged_cell_shows_its_first_value_even_from_a_hidden_row(read):
    document = read(sheet(PORTS[0], ["Busan", 1], ["covered", 2], hidden=[2], merged=["A2:A3"]))
    assert tables(document)[0][1] == [["Port", "Ships"], ["Busan", "2"]]


def test_text_boxes_charts_and_strict_files(tmp_path):
    shapes = [office.shape("Check weekly"), office.shape("Hidden", hidden=True), office.CHART_FRAME]
    members = office.xlsx_members({"Data": sheet(["Port"], after='<drawing r:id="drawing"/>')}, shapes=shapes)
    strict = dict(members)
    for name in (name for name in members if name.endswith((".xml", ".rels"))):
        for kind in ("spreadsheetml", "drawingml", "officeDocument"):
            strict[name] = strict[name].replace(
                f"{OOXML}/{kind}/2006/", f"http://purl.oclc.org/ooxml/{kind}/"
            )
    for each in (members, strict):
        assert (
            parse_bytes(tmp_path, zipped(each), "a.xlsx").text
            == "Data\n\nPort\n\nCheck weekly\n\n매출: 서울 4.5"
        )


def test_far_corners_and_endless_merges_cost_nothing(read):
    far = '<sheetData><row r="1"><c><v>1</v></c></row>'
    far += '<row r="1048576"><c r="XFD1048576"><v>2</v></c></row></sheetData>'
    document = read(f'<dimension ref="A1:XFD1048576"/>{far}<mergeCell ref="A1:XFD1048575"/>')
    assert document.text == "Data\n\n1\n\n2"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (xlsx(sheet([cell(5, 't="s"')])), ErrorCode.PARSE_FAILED),
        (xlsx("<sheetData><row>"), ErrorCode.PARSE_FAILED),
        (xlsx("<a>" * 300 + "</a>" * 300), ErrorCode.LIMIT_EXCEEDED),
        (xlsx(sheet([None, " "])), ErrorCode.EMPTY_DOCUMENT),
        (xlsx(sheet(["secret"]), hidden=["Data"]), ErrorCode.EMPTY_DOCUMENT),
    ],
    ids=["lost string", "cut off", "deep", "blank", "all hidden"],
)
def test_refusals(tmp_path, data, code):
    assert failure(tmp_path, data, "a.xlsx").code == code


@given(st.lists(st.lists(st.sampled_from([None, None, "word", 1]), max_size=7), min_size=1, max_size=12))
def test_every_value_is_read_once_however_the_sheet_is_laid_out(tmp_path_factory, kinds):
    numbers = iter(range(100, 1000))
    rows = [
        [kind and (f"w{next(numbers)}" if kind == "word" else next(numbers)) for kind in row] for row in kinds
    ]
    values = [str(value) for row in rows for value in row if value]
    text = parse_bytes(tmp_path_factory.getbasetemp(), xlsx(sheet(*rows, ["end"])), "a.xlsx").text
    assert sorted(text.replace("|", " ").split()) == sorted([*values, "Data", "end"])
