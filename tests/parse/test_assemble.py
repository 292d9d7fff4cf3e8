import subprocess
import sys
import unicodedata

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from docbeam.schemas.document import Asset, Cell, Table
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.text import canonical
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import WRAP, Draft, DraftBlock, DraftSegment


def assembled(*segments, **fields):
    return assemble(Draft("text/plain", [DraftSegment(blocks) for blocks in segments], **fields), "a", None)


def mended(*paragraphs):
    return assembled([DraftBlock("paragraph", text.replace("/", WRAP)) for text in paragraphs]).text


TEXT = st.text(st.sampled_from("a 가\r\n\0\u1100\u1161\u0301\ud83d\ude00"), max_size=8)
BLOCKS = st.builds(
    DraftBlock,
    st.sampled_from(["paragraph", "heading", "figure"]),
    TEXT,
    gap=st.sampled_from(["\n\n", "\r\n", " "]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(BLOCKS, max_size=4), min_size=1, max_size=4))
def test_offsets_are_exact_and_the_text_is_canonical(drafts):
    assume(any(canonical(block.text).strip() for blocks in drafts for block in blocks))
    document = assembled(*drafts)
    assert canonical(document.text) == document.text
    end = 0
    for blocks, segment in zip(drafts, document.segments, strict=True):
        assert end <= segment.start
        assert document.text[segment.start : segment.end] == segment.text
        for draft, block in zip(blocks, segment.blocks, strict=True):
            assert segment.start <= block.start <= block.end <= segment.end
            assert document.text[block.start : block.end] == canonical(draft.text)
        end = segment.end


def test_gaps_stand_between_blocks_only():
    first, second = DraftBlock("paragraph", "a", gap="\n\n\n"), DraftBlock("paragraph", "b", gap="\n")
    assert assembled([first, DraftBlock("figure", ""), second], [], [first]).text == "a\nb\n\n\na"


def test_sections_carry_on_and_the_title_opens_none():
    def heading(text, level, role=None):
        return DraftBlock("heading", text, level, role=role)

    text = DraftBlock("paragraph", "text")
    document = assembled(
        [heading("Title", 1, "title"), heading("A", 1), heading("A.1", 2)], [text], [heading("B", 1)]
    )
    assert [segment.section_title for segment in document.segments] == [None, "A.1", "B"]
    assert [segment.open_headings for segment in document.segments[1:]] == [[(1, "A"), (2, "A.1")]] * 2


def test_a_table_is_one_line_a_row():
    cells = [Cell("a", 0, 0, row_span=2), Cell("b\nc", 0, 1), Cell("d", 1, 1), Cell("e", 2, 0, column_span=2)]
    assert assembled([DraftBlock("table", "", table=Table(cells))]).text == "a | b c\n| d\ne"


@pytest.mark.parametrize(
    "block",
    [
        DraftBlock("paragraph", " \0\n"),
        DraftBlock("table", "", table=Table([Cell("", 0, 0), Cell("", 0, 1)])),
    ],
)
def test_no_text_is_an_error(block):
    with pytest.raises(DocumentError) as caught:
        assembled([block])
    assert caught.value.code == "EMPTY_DOCUMENT"


def test_captions_cells_and_metadata_are_mended_and_canonical_too():
    raw, clean = (
        unicodedata.normalize("NFD", "항구 ") + f"기록\0을 보관하{WRAP}였다",
        "항구 기록을 보관하였다",
    )
    document = assembled(
        [DraftBlock("table", "", table=Table([Cell(raw, 0, 0)]))],
        properties={"title": raw},
        assets=[Asset("table_1", "table", None, raw)],
    )
    cell = document.segments[0].blocks[0].table.cells[0]
    assert {document.text, cell.text, document.assets[0].caption, document.metadata.title_ko} == {clean}


@pytest.mark.parametrize(
    ("wrapped", "whole"),
    [
        ("테스트 케/이스를/만든다", "테스트 케이스를 만든다"),
        ("모두 20/일 동안 기록/했다", "모두 20일 동안 기록했다"),
        ("제목은 '/항구'이고 수정·/보완했다", "제목은 '항구'이고 수정·보완했다"),
        ("약 297억/원을 썼다", "약 297억원을 썼다"),
        ("GPS/를 쓰는 결함/(bug)", "GPS를 쓰는 결함(bug)"),
    ],
)
def test_wraps(wrapped, whole):
    assert mended(wrapped) == whole


@given(st.text(st.sampled_from("/// 가를a1('\t\r\n\0\xa0\u2028\u1100\u1161\ud83d"), max_size=12))
def test_mending_changes_nothing_but_spaces(text):
    whole = mended(f"항{text}구")
    assert canonical("".join(whole.split())) == canonical(
        "".join(canonical(f"항{text}구").replace("/", "").split())
    )


def test_a_document_that_wraps_between_words_joins_only_what_is_sure():
    between_words = [f"배가 {number}번 항구에/도착했다" for number in range(20)]
    text = mended(*between_words, "본 연/구에서는 정밀도/(precision)를 잰다")
    assert text.endswith("항구에 도착했다\n\n본 연구에서는 정밀도 (precision)를 잰다")


def test_the_document_s_own_spelling_settles_a_compound():
    assert mended("소스/코드를 읽는다") == "소스 코드를 읽는다"
    assert mended("소스/코드를 읽는다", "소스코드가 길다").startswith("소스코드를")


def test_text_without_korean_wraps_loads_no_model():
    script = (
        "import sys, psutil, docbeam.transforms.parse.pdf\n"
        "from docbeam.transforms.parse.assemble import assemble\n"
        "from docbeam.transforms.parse.draft import *\n"
        "assemble(Draft('text/plain', [DraftSegment([DraftBlock('paragraph', '항구 기록')])]), 'a', None)\n"
        "print(*{'mecab_ko', 'pdfplumber', 'apache_beam', 'onnxruntime'} & set(sys.modules))\n"
        "print(*psutil.Process().children())"
    )
    assert (
        subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, check=True).stdout.strip()
        == b""
    )
