"""Filters mean the same on every store and catalog, and the stores apply them themselves."""

import pytest
import requests

import docbeam
from docbeam.backends import own_metadata
from docbeam.backends.catalog import outdated_rows, sources
from docbeam.backends.row_updates import update_rows
from docbeam.retrieval.search import matching
from docbeam.schemas.errors import Unavailable
from tests.memory_store import MemoryStore
from tests.stores.samples import on

HOSTILE = "x'); DROP TABLE jobs; -- %s {b} \\ \"*"
METADATA = {
    "a": {"Team": "legal", "groups": ["hr", "sales"], "amount": "1,200", "date": "2024. 3. 1."},
    "b": {"team": "legal", "groups": ["sales"], "amount": 90.5, "date": "2023/12/31 23:59"},
    "c": {"team": "영업", "groups": [], "amount": -3, "date": "2024-03-01T09:00:00Z", "open": True},
    "d": {
        HOSTILE: HOSTILE,
        "": 1,
        "a..b": {".": 2},
        "amount": "n/a",
        "long": "가" * 15_000,
        "big": 2**70 + 1,
    },
    "e": {f"key {number}": number for number in range(1100)},
}
EXPECTED = {
    ("team=legal",): "ab",
    ("team=legal", "TEAM=영업"): "abc",
    ("team!=legal",): "c",
    ("team=legal", "groups=hr"): "a",
    ("groups=sales",): "ab",
    ("groups!=hr",): "bc",
    ("amount=1200",): "a",
    ("amount>90.5",): "a",
    ("amount>=-3", "amount<1,000"): "bc",
    ("date>=2024",): "ac",
    ("date<=2023-12-31",): "b",
    ("date=2024/03/01",): "ac",
    ("date>2024-03-01",): "",
    ("open=TRUE",): "c",
    (f"{HOSTILE}={HOSTILE}",): "d",
    (f"long={'가' * 15_000}",): "d",
    (f"big>{2**70}",): "d",
    ("key 1099>=1099",): "e",
    ("doc.language=ko",): "c",
    ("doc.format=txt", "groups=hr"): "a",
}


def rows(project, metadata=METADATA, crowd=0):
    """The crowd matches the query better than any document with metadata."""
    texts = {name: f"Note {name} mentions a walrus, among many other things." for name in metadata}
    texts["c"] = "바다코끼리 walrus 이야기를 적은 문서입니다."
    own = [{"id": name, "text": texts[name], "metadata": each} for name, each in metadata.items()]
    return project.manifest(
        *own, *({"id": f"crowd{at}", "text": f"Walrus walrus {at}."} for at in range(crowd))
    )


def found(index, *where):
    hits = index.search("walrus", filters=docbeam.Filters(where=list(where))).hits
    return "".join(sorted(hit.document_id for hit in hits))


@on("local", "pgvector", "opensearch", "opensearch-knn", "qdrant", "qdrant-server")
def test_every_store_applies_every_condition(project, backend, monkeypatch):
    project.settings |= {"stores": backend.store, "artifacts": "assets"}
    if backend.store == "pgvector":
        project.settings["catalog"] = "postgresql"
    assert not project.ingest(manifest=rows(project, crowd=90)).failures
    given, ask_store = [], matching._matches

    def watched(index, generation, limit, among, *more):
        matches = ask_store(index, generation, limit, among, *more)
        given.append((among, "".join(sorted(matching.matched_documents([matches])))))
        return matches

    monkeypatch.setattr(matching, "_matches", watched)
    with docbeam.open_index(project.output) as index:
        for where, expected in EXPECTED.items():
            assert (found(index, *where), given) == (expected, [(None, expected)]), where
            given.clear()
        own_metadata.change(index.workspace, "a", {"team": "it", "amount": None}, merge=True)
        assert [found(index, each) for each in ("team=legal", "team=it", "amount>0")] == ["b", "a", "b"]
        assert given == [(None, "b"), (None, "a"), (None, "b")]
        counts = index.value_counts("Groups", where=["date>=2023"])
        assert [(each.value, each.documents) for each in counts] == [("sales", 2), ("hr", 1)]
    project.assert_stores_match_catalog()


@on("pgvector")
def test_a_change_holds_from_its_commit_while_the_store_lags(project, backend):
    project.settings["stores"] = backend.store
    project.ingest(manifest=rows(project))
    with docbeam.open_index(project.output) as index:
        with index.workspace.catalog.writing() as db:
            sources.set_metadata(db, {"a": {"team": "it"}})
        assert (found(index, "team=legal"), found(index, "team=it")) == ("b", "a")
        assert [update_rows(index.workspace, index.workspace.serving()) for _ in range(2)] == [1, 0]
        assert (found(index, "team=legal"), found(index, "team=it")) == ("b", "a")


