import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from tests.retrieval.model_server import ModelServer


@pytest.fixture
def chat(project):
    """A scripted chat model, named in the project's settings with all its stages off."""
    server = ModelServer()
    told = {"model": "stand-in", "url": server.url, "attempts": 1, "metadata": False, "figures": False}
    project.settings |= {f"enrich.{key}": value for key, value in told.items()}
    yield server
    server.stop()


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        request = Request(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        self.server.requests.append(request)
        reply = self.server.script(request)
        self.send_response(reply.status)
        for name, value in (("Content-Length", len(reply.body)), *reply.headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in():
    """Starts servers on loopback, each with a script from a `Request` to a `Raw` reply."""
    servers = []

    def start(script):
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.script, server.requests, server.url = script, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
