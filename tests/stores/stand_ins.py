"""Loopback HTTP servers for what cannot run here, and for faults that real servers will not give on cue."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
import requests
from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

from docbeam.backends.stores.opensearch import layout


class Request(NamedTuple):
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    def json(self):
        return json.loads(self.body)


class StandIn:
    """`answer` takes a request, and gives a status with JSON, or a response from upstream."""

    def __init__(self, answer, tls=None):
        self.answer, self.seen = answer, []
        self._tls, self._port, self._server = tls, 0, None
        self.start()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._port}"

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.stand_in, self._port = self, self._server.server_port
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.stand_in.seen.append(request)
        reply = self.server.stand_in.answer(request)
        if isinstance(reply, requests.Response):
            status, kind, content = reply.status_code, reply.headers.get("content-type"), reply.content
        else:
            status, kind, content = reply[0], "application/json", json.dumps(reply[1]).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", len(content))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = do_HEAD = _serve

    def log_message(self, *_):
        pass


def forward(url, request):
    headers = {name: request.headers[name] for name in ("content-type",) if name in request.headers}
    return requests.request(request.method, url + request.target, data=request.body, headers=headers)


def ndjson(lines):
    return b"".join(json.dumps(line).encode() + b"\n" for line in lines)


class KnnPlugin:
    """Takes the plugin's documented requests and no others, and has a real OpenSearch carry them out.

    It follows the plugin's KNNQueryBuilder (the clause's fields, `k` up to 10,000) and SpaceType (the score).
    """

    def __init__(self, url):
        self._url, self._fields = url, {}

    def __call__(self, request):
        index, _, action = request.path[1:].partition("/")
        translate = {"": self._create, "_bulk": self._bulk, "_search": self._search}.get(action)
        if translate and request.body:
            request = request._replace(body=translate(index.removesuffix("-write"), request))
        reply = forward(self._url, request)
        if action == "_mapping" and reply.ok:
            shown = reply.json()
            shown[index]["mappings"]["properties"]["embedding"] = self._fields[index]
            return 200, shown
        return reply

    def _create(self, index, request):
        body = request.json()
        if index != "_aliases":
            fields = body["mappings"]["properties"]
            assert body["settings"]["index"].pop("knn") is True
            assert fields["embedding"] == {
                "type": "knn_vector",
                "dimension": fields["embedding"]["dimension"],
                "method": {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"},
            }
            self._fields[index], fields["embedding"] = (
                fields["embedding"],
                {"type": "binary", "doc_values": True},
            )
        return ndjson([body])

    def _bulk(self, index, request):
        lines = [json.loads(line) for line in request.body.splitlines()]
        for source in (line for line in lines if "embedding" in line):
            source["embedding"] = base64.b64encode(self._packed(index, source["embedding"])).decode()
        return ndjson(lines)

    def _search(self, index, request):
        body = request.json()
        assert "script_score" not in body["query"]
        if clause := body["query"].get("knn", {}).get("embedding"):
            assert set(clause) <= {"vector", "k", "filter"} and body["size"] <= clause["k"] <= 10_000
            body["query"] = layout.vector_query(self._packed(index, clause["vector"]), 0, None, knn=False)
            body["query"]["script_score"]["query"] = clause.get("filter", {"match_all": {}})
        return ndjson([body])

    def _packed(self, index, floats):
        assert len(floats) == self._fields[index]["dimension"]
        return np.array(floats, "<f4").tobytes()


class QdrantApi:
    """Qdrant's REST routes, read with the client's generated models and served by its local mode."""

    def __init__(self):
        self.client, self.indexed, self._turn = QdrantClient(":memory:"), set(), threading.Lock()

    def __call__(self, request):
        name = re.match("/collections/(?!aliases)([^/]+)", request.path)
        route = request.path.replace(name[0], "/NAME") if name else request.path
        try:
            with self._turn:
                result = self._result(f"{request.method} {route}", name and name[1], request)
        except ValueError as error:
            return (409 if "exists" in str(error) else 404), {"status": {"error": str(error)}}
        return 200, {"result": to_jsonable_python(result), "status": "ok", "time": 0}

    def _result(self, route, name, request):
        client = self.client
        match route:
            case "GET /collections":
                return client.get_collections()
            case "GET /aliases":
                return client.get_aliases()
            case "POST /collections/aliases":
                return client.update_collection_aliases(
                    models.ChangeAliasesOperation(**request.json()).actions
                )
            case "GET /NAME/exists":
                return {"exists": client.collection_exists(name)}
            case "GET /NAME":
                return client.get_collection(name)
            case "DELETE /NAME":
                return client.delete_collection(name)
            case "PUT /NAME":
                asked = models.CreateCollection(**request.json())
                return client.create_collection(
                    name, asked.vectors, asked.sparse_vectors, metadata=asked.metadata
                )
            case "PATCH /NAME":
                return client.update_collection(
                    name, metadata=models.UpdateCollection(**request.json()).metadata
                )
            case "PUT /NAME/index":
                self.indexed.add(models.CreateFieldIndex(**request.json()).field_name)
                return {"operation_id": 0, "status": "completed"}
            case "PUT /NAME/points" if "wait=true" in request.target:
                return client.upsert(name, models.PointsList(**request.json()).points)
            case "POST /NAME/points/delete" if "wait=true" in request.target:
                return client.delete(name, models.FilterSelector(**request.json()))
            case "POST /NAME/points/count":
                return client.count(name)
            case "POST /NAME/points/query":
                asked = models.QueryRequest(**request.json())
                options = {"using": asked.using, "limit": asked.limit, "with_payload": asked.with_payload}
                return client.query_points(name, asked.query, query_filter=asked.filter, **options)
            case "POST /NAME/points/query/batch":
                return client.query_batch_points(name, models.QueryRequestBatch(**request.json()).searches)
        raise AssertionError(f"Qdrant's stand-in was asked for {route}")
