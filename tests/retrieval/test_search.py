"""What a search finds, and what a hit holds."""

import queue
import subprocess
import sys
import unicodedata
from functools import partial
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import docbeam
from docbeam import Filters, UsageError
from docbeam.backends.run_config import RUN_CONFIG
from docbeam.retrieval import preload
from docbeam.retrieval.search.contents import Contents
from docbeam.retrieval.search.duplicates import Passage, ShownPassages
from docbeam.retrieval.search.query import excerpt, keywords
from docbeam.schemas.document import TocEntry
from docbeam.schemas.settings import SearchSettings
from tests.project import prose
from tests.retrieval.served import serving


def names(result):
    return [Path(hit.source).name for hit in result.hits]


def test_a_hit_has_its_section_its_document_and_its_place_in_the_contents(shelf):
    hit = shelf.json("search", "where does the rainwater go?", "-k", "1")["hits"][0]
    assert (hit["source"], hit["page_no"]) == (str(shelf.docs / "garden-2019.md"), None)
    assert hit["source_query"] == "where does the rainwater go?"
    assert hit["section_content"] == "### Drainage\n\nGravel under the beds carries rainwater away."
    section, about = hit["section_metadata"], hit["paper_metadata"]
    assert (section["section_title"], section["subsection_title"]) == ("Soil", "Drainage")
    assert about["toc_tree"] == "|_ Soil\n   |_ Drainage ⭐\n|_ Harvest"
    assert (about["title_en"], about["publication_year"]) == ("Garden notes", 2019)


def test_a_pdf_hit_has_its_page_its_figure_and_its_table(index):
    hit = index.search("lighthouse keeper pencil").hits[0]
    assert (hit.page_no, [each.page_no for each in hit.content_pages]) == (2, [1, 2])
    assert ("brass gauge" in hit.section_content, "brass gauge" in hit.passage) == (True, False)
    [image], [table] = hit.related_images, hit.related_tables
    assert image.description == "Figure 1: The lighthouse at high water."
    assert Path(image.image_path).read_bytes()[:4] == Path(table.table_image).read_bytes()[:4] == b"\x89PNG"
    assert table.table_data == "Month | Metres\nMarch | 5.8\nSeptember | 6.1"


@pytest.mark.parametrize("query", ["주차장은 어디인가요?", unicodedata.normalize("NFD", "지하주차장")])
def test_korean_matches_across_particles_spacing_and_normal_forms(index, query):
    assert index.search(query).hits[0].section_metadata.section_title == "주차"


def test_the_parent_unit_finds_a_document_by_its_title(project):
    project.write("a.txt", prose(1))
    pdf_like = "---\ntitle: Zeppelin upkeep\n---\n\n## One\n\nFirst part.\n\n## Two\n\nSecond part."
    project.write("b.md", pdf_like)
    project.ingest()
    hit = docbeam.search("zeppelin", output=project.output).hits[0]
    assert (hit.paper_metadata.title, hit.chunk_index) == ("Zeppelin upkeep", 0)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (Filters(year_from=2019, year_to=2019), {"garden-2019.md"}),
        (Filters(year_from=2020), {"도서관-2023.md"}),
        (Filters(author="éMILE"), {"garden-2019.md"}),
        (Filters(author="하늘", year_to=2023), {"도서관-2023.md"}),
        (Filters(author="김 하 늘"), {"도서관-2023.md"}),
        (Filters(source="안내/"), {"도서관-2023.md"}),
        (Filters(source="안내", names_only=True), set()),
        (Filters(source="%"), set()),
        (Filters(documents=("nobody",)), set()),
        (Filters(documents=[]), set()),
        (Filters(documents=(), year_from=2019), set()),
    ],
)
def test_filters(index, filters, expected):
    assert set(names(index.search("pumpkins 도서 tide", filters=filters))) == expected


def test_the_command_line_takes_filters_and_prints_for_people(shelf):
    only = ["--document", shelf.id_of("garden-2019.md"), "--year", "2018-", "--one-per-document"]
    done = shelf.cli("search", "pumpkins", "tide", "--full", *only)
    assert (done.stdout.startswith("1. Garden notes"), "\n2. " in done.stdout) == (True, False)
    assert "|_ Harvest ⭐" in done.stdout
    assert shelf.cli("search", "x", "--year", "soon").returncode == 2


