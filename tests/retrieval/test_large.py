"""Long documents, many copies and broad filters: whole results, from work that is done once."""

import numpy as np
import pytest
from docx import Document
from hypothesis import given
from hypothesis import strategies as st

import docbeam
from docbeam import Filters
from docbeam.backends.catalog import lookup
from docbeam.retrieval.search import matching, ranking
from docbeam.retrieval.search.duplicates import Passage, ShownPassages
from tests.project import Project, prose


@pytest.mark.parametrize("crowd", ["one long document", "copies"])
def test_a_crowd_of_better_matches_does_not_hide_the_other_documents(remote, crowd):
    notes = [f" {number}" * (crowd != "copies") for number in range(120)]
    remote.write("crowd.md", "\n\n".join(f"## Walrus\n\nWalrus walrus{note}." for note in notes))
    remote.write("other.txt", "One walrus sleeps here.")
    remote.ingest()
    hits = docbeam.search("walrus", output=remote.output, one_per_document=crowd != "copies").hits
    assert [hit.source.rpartition("/")[2] for hit in hits] == ["crowd.md", "other.txt"]


@pytest.mark.parametrize("catalog", ["sqlite", "postgresql"])
def test_a_documents_layout_is_read_once_for_all_its_hits(
    tmp_path, tiny_model, catalog, request, monkeypatch
):
    if catalog == "postgresql":
        request.getfixturevalue("postgres")
    project, written = Project(tmp_path, tiny_model, {"catalog": catalog}), Document()
    for number in range(4):
        written.add_heading(f"Walrus {number}", 1)
        for cell, text in zip(written.add_table(1, 2).rows[0].cells, ["tusks", str(number)], strict=True):
            cell.text = text
    written.save(project.docs / "a.docx")
    project.ingest()
    reads, segments = [], lookup.segments
    monkeypatch.setattr(lookup, "segments", lambda *arguments: reads.append(1) or segments(*arguments))
    with docbeam.open_index(project.output) as index:
        hits = index.search("tusks").hits
        tables = {hit.section_metadata.section_title: hit.related_tables[0].table_data for hit in hits}
        assert (tables, reads) == ({f"Walrus {number}": f"tusks | {number}" for number in range(4)}, [1])
        assert index.section(min(hits, key=lambda hit: hit.start), 2).section_path == ["Walrus 2"]


def test_a_broad_filter_gives_what_a_narrow_one_would(remote, monkeypatch):
    for name, times in {"loud": 9, "soft": 1}.items():
        for part in range(3):
            sections = (
                f"## {at}\n\n{'Walrus ' * times}{prose(f'{name}{part}{at}', 1, 1)}" for at in range(110)
            )
            remote.write(f"{name}-{part}.md", "\n\n".join(sections))
    remote.ingest()
    with docbeam.open_index(remote.output) as index:

        def found():
            results = (
                index.search("walrus", 5, filters=Filters(source=f"/{name}-")) for name in ("loud", "soft")
            )
            return [[hit.source.rpartition("/")[2][:4] for hit in result.hits] for result in results]

        assert found() == [["loud"] * 5, ["soft"] * 5]
        monkeypatch.setattr(matching, "_MANY_DOCUMENTS", 2)
        assert found() == [["loud"] * 5, ["soft"] * 5]


def test_a_filter_takes_more_ids_than_a_statement_does(shelf, index):
    ids = (*map(str, range(300_000)), shelf.id_of("tides.pdf"))
    assert {hit.document_id for hit in index.search("tide", filters=Filters(ids)).hits} == {ids[-1]}


@given(st.lists(st.lists(st.sampled_from(["ka", "lo", "mi", "7"]), min_size=1, max_size=6), min_size=1))
def test_the_index_of_originals_agrees_with_comparing_each_pair(texts):
    *shown, new = (Passage(" ".join(words)) for words in texts)
    originals = ShownPassages("", 0.6)
    for wording in shown:
        originals.add(wording)
    alike = (
        at
        for at, old in enumerate(shown)
        if old.numbers == new.numbers
        and 2 * len(old.pairs & new.pairs) >= 0.6 * (len(old.pairs) + len(new.pairs))
    )
    assert originals.find_original(new) == next(alike, None)


def test_neighbours_come_from_the_best_candidates_and_only_lift():
    scores = np.r_[np.full(ranking._NEIGHBOURHOOD, 0.5), np.zeros(900)]
    scores[0] = 1
    lifted = ranking._lifted_by_neighbours(np.random.default_rng(0).normal(size=(len(scores), 64)), scores)
    assert (lifted[0], lifted.min()) == (1, 0.25)
