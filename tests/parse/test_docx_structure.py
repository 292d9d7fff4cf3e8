import pytest

from docbeam.transforms.parse.blocks.numerals import spell
from tests.parse.docx_builder import blocks, docx, outline, paragraph, parse_bytes, run, style


@pytest.fixture
def read(tmp_path):
    return lambda *body, **options: parse_bytes(tmp_path, docx("".join(body), **options), "a.docx")


def outline_level(level):
    return f'<w:outlineLvl w:val="{level}"/>'


def bold(text):
    return run(text, "<w:b/>")


def listed(list_id, depth=0):
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'


def item(text, list_id=1, depth=0):
    return paragraph(text, properties=listed(list_id, depth))


def level(depth, number_format, pattern, more=""):
    rules = f'<w:start w:val="1"/><w:numFmt w:val="{number_format}"/><w:lvlText w:val="{pattern}"/>{more}'
    return f'<w:lvl w:ilvl="{depth}">{rules}</w:lvl>'


def instance(list_id, overrides="", abstract_id=0):
    return f'<w:num w:numId="{list_id}"><w:abstractNumId w:val="{abstract_id}"/>{overrides}</w:num>'


def definition(*levels):
    return f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>{instance(1)}'


def test_headings_by_outline_level_and_inheritance(read):
    styles = [
        style("1", "heading 1"),
        style("a", "장 이름", "1"),
        style("b", "Whatever", properties=outline_level(1)),
        style("toc", "TOC Heading", "1", outline_level(9)),
        style("x", "Loop", "y"),
        style("y", "Back", "x"),
    ]
    document = read(
        paragraph("차례", style="toc"),
        paragraph("첫째", style="a"),
        paragraph("둘째", style="b"),
        paragraph("셋째", properties=outline_level(2)),
        paragraph("", style="1"),
        paragraph("본문", style="x"),
        paragraph("long " * 100, style="1"),
        styles="".join(styles),
    )
    assert outline(document) == [(1, "첫째"), (2, "둘째"), (3, "셋째")]
    assert [segment.section_title for segment in document.segments] == [None, "첫째", "둘째", "셋째"]
    assert document.segments[3].open_headings == [(1, "첫째"), (2, "둘째")]


def test_title_and_abstract(read):
    document = read(
        paragraph("바다 연구", style="Title"),
        paragraph("부제목", style="Subtitle"),
        paragraph("요 약"),
        paragraph("바다를 살폈다."),
        paragraph("주제어: 바다"),
        paragraph("Abstract: We looked at the sea."),
        paragraph("서론", style="Heading2"),
        paragraph("부록", style="Title"),
        styles=style("Subtitle", "Subtitle", "Title"),
    )
    roles = [block.role for block in blocks(document)]
    assert roles == ["title", None, "abstract", "abstract", None, "abstract", None, None]
    assert outline(document) == [(1, "바다 연구"), (1, "요 약"), (2, "서론"), (1, "부록")]


def test_a_statute_without_styles(read):
    document = read(
        paragraph(bold("등대법"), properties='<w:jc w:val="center"/>'),
        paragraph(bold("제1장 총칙 "), "<개정 2020. 1. 1.>"),
        paragraph(bold("제1조의2(목적)"), " 이 법은 등대를 지킨다."),
        paragraph("제2조(정의)에 따른 등대"),
        paragraph(bold("부칙")),
    )
    assert outline(document) == [(1, "등대법"), (1, "제1장 총칙"), (2, "제1조의2(목적)"), (1, "부칙")]
    assert blocks(document)[0].role == "title"
    assert document.segments[2].text.startswith("제1조의2(목적) 이 법은 등대를 지킨다.")


def test_bold_numbered_lines_are_headings_only_where_no_style_says_so(read):
    lines = ["Ⅰ. 서론\t3", "Ⅰ. 서론", "1. 배경", "가. 현황", "2. This is a sentence.", "Note", "참고문헌"]
    body = [*(paragraph(bold(line)) for line in lines), paragraph("3. not bold")]
    assert outline(read(*body)) == [(1, "Ⅰ. 서론"), (2, "1. 배경"), (3, "가. 현황"), (1, "참고문헌")]
    assert outline(read(*body, paragraph("Real", style="Heading1"))) == [(1, "Real")]


def test_lists_count_and_restart(read):
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    levels = level(0, "decimal", "%1."), level(1, "ganada", "%1-%2)"), level(2, "bullet", "o")
    items = [(1, 0), (1, 1), (1, 1), (1, 2), (2, 0), (1, 1), (3, 0), (3, 0), (0, 0), (99, 0)]
    document = read(
        *(item("x", *place) for place in items),
        numbering=definition(*levels) + instance(2) + instance(3, restart),
    )
    assert document.text == "1. x\n1-가) x\n1-나) x\n• x\n2. x\n2-가) x\n7. x\n8. x\n\nx\n\nx"
    assert [block.level for block in blocks(document)[:4]] == [1, 2, 2, 3]


def test_headings_take_their_numbers_from_their_styles(read):
    in_list = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    document = read(
        *(paragraph("x", style=name) for name in ("h1", "h2", "h1", "h2")),
        styles=style("h1", "heading 1", properties=in_list) + style("h2", "heading 2", properties=in_list),
        numbering=definition(
            level(0, "upperRoman", "제%1장"), level(1, "decimal", "%1.%2", '<w:pStyle w:val="h2"/><w:isLgl/>')
        ),
    )
    assert outline(document) == [(1, "제I장 x"), (2, "1.1 x"), (1, "제II장 x"), (2, "2.1 x")]


def test_a_list_defined_through_a_list_style(read):
    linked = '<w:abstractNum w:abstractNumId="5"><w:numStyleLink w:val="s"/></w:abstractNum>'
    numbering = definition(level(0, "lowerLetter", "(%1)")) + linked + instance(2, abstract_id=5)
    assert read(item("x", 2), numbering=numbering, styles=style("s", "Mine", None, listed(1))).text == "(a) x"


@pytest.mark.parametrize(
    ("number_format", "count", "label"),
    [
        ("ganada", 15, "가"),
        ("chosung", 3, "ㄷ"),
        ("koreanCounting", 21, "이십일"),
        ("koreanDigital", 20, "이영"),
        ("koreanLegal", 12, "열둘"),
        ("decimalEnclosedCircle", 3, "③"),
        ("decimalEnclosedCircle", 21, "21"),
        ("upperRoman", 1994, "MCMXCIV"),
        ("lowerLetter", 28, "bb"),
        ("lowerLetter", 10**10, "10000000000"),
        ("ordinal", 112, "112th"),
        ("unheardOf", 4, "4"),
    ],
)
def test_number_formats(number_format, count, label):
    assert spell(count, number_format) == label
