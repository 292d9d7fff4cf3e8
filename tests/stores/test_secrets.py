"""No password reaches a message, a log, a file, the catalog or the job graph."""

import logging
import pickle
import traceback

import pytest

import docbeam
from docbeam.schemas.errors import DocbeamError
from tests.servers import free_port

_MARK = "s3cr3t"  # in every password here, the test server's included


@pytest.mark.parametrize(
    ("store", "address", "said"),
    [
        ("pgvector", "", "Set DOCBEAM_DSN"),
        ("pgvector", "postgresql://postgres:s3cr3t@{up}/postgres", "refused the user or the password"),
        ("pgvector", "postgresql://postgres:s3cr3t@{down}/postgres", "cannot be reached"),
        ("pgvector", "postgresql://postgres:s3cr3t%zz@{up}/postgres", "percent-encoded"),
        ("pgvector", "postgresql://postgres:s3cr3t%ff@{up}/postgres", "percent-encoded"),
        ("pgvector", "postgresql://postgres:a@s3cr3t@{down}/postgres", "percent-encoded"),
        ("pgvector", "postgresql://127.0.0.1:s3cr3t/a@{down}/postgres", "percent-encoded"),
        ("pgvector", "postgresql+psycopg://postgres:s3cr3t@{up}/postgres", "not a connection string"),
        ("pgvector", "host=127.0.0.1 password=my s3cr3t", "not a connection string"),
        ("opensearch", "", "Set DOCBEAM_OPENSEARCH_URL"),
        ("opensearch", "http://admin:s3cr3t@{down}", "cannot be reached"),
        ("opensearch", "admin:s3cr3t@{down}", "https://host:port"),
        ("opensearch", "http://admin:s3cr3t#1@{down}", "percent-encoded"),
        ("opensearch", "http://127.0.0.1:1/s3cr3t@{down}", "percent-encoded"),
        ("qdrant", "http://admin:s3cr3t@{down}", "DOCBEAM_QDRANT_API_KEY"),
        ("qdrant", "http://{down}", "cannot be reached"),
    ],
)
def test_a_bad_address_stops_the_run_before_any_work_and_is_not_quoted(
    project, request, monkeypatch, caplog, store, address, said
):
    up = "{up}" in address and request.getfixturevalue("postgres_server").port
    variable = "DOCBEAM_DSN" if store == "pgvector" else f"DOCBEAM_{store.upper()}_URL"
    monkeypatch.setenv(variable, address.format(up=f"127.0.0.1:{up}", down=f"127.0.0.1:{free_port()}"))
    monkeypatch.setattr("docbeam.backends.stores.common.QUICK_RETRY_SECONDS", 0)
    project.write("a.txt", "Some text.")
    with caplog.at_level(logging.DEBUG), pytest.raises(DocbeamError, match=said) as caught:
        project.ingest(settings={"stores": store})
    assert _MARK not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert not project.output.exists()


def test_a_whole_run_keeps_no_password(project, postgres, opensearch, monkeypatch):
    monkeypatch.setenv("DOCBEAM_OPENSEARCH_URL", opensearch.url.replace("//", "//admin:s3cr3t%2F%40@"))
    project.settings |= {"catalog": "postgresql", "stores": "pgvector,opensearch"}
    project.write("a.txt", "Some text.")
    done = project.cli("ingest", project.docs, DOCBEAM_DEBUG="1")
    assert done.returncode == 0, done.stderr
    with docbeam.open_run(project.output) as run:  # all that the stages carry to their workers
        kept = [pickle.dumps(run), (done.stdout + done.stderr).encode()]
    kept += [file.read_bytes() for file in project.output.rglob("*") if file.is_file()]
    kept.append(str(postgres.execute("SELECT config::text, settings::text FROM runs, generations")).encode())
    for secret in (_MARK, "postgresql://", opensearch.url.removeprefix("http://")):
        assert not any(secret.encode() in each for each in kept)
