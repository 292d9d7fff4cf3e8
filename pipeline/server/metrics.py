"""`GET /metrics`, for Prometheus: this server's requests, and the state of the index."""

import time
from collections.abc import Iterator

from anyio import to_thread
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docbeam.backends.catalog import documents, generations, history, runs, surveys, uploads
from docbeam.backends.catalog.database import Catalog
from docbeam.pipeline.run.pace import pace_of
from docbeam.retrieval.web.access import Refusal, authorize
from docbeam.retrieval.web.api import OPERATIONS
from docbeam.schemas.errors import DocbeamError, ErrorCode

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_RUNS_SEARCHED = 50  # for the latest ingest


class WithMetrics:
    """Labels hold only routes' templates and error codes, and never a user's text."""

    def __init__(self, app: ASGIApp, catalog: Catalog, token: str | None) -> None:
        self._app, self._token = app, token
        self._routes = {each.path: compile_path(each.path)[0] for each in OPERATIONS}
        self._registry = registry = CollectorRegistry()
        labels = ("method", "route")
        self._requests = Counter("docbeam_http_requests", "Requests.", (*labels, "status"), registry=registry)
        self._seconds = Histogram(
            "docbeam_http_request_seconds", "Time to answer.", labels, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(_IndexState(catalog))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("raw_path", b"").decode("latin-1")
        if path == "/metrics" and scope["method"] in ("GET", "HEAD"):
            await (await self._metrics(Request(scope)))(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            route = next((name for name, pattern in self._routes.items() if pattern.match(path)), "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            self._requests.labels(method, route, status).inc()
            self._seconds.labels(method, route).observe(time.perf_counter() - started)

    async def _metrics(self, request: Request) -> Response:
        try:
            # Counts would tell of documents outside a scope.
            if authorize(request, self._token) is not None:
                raise Refusal(403, "FORBIDDEN", "Metrics need the server's own token.")
        except Refusal as refusal:
            return JSONResponse({"error": {"code": refusal.code, "message": str(refusal)}}, refusal.status)
        content = await to_thread.run_sync(generate_latest, self._registry)
        return Response(content, headers={"Content-Type": CONTENT_TYPE_LATEST, "Cache-Control": "no-store"})


class _IndexState(Collector):
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(self._read())
        except DocbeamError:
            gauges = []
        yield _gauge("catalog_up", "Whether the catalog answered.", bool(gauges))
        yield from gauges

    def _read(self) -> Iterator[GaugeMetricFamily]:
        with self._catalog.reading() as db:
            number = serving.id if (serving := generations.serving(db)) else 0
            totals, by_code = documents.totals(db, number), surveys.failure_counts(db, number)
            paces = [pace_of(db, run) for run in runs.recent(db) if run.is_live]
            ended = [
                run for run in history.latest(db, _RUNS_SEARCHED) if "exit_status" in (run.summary or {})
            ]
            waiting = uploads.count_open(db)
        yield _gauge("generation", "The generation that serves.", number)
        yield _gauge("documents", "Searchable documents.", totals["documents"])
        yield _gauge("chunks", "Searchable chunks.", totals["chunks"])
        failed = GaugeMetricFamily(
            "docbeam_failed_documents", "Documents whose last version failed.", labels=["code"]
        )
        for code in ErrorCode:
            failed.add_metric([code.value], by_code.get(code, 0))
        yield failed
        yield _gauge("open_uploads", "Uploads that are queued or under way.", waiting)
        yield _gauge("runs_in_progress", "Runs in progress.", len(paces))
        left = sum(pace["to_do"] - pace["done"] for pace in paces)
        yield _gauge("pending_documents", "Documents that those runs have yet to do.", left)
        if last := next((run for run in ended if run.finished_at), None):
            assert last.finished_at and last.summary
            yield _gauge("last_ingest_timestamp_seconds", "When the last ingest ended.", last.finished_at)
            yield _gauge("last_ingest_seconds", "How long it took.", last.finished_at - last.started_at)
            yield _gauge("last_ingest_exit_status", "Its exit status.", last.summary["exit_status"])


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"docbeam_{name}", meaning, value=value)
