import base64

import pytest

from docbeam.schemas.errors import ErrorCode
from docbeam.transforms.parse.table_files import table_rows
from tests.parse.docx_builder import blocks, image_bytes, outline, parse_bytes
from tests.parse.test_formats import failure

PROSE = "The harbour pilots log every tide, and copy the log into a ledger each week."
LINKS = "".join(f'<li><a href="/{name}">{name}</a>' for name in ("Home", "News", "Contact"))


@pytest.fixture
def read(tmp_path):
    return lambda page, **settings: parse_bytes(tmp_path, page, "a.html", assets_dir=tmp_path, **settings)


def test_headings_cut_segments_and_the_head_gives_metadata(read):
    head = '<title>Port</title><meta name=author content="Mina Park"><meta name=keywords content="a, b">'
    document = read(f'{head}<h1>Tide log</h1><p>{PROSE}<h2>Spring <a href="#s">¶</a></h2><p>{PROSE}')
    assert outline(document) == [(1, "Tide log"), (2, "Spring")]
    assert [segment.section_title for segment in document.segments] == [None, "Spring"]
    metadata = document.metadata
    assert (metadata.title_en, metadata.authors_en, metadata.keywords_en) == (
        "Tide log",
        ["Mina Park"],
        ["a", "b"],
    )


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p>a\n  <b> b </b> c&nbsp;&amp;<br> d<br><br>e", "a b c &\nd\n\ne"),
        ("3×10<sup>6</sup> CO<sub>2</sub> Hartley<sup><a href='#n'>12</a></sup>", "3×10^6 CO2 Hartley[12]"),
        (
            "<del>300</del>450 <input type=checkbox checked> yes <input type=radio> no",
            "~~300~~450 ☒ yes ☐ no",
        ),
        ("<pre>\nif a:\n\n    <b>b</b>\n</pre>", "if a:\n\n    b"),
        (
            "<ol start=3><li>a<ul><li><p>b</ul><li value=9>c</ol><ol type=a><li>d</ol>",
            "3. a\n• b\n9. c\na. d",
        ),
        ("<ruby>漢<rp>(<rt>한<rp>)</ruby> <math><msup><mi>x</mi><mn>2</mn></msup></math>", "漢(한) x^2"),
        ('<span style="display:block">a</span>b', "a\n\nb"),
        ("<table><td>" * 120 + "deep <i hidden>no</i>", "deep"),
    ],
)
def test_text(read, page, text):
    assert read(page).text == text


@pytest.mark.parametrize(
    "hidden",
    [
        "<script>no</script><style>no{}</style><!-- no --><template>no</template><noscript>no</noscript>",
        '<p hidden>no</p><i aria-hidden="true">no</i><dialog>no</dialog><input type=hidden value=no>',
        '<p style="display: NONE">no</p><p style="visibility:hidden">no <b>no</b> <img alt="no no"></p>',
        '<p style="font-size:0">no</p><p style="left:-9999px">no</p><i class=sr-only>no</i>',
        "<style>.a p{display:none} @media all{#b{display:none}}</style><div class=a><p>no</div><p id=b>no",
    ],
)
def test_hidden_content_stays_out(read, hidden):
    assert read(f"<p>{PROSE}</p>{hidden}").text == PROSE


@pytest.mark.parametrize(
    "style",
    [
        "<style>p{display:none} body p{display:block}</style>",
        "<style>@media print{p{display:none}}</style><style media=print>p{display:none}</style>",
        "<style>p{display:none} @media (min-width:800px){p{display:block}}</style>",
        "<style>body{display:none; visibility:hidden}</style>",
    ],
)
def test_what_a_screen_shows_stays_in(read, style):
    assert read(f"{style}<p>{PROSE}").text == PROSE


