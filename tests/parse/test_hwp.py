"""HWP 5 and HWPX. Most tests run on both formats, from one description."""

import struct

import pytest

from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits
from docbeam.transforms.parse.table_files import table_rows
from tests.parse.compound_builder import compound_file
from tests.parse.docx_builder import blocks, outline, parse_bytes, zipped
from tests.parse.hwp_builder import Cell, Hwp, Hwpx, Run, deflated, stream
from tests.parse.test_formats import failure

PROSE = "항구의 도선사들은 모든 조수를 기록하고, 그 기록은 매주 장부에 옮겨 적는다. " * 3


@pytest.fixture(params=[Hwp(), Hwpx()], ids=["hwp", "hwpx"])
def b(request):
    return request.param


@pytest.fixture
def read(b, tmp_path):
    def read(*content, **properties):
        return parse_bytes(tmp_path, b.file(*content, **properties), f"a.{b.suffix}", assets_dir=tmp_path)

    return read


def test_runs_in_the_canonical_notation(b, read):
    document = read(
        b.p(
            "🌊 3×10", Run("6", "raised"), "\t요금 ", Run("300", "struck"), Run("450", "never struck"), "\n원"
        ),
        b.p("남는 ", Run("지운 ", deleted=True), "글", b.holder("hiddenComment", "숨은 설명")),
    )
    assert document.text == "🌊 3×10^6\t요금 ~~300~~450\n원\n\n남는 글"


def test_controls_give_their_text_in_place(b, read):
    document = read(
        b.p(
            "식 ",
            b.equation("{a} over\n{b}`"),
            "와 ",
            b.ruby("漢字", "한자"),
            b.overlapped("\U000f02ba\U000f02c4"),
        ),
        b.p(b.check_box("동의", True), b.check_box("거부", False)),
        "\U000f02b1 \U000f0854장자\U000f0855 \uf0fe \ue1a7",
    )
    assert document.text.split("\n\n") == [
        "식 {a} over {b}와 漢字(한자)⑪",
        "☒ 동의 ☐ 거부",
        "① 《장자》 ☒ \ufffd",
    ]
    assert [warning.code for warning in document.warnings] == ["CHARACTERS_UNREAD"]


def test_notes_boxes_and_page_headers(b, read):
    header = b.holder("header", ["해양 제2026-3호", "- 1 -"])
    document = read(
        b.p(header, "본문", b.holder("footNote", "각주"), b.box(["상자 하나", "상자 둘"])),
        b.p(header, "끝", b.holder("endNote", "미주")),
    )
    expected = ["해양 제2026-3호", "본문[1]", "상자 하나", "상자 둘", "[1] 각주", "끝[i]", "[i] 미주"]
    assert document.text.split("\n\n") == expected


def test_automatic_numbers(b, read):
    shapes = ["number 1", "number 2", "number 2", "number 3", "number 1", "number 2", "bullet"]
    document = read(*(b.p("지킨다.", shape=shape) for shape in shapes))
    assert document.text.replace(" 지킨다.", "").split("\n") == [
        "1.",
        "가.",
        "나.",
        "1.2.1",
        "2.",
        "가.",
        "●",
    ]
    assert [block.level for block in blocks(document)] == [1, 2, 2, 3, 1, 2, 1]


def test_merged_and_nested_tables_with_a_caption(b, read):
    cells = [
        Cell("항구", 0, 0, rows=2),
        Cell("선박", 0, 2, columns=2),
        Cell("입항", 1, 2),
        Cell("출항", 1, 3),
    ]
    cells += [Cell("", 0, 1, rows=3), Cell("부산", 2, 0), Cell(b.grid("가나", "다라"), 2, 2), Cell("7", 2, 3)]
    document = read(b.p(b.table(*cells, caption=b.p("표 ", b.table_number(3), " 선박")), "뒤"))
    caption, table, _ = blocks(document)
    assert table_rows(table.table) == [
        ["항구", "선박", ""],
        ["", "입항", "출항"],
        ["부산", "가 / 나;\n다 / 라", "7"],
    ]
    assert (table.table.header_rows, caption.asset, document.assets[0].caption) == (2, "table_1", "표 3 선박")


