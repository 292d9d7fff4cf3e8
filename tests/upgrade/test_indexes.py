"""Indexes that the last release built open whole, and carry on, with this checkout."""

import json
import os
import shutil
from urllib.parse import quote

import psycopg
import pytest
import requests

from tests.upgrade.versions import has_newer_step

NEWS = "한국전자통신연구원은 대전에서 새 반도체를 개발했다. 삼성전자는 한국전자통신연구원과 협약을 맺었다."
UPLOAD = "Narwhal tusks are teeth, and they grow in a spiral."
# Each query has words of one document alone, since the test models' vectors mean nothing.
QUERIES = {
    "tyre pressure on cobbles": "bicycle-tyres.pdf",
    "도서관 대출 연장": "도서관-이용-안내.txt",
    "한국전자통신연구원 반도체": "news.txt",
    "narwhal tusks spiral": "narwhal.txt",
}


@pytest.fixture(params=["embedded", "servers"])
def stores(request, released):
    """The names of the stores, which a profile in the folder asks for."""
    catalog, names = "sqlite", ["local"]
    if request.param == "servers":
        request.getfixturevalue("postgres")
        request.getfixturevalue("opensearch")
        catalog, names = "postgresql", ["pgvector", "opensearch"]
    (released.folder / "stores.toml").write_text(f'catalog = "{catalog}"\nstores = {json.dumps(names)}\n')
    return names


def test_a_released_index_carries_on(
    released, current, stores, tiny_model, other_model, tiny_tagger, monkeypatch, tmp_path
):
    first_chunks = build_two_generations(released, tiny_model, other_model, tiny_tagger)
    with released.serving() as client:
        assert client.upload("narwhal.txt", UPLOAD, id="notes/narwhal")["state"] == "done"
        replies = read_over_http(client)
    printed, chunks = read_on_command_line(released), released.exported_chunks()
    assert replies["/documents/news/graph"]["triples"]
    assert replies["/documents/news"]["extra"] == {"groups": ["hr"], "pages": 3}
    assert [each["state"] for each in printed["index list"]["generations"]] == ["retired", "serving"]

    # As on a new worker: models that are converted anew must still count as the index's own.
    monkeypatch.setenv("DOCBEAM_CACHE", str(tmp_path / "new-cache"))
    with current.serving() as client:
        assert_contains(read_over_http(client), replies)
    assert_contains(read_on_command_line(current), printed)
    assert_contains(current.exported_chunks(), chunks)
    assert_stores_answer(current, stores)
    assert_rows_are_migrated(current, stores)

    chunks = assert_ingest_redoes_only_what_is_newer(current, chunks)
    assert_stores_answer(current, stores)
    assert_edits_are_indexed(current, other_model)
    assert_rollback_restores(current, stores, first_chunks, tiny_model)


def test_a_released_index_keeps_to_its_formats_and_its_tool_folders_until_told(released, current, tiny_model):
    docs = released.folder / "docs"
    (docs / "node_modules").mkdir(parents=True)
    (docs / "node_modules/old.md").write_text("Old.")
    (docs / "page.html").write_text("<p>Tides.</p>")
    released.json("ingest", "docs", f"--set=embed.model={tiny_model}")
    (docs / "node_modules/new.md").write_text("New.")
    said = current.run("-m", "docbeam", "ingest", "docs", "--prune")
    assert "1 .html" in said and "--set listing.formats=all" in said
    assert [each["source"] for each in current.json("status", "--documents")["listing"]] == [
        f"{docs}/node_modules/old.md"
    ]
    assert current.json("ingest", "docs", "--set=listing.formats=all")["documents"]["indexed"] == 1


def build_two_generations(released, first_model, second_model, tagger):
    """Returns the chunks of the first generation."""
    folder = released.folder
    (folder / "news.txt").write_text(NEWS)
    (folder / "samples/empty.txt").touch()
    row = {"source": "news.txt", "id": "news", "groups": ["hr"], "pages": 3}
    (folder / "manifest.jsonl").write_text(json.dumps(row))
    settings = [f"--set=embed.model={first_model}", f"--set=knowledge.model={tagger}"]
    report = ingest(released, "--profile=stores.toml", "--knowledge", *settings)
    assert (report["documents"]["indexed"], report["documents"]["failed"]) == (6, 1)
    first_chunks = released.exported_chunks()
    assert ingest(released, "--rebuild", f"--set=embed.model={second_model}")["promoted"]
    return first_chunks


def ingest(docbeam, *arguments):
    """The empty file fails, which is news to some of the runs."""
    return docbeam.json("ingest", "samples", "--manifest=manifest.jsonl", *arguments, statuses=(0, 3))


def read_over_http(client):
    """All that the API tells of the index, by the request that gave it."""
    listing = client.get("/documents").json()["documents"]
    paths = ["/status", "/documents", "/jobs", "/entities?name=한국전자통신연구원"]
    for document in listing:
        path = f"/documents/{quote(document['document_id'], safe='')}"
        paths += [path, f"{path}/graph", f"{path}/section?chunk_index=0"] if document["searchable"] else []
    replies = {}
    for path in paths:
        reply = client.get(path)
        assert reply.ok, (path, reply.text)
        replies[path] = reply.json()
    for query, name in QUERIES.items():
        hit = client.hits(query)[0]
        assert hit["source"] == name
        pictures = [image["image_path"] for image in hit["related_images"]]
        pictures += [table["table_image"] for table in hit["related_tables"] if table["table_image"]]
        replies[query] = {key: hit[key] for key in ("document_id", "token")}
        replies |= {link: client.get(link).content for link in pictures if name.endswith(".pdf")}
    # One chunk, so that no change of ranking can choose another.
    [hit] = client.hits("반도체", documents=["news"])
    replies["hit"] = {key: value for key, value in hit.items() if key != "relevance_score"}
    return replies