def test_the_preload_loads_the_last_runs_model_and_bears_any_folder(shelf, tmp_path, monkeypatch):
    loaded = queue.Queue()
    monkeypatch.setattr("docbeam.backends.models.embedding.load_embedder", loaded.put)
    (tmp_path / RUN_CONFIG).write_text("[]")
    for output in (tmp_path, tmp_path / "none", shelf.output):
        preload.load_model_early(str(output))
    assert (loaded.get(timeout=60).model, loaded.empty()) == (shelf.settings["embed.model"], True)


def test_searching_loads_neither_beam_nor_a_parser(shelf):
    code = f"import docbeam, sys; docbeam.search('tide', output={str(shelf.output)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True)
    assert not {"apache_beam", "pyarrow", "requests", "docbeam.transforms"} & set(loaded.stdout.split())


@settings(max_examples=40)
@given(st.text(st.characters(exclude_categories=())))
@example('title:"a AND (b* OR -c^2 \\ %_')
@example("\0\ud800")
@example("tide " * 50_000)
def test_any_text_is_a_valid_query(index, query):
    hits = index.search(query, 5).hits
    scores = [hit.relevance_score for hit in hits]
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)
    for hit in hits:
        assert index.document(hit).text[hit.start : hit.end] == hit.passage


def test_wrong_counts_and_stores_are_usage_errors(shelf):
    with pytest.raises(UsageError, match="from 1 to"):
        docbeam.search("tide", 0, output=shelf.output)
    with pytest.raises(UsageError, match="list of ids"):
        docbeam.search("tide", output=shelf.output, filters=Filters(documents="tides"))
    with pytest.raises(UsageError, match="to local"):
        docbeam.search("tide", output=shelf.output, settings={"search.store": "qdrant"})


def test_a_hit_leads_to_its_neighbours_and_the_whole_document(index):
    hit = index.search("gravel").hits[0]
    before, after = index.section(hit, -1), index.section(hit, 1)
    assert (before.section_path, after.section_path, after.has_next) == (["Soil"], ["Harvest"], False)
    assert index.document(hit.document_id).text[after.start : after.end] == after.text
    with pytest.raises(UsageError, match="no such section"):
        index.section(after, 1)


@pytest.mark.parametrize("strategy", ["section", "fixed"])
def test_section_text_is_bounded_and_no_chunk_is_shown_twice(project, strategy):
    text = prose(5, paragraphs=30, sentences=2).replace(". ", ". Walrus ")
    project.write("long.txt", text)
    project.ingest(settings={"chunk.size": 200, "chunk.overlap": 40, "chunk.strategy": strategy})
    hits = docbeam.search(
        "walrus", 50, output=project.output, settings={"search.section_characters": 700}
    ).hits
    assert 200 < max(len(hit.section_content) for hit in hits) <= 700
    for hit in hits:
        assert text[hit.content_start :][: len(hit.section_content)].split() == hit.section_content.split()
        assert (
            sum(
                each.content_start <= hit.start and hit.end <= each.content_start + len(each.section_content)
                for each in hits
            )
            == 1
        )


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Staff may enter.", "STAFF  may\nenter!", True),
        ("출입할 수 있다", "출입 할 수있다.", True),
        ("Staff may enter.", "Staff may not enter.", False),
        ("Staff may enter.", "Staff must enter.", False),
        ("출입할 수 있다", "출입할 수 없다", False),
        (
            "the north gate is open, the south gate is shut",
            "the south gate is open, the north gate is shut",
            False,
        ),
        ("at -5 degrees", "at 5 degrees", False),
        ("1.5 and 2", "1 and 5.2", False),
        ("if x < y", "if x > y", False),
        ("☒ agreed", "☐ agreed", False),
        ("~~the fee~~", "the fee", False),
    ],
)
def test_only_passages_that_say_the_same_are_copies(first, second, same):
    shown = ShownPassages("", SearchSettings().near_duplicate)
    shown.add(Passage(f"{prose(1)} {first}"))
    assert (shown.find_original(Passage(f"{prose(1)} {second}")) == 0) == same