def test_marked_header_rows(b, read):
    cells = [Cell(f"{row}행", row, column, is_header=row < 2) for row in range(4) for column in range(2)]
    assert blocks(read(b.table(*cells)))[0].table.header_rows == 2


def test_cells_that_claim_one_place_keep_their_text(b, read):
    document = read(b.table(*(Cell(text, row, 0) for row in (0, 1) for text in (f"앞{row}", f"뒤{row}"))))
    assert document.text == "앞0 / 뒤0;\n앞1 / 뒤1"


def test_pictures_and_charts(b, read, tmp_path):
    document = read(b.p("본문", b.picture(caption="부산항"), b.chart()))
    assert [(asset.id, asset.caption) for asset in document.assets] == [
        ("figure_1", "부산항"),
        ("chart_1", None),
    ]
    assert (tmp_path / document.assets[0].image_path).read_bytes().startswith(b"\x89PNG")
    assert document.text.endswith("매출: 서울 4.5")


def test_outline_paragraphs_open_segments(b, read):
    document = read(b.p("개요", shape="outline 1"), PROSE, b.p("배경", shape="outline 2"), PROSE)
    assert outline(document) == [(1, "1. 개요"), (2, "가. 배경")]
    assert [segment.section_title for segment in document.segments] == ["1. 개요", "가. 배경"]


def test_typed_markers_and_title_tables(b, read):
    document = read(
        *(b.p(text, shape="centred", font="large") for text in ("2026년 항만", "운영 계획")),
        *("Ⅰ. 개요 ····· 1", "Ⅱ. 계획 ····· 2"),
        b.grid(["Ⅰ", "", "개요"]),
        *("1. 배경", PROSE, "□ 현황", "○ 조수", "□ 과제", PROSE, "2. 기간 : 6개월", "3. 서류"),
        *("가. 신청서", "나. 계획서", "다. 동의서", "□ 모든 서류는 원본으로 내야 한다.", PROSE),
        b.grid(["Ⅱ", "", "계획"]),
        PROSE,
        b.grid(["붙임 1", "항구별 조수 기록"]),
        *("제1조(목적) 이 규정은 조수를 다룬다.", PROSE),
        *("[서식 2]", b.p("입항 신청서", shape="centred", font="large"), PROSE),
    )
    assert document.metadata.title_ko == "2026년 항만 운영 계획"
    assert outline(document)[1:] == [
        *[(1, "Ⅰ 개요"), (2, "1. 배경"), (3, "□ 현황"), (3, "□ 과제"), (2, "2. 기간"), (2, "3. 서류")],
        *[(1, "Ⅱ 계획"), (1, "붙임 1 항구별 조수 기록"), (2, "제1조(목적)"), (1, "[서식 2] 입항 신청서")],
    ]
    assert "2. 기간 : 6개월" in document.text and "제1조(목적) 이 규정은" in document.text


def test_properties_count_but_not_a_templates_title(read):
    metadata = read("조수 기록", PROSE, title="조수 기록", author="김하나", keywords="조수, 항구").metadata
    assert (metadata.title_ko, metadata.authors_ko, metadata.keywords_ko) == (
        "조수 기록",
        ["김하나"],
        ["조수", "항구"],
    )
    assert read(PROSE, title="지난해 공고").metadata.title_ko is None


def test_the_bytes_decide_between_the_two_formats(b, tmp_path):
    documents = [parse_bytes(tmp_path, b.file("본문"), name) for name in ("a.hwp", "a.hwpx")]
    assert documents[0] == documents[1]
    assert ("zip" in documents[0].media_type) == (b.suffix == "hwpx")