def test_a_change_that_commits_during_a_search_bars_the_document(project, monkeypatch):
    project.ingest(manifest=rows(project))
    ask_store = matching._matches

    def then_change(*arguments):
        matches = ask_store(*arguments)
        with index.workspace.catalog.writing() as db:
            sources.set_metadata(db, {"a": {"team": "it"}})
        return matches

    monkeypatch.setattr(matching, "_matches", then_change)
    with docbeam.open_index(project.output) as index:
        assert found(index, "team=legal") == "b"


@pytest.fixture
def memory(project, monkeypatch):
    project.settings["stores"] = "pgvector"
    return MemoryStore().install(monkeypatch)


def teams(store):
    return {
        (unit.key.document_id, unit.document.metadata.get("team"))
        for own in store.units.values()
        for unit in own.values()
    }


def test_rows_follow_a_manifest_and_catch_up_after_an_outage(project, memory):
    project.ingest(manifest=rows(project, {"a": {"team": "old"}}))
    assert project.ingest(manifest=rows(project, {"a": {"team": "new"}})).embedded == 0
    assert teams(memory) == {("a", "new")}
    memory.down = True
    assert docbeam.set_metadata("a", {"team": "newest"}, output=project.output) == {"team": "newest"}
    with project.open() as workspace:
        with pytest.raises(Unavailable):
            update_rows(workspace, workspace.serving())
        memory.down = False
        assert not outdated_rows.are_current(workspace.catalog, workspace.serving().id)
    project.write("other.txt", "Any ingest will do.")
    project.ingest()
    assert ("a", "newest") in teams(memory)


@pytest.mark.parametrize("meanwhile", ["changed", "removed"])
def test_rows_that_land_late_are_put_right(project, memory, monkeypatch, meanwhile):
    project.ingest(manifest=rows(project, {"a": {"team": "old"}}))
    write = memory.write

    def late(*arguments):
        monkeypatch.setattr(memory, "write", write)
        if meanwhile == "changed":
            docbeam.set_metadata("a", {"team": "newest"}, output=project.output)
        else:
            docbeam.remove("a", output=project.output)
        write(*arguments)

    monkeypatch.setattr(memory, "write", late)
    docbeam.set_metadata("a", {"team": "new"}, output=project.output)
    assert teams(memory) == ({("a", "newest")} if meanwhile == "changed" else set())


def test_a_change_between_claim_and_commit_reaches_the_rows(project, memory, monkeypatch):
    project.ingest(
        manifest=project.manifest({"source": str(project.write("a.txt", "One.")), "id": "a", "team": "old"})
    )
    write = memory.write

    def after_a_change(*arguments):
        monkeypatch.setattr(memory, "write", write)
        docbeam.set_metadata("a", {"team": "new"}, output=project.output)
        write(*arguments)

    monkeypatch.setattr(memory, "write", after_a_change)
    project.write("a.txt", "Two.")
    project.ingest()
    assert teams(memory) == {("a", "new")}


def test_an_outside_client_reads_pgvector_and_opensearch(remote, postgres, opensearch):
    remote.write("cars.md", "## Care\n\n### Washing\n\nWash the car weekly.")
    remote.write("other.md", "The car of another team.")
    listed = {"docs/cars.md": {"team": "fleet", "seats": 5}, "docs/other.md": {"team": "it"}}
    remote.settings["stores"] = ["pgvector", "opensearch"]
    remote.ingest(manifest=remote.manifest(*({"source": name, **own} for name, own in listed.items())))
    with docbeam.open_index(remote.output) as index:
        vector = index.embed_query("wash automobile")
    expected = [str(remote.docs / "cars.md"), "cars.md", ["Care", "Washing"], listed["docs/cars.md"]]
    fields = ["source", "title", "section_path", "metadata"]

    query = f"""SELECT {", ".join(fields)} FROM "docbeam-current" WHERE kind = 'chunk' AND metadata @> %s
        ORDER BY embedding <=> %s::vector LIMIT 1"""
    assert postgres.execute(query, ['{"team": "fleet"}', vector]) == [tuple(expected)]

    wanted = {"must": {"match": {"text": "car"}}, "filter": {"term": {"tags": "team=fleet"}}}
    reply = requests.post(f"{opensearch.url}/docbeam-current/_search", json={"query": {"bool": wanted}})
    assert [[hit["_source"][name] for name in fields] for hit in reply.json()["hits"]["hits"]] == [expected]
