"""Puts the HTTP API, the page and the upload worker together, on one socket."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import python_multipart  # noqa: F401  (Starlette would miss it only at the first upload)
import uvicorn

from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.server.intake import Intake
from docbeam.pipeline.server.metrics import WithMetrics
from docbeam.pipeline.server.upload_worker import UploadWorker
from docbeam.retrieval.index import Index
from docbeam.retrieval.tokens import TOKEN_VARIABLE, server_token
from docbeam.retrieval.web.access import is_loopback
from docbeam.retrieval.web.api import Api
from docbeam.retrieval.web.app import create_app
from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError

_SHUTDOWN_SECONDS = 10

log = logging.getLogger(__name__)


def token_for(host: str) -> str | None:
    token = server_token()
    if not token and not is_loopback(host):
        raise UsageError(
            f"Other machines could reach that address. Put a long random token in {TOKEN_VARIABLE}, "
            "such as the output of `openssl rand -hex 32`."
        )
    return token


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise DocbeamError(
            f"Cannot listen on port {port}: {error}. Choose another --host or --port."
        ) from None
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def open_server(output: str, choices: Choices, token: str | None) -> Iterator[uvicorn.Server]:
    """The upload worker polls for as long as the block lasts."""
    with Workspace.open(output, choices, must_exist=False) as workspace:
        workspace.create_catalog()
        index, worker = Index(workspace), UploadWorker(workspace, choices)
        try:
            if workspace.opened_on:
                index.warm_up()
        except Unavailable as error:
            log.warning("Searches will fail for now. %s", error)
        app = create_app(Api(index, Intake(workspace, worker)), token)
        config = uvicorn.Config(
            WithMetrics(app, workspace.catalog, token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        with worker.polling():
            yield uvicorn.Server(config)
