"""What is particular to Qdrant: its folder, and what it asks of a server."""

import subprocess
import sys
from contextlib import closing

import pytest
from qdrant_client import QdrantClient

from docbeam.backends.stores import open_store
from docbeam.backends.stores.qdrant.clients import Server
from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError
from docbeam.schemas.settings import QdrantSettings, Settings
from tests.stores.samples import created, found
from tests.stores.stand_ins import QdrantApi

_HOLD = """
import sys
from docbeam.backends.stores import open_store
from docbeam.backends.stores.qdrant.clients import Server
from docbeam.schemas.settings import Settings
store = open_store("qdrant", Settings(), sys.argv[1])
store.check(8)
print(flush=True)
sys.stdin.read()
store.close()
"""


def test_its_own_client_reads_the_folder_through_the_alias(project):
    project.write("a.txt", "The old walrus.")
    project.ingest(settings={"stores": "qdrant", "qdrant.path": str(project.folder / "vectors")})
    assert found(project, "walrus") == ["The old walrus."]
    with closing(QdrantClient(path=str(project.folder / "vectors"))) as client:
        points, _ = client.scroll("docbeam-current", with_vectors=True)
    [chunk] = [point for point in points if point.payload["kind"] == "chunk"]
    assert (chunk.payload["document_id"], chunk.payload["text"]) == (
        project.id_of("a.txt"),
        "The old walrus.",
    )
    assert (len(chunk.vector["dense"]), len(chunk.vector["sparse"].indices)) == (
        32,
        5,
    )  # old, walrus, their pair, txt, and the language


def test_a_folder_that_another_process_holds_is_waited_for_but_not_for_ever(tmp_path, connect):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-Pc", _HOLD, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        hasty = open_store("qdrant", Settings(qdrant=QdrantSettings(wait_seconds=0)), str(tmp_path))
        with pytest.raises(Unavailable, match="Another process"):
            hasty.check(8)
        holder.stdin.close()
        store = connect("qdrant")
        assert store.count(created(store)) == 0


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
def test_a_server_gets_the_key_and_payload_indexes(stand_in, connect, monkeypatch):
    api = QdrantApi()
    server = stand_in(lambda request: api(request) if request.headers.get("api-key") == "k3y" else (401, {}))
    monkeypatch.setenv("DOCBEAM_QDRANT_URL", server.url)
    with pytest.raises(DocbeamError, match="DOCBEAM_QDRANT_API_KEY"):
        connect("qdrant").check(8)
    monkeypatch.setenv("DOCBEAM_QDRANT_API_KEY", "k3y")
    created(connect("qdrant"))
    assert api.indexed == {"document_id", "token", "tags"}


def test_the_folder_cannot_be_in_a_bucket():
    with pytest.raises(UsageError, match="DOCBEAM_QDRANT_URL"):
        open_store("qdrant", Settings(), "gs://bucket/out")


@pytest.mark.parametrize(
    ("url", "port"), [("https://127.0.0.1", 443), ("http://127.0.0.1", 6333), ("https://127.0.0.1:9", 9)]
)
def test_a_url_without_a_port_gets_its_schemes(monkeypatch, url, port):
    monkeypatch.setenv("DOCBEAM_QDRANT_URL", url)
    with closing(Server()) as server, server.use() as client:
        assert client._client.rest_uri.endswith(f":{port}")
