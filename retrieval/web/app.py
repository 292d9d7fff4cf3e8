"""The operations as an ASGI application: reading requests, and turning every fault into a safe reply."""

import json
import logging
import os
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, get_type_hints
from urllib.parse import quote, unquote

import msgspec
from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docbeam.backends import own_metadata
from docbeam.retrieval.reader import NotFound, Replaced
from docbeam.retrieval.web import openapi
from docbeam.retrieval.web.access import Refusal, authorize
from docbeam.retrieval.web.api import OPERATIONS, Api, Download, Operation, Picture, Received
from docbeam.retrieval.web.messages import Failure, Problem
from docbeam.retrieval.web.public import without_paths
from docbeam.schemas.errors import DocbeamError, DocumentError, ErrorCode, Unavailable, UsageError
from docbeam.schemas.settings import MEGABYTE
from docbeam.schemas.text import canonical

Handler = Callable[[Request], Awaitable[Response]]

_FORM_OVERHEAD = 2**17
# These get threads of their own, so that a crowd of them holds up no health check, upload or listing.
_SLOW, _SLOW_AT_ONCE = (Api.search, Api.ask, Api.page, Api.file), 32
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATUS_OF_CODE = {
    ErrorCode.UNSUPPORTED_FORMAT: 415,
    ErrorCode.LIMIT_EXCEEDED: 413,
    ErrorCode.SOURCE_MISSING: 404,
}
_KINDS = [
    (NotFound, 404, "NOT_FOUND"),
    (Replaced, 409, "DOCUMENT_CHANGED"),
    (own_metadata.UploadPending, 409, "DOCUMENT_CHANGED"),
    (UsageError, 400, "BAD_REQUEST"),
    (Unavailable, 503, ErrorCode.STORE_UNAVAILABLE),
    (DocbeamError, 500, "INTERNAL_ERROR"),
]

log = logging.getLogger(__name__)


def create_app(api: Api, token: str | None) -> ASGIApp:
    by_path: dict[str, dict[str, Handler]] = {}
    slow_threads = CapacityLimiter(_SLOW_AT_ONCE)
    for operation in OPERATIONS:
        threads = slow_threads if operation.function in _SLOW else None
        by_path.setdefault(operation.path, {})[operation.method] = _handler(api, operation, token, threads)
    routes = [Route(path, _by_method(handlers), methods=list(handlers)) for path, handlers in by_path.items()]
    routes.append(_static_route("/openapi.json", msgspec.json.encode(openapi.document()), "application/json"))
    for folder in ("page", "page/vendor"):
        for file in (files(__package__) / folder).iterdir():
            if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
                path = "/" if file.name == "index.html" else f"/{folder}/{file.name}"
                routes.append(_static_route(path, file.read_bytes(), media_type))
    app = Starlette(routes=routes, exception_handlers={HTTPException: lambda _, error: _failure(error, "")})
    app.router.redirect_slashes = False

    async def with_raw_paths(scope: Scope, receive: Receive, send: Send) -> None:
        """A document's id may hold a slash, so paths are matched before they are decoded."""
        await app({**scope, "path": scope.get("raw_path", b"").decode("latin-1")}, receive, send)

    return with_raw_paths


