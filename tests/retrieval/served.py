"""`docbeam serve` for a project, in this process and on a free loopback port."""

import threading
import time
from contextlib import contextmanager

import requests

from docbeam.backends.profile import Choices
from docbeam.pipeline.server import serve


class Client(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url = url

    def request(self, method, url, **options):
        return super().request(method, self.url + url, timeout=120, **options)

    def send_file(self, name, content, content_type=None, **fields):
        return self.post("/documents", files={"file": (name, content, content_type)}, data=fields)

    def upload(self, *arguments, **fields):
        return self.outcome(self.send_file(*arguments, **fields))

    def outcome(self, reply):
        assert reply.status_code == 202, reply.text
        for _ in range(2400):
            job = self.get(f"/jobs/{reply.json()['job_id']}").json()
            if job["state"] in ("done", "failed", "cancelled"):
                return job
            time.sleep(0.05)
        raise TimeoutError(job)

    def hits(self, query, **options):
        reply = self.post("/search", json={"query": query, **options})
        assert reply.status_code == 200, reply.text
        return reply.json()["hits"]


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


@contextmanager
def serving(project, settings=None, token=None, port=0):
    choices = Choices(None, project.settings | {"serve.poll_seconds": 0.05} | (settings or {}))
    with (
        serve.listen("127.0.0.1", port) as listener,
        serve.open_server(project.output, choices, token) as server,
        Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client,
    ):
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()
