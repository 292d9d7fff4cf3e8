import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from docbeam.schemas.document import Cell, Table
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.html_page import to_html
from docbeam.transforms.parse.markdown import to_markdown
from tests.parse.docx_builder import parse_bytes

PIECES = [
    *"\\`*_~<>&[]()!#|-+=:.1a한 \n",
    "<script>",
    "&amp;",
    "](http://x)",
    "---",
    "1. ",
    "    ",
    "<!--",
    "```",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=12).map("".join).filter(str.strip)


def document_of(*blocks):
    return assemble(Draft(PDF.media_type, [DraftSegment(list(blocks))]), "a.pdf", None)


def grid(*cells, header_rows=1):
    return DraftBlock("table", "", table=Table(list(cells), header_rows))


def rendered(document):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(document))
    return lxml.html.fragment_fromstring(page, create_parent="body")


def test_markdown():
    document = document_of(
        DraftBlock("heading", "제목", level=1, role="title"),
        DraftBlock("heading", "1. 서론", level=2),
        DraftBlock("paragraph", "snake_case [1] R&D p < 0.05"),
        DraftBlock("list_item", "1. first", level=1),
        DraftBlock("list_item", "• deep", level=3),
        DraftBlock("list_item", "5. a jump", level=1),
        grid(Cell("a", 0, 0), Cell("b|c", 0, 1), Cell("1\n2", 1, 1)),
    )
    assert to_markdown(document).split("\n\n") == [
        "# 제목",
        "## 1. 서론",
        "snake_case [1] R&D p < 0.05",
        "1. first",
        "   - deep",
        "- 5\\. a jump",
        "| a | b\\|c |\n| --- | --- |\n|  | 1<br>2 |\n",
    ]


def test_merged_cells_become_an_html_table():
    cells = Cell("<i>", 0, 0, row_span=2), Cell("b", 0, 1, column_span=2), Cell("c", 1, 2)
    assert to_markdown(document_of(grid(*cells))).splitlines() == [
        "<table>",
        '<tr><th rowspan="2">&lt;i&gt;</th><th colspan="2">b</th></tr>',
        "<tr><td></td><td>c</td></tr>",
        "</table>",
    ]


@pytest.mark.parametrize(
    ("block_of", "tags"),
    [
        (lambda text: DraftBlock("paragraph", text), {"p"}),
        (lambda text: DraftBlock("heading", text, level=2), {"h2"}),
        (lambda text: DraftBlock("list_item", f"• {text}", level=1), {"ul", "li"}),
        (lambda text: grid(Cell(text, 0, 0)), {"table", "thead", "tr", "th", "figure"}),
        (lambda text: grid(Cell(text, 0, 0, column_span=2)), {"table", "tr", "th", "figure"}),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=100)
@given(text=awkward)
def test_text_stays_text(block_of, tags, text):
    document = document_of(block_of(text))
    for body in (rendered(document), lxml.html.document_fromstring(to_html(document, "a")).body):
        assert {element.tag for element in body.iterdescendants()} <= {*tags, "br"}
        assert "".join(body.text_content().split()) == "".join(text.split())


def test_html_lists_nest():
    items = (
        DraftBlock("list_item", text, level=level) for text, level in (("• a", 1), ("가. b", 2), ("• c", 1))
    )
    body = lxml.html.document_fromstring(to_html(document_of(*items), "a")).body
    assert [text.strip() for text in body.xpath("ul/li/text()") if text.strip()] == ["a", "c"]
    assert body.xpath("string(ul/li/ul/li)").strip() == "가. b"


def test_a_markdown_source_is_itself_and_its_page_loads_nothing(tmp_path):
    source = "# A *b*\n\n<script>x()</script>\n\n![<b>](http://host.invalid/a.png) [go](javascript:x())\n"
    document = parse_bytes(tmp_path, source, "a.md")
    assert to_markdown(document, link_assets=True) == source
    page = lxml.html.document_fromstring(to_html(document, "</title><script>"))
    assert page.xpath("string(//h1/em)") == "b"
    assert page.xpath("//script | //b | //@src | //@href") == []
