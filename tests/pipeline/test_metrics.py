"""`GET /metrics`."""

from prometheus_client.parser import text_string_to_metric_families

from tests.retrieval.served import serving

TOKEN = "0123456789abcdef" * 4


def test_metrics_count_requests_and_documents_and_hold_no_users_text(project):
    project.write("a.txt", "The walrus.")
    project.write("empty.txt", "")
    project.ingest()
    scoped = project.cli("token", "--where=team=legal", DOCBEAM_TOKEN=TOKEN).stdout.strip()
    with serving(project, token=TOKEN) as client:
        assert client.get("/metrics").status_code == 401
        assert client.get("/metrics", headers={"Authorization": f"Bearer {scoped}"}).status_code == 403
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        for path in ("/documents/narwhal", "/narwhal", "/health"):
            client.get(path)
        text = client.get("/metrics").text
    values = {
        (sample.name.removeprefix("docbeam_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["http_requests_total", "GET", "/documents/{document_id}", "404"] == 1
    assert values["documents",] == values["failed_documents", "EMPTY_DOCUMENT"] == values["catalog_up",] == 1
    assert values["last_ingest_exit_status",] == 3 and "narwhal" not in text
