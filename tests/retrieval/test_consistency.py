"""A reader sees the old document or the new: never a mix, and never neither."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import docbeam
from docbeam import Filters, UsageError
from docbeam.backends.stores.local import LocalIndex
from docbeam.schemas.index import Match, UnitKey
from tests.project import Project, prose


def version(number, author="Ada Kim"):
    parts = (f"## Part {part}\n\nWalrus edition{number}. {prose(f'{number} {part}', 1, 2)}" for part in "AB")
    return f"---\ntitle: Title edition{number}\nauthor: {author}\n---\n\n" + "\n\n".join(parts)


def editions(result):
    texts = [
        f"{hit.section_content} {hit.paper_metadata.title}" for hit in result.hits if "doc.md" in hit.source
    ]
    return {word.strip(".") for text in texts for word in text.split() if word.startswith("edition")}


@pytest.fixture
def filled(project):
    project.write("doc.md", version(0))
    project.write("other.txt", prose(99))
    project.ingest()
    return project


def after_the_store_answers(monkeypatch, action, times=1):
    search, left, busy = LocalIndex.vector_search, [times], []

    def late(*arguments):
        matches = search(*arguments)
        if left[0] and not busy:
            left[0] -= 1
            busy.append(True)  # the action may search too
            try:
                action()
            finally:
                busy.clear()
        return matches

    monkeypatch.setattr(LocalIndex, "vector_search", late)


@pytest.mark.parametrize(("times", "seen"), [(1, "edition1"), (100, "edition4")])
def test_a_document_replaced_during_a_query_is_found_however_often_that_happens(
    filled, monkeypatch, times, seen
):
    numbers = itertools.count(1)

    def replace():
        filled.write("doc.md", version(next(numbers)))
        filled.ingest()

    after_the_store_answers(monkeypatch, replace, times)
    found = docbeam.search("walrus", 2, output=filled.output)
    assert (editions(found), ["Walrus" in hit.passage for hit in found.hits]) == ({seen}, [True, True])


def test_a_document_removed_during_a_query_is_not_shown(filled, monkeypatch):
    after_the_store_answers(monkeypatch, lambda: docbeam.remove(filled.id_of("doc.md"), output=filled.output))
    assert editions(docbeam.search("walrus", output=filled.output)) == set()


def test_a_filter_holds_for_the_version_that_is_shown(filled, monkeypatch):
    search = LocalIndex.keyword_search

    def replaced_first(*arguments):
        filled.write("doc.md", version(1, author="Bo Lee"))
        filled.ingest()
        return search(*arguments)

    assert docbeam.search("walrus", output=filled.output, filters=Filters(author="Kim")).hits
    monkeypatch.setattr(LocalIndex, "keyword_search", replaced_first)
    assert docbeam.search("walrus", output=filled.output, filters=Filters(author="Kim")).hits == []


def test_uncommitted_units_are_neither_shown_nor_let_crowd_out_the_rest(filled, monkeypatch):
    staged = [Match(UnitKey(filled.id_of("doc.md"), 10**6, at), 99.0) for at in range(500)]
    for name in ("keyword_search", "vector_search"):

        def crowded(index, generation, query, limit, *among, search=getattr(LocalIndex, name)):  # noqa: B008
            return (staged + search(index, generation, query, limit, *among))[:limit]

        monkeypatch.setattr(LocalIndex, name, crowded)
    assert editions(docbeam.search("walrus", output=filled.output)) == {"edition0"}


def test_a_query_outlives_promotion_to_another_model_and_the_drop_of_its_generation(
    filled, other_model, monkeypatch
):
    def move():
        filled.write("doc.md", version(1))
        filled.ingest(rebuild=True, settings={"embed.model": str(other_model)})
        assert filled.cli("index", "drop", "1").returncode == 0

    with docbeam.open_index(filled.output, settings=filled.settings) as index:
        old = index.search("walrus").hits[0]
        after_the_store_answers(monkeypatch, move)
        assert editions(index.search("walrus")) == {"edition1"}
        with pytest.raises(UsageError, match="has changed"):
            index.section(old)


@pytest.mark.parametrize("store", ["local", "pgvector"])
def test_eight_readers_during_rewrites_and_a_rebuild_always_see_one_whole_version(
    tmp_path, tiny_model, store, request
):
    settings = {"stores": store}
    if store == "pgvector":
        request.getfixturevalue("postgres")
        settings["catalog"] = "postgresql"
    project, done = Project(tmp_path, tiny_model, settings), []
    project.write("doc.md", version(0))
    project.ingest()

    def read(index):
        seen = []
        while not done:
            seen.append(editions(index.search("walrus", filters=Filters(author="Kim"))))
            time.sleep(0.1)  # leaves the writer some of the interpreter
        return seen

    with docbeam.open_index(project.output) as index, ThreadPoolExecutor(8) as threads:
        readers = [threads.submit(read, index) for _ in range(8)]
        try:
            for number in range(1, 5):
                project.write("doc.md", version(number))
                project.ingest(rebuild=number == 3)
        finally:
            done.append(True)
        assert {len(seen) for reader in readers for seen in reader.result()} == {1}
        assert editions(index.search("walrus")) == {"edition4"}
