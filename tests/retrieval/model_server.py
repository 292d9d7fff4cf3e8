"""A scripted OpenAI-compatible server on loopback."""

import json
import re
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DIMENSION = 256
# Words that mean the same to the stand-in model, so that tests can tell vectors from keywords.
SYNONYMS = {"automobile": "car", "자동차": "car", "physician": "doctor"}


class Raw(NamedTuple):
    status: int
    body: bytes = b"{}"
    headers: tuple = ()
    trickle: float = 0  # seconds between its bytes


class Call(NamedTuple):
    path: str
    body: dict
    authorization: str | None

    @property
    def data(self):
        content = self.body["messages"][1]["content"]
        return json.loads(content if isinstance(content, str) else content[0]["text"])

    @property
    def kind(self):
        system = self.body["messages"][0]["content"]
        return next((name for name in ("Rewrites", "Rating", "Draft") if name in system), None)


def bag_of_words(text, dimension=DIMENSION):
    vector = [0.0] * dimension
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % dimension] += 1
    return vector


class ModelServer(ThreadingHTTPServer):
    """`script` gives a `Raw` reply, a chat reply as text or JSON, or None for the usual embeddings."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls, self.script, self.dimension = [], lambda call: None, DIMENSION
        self.count_tokens = lambda call: 10
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def replies(self, *replies):
        """In turn, and the last one from then on."""
        waiting = list(replies)
        self.script = lambda call: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def stop(self):
        self.shutdown()
        self.server_close()

    def answer(self, call):
        self.calls.append(call)
        reply = self.script(call)
        if isinstance(reply, Raw):
            return reply
        if call.path == "/v1/embeddings":
            size = call.body.get("dimensions", self.dimension)
            data = [
                {"index": at, "embedding": bag_of_words(text, size)}
                for at, text in enumerate(call.body["input"])
            ]
            return Raw(200, json.dumps({"data": data[::-1]}).encode())  # only `index` gives the order
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
        usage = {"prompt_tokens": self.count_tokens(call), "completion_tokens": 3}
        return Raw(200, json.dumps({"choices": [{"message": message}], "usage": usage}).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(Call(self.path, body, self.headers["Authorization"]))
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (("Content-Length", len(reply.body)), *reply.headers):
                self.send_header(name, value)
            self.end_headers()
            for piece in [bytes([byte]) for byte in reply.body] if reply.trickle else [reply.body]:
                time.sleep(reply.trickle)
                self.wfile.write(piece)

    def log_message(self, *_):
        pass
