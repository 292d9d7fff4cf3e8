"""Cloud Storage as a source and as the output, on the emulator."""

import io
import json
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pyarrow.parquet as pq
import pytest

import docbeam
from docbeam.backends.files import gcs as module
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import cleanup
from docbeam.pipeline.stored.export import export
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.errors import Unavailable, UsageError
from tests.stores.stand_ins import forward


@pytest.fixture
def proxy(gcs, stand_in, monkeypatch):
    server = stand_in(partial(forward, gcs.server.url))
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
    monkeypatch.setattr(module, "RETRY", module.RETRY.with_delay(initial=0.01, maximum=0.01))
    return server


def test_a_prefix_is_indexed_followed_and_pruned(project, gcs):
    awkward = "보고서 [1] 100%+#?.txt"
    for name in ("docs/a.txt", f"docs/deep/{awkward}", "docs/gone.md", "docs-old/b.txt", "docs/photo.gif"):
        gcs.write(name, f"All about {name}")
    report = project.ingest(f"{gcs.url}/docs")
    assert project.served() == {
        "a.txt": "All about docs/a.txt",
        awkward: f"All about docs/deep/{awkward}",
        "gone.md": "All about docs/gone.md",
    }
    assert report.passed_over == {".gif": 1}
    gcs.write("docs/a.txt", "Edited.")
    gcs.delete("docs/gone.md")
    counts = project.ingest(f"{gcs.url}/docs/", prune=True, yes=True).documents
    assert (counts.indexed, counts.unchanged, counts.removed) == (1, 1, 1)
    assert project.served()["a.txt"] == "Edited."


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("*.txt", "a"), ("*/*.txt", "b"), ("x/**/*.txt", "bc"), ("x/[bd].*", "bd"), ("", "abcd")],
)
def test_globs(gcs, pattern, names):
    for name in ("a.txt", "x/b.txt", "x/y/c.txt", "x/d.md"):
        gcs.write(name, "Text.")
    parsed = docbeam.parse(f"{gcs.url}/{pattern}")
    assert "".join(sorted(each.source.rpartition("/")[2][0] for each in parsed)) == names


@pytest.mark.parametrize("source", ["{}/nowhere", "{}/*.pdf", "{}-absent/docs", "{}-absent", "gs://"])
def test_a_source_that_names_nothing_is_refused(project, gcs, source):
    with pytest.raises(UsageError):
        project.ingest(source.format(gcs.url))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        (
            "list.jsonl",
            [
                '{"source": "blob", "id": "one", "content_type": "text/markdown", "team": "법무"}',
                '{"source": "BUCKET/absent.pdf"}',
            ],
        ),
        ("list.csv", ["source,id,content_type,team", "blob,one,text/markdown,법무", "BUCKET/absent.pdf,,,"]),
    ],
)
def test_a_manifest_in_a_bucket_with_a_missing_object(project, gcs, name, lines):
    gcs.write("set/blob", "# Walrus\n\nIt eats clams.")
    report = project.ingest(manifest=gcs.write(f"set/{name}", "\n".join(lines).replace("BUCKET", gcs.url)))
    assert [(each.source, each.code) for each in report.failures] == [
        (f"{gcs.url}/absent.pdf", "SOURCE_MISSING")
    ]
    with project.open() as workspace:
        hit = Searcher(workspace).search("clams").hits[0]
    assert (hit.document_id, hit.source) == ("one", f"{gcs.url}/set/blob")
    assert (hit.paper_metadata.extra, hit.section_metadata.section_title) == ({"team": "법무"}, "Walrus")


def test_a_passing_fault_is_retried_and_nothing_but_anonymous_requests_is_sent(project, gcs, proxy):
    gcs.write("docs/a.txt", "The old walrus.")
    upstream = proxy.answer
    proxy.answer = lambda request: (503, {}) if len(proxy.seen) % 2 else upstream(request)
    assert project.ingest(f"{gcs.url}/docs").documents.indexed == 1
    assert any("alt=media" in request.target for request in proxy.seen)
    assert not any("authorization" in request.headers for request in proxy.seen)


