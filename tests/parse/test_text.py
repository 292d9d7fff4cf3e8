import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docbeam.schemas.document import Cell
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.text import canonical
from docbeam.transforms.parse import markdown_source, text
from docbeam.transforms.parse.markdown_source import front_matter
from tests.parse.docx_builder import blocks, outline, parse_bytes

GUIDE = """\
---
title: "안내: 등대"
authors: [김하나, {name: Lee Duri}]
date: 2024-03-01
---

# The *big* `guide` #

```sh
# a comment

ls
```

설치
----

- one
  - two

> # quoted

| 이름 | **값** |
|---|--:|
| a\\|b | 1 |
"""
PIECES = [
    "# ",
    "a",
    "한",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "    ",
    "- ",
    "1. ",
    "```",
    "---",
    "===",
    "|",
    "> ",
    "\u2028",
]
sources = st.lists(st.sampled_from(PIECES), max_size=40).map("".join).filter(str.strip)


def test_text_is_one_segment_in_canonical_form(tmp_path):
    data = "\ufeff" + unicodedata.normalize("NFD", "# 한글\r\nline\0 two\r\n \r\nlast\r\n")
    document = parse_bytes(tmp_path, data, "a.txt")
    (segment,) = document.segments
    assert segment.text == document.text == "# 한글\nline two\n \nlast\n"
    assert [(block.kind, block.start) for block in segment.blocks] == [("paragraph", 0), ("paragraph", 16)]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("한글 문서", "cp949"), ("한글", "utf-16"), ("plain words", "utf-16-le"), ("café", "cp1252")],
)
def test_another_encoding_must_be_named(tmp_path, words, encoding):
    with pytest.raises(DocumentError, match=r"--set parse\.encoding=cp949") as raised:
        parse_bytes(tmp_path, words.encode(encoding), "a.txt")
    assert raised.value.code == ErrorCode.TEXT_DECODE_FAILED
    assert parse_bytes(tmp_path, words.encode(encoding), "a.txt", encoding=encoding).text == words


def test_markdown_blocks(tmp_path):
    document = parse_bytes(tmp_path, GUIDE, "a.md")
    assert (document.text, len(document.segments)) == (GUIDE, 1)
    assert outline(document) == [(1, "The big guide"), (2, "설치")]
    assert [block.level for block in blocks(document) if block.kind == "list_item"] == [1, 2]
    cells = blocks(document)[-1].table.cells
    assert cells == [Cell("이름", 0, 0), Cell("값", 0, 1), Cell("a|b", 1, 0), Cell("1", 1, 1)]


def test_front_matter():
    properties, body = front_matter(GUIDE)
    assert properties == {"title": "안내: 등대", "author": "김하나; Lee Duri", "created": "2024-03-01"}
    assert GUIDE[body:].startswith("\n# The")
    assert front_matter("---\ntitle: a: b\n---\nx") == ({}, 20)
    assert front_matter("---\nJust a heading\n---\n") == ({}, 0)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(source=sources, name=st.sampled_from(["a.txt", "a.md"]))
def test_the_text_is_the_file(tmp_path_factory, source, name):
    document = parse_bytes(tmp_path_factory.getbasetemp(), source, name)
    assert document.text == document.segments[0].text == canonical(source)
    assert all(document.text[block.start : block.end].strip() for block in blocks(document))


@pytest.mark.parametrize("window", [1, 7, 40])
def test_reading_in_windows_changes_nothing(tmp_path, monkeypatch, window):
    source = GUIDE + GUIDE[GUIDE.index("\n# The") :] * 3
    whole = parse_bytes(tmp_path, source, "a.md")
    monkeypatch.setattr(markdown_source, "_WINDOW", window)
    assert parse_bytes(tmp_path, source, "a.md") == whole


def test_a_huge_table_stays_text_and_the_next_one_keeps_its_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(markdown_source, "_WINDOW", 50)
    monkeypatch.setattr(markdown_source, "_LONGEST_TABLE", 200)
    header = "| a |\n|---|\n"
    document = parse_bytes(tmp_path, header + "| 1 |\n" * 50 + "\n" + header, "a.md")
    assert [block.kind for block in blocks(document)] == ["paragraph", "table"]


def test_countless_small_paragraphs_share_blocks_but_headings_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_MOST_PARAGRAPHS", 10)
    source = "a\n\n" * 500 + "# Middle\n\n" + "b\n\n" * 500
    document = parse_bytes(tmp_path, source, "a.md")
    assert (document.text, outline(document)) == (source, [(1, "Middle")])
    assert len(blocks(document)) <= 13


PICTURE = "data:image/png;base64," + "iVBOR" * 30


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("a <!-- b --> c\n\n<!--\n# d\n\n```\n-->\ne\n\n[//]: # (f)\n", "a  c\n\n\ne\n\n\n"),
        (f'a ![A quay]({PICTURE} "title") <img width="9" src="{PICTURE}"> b', "a A quay  b"),
        (f"a ![][One] ![b][two]\n\n[one]: <{PICTURE}>\n[two]: b.png", "a  ![b][two]\n\n\n[two]: b.png"),
        ("`<!-- a -->` \\<!-- b -->\n\n```\n<!-- c -->\n```\n\n    <!-- d -->\n\ne <!-- f\n\ng -->", None),
    ],
    ids=["comments", "pictures", "references", "code"],
)
def test_markdown_loses_its_comments_and_embedded_pictures(tmp_path, source, shown):
    assert parse_bytes(tmp_path, source, "a.md").text == (shown or source)


def test_a_doubled_byte_order_mark_and_a_closing_ctrl_z_are_no_text(tmp_path):
    assert parse_bytes(tmp_path, "\ufeff\ufeff등대 안내\x1a", "a.txt").text == "등대 안내"
