"""What holds for every store, the embedded index included, through a real ingest."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import docbeam
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import cleanup, promotion
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.errors import Unavailable
from docbeam.transforms.commit import committer
from tests.project import prose
from tests.steps import prepare, start_worker
from tests.stores.samples import found, held, on

every_store = on("local", "pgvector", "opensearch", "qdrant")


@pytest.fixture
def filled(project, backend):
    project.settings |= {"stores": backend.store, "chunk.size": 300}
    project.write("a.txt", f"{prose(1, 6)}\n\nThe old walrus.")
    project.write("b.txt", f"{prose(2)}\n\n한국은행이 금리를 동결했다.")
    assert project.ingest().documents.indexed == 2
    return project


@every_store
def test_the_longest_query_for_the_most_hits_among_many_documents(filled):
    query = "walrus 금리를 " + "".join(chr(0xAC00 + number) for number in range(4000))
    ids = (filled.id_of("a.txt"), filled.id_of("b.txt"), *map(str, range(70_000)))
    result = docbeam.search(
        query, 1000, output=filled.output, filters=docbeam.Filters(ids), settings={"search.min_score": 0}
    )
    shown = " ".join(hit.section_content for hit in result.hits)
    assert ("walrus" in shown, "금리" in shown, len(result.skipped)) == (True, True, 1)


def keys_of(project, name):
    [keys] = held(project).values()
    wanted = project.id_of(name)
    return [key for key in keys if key.document_id == wanted]


@every_store
def test_a_shrinking_document_leaves_nothing_stale_and_others_untouched(filled):
    before, other = keys_of(filled, "a.txt"), keys_of(filled, "b.txt")
    filled.write("a.txt", "The new heron.")
    filled.ingest()
    after = keys_of(filled, "a.txt")
    assert 0 < len(after) < len(before) and not set(after) & set(before)
    assert keys_of(filled, "b.txt") == other
    assert found(filled, "heron")[0] == "The new heron."
    assert "금리를" in found(filled, "금리 동결")[0]
    assert not any("walrus" in text for text in found(filled, "walrus"))
    docbeam.remove(filled.id_of("a.txt"), output=filled.output)
    assert list(held(filled).values()) == [other]


@every_store
def test_a_repeated_write_adds_nothing(filled):
    with filled.open() as workspace:
        worker = start_worker(workspace)
        chunk_set = prepare(worker, filled.write("a.txt", prose(3)))
        worker.committer.commit([chunk_set])
        once = held(filled)
        assert [each.status for each in worker.committer.commit([chunk_set] * 2)] == ["indexed"] * 2
    assert filled.ingest().documents.unchanged == 2
    assert held(filled) == once
    filled.assert_stores_match_catalog()


@every_store
def test_a_stale_attempt_changes_no_result_and_leaves_nothing(filled):
    with filled.open() as workspace:
        worker = start_worker(workspace)
        stale = prepare(worker, filled.write("a.txt", f"The stale stoat.\n\n{prose(3)}"))
        worker.committer.commit([prepare(worker, filled.write("a.txt", "The new heron."))])
        before = held(filled), found(filled, "stoat heron")
        assert worker.committer.commit([stale])[0].status == "superseded"
    assert (held(filled), found(filled, "stoat heron")) == before
    filled.assert_stores_match_catalog()


@on("pgvector", "opensearch", "qdrant-server")
def test_a_server_stopped_in_mid_run_loses_nothing(filled, backend, monkeypatch):
    """The first run gives up on it. A second writer finds it gone too, and waits until it is back."""
    filled.write("a.txt", "The new heron.")
    real = committer.search_units
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="Nothing is lost"):
        patch.setattr(committer, "search_units", lambda chunk_set: backend.server.stop() or real(chunk_set))
        filled.ingest(settings={"jobs.outage_seconds": 0})

    with filled.open() as workspace, ThreadPoolExecutor() as threads:
        worker = start_worker(workspace)
        chunk_set = prepare(worker, filled.write("c.txt", "The added crane."))
        committing = threads.submit(worker.committer.commit, [chunk_set])
        with pytest.raises(TimeoutError):
            committing.result(1.5)
        backend.server.start()
        assert committing.result()[0].status == "indexed"
    assert "The old walrus." in found(filled, "walrus")[0]
    assert filled.ingest().documents.indexed == 1
    assert [found(filled, word)[0] for word in ("heron", "crane")] == ["The new heron.", "The added crane."]
    filled.assert_stores_match_catalog()


@contextmanager
def asking(workspace, query):
    """Searches without pause. Gives the list of first hits, and a way to wait for the next."""
    searcher, answers, answered, done = Searcher(workspace), [], threading.Event(), threading.Event()

    def ask():
        while not done.wait(0.01):
            answers.append(searcher.search(query, 1).hits[0].passage)
            answered.set()

    def wait_for_one():
        answered.clear()
        assert answered.wait(60), asker.exception(0)

    with ThreadPoolExecutor() as threads:
        asker = threads.submit(ask)
        try:
            yield answers, wait_for_one
        finally:
            done.set()
        asker.result()


@every_store
def test_promotion_and_rollback_drop_no_query(filled, other_model):
    def aliases():
        serving = workspace.serving()
        targets = {
            each.alias_target(serving.alias) for each in workspace.server_stores(serving.settings).values()
        }
        assert targets <= {serving.name}
        return serving.id

    with filled.open() as workspace, asking(workspace, "walrus") as (answers, wait_for_one):
        wait_for_one()
        assert filled.ingest(rebuild=True, settings={"embed.model": str(other_model)}).promoted
        assert aliases() == 2
        wait_for_one()
        promotion.rollback(workspace)
        assert aliases() == 1
        wait_for_one()
        dropped = cleanup.drop(workspace, 2)
        wait_for_one()
        assert not any(store.count(dropped) for store in workspace.server_stores(dropped.settings).values())
    assert len(answers) >= 4 and all("The old walrus." in answer for answer in answers)
    filled.assert_stores_match_catalog()


@pytest.mark.parametrize("catalog", ["sqlite", "postgresql"])
def test_stores_are_added_without_embedding_and_all_answer_alike(project, postgres, opensearch, catalog):
    project.settings["catalog"] = catalog
    for number, word in enumerate(["walrus", "heron", "기준금리"]):
        project.write(f"{number}.txt", f"{prose(number)} {word}")
    project.ingest()
    stores = ["local", "pgvector", "opensearch", "qdrant"]
    report = project.ingest(settings={"stores": stores})
    assert (report.promoted, report.embedded) == (True, 0)
    project.write("0.txt", "The new stoat.")
    (project.docs / "1.txt").unlink()
    project.ingest(prune=True, yes=True)
    keys = held(project)
    assert keys == dict.fromkeys(stores, keys["local"])
    for name in stores:
        with Workspace.open(project.output, Choices(overrides={"search.store": name})) as workspace:
            firsts = [Searcher(workspace).search(query).hits[0].source for query in ("stoats", "금리")]
        assert firsts == [str(project.docs / "0.txt"), str(project.docs / "2.txt")]