@pytest.mark.parametrize(("status", "said"), [(503, "cannot be reached"), (403, "denied access")])
def test_an_object_that_cannot_be_fetched_keeps_its_old_version(
    project, gcs, proxy, monkeypatch, status, said
):
    source = gcs.write("a.txt", "The old walrus.")
    project.ingest(source)
    gcs.write("a.txt", "The new heron.")
    upstream = proxy.answer
    proxy.answer = lambda request: (status, {}) if "alt=media" in request.target else upstream(request)
    monkeypatch.setattr(module, "RETRY", module.RETRY.with_timeout(0.05))
    [failure] = project.ingest(source, settings={"jobs.attempts": 1}).failures
    assert failure.code == "SOURCE_UNREADABLE" and said in failure.message and gcs.name not in failure.message
    assert project.served() == {"a.txt": "The old walrus."}
    proxy.answer = upstream
    assert project.ingest(source).documents.indexed == 1


def test_a_listing_follows_its_pages_and_one_cut_short_prunes_nothing(project, gcs, proxy, monkeypatch):
    for number in range(5):
        gcs.write(f"docs/{number}.txt", f"Text {number}.")
    upstream, last_page = proxy.answer, 9

    def in_twos(request):
        reply = upstream(request)
        if not request.path.endswith("/o"):
            return reply
        start = int(parse_qs(urlsplit(request.target).query).get("pageToken", [0])[0])
        items = sorted(reply.json()["items"], key=lambda item: item["name"])
        more = {"nextPageToken": str(start + 2)} if items[start + 2 :] else {}
        return (200, {"items": items[start : start + 2], **more}) if start <= last_page else (503, {})

    proxy.answer = in_twos
    assert project.ingest(f"{gcs.url}/docs").documents.indexed == 5
    last_page = 0
    monkeypatch.setattr(module, "RETRY", module.RETRY.with_timeout(0.05))
    with pytest.raises(Unavailable):
        project.ingest(f"{gcs.url}/docs", prune=True, yes=True)
    assert len(project.served()) == 5


def test_the_output_can_be_a_bucket(project, gcs, postgres):
    def files():
        return [name.rpartition("/")[2] for name in gcs.names("out/") if "documents/" in name]

    project.output = f"{gcs.url}/out"
    project.write("a.txt", "The old walrus.")
    gone = project.write("b.txt", "A passing crane.")
    with pytest.raises(UsageError, match="--catalog postgresql"):
        project.ingest()
    project.ingest(settings={"catalog": "postgresql", "stores": "pgvector"})
    assert json.loads(gcs.read("out/FINAL_REPORT.json"))["documents"]["indexed"] == 2
    assert len(files()) == 8

    project.write("a.txt", "The new heron.")
    gone.unlink()
    project.ingest(prune=True, yes=True)
    assert sorted(name.partition(".")[2] for name in files()) == [
        "done.json",
        "json",
        "json",
        "parquet",
        "removed.json",
    ]
    assert project.ingest(rebuild=True).promoted
    with Workspace.open(project.output) as workspace:
        assert cleanup.clean(workspace, keep=0).generations == [1]
        assert {name[:2] for name in files()} == {"g2"}
        assert Searcher(workspace).search("heron").hits[0].passage == "The new heron."
        gcs.write("export/chunks/part-00007.parquet", "from an earlier, larger export")
        assert export(workspace, f"{gcs.url}/export") == 1
    assert gcs.names("export/") == ["export/chunks/_SUCCESS", "export/chunks/part-00000.parquet"]
    table = pq.read_table(io.BytesIO(gcs.read("export/chunks/part-00000.parquet")))
    assert table["text"].to_pylist() == ["The new heron."]


def test_an_output_bucket_that_does_not_exist_is_named(project, gcs, postgres):
    project.output = f"{gcs.url}-absent/out"
    project.write("a.txt", "The old walrus.")
    done = project.cli("ingest", project.docs, "--catalog=postgresql", "--store=pgvector")
    said = "docbeam: No such bucket or object in Cloud Storage; check the name.\n"
    assert (done.returncode, done.stderr) == (1, said)
