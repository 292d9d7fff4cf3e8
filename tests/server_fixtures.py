"""Real servers for tests. Each starts when first asked for, and a test may stop and start it."""

import os
import uuid

import pytest
import requests
from google.auth.credentials import AnonymousCredentials
from google.cloud import storage

from tests import servers


def _running(server):
    try:
        server.require()
    except servers.Missing as reason:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(reason))
    with server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    yield from _running(servers.Postgres())


@pytest.fixture(scope="session")
def opensearch_server():
    yield from _running(servers.OpenSearch())


@pytest.fixture(scope="session")
def gcs_server():
    yield from _running(servers.CloudStorage())


class Database:
    def __init__(self, server, name):
        self.server, self.name, self.dsn = server, name, server.dsn(name)

    def execute(self, statement, parameters=None):
        return self.server.execute(statement, parameters, self.name)


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """A fresh database, which DOCBEAM_DSN names."""
    database = Database(postgres_server, f"test_{uuid.uuid4().hex[:12]}")
    postgres_server.execute(f"CREATE DATABASE {database.name}")
    monkeypatch.setenv("DOCBEAM_DSN", database.dsn)
    yield database
    postgres_server.start()
    postgres_server.execute(f"DROP DATABASE {database.name} WITH (FORCE)")


@pytest.fixture
def pgbouncer(postgres, monkeypatch):
    """The fresh database again, which DOCBEAM_DSN now names through the pooler."""
    for pooler in _running(servers.PgBouncer(postgres.server)):
        monkeypatch.setenv("DOCBEAM_DSN", pooler.dsn(postgres.name))
        yield pooler


@pytest.fixture
def opensearch(opensearch_server, monkeypatch):
    """The server with no index, which DOCBEAM_OPENSEARCH_URL names."""
    monkeypatch.setenv("DOCBEAM_OPENSEARCH_URL", opensearch_server.url)
    yield opensearch_server
    opensearch_server.start()
    requests.delete(f"{opensearch_server.url}/_all").raise_for_status()


class Bucket:
    def __init__(self, server, name):
        self.server, self.name, self.url = server, name, f"gs://{name}"
        self._bucket = storage.Client(project="test", credentials=AnonymousCredentials()).bucket(name)

    def write(self, name, content, content_type="application/octet-stream"):
        self._bucket.blob(name).upload_from_string(content, content_type)
        return f"{self.url}/{name}"

    def read(self, name):
        return self._bucket.blob(name).download_as_bytes()

    def delete(self, name):
        self._bucket.blob(name).delete()

    def names(self, prefix=""):
        return sorted(blob.name for blob in self._bucket.list_blobs(prefix=prefix))


@pytest.fixture
def gcs(gcs_server, monkeypatch):
    """A fresh bucket in the emulator, which STORAGE_EMULATOR_HOST names."""
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs_server.url)
    name = f"test-{uuid.uuid4().hex[:12]}"
    gcs_server.create_bucket(name)
    yield Bucket(gcs_server, name)
    gcs_server.start()
