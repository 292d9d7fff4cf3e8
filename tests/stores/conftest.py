from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import pytest

from docbeam.backends.stores import open_store
from docbeam.schemas.settings import Settings
from tests.stores.stand_ins import KnnPlugin, QdrantApi, StandIn


class Backend(NamedTuple):
    store: str
    server: Any  # with `stop` and `start`; None for a folder


@pytest.fixture
def stand_in():
    with ExitStack() as running:

        def start(answer, **options):
            server = StandIn(answer, **options)
            running.callback(server.stop)
            return server

        yield start


@pytest.fixture
def backend(request, stand_in, monkeypatch):
    server = None
    match request.param:
        case "pgvector":
            server = request.getfixturevalue("postgres").server
        case "opensearch":
            server = request.getfixturevalue("opensearch")
        case "opensearch-knn":
            server = stand_in(KnnPlugin(request.getfixturevalue("opensearch").url))
            monkeypatch.setenv("DOCBEAM_OPENSEARCH_URL", server.url)
        case "qdrant-server":
            server = stand_in(QdrantApi())
            monkeypatch.setenv("DOCBEAM_QDRANT_URL", server.url)
    return Backend(request.param.partition("-")[0], server)


@pytest.fixture
def connect(tmp_path):
    """Opens a store by name, as another process would."""
    with ExitStack() as opened:
        yield lambda name: opened.enter_context(closing(open_store(name, Settings(), str(tmp_path))))


@pytest.fixture
def store(backend, connect):
    return connect(backend.store)
