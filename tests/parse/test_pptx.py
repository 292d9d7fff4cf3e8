import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.settings import ChunkSettings, Limits
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.parse.pptx.order import Frame, reading_order
from docbeam.transforms.parse.table_files import table_rows
from tests.parse import office_builder as office
from tests.parse.docx_builder import blocks, parse_bytes, zipped
from tests.parse.office_builder import line, pptx, run, shape, title
from tests.parse.test_formats import failure


@pytest.fixture
def read(tmp_path):
    return lambda *slides, **options: parse_bytes(
        tmp_path, pptx(*slides, **options), "a.pptx", assets_dir=tmp_path
    )


def test_a_slide_is_a_page_under_its_own_number(read):
    document = read(
        title("Harbour plan") + shape("Pilots", at=(0, 500, 900, 90)),
        title("Salaries"),
        title("Tides") + shape("Twice a day", holds="body", index=1),
        shape("A slide with no title.", at=(0, 500, 900, 90)),
        hidden=[2],
        notes={2: "Secret", 3: "Mention Busan."},
        author="Mina Park",
    )
    chunks = chunk_document(document, ChunkSettings())
    assert [(chunk.page_no, chunk.section_title, chunk.text) for chunk in chunks] == [
        (1, None, "Harbour plan\n\nPilots"),
        (3, "Tides", "Tides\n\n• Twice a day\n\nNotes: Mention Busan."),
        (4, "Slide 4", "A slide with no title."),
    ]
    assert (document.metadata.title_en, document.metadata.authors_en) == ("Harbour plan", ["Mina Park"])
    assert [warning.message for warning in document.warnings] == ["Hidden slides were left out: 2."]


def test_what_the_slide_does_not_show_stays_out(read):
    footer = shape("Port of Busan", holds="ftr") + shape("1", holds="sldNum")
    hidden = (
        shape("Hidden", hidden=True) + shape("Scrap", at=(1200, 0, 90, 90)) + shape(holds="body", index=1)
    )
    document = read(footer + title("One") + hidden, title("Two") + footer)
    assert document.text == "One\n\nPort of Busan\n\nTwo"
    assert "off the slide" in document.warnings[0].message


def test_the_title_comes_first_and_placeholders_lie_where_the_layout_puts_them(read):
    right, left = shape("Right", holds="body", index=2), shape("Left", holds="body", index=1)
    assert read(right + left + office.PICTURE + title("Top")).text.split() == [
        "Top",
        "•",
        "Left",
        "•",
        "Right",
    ]


@pytest.mark.parametrize("drawn", ["ABCD", "ACBD"], ids=["by rows", "by columns"])
def test_a_grid_of_boxes_is_read_the_way_that_it_was_drawn(read, drawn):
    places = {"A": (0, 300), "B": (500, 300), "C": (0, 600), "D": (500, 600)}
    boxes = "".join(shape(name, at=(*places[name], 400, 200)) for name in drawn)
    assert read(title("T") + boxes).text.split() == ["T", *drawn]


def test_a_group_stays_together(read):
    inner = shape("b", at=(0, 90, 10, 10)) + shape("a", at=(0, 0, 10, 10))
    slide = title("T") + shape("c", at=(500, 400, 400, 90)) + office.group(inner, at=(0, 300, 400, 600))
    assert read(slide).text.split() == ["T", "a", "b", "c"]


def test_large_type_at_the_top_stands_in_for_a_title(read):
    slide = shape("Body", at=(0, 500, 900, 90)) + shape(line(run("Tides", 'sz="2400"')), at=(0, 50, 900, 90))
    assert read(title("T"), slide).segments[1].section_title == "Tides"


def test_numbers_bullets_and_notation(read):
    numbered, lettered = (
        '<a:buAutoNum type="arabicPeriod" startAt="3"/>',
        '<a:buAutoNum type="alphaLcParenR"/>',
    )
    body = shape(
        line("10", run("6", 'baseline="30000"'), bullet=numbered),
        line(run("300", 'strike="sngStrike"'), "450", level=1, bullet=lettered),
        line("CO", run("2", 'baseline="-25000"'), bullet=numbered),
        line("plain", "<a:br/>", "next", bullet="<a:buNone/>"),
        holds="body",
        index=1,
    )
    assert read(body).text == "3. 10^6\na) ~~300~~450\n4. CO2\n\nplain\nnext"


def test_tables_charts_smart_art_and_pictures(read, tmp_path):
    table = office.table([("Port", 'gridSpan="2"'), ("covered", 'hMerge="1"')], ["Busan", "88"])
    document = read(table, office.CHART_FRAME, office.SMART_ART_FRAME, office.PICTURE)
    assert table_rows(blocks(document)[1].table) == [["Port", ""], ["Busan", "88"]]
    assert [segment.text for segment in document.segments[1:]] == ["매출: 서울 4.5", "Plan\nReview", ""]
    assert [(asset.type, asset.page_no) for asset in document.assets] == [
        ("table", 1),
        ("chart", 2),
        ("figure", 3),
        ("figure", 4),
    ]
    assert (tmp_path / document.assets[3].image_path).exists()


def test_refusals(tmp_path):
    members = office.pptx_members(title("One"), title("Two"))
    assert "limits.pages" in failure(tmp_path, zipped(members), "a.pptx", limits=Limits(pages=1)).message
    del members["ppt/slide0.xml"]
    assert failure(tmp_path, zipped(members), "a.pptx").code == ErrorCode.PARSE_FAILED
    assert failure(tmp_path, pptx(office.PICTURE), "a.pptx").code == ErrorCode.EMPTY_DOCUMENT


@given(st.lists(st.builds(Frame, *[st.integers(-50, 50)] * 4), max_size=30))
def test_every_shape_is_read_once(frames):
    assert sorted(reading_order(frames)) == list(range(len(frames)))
