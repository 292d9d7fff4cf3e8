from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from docbeam.schemas.document import Cell, Table
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import Claim, DocumentHead, DocumentRef, DocumentSegment
from docbeam.schemas.settings import ChunkSettings
from docbeam.schemas.text import sha256
from docbeam.transforms.chunk import built_in_chunker, chunk_document, chunk_segment
from docbeam.transforms.chunk.group import assemble_chunk_set
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from tests.project import prose


def document_of(*pages):
    segments = [DraftSegment(list(blocks), page_no=number) for number, blocks in enumerate(pages, 1)]
    return assemble(Draft("application/pdf", segments), "a.pdf", None)


def heading(text, level=1, **more):
    return DraftBlock("heading", text, level=level, **more)


def paragraph(text, **more):
    return DraftBlock("paragraph", text, **more)


def table(rows):
    cells = [Cell(text, row, column) for row, texts in enumerate(rows) for column, text in enumerate(texts)]
    return DraftBlock("table", "", table=Table(cells))


def parts_of(document, settings):
    claim = Claim(DocumentRef("a", "/a.pdf"), 1, 1, "hash", "settings", 1)
    head, count = DocumentHead(replace(document, segments=[]), "parser"), len(document.segments)
    return [
        DocumentSegment(
            claim, each, count, None if each.index else head, chunk_segment(each, built_in_chunker(settings))
        )
        for each in document.segments
    ]


words = st.text("ab가나😀 .\n", min_size=1, max_size=300).filter(str.strip)
blocks = st.one_of(
    words.map(paragraph),
    st.builds(heading, words, st.integers(1, 3)),
    st.lists(st.lists(words, min_size=2, max_size=2), min_size=1, max_size=4).map(table),
    st.just(DraftBlock("figure", "", asset="figure-1")),
)
any_document = st.tuples(words.map(paragraph), st.lists(st.lists(blocks, max_size=6), max_size=4)).map(
    lambda drawn: document_of(*drawn[1], [drawn[0]])
)
any_settings = st.builds(
    ChunkSettings, st.sampled_from(["section", "fixed"]), st.integers(20, 200), st.integers(0, 19)
)


@given(any_document, any_settings)
def test_chunks_are_exact_bounded_and_cover_the_text(document, settings):
    chunks = chunk_document(document, settings)
    covered = set()
    for index, chunk in enumerate(chunks):
        segment = document.segments[chunk.segment_index]
        assert (chunk.index, chunk.page_no, chunk.sha256) == (index, segment.page_no, sha256(chunk.text))
        assert document.text[chunk.start : chunk.end] == chunk.text
        assert segment.start <= chunk.start < chunk.end <= segment.end
        assert chunk.text.strip() and len(chunk.text) <= settings.size
        covered.update(range(chunk.start, chunk.end))
    for block in (block for segment in document.segments for block in segment.blocks):
        heading = document.text[block.start : block.end].strip() if block.kind == "heading" else None
        if heading and any(heading in chunk.context for chunk in chunks):
            covered.update(range(block.start, block.end))
    assert all(character.isspace() for at, character in enumerate(document.text) if at not in covered)
    if settings.strategy == "section":
        assert all(before.end <= after.start for before, after in pairwise(chunks))


