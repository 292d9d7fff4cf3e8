"""Documents that are no papers: slides, statutes, reports with panels, and theses."""

import pytest

from tests.parse.pdf_builder import BOLD, HEIGHT, PROSE, ROMAN, Pdf, blocks_of, texts_of
from tests.parse.test_pdf_headings import headings_of

SANS = "Helvetica"


@pytest.fixture
def pdf(tmp_path):
    return Pdf(tmp_path / "a.pdf")


def rows_of(table):
    rows = {}
    for cell in table.cells:
        rows.setdefault(cell.row, []).append(cell.text)
    return list(rows.values())


def test_a_slide_title_is_a_heading_even_where_it_repeats(pdf):
    pdf.canvas.setPageSize((720, 405))
    titles = ["Tide tables", "Terms", "Terms", "Terms", "Dredging"]
    for title, word in zip(titles, ["flood", "ebb", "slack", "neap", "silt"], strict=True):
        top = HEIGHT - 405
        pdf.text(40, top + 40, title, BOLD, 26)
        pdf.lines(60, top + 140, [f"• What {word} means", f"• When to expect {word}"], size=18)
        pdf.text(40, top + 392, "Harbour school", size=9)
        pdf.new_page()
    document = pdf.parse()
    assert texts_of(document, "heading") == titles
    assert "Harbour school" not in document.text


@pytest.mark.parametrize("has_flat_outline", [False, True])
def test_articles_lie_under_their_chapters(pdf, has_flat_outline):
    text = "이 법은 항만의 안전을 지키고 선박의 운항을 돕는 것을 목적으로 한다."
    expected = [
        (1, "제1장 총칙"),
        (2, "제1조(목적)"),
        (2, "제2조(정의)"),
        (1, "제2장 도선"),
        (2, "제3조(면허)"),
    ]
    for index, (level, name) in enumerate(expected):
        pdf.text(72, 150 + 40 * index, name if level == 1 else f"{name} {text}")
        if has_flat_outline:
            pdf.canvas.bookmarkPage(name)
            pdf.canvas.addOutlineEntry(name, name)
    pdf.text(72, 360, "제1조(목적)에 따라 도선사는 장부를 적어야 한다.")
    document = pdf.parse()
    assert headings_of(document) == expected
    assert f"제1조(목적) {text}" in document.text


def test_an_article_may_have_its_name_without_brackets(pdf):
    y = pdf.lines(72, 150, ["제21조 경기 시간", "경기는 오후 여섯 시에 시작하고 자정 전에 끝낸다."])
    y = pdf.lines(72, y, ["제22조 심판", "심판은 경기 한 시간 전에 도착하여야 한다."])
    pdf.lines(72, y, ["제21조 제1항에 따른 시간은 바꿀 수 있다."])
    assert headings_of(pdf.parse()) == [(1, "제21조 경기 시간"), (1, "제22조 심판")]


def test_a_heading_in_another_font_needs_no_room_under_it(pdf):
    y = 150
    for name in ("Keeping the log", "Copying the ledger", "Reading it again"):
        pdf.text(72, y, name, SANS)
        y = pdf.paragraph(y + 12.5, width=240)
    assert texts_of(pdf.parse(), "heading") == ["Keeping the log", "Copying the ledger", "Reading it again"]


def test_a_date_that_wraps_starts_no_section(pdf):
    lines = [
        "우리는 항구의 물때를 날마다 기록하여 왔으며 지난 2020.",
        "3. 11. 장부를 새로 만들어 창고에 두었다.",
    ]
    pdf.lines(72, 200, lines)
    assert texts_of(pdf.parse()) == [" ".join(lines)]


def test_tables_side_by_side_are_read_apart(pdf):
    left = [("Year", "Ships"), ("2021", "120"), ("2022", "135"), ("2023", "150")]
    right = [("Berth", "Depth"), ("North", "9.5"), ("South", "11.0"), ("Inner", "7.2")]
    for number, pair in enumerate(zip(left, right, strict=True)):
        pdf.rows([72, 200, 260, 400], 200 + 18 * number, [(*pair[0], *pair[1])])
    for start, end in ((72, 245), (260, 440)):
        for y in (200, 218, 272):
            pdf.rule(start, y, end, y)
    assert [rows_of(block.table) for block in blocks_of(pdf.parse(), "table")] == [
        list(map(list, left)),
        list(map(list, right)),
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["North", "South", "Inner"], ["North", "South", "Inner"]),
        (["Berths", "(North, South,", "Inner)"], ["Berths (North, South, Inner)"]),
    ],
)
def test_labels_with_no_rules_between_them_keep_to_their_rows(pdf, labels, expected):
    rows = [("Berth", "Ships", "Tons"), *zip(labels, ("12", "15", "9"), ("800", "950", "400"), strict=True)]
    pdf.rows([72, 200, 300], 200, rows)
    for number in range(5):
        pdf.rule(200 if number in (2, 3) else 72, 200 + 18 * number, 400, 200 + 18 * number)
    for x in (72, 200, 300, 400):
        pdf.rule(x, 200, x, 272)
    (block,) = blocks_of(pdf.parse(), "table")
    assert [cell.text for cell in block.table.cells if cell.column == 0] == ["Berth", *expected]


def test_a_figure_that_overhangs_its_cell_stays_in_it(pdf):
    pdf.grid([72, 150, 200, 260], 200, [("Item", "Plan", "Final"), ("Fees",), ("Dues", "410", "420")])
    pdf.text(163, 231, "6,014,148 7,541,072")
    (block,) = blocks_of(pdf.parse(), "table")
    assert rows_of(block.table)[1] == ["Fees", "6,014,148", "7,541,072"]


def test_underlined_headings_make_no_table(pdf):
    y = 150
    for name in ("Purpose", "Scope", "Terms"):
        pdf.text(72, y, name, BOLD, 13)
        pdf.rule(72, y + 4, 540, y + 4)
        pdf.text(72, y + 24, "1")
        y = pdf.paragraph(y + 24, x=110, width=430) + 20
    document = pdf.parse()
    assert not blocks_of(document, "table")
    assert texts_of(document, "heading") == ["Purpose", "Scope", "Terms"]


def test_authors_in_the_type_of_the_title_are_no_part_of_it(pdf):
    pdf.centred(120, "항구의 물때를 기록하는 방법", size=14)
    pdf.centred(138, "김민수, 이영희, 박철수", size=14)
    pdf.centred(170, "한국대학교 해양학과")
    pdf.paragraph(pdf.lines(72, 220, ["Abstract"], BOLD))
    metadata = pdf.parse().metadata
    assert (metadata.title_ko, metadata.authors_ko) == (
        "항구의 물때를 기록하는 방법",
        ["김민수", "이영희", "박철수"],
    )


def test_a_cover_gives_the_title_and_the_year_and_the_file_s_properties_do_not(pdf):
    pdf.canvas.setTitle("Thesis template for students")
    pdf.canvas.setAuthor("Jane Typist")
    pdf.centred(200, "항구의 물때를 기록하는 방법", size=22)
    pdf.centred(500, "2022년 2월", ROMAN, 14)
    for name in ("Tides", "Ledgers"):
        pdf.new_page()
        pdf.paragraph(200, f"{name} matter. {PROSE}")
    metadata = pdf.parse().metadata
    assert (metadata.title_ko, metadata.publication_year) == ("항구의 물때를 기록하는 방법", 2022)
    assert (metadata.title_en, metadata.authors_en) == (None, None)