def read_on_command_line(docbeam):
    commands = ["status --documents", "index list", "show samples/bicycle-tyres.pdf", "graph news"]
    return {command: docbeam.json(*command.split()) for command in commands}


def assert_contains(actual, expected, place="$"):
    """Equal, except that objects may have gained keys."""
    if isinstance(expected, dict):
        assert expected.keys() <= actual.keys(), place
        for key, value in expected.items():
            assert_contains(actual[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), place
        for number, value in enumerate(expected):
            assert_contains(actual[number], value, f"{place}[{number}]")
    else:
        assert actual == expected, place


def assert_stores_answer(docbeam, stores):
    code = """if True:
        import docbeam, json, pathlib, sys
        with docbeam.open_index("docbeam-out", settings={"search.store": sys.argv[1]}) as index:
            results = [index.search(query) for query in sys.argv[2:]]
            narrow = docbeam.Filters(where=["groups=hr", "pages>2", "doc.language=ko"])
            results.append(index.search("반도체 cobbles", filters=narrow))
            assert {hit.document_id for hit in results[-1].hits} == {"news"}
        print(json.dumps([[pathlib.Path(each.hits[0].source).name, each.skipped] for each in results]))
    """
    for store in stores:
        found = json.loads(docbeam.run("-c", code, store, *QUERIES))
        assert found == [[name, []] for name in (*QUERIES.values(), "news.txt")], store


def assert_rows_are_migrated(current, stores):
    """From the catalog alone: the sources are out of reach meanwhile."""
    (current.folder / "samples").rename(current.folder / "away")
    assert [current.json("index", "sync")["synced"] for _ in range(2)] == [0 if stores == ["local"] else 7, 0]
    (current.folder / "away").rename(current.folder / "samples")
    if stores != ["local"]:
        own = {"groups": ["hr"], "pages": 3}
        query = """SELECT DISTINCT title, metadata FROM "docbeam-current" WHERE document_id = 'news'"""
        with psycopg.connect(os.environ["DOCBEAM_DSN"]) as database:
            assert [metadata for title, metadata in database.execute(query) if title] == [own]
        wanted = {"bool": {"filter": [{"term": {"tags": "groups=hr"}}, {"term": {"terms": "txt"}}]}}
        url = f"{os.environ['DOCBEAM_OPENSEARCH_URL']}/docbeam-current/_search"
        [row] = requests.post(url, json={"query": wanted}).json()["hits"][
            "hits"
        ]  # the one with the file's name
        assert (row["_source"]["metadata"], row["_source"]["source"]) == (
            own,
            str(current.folder / "news.txt"),
        )


def assert_ingest_redoes_only_what_is_newer(current, before):
    """Returns the chunks after that ingest."""
    listed = {row["source"] for row in before if row["document_id"] != "notes/narwhal"}
    outdated = {source for source in listed if has_newer_step(source)}
    report = ingest(current)
    after = current.exported_chunks()
    assert not report["errors"] and [each["code"] for each in report["failures"]] == ["EMPTY_DOCUMENT"]
    assert report["documents"]["indexed"] <= len(outdated)
    assert_contains(*([row for row in rows if row["source"] not in outdated] for rows in (after, before)))
    if not outdated:
        assert (report["embedded"], report["stage_seconds"]["parse"], report["segments"]) == (0, 0, 0)

    vectors = {(row["context"], row["text"]): row["embedding"] for row in before}
    changed = [row for row in after if (row["context"], row["text"]) not in vectors]
    assert all(vectors.get((row["context"], row["text"])) in (None, row["embedding"]) for row in after)
    # Beside its chunks, a document has units made of its metadata and its graph, which may change too.
    serving = current.json("index", "list")["generations"][-1]
    other_units = serving["units"] - serving["chunks"] if outdated else 0
    assert report["embedded"] <= len(changed) + other_units
    return after


def assert_edits_are_indexed(current, model):
    samples = current.folder / "samples"
    (samples / "walrus.txt").write_text("Walrus whiskers feel for clams.")
    shutil.move(samples / "sourdough-trials.md", current.folder)
    report = ingest(current, "--prune")
    assert (report["documents"]["indexed"], report["documents"]["removed"]) == (1, 1)
    config = json.loads((current.folder / "docbeam-out/run_config.json").read_text())
    assert config["settings"]["embed"]["model"] == str(model)
    assert current.json("search", "walrus whiskers")["hits"][0]["source"].endswith("walrus.txt")
    assert current.json("show", "news")["extra"] == {"groups": ["hr"], "pages": 3}


def assert_rollback_restores(current, stores, first_chunks, model):
    """The first generation serves again with its own vectors, and has caught up with what came since."""
    assert current.json("index", "rollback")["generation"] == 1
    assert current.json("status")["index"]["model"] == str(model)
    chunks = current.exported_chunks()
    names = {row["source"].rpartition("/")[2] for row in chunks}
    assert {"walrus.txt", "narwhal.txt"} <= names and "sourdough-trials.md" not in names
    vectors = {(row["context"], row["text"]): row["embedding"] for row in first_chunks}
    kept = [row for row in chunks if (row["context"], row["text"]) in vectors]
    assert kept and all(row["embedding"] == vectors[row["context"], row["text"]] for row in kept)
    assert_stores_answer(current, stores)