def test_a_contradiction_is_shown_beside_what_it_contradicts(project):
    for name, verb in {"a": "may", "copy": "may", "b": "may not"}.items():
        project.write(f"{name}.txt", f"Walrus keepers {verb} {prose(7, paragraphs=1, sentences=8)}")
    project.ingest()
    hits = docbeam.search("walrus", output=project.output).hits
    assert sorted(("may not" in hit.passage, len(hit.also_in)) for hit in hits) == [(False, 1), (True, 0)]


def test_a_hit_is_marked_while_the_newest_version_of_its_file_has_failed(project):
    def marks():
        [hit] = project.json("search", "walrus")["hits"]
        return hit["outdated"], "Outdated" in project.cli("search", "walrus").stdout

    project.write("a.txt", "Walrus facts.")
    project.ingest()
    project.write("a.txt", b"Walrus \xff")
    project.ingest()
    assert marks() == (True, True)
    with serving(project) as client:
        assert client.hits("walrus")[0]["outdated"]
    project.write("a.txt", "Walrus facts.")
    project.ingest()
    assert marks() == (False, False)


def test_an_empty_list_of_documents_matches_nothing(shelf, index):
    assert index.ask("tide", filters=Filters(documents=[])).hits == []
    with serving(shelf) as client:
        assert client.hits("tide", documents=None) and not client.hits("tide", documents=[])
        assert client.post("/ask", json={"question": "tide", "documents": []}).json()["hits"] == []
        assert client.get("/search?query=tide&documents=").json()["hits"] == []


def test_near_copies_are_folded_on_request_but_other_figures_and_other_matches_are_kept(project):
    body = f"Walrus report. {prose(7, paragraphs=1, sentences=8)}"
    for name, ending in {
        "a": "Cost 10.",
        "copy": "Cost 10.",
        "near": "Price 10.",
        "later": "Cost 25.",
    }.items():
        project.write(f"{name}.txt", f"{body} {ending}")
    project.ingest()
    search = partial(docbeam.search, output=project.output, settings={"search.near_duplicate": 0.9})
    found = search("walrus")
    assert ("later.txt" in names(found), sorted(len(hit.also_in) for hit in found.hits)) == (True, [0, 2])
    assert {"near.txt", "later.txt"} < set(names(search("walrus cost price")))


def test_vectors_find_what_keywords_miss_and_the_floor_cuts_the_rest(remote):
    for name, text in {
        "car": "자동차 수리",
        "doctor": "The doctor visits.",
        "soup": "Onion soup simmers.",
    }.items():
        remote.write(f"{name}.txt", text)
    remote.ingest()
    with docbeam.open_index(remote.output) as index:
        assert names(index.search("automobile")) == ["car.txt"]
        assert names(index.search("onion physician")) == ["soup.txt", "doctor.txt"]
        assert names(index.search("volcano")) == []
    assert len(docbeam.search("volcano", output=remote.output, settings={"search.min_score": 0}).hits) == 3


def test_question_words_are_not_matched_unless_they_are_all_there_is():
    assert keywords("What does WHO say about salt?").split() == ["WHO", "say", "salt?"]
    assert keywords("예산은 얼마인가요?").split() == ["예산은", "?"]
    assert keywords("who?") == "who?"
    assert keywords('누가 "who did it" 누가복음 어디에서').split() == ["who", "did", "it", "누가복음"]
    assert keywords("무엇이든물어보세요는 무엇입니까").split() == ["무엇이든물어보세요는"]


def test_an_excerpt_is_where_the_query_matches():
    shown = excerpt(f"{prose(1)} The walrus sleeps. {prose(2)}", "walrus", 200)
    assert (shown[0], shown[-1], "walrus" in shown, len(shown)) == ("…", "…", True, 202)


def test_long_contents_are_cut_around_the_star_and_repeated_titles_go_by_page():
    parts = [TocEntry(2, "Notes" if page % 50 == 0 else f"Part {page}", page, []) for page in range(1, 300)]
    lines = Contents([TocEntry(1, "Book", 1, parts)]).tree(["Book", "Notes"], 150).split("\n")
    assert (lines[:2], lines[-1], len(lines)) == (["|_ Book", "   …"], "…", 63)
    assert lines[lines.index("   |_ Notes ⭐") - 1] == "   |_ Part 149"