@pytest.mark.parametrize("flags", [0, 4, 5], ids=["not compressed", "read-only", "both"])
def test_ways_of_storing_hwp(tmp_path, flags):
    assert parse_bytes(tmp_path, Hwp().file(PROSE * 40, flags=flags), "a.hwp").text == (PROSE * 40).strip()


def test_a_file_that_tracks_changes_keeps_its_text_beside_a_blank_body(tmp_path):
    b = Hwp()
    tracked = stream(b.blocks(b.p("남는 ", Run("지운 ", deleted=True), "글")))
    data = compound_file(b.parts("", flags=1 << 14) | {"ViewText/Section0": tracked})
    assert parse_bytes(tmp_path, data, "a.hwp").text == "남는 글"


def without(builder, name):
    return builder.packed(
        {key: data for key, data in builder.parts("본문").items() if name not in key.lower()}
    )


def with_section(data):
    return compound_file({**Hwp().parts(flags=0), "BodyText/Section0": data})


LOCKED = {**Hwpx().parts("본문"), "META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}
DEEP = b"".join(struct.pack("<I", 76 | level << 10) for level in range(200))
REFUSED = {
    "password": (Hwp().file("본문", flags=3), ErrorCode.ENCRYPTED_DOCUMENT, "password"),
    "HWPX password": (zipped(LOCKED), ErrorCode.ENCRYPTED_DOCUMENT, "password"),
    "Hancom's DRM": (Hwp().file("본문", flags=17), ErrorCode.ENCRYPTED_DOCUMENT, "Hancom DRM"),
    "HWP 3": (b"HWP Document File V3.00 \x1a", ErrorCode.UNSUPPORTED_FORMAT, "save it as HWPX"),
    "HWPML": (b'<?xml version="1.0"?><HWPML Version="2.8">', ErrorCode.UNSUPPORTED_FORMAT, "save it as HWPX"),
    "blank": (Hwp().file(" "), ErrorCode.EMPTY_DOCUMENT, "no text"),
    "no section": (without(Hwp(), "section"), ErrorCode.PARSE_FAILED, "damaged"),
    "no HWPX section": (without(Hwpx(), "section"), ErrorCode.PARSE_FAILED, "damaged"),
    "cut off": (Hwp().file("본문")[:-600], ErrorCode.PARSE_FAILED, "damaged"),
    "record cut off": (with_section(stream(Hwp().blocks("본문"))[:-9]), ErrorCode.PARSE_FAILED, "damaged"),
    "deep": (with_section(DEEP), ErrorCode.LIMIT_EXCEEDED, "128 levels"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(tmp_path, case):
    data, code, words = REFUSED[case]
    error = failure(tmp_path, data, "a.hwp")
    assert error.code == code and words in error.message


def test_limits(b, tmp_path):
    name, data = f"a.{b.suffix}", b.file("가" * MEGABYTE)
    assert "limits.unpacked_mb" in failure(tmp_path, data, name, limits=Limits(unpacked_mb=1)).message
    assert "limits.characters" in failure(tmp_path, data, name, limits=Limits(characters=9)).message


def test_a_stream_that_is_cut_off_is_not_read_in_part(tmp_path):
    parts = Hwp().parts(*[PROSE] * 50)
    streams = parts | {"DocInfo": deflated(parts["DocInfo"])}
    streams["BodyText/Section0"] = deflated(parts["BodyText/Section0"])[:-4]
    assert failure(tmp_path, compound_file(streams), "a.hwp").code == ErrorCode.PARSE_FAILED


def test_an_official_letters_subject_is_its_title(b, read):
    head = b.grid(["수신", "항만공사 사장"], ["제 목", "도선료 조정 협의 요청"])
    assert read(head, PROSE).metadata.title_ko == "도선료 조정 협의 요청"
    assert read("수신  항만공사", "제목  도선료 조정 알림", PROSE).metadata.title_ko == "도선료 조정 알림"
    assert read(b.grid(["제목", "지은이 이름"], ["조수", "김바다"]), PROSE).metadata.title_ko is None