@given(any_document, any_settings, st.randoms())
def test_grouping_shuffled_and_repeated_segments_gives_the_document(document, settings, dice):
    parts = parts_of(document, settings)
    arrived = parts + dice.sample(parts, len(parts) // 2)
    dice.shuffle(arrived)
    chunk_set = assemble_chunk_set(arrived, built_in_chunker(settings))
    assert (chunk_set.document, chunk_set.chunks) == (document, chunk_document(document, settings))


@pytest.mark.parametrize(
    "damage",
    [
        lambda parts: parts[1:],
        lambda parts: parts[:1],
        lambda parts: [parts[0], replace(parts[1], chunks=parts[1].chunks[1:])],
        lambda parts: [parts[0], replace(parts[1], chunks=parts[0].chunks)],
        lambda parts: [parts[0], replace(parts[1], chunks=[replace(c, text="x") for c in parts[1].chunks])],
        lambda parts: [*parts, replace(parts[1], chunks=[])],
    ],
)
def test_an_incomplete_or_inconsistent_set_is_refused(damage):
    settings = ChunkSettings(size=200)
    parts = parts_of(document_of([paragraph(prose(1, 1))], [paragraph(prose(2, 1))]), settings)
    with pytest.raises(DocumentError) as caught:
        assemble_chunk_set(damage(parts), built_in_chunker(settings))
    assert caught.value.code == "CHUNK_MISMATCH"


def test_fixed_chunks_have_their_size_and_overlap():
    chunks = chunk_document(document_of([paragraph("x" * 250)]), ChunkSettings("fixed", 100, 20))
    assert [(chunk.start, chunk.end) for chunk in chunks] == [(0, 100), (80, 180), (160, 250)]


def test_sections_start_chunks_and_carry_over_pages():
    document = document_of(
        [heading("방법"), heading("자료", 2), paragraph("첫 문단.")],
        [paragraph("이어지는 문단."), heading("결과"), paragraph("끝.")],
    )
    assert [
        (c.text, c.page_no, c.section_title, c.section_path)
        for c in chunk_document(document, ChunkSettings())
    ] == [
        ("방법\n\n자료\n\n첫 문단.", 1, "자료", ["방법", "자료"]),
        ("이어지는 문단.", 2, "자료", ["방법", "자료"]),
        ("결과\n\n끝.", 2, "결과", ["결과"]),
    ]


def test_a_heading_alone_is_no_chunk_unless_nothing_else_carries_it():
    document = document_of(
        [heading("Manual", role="title")],
        [heading("Pumps")],
        [heading("Seals", 2), paragraph("Change them yearly.")],
        [heading("Valves")],
        [heading("Spares"), paragraph("None."), heading("Index")],
    )
    assert [
        (chunk.index, chunk.context, chunk.text) for chunk in chunk_document(document, ChunkSettings())
    ] == [
        (0, "Manual\nPumps", "Seals\n\nChange them yearly."),
        (1, "", "Valves"),
        (2, "", "Spares\n\nNone."),
        (3, "", "Index"),
    ]


def test_cuts_fall_on_paragraph_ends_and_else_on_sentence_ends():
    paragraphs = prose(1, paragraphs=30).split("\n\n")
    chunks = chunk_document(document_of(map(paragraph, paragraphs)), ChunkSettings())
    assert [text for chunk in chunks for text in chunk.text.split("\n\n")] == paragraphs
    korean = " ".join(f"{number}번째 문장은 이렇게 끝난다." for number in range(100))
    for text in (prose(2, 1, sentences=60), korean):
        chunks = chunk_document(document_of([paragraph(text)]), ChunkSettings(size=300))
        assert len(chunks) > 5 and all(chunk.text.endswith(".") for chunk in chunks)


def test_a_table_that_fits_stays_whole_and_a_split_one_carries_its_header():
    rows = [["name", "value"], *([f"row {number}", str(number)] for number in range(20))]
    document = document_of([paragraph("A short lead."), table(rows), paragraph("A tail.")])
    [block] = [block for block in document.segments[0].blocks if block.table]
    whole = document.text[block.start : block.end]
    assert whole in [chunk.text for chunk in chunk_document(document, ChunkSettings(size=len(whole)))]
    inner = [c for c in chunk_document(document, ChunkSettings(size=80)) if block.start < c.start < block.end]
    assert len(inner) > 2
    assert all(chunk.search_text.startswith("name | value\nrow ") for chunk in inner)


def test_the_abstract_is_the_first_chunk_and_whole():
    abstract = prose(3, 1, sentences=20)
    document = document_of(
        [
            heading("A title", role="title"),
            heading("Abstract", role="abstract"),
            paragraph(abstract, role="abstract"),
            paragraph("Keywords: one, two"),
        ]
    )
    texts = [chunk.text for chunk in chunk_document(document, ChunkSettings())]
    assert len(abstract) > 1000
    assert texts == [f"Abstract\n\n{abstract}", "Keywords: one, two"]


@given(st.integers(), st.integers(0, 99))
def test_cuts_settle_back_after_an_insertion(seed, place):
    paragraphs = prose(seed, paragraphs=100).split("\n\n")
    edited = [*paragraphs[:place], prose("new", 1), *paragraphs[place:]]
    before, after = (
        {chunk.sha256 for chunk in chunk_document(document_of(map(paragraph, each)), ChunkSettings())}
        for each in (paragraphs, edited)
    )
    assert len(after - before) <= 3