@pytest.mark.parametrize(
    "page",
    [
        "<header>Port</header><nav>Home</nav><main>{}</main><aside>Adverts</aside><footer>© Port</footer>",
        f"<div id=gnb><ul>{LINKS}</ul></div><div>{{}}</div><ul>{LINKS}</ul><div class=footer>© Port</div>",
        f"<table><tr><td><ul>{LINKS}</ul><td>{{}}</table>",
    ],
    ids=["by tags", "by names and links", "in a layout table"],
)
def test_navigation_stays_out_but_a_list_of_references_stays_in(read, page):
    contents = '<ul><li><a href="#a">One</a><li><a href="#b">Two</a><li><a href="#c">Three</a></ul>'
    document = read(
        page.format(f"<h1>Log</h1>{contents}<p>{PROSE}<p>{PROSE}<h2>Sources</h2><ul>{LINKS}</ul>")
    )
    assert document.text == f"Log\n\n{PROSE}\n\n{PROSE}\n\nSources\n\n• Home\n• News\n• Contact"


def test_tables(read):
    document = read(
        "<table><caption>Ships</caption><tfoot><tr><td>All<td colspan=2>95</tfoot>"
        "<thead><tr><th rowspan=2>Port<th colspan=2>Ships<tr><th>In<th>Out</thead>"
        "<tr><td><img alt=Busan src=a.png><td><table><tr><td>a<td>b</table><tr><td>Cork<td><td>7</table>"
    )
    table = blocks(document)[1].table
    rows = [
        ["Port", "Ships", ""],
        ["", "In", "Out"],
        ["Busan", "a / b", ""],
        ["Cork", "", "7"],
        ["All", "95", ""],
    ]
    assert (table.header_rows, table_rows(table), document.assets[0].caption) == (2, rows, "Ships")


def test_only_pictures_in_the_file_itself_are_saved(read, tmp_path):
    (tmp_path / "near.png").write_bytes(image_bytes())
    embedded = f"data:image/png;base64,{base64.b64encode(image_bytes()).decode()}"
    document = read(
        f'<figure><img src="{embedded}" alt="A pilot boat"><figcaption>At dawn</figcaption></figure>'
        '<img src="near.png" alt="A buoy"><img src="spacer.gif">'
    )
    assert document.text == "A pilot boat\n\nAt dawn\n\nA buoy"
    assert [(asset.caption, bool(asset.image_path)) for asset in document.assets] == [
        ("At dawn", True),
        (None, False),
    ]


@pytest.mark.parametrize(
    ("head", "encoding", "setting"),
    [
        ("", "utf-8", "utf-8"),
        ("", "cp949", "cp949"),
        ('<meta charset="utf-8">', "utf-8", "cp949"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=euc-kr">', "cp949", "utf-8"),
        (f"<!--{' ' * 3000}--><meta charset=ks_c_5601-1987>", "cp949", "utf-8"),
        ('<?xml version="1.0" encoding="EUC-KR"?>', "cp949", "utf-8"),
        ('<meta charset="euc-kr">', "utf-16", "utf-8"),
        ('<meta charset="euc-kr">', "utf-8-sig", "cp949"),
    ],
    ids=lambda value: value[:20],
)
def test_encodings(read, head, encoding, setting):
    assert read(f"{head}<p>똠양꿍 한 그릇".encode(encoding), encoding=setting).text == "똠양꿍 한 그릇"


def test_a_character_that_is_cut_in_half_costs_only_itself(read):
    document = read(b"<meta charset=utf-8><p>" + "항구의 조수".encode()[:-1] + b"...")
    assert (document.text, document.warnings[0].code) == ("항구의 조\ufffd...", "CHARACTERS_UNREAD")


@pytest.mark.parametrize(
    ("page", "code"),
    [
        ("<p>항구의 조수".encode("cp949"), ErrorCode.TEXT_DECODE_FAILED),
        ("<meta charset=utf-8><p>항구의 조수".encode("cp949"), ErrorCode.TEXT_DECODE_FAILED),
        (b"<nav>Home</nav><div id=app></div><script>render()</script>", ErrorCode.EMPTY_DOCUMENT),
        (b"<div>" * 100_000, ErrorCode.LIMIT_EXCEEDED),
        (b"<frameset><frame src=a.html></frameset>", ErrorCode.EMPTY_DOCUMENT),
    ],
    ids=["undeclared", "wrongly declared", "filled by a script", "deep", "frames"],
)
def test_refusals(tmp_path, page, code):
    assert failure(tmp_path, page, "a.html").code == code