def _static_route(path: str, content: bytes, media_type: str) -> Route:
    async def handle(_: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return Route(path, handle)


def _by_method(handlers: dict[str, Handler]) -> Handler:
    async def handle(request: Request) -> Response:
        return await handlers["GET" if request.method == "HEAD" else request.method](request)

    return handle


def _handler(api: Api, operation: Operation, token: str | None, threads: CapacityLimiter | None) -> Handler:
    kind = get_type_hints(operation.function).get("request")

    async def handle(request: Request) -> Response:
        try:
            scope = None if operation.function is Api.health else authorize(request, token)
            if scope is not None and not operation.reads_only:
                raise Refusal(403, "FORBIDDEN", "This token can only read.")
            caller = api if scope is None else api.for_reader(scope)
            arguments: dict[str, Any] = {
                name: canonical(unquote(value)) for name, value in request.path_params.items()
            }
            async with AsyncExitStack() as stack:
                if kind is Received:
                    limit = api.workspace.settings.serve.upload_mb
                    arguments["request"] = await stack.enter_async_context(_received(request, limit))
                elif kind:
                    arguments["request"] = await _parsed(request, kind)
                result = await to_thread.run_sync(
                    partial(operation.function, caller, **arguments), limiter=threads
                )
            if isinstance(result, Picture):
                return Response(result.content, headers=_HEADERS, media_type=result.media_type)
            if isinstance(result, Download):
                return _attachment(result)
            return _json(result, operation.status)
        except Exception as error:
            return _failure(error, api.workspace.output)

    return handle


async def _parsed(request: Request, kind: type[msgspec.Struct]) -> msgspec.Struct:
    try:
        if request.method in ("POST", "PUT", "PATCH"):
            too_long = Refusal(413, ErrorCode.LIMIT_EXCEEDED, "The request is larger than 1 MB. Shorten it.")
            return msgspec.convert(
                json.loads(await _limited(request, MEGABYTE, too_long).body() or "{}"), kind
            )
        given = request.query_params
        values = {
            name: given.getlist(name) if name in ("documents", "where") else canonical(given[name])
            for name in given
        }
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{str(error)[:200]}. /openapi.json describes the request.") from None
    except (ValueError, RecursionError):
        raise UsageError("The body must be a JSON object, in UTF-8.") from None


@asynccontextmanager
async def _received(request: Request, limit_mb: int) -> AsyncIterator[Received]:
    message = f"The file is larger than {limit_mb} MB. Split it, or raise serve.upload_mb."
    too_large = Refusal(413, ErrorCode.LIMIT_EXCEEDED, message)
    limited = _limited(request, limit_mb * MEGABYTE + _FORM_OVERHEAD, too_large)
    async with limited.form(max_files=1, max_fields=10) as form:
        file, document_id = form.get("file"), form.get("id") or form.get("document_id")
        if not isinstance(file, UploadFile) or isinstance(document_id, UploadFile):
            raise UsageError("Send multipart/form-data, with the document in a field named `file`.")
        if (file.size or 0) > limit_mb * MEGABYTE:
            raise too_large
        metadata = _metadata(form.get("metadata"))
        with NamedTemporaryFile(prefix="docbeam-upload-") as copy:
            await to_thread.run_sync(shutil.copyfileobj, file.file, copy)
            copy.flush()
            yield Received(Path(copy.name), file.filename or "", file.content_type, document_id, metadata)


def _metadata(field: UploadFile | str | None) -> dict[str, Any] | None:
    if field is None or field == "":
        return None
    with suppress(msgspec.DecodeError, RecursionError):
        if isinstance(field, str):
            return own_metadata.validated(msgspec.json.decode(field))
    raise UsageError('The field `metadata` must be a JSON object, such as {"team": "legal"}.')


def _limited(request: Request, limit: int, refusal: Refusal) -> Request:
    """Refuse a body over `limit` bytes. It counts what arrives, since a client need not state a length."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if (received := received + len(message.get("body", b""))) > limit:
            raise refusal
        return message

    return Request(request.scope, receive)


def _attachment(download: Download) -> Response:
    """Send a file so that no browser runs it as a page of this site."""

    def pieces() -> Iterator[bytes]:
        with download.content as file:
            yield from iter(partial(file.read, MEGABYTE), b"")

    is_markup = download.media_type.startswith("text/") or download.media_type.endswith(("+xml", "/xml"))
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='')}",
        "Content-Length": str(os.fstat(download.content.fileno()).st_size),
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    media_type = "application/octet-stream" if is_markup else download.media_type
    return StreamingResponse(pieces(), headers=_HEADERS | headers, media_type=media_type)


def _failure(error: Exception, output: str) -> Response:
    status, code, message = _explain(error)
    response = _json(Failure(Problem(code, without_paths(message, output) if output else message)), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _explain(error: Exception) -> tuple[int, str, str]:
    if isinstance(error, Refusal):
        return error.status, error.code, str(error)
    if isinstance(error, DocumentError):
        return (
            _STATUS_OF_CODE.get(error.code, 503 if error.code.retryable else 422),
            error.code,
            error.message,
        )
    if isinstance(error, HTTPException):
        return (
            error.status_code,
            HTTPStatus(error.status_code).name,
            f"{error.detail.rstrip('.')}. See /openapi.json.",
        )
    if isinstance(error, ClientDisconnect):
        return 400, "BAD_REQUEST", "The request was cut off. Send it again."
    for kind, status, code in _KINDS:
        if isinstance(error, kind):
            return status, code, str(error)
    log.error("A request failed.", exc_info=error)
    return 500, "INTERNAL_ERROR", "The server failed. Its log says why."


def _json(value: object, status: int) -> Response:
    return Response(msgspec.json.encode(value), status, _HEADERS, "application/json")
