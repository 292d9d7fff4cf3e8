"""Connects to OpenSearch, and rewords its errors, whose own reasons can quote a document."""

import base64
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import opensearchpy
from opensearchpy import OpenSearch

from docbeam.backends.stores.common import GenerationMissing, server_url
from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError
from docbeam.schemas.index import Generation

NAME = "OpenSearch"
_TRANSIENT = (408, 409, 429, 502, 503, 504)
_SHUTTING_DOWN = ("node_closed_exception", "node_not_connected_exception", "already_closed_exception")


class AccessDenied(DocbeamError):
    """The user lacks a right that the request needs."""


def connect(connections: int) -> OpenSearch:
    url = server_url("DOCBEAM_OPENSEARCH_URL")
    user = os.environ.get("DOCBEAM_OPENSEARCH_USER") or unquote(url.username or "")
    password = os.environ.get("DOCBEAM_OPENSEARCH_PASSWORD") or unquote(url.password or "")
    # The client's own basic authentication takes Latin-1 only.
    credentials = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
    secure = url.scheme == "https"
    host = {"host": url.hostname, "port": url.port or (443 if secure else 9200), "url_prefix": url.path}
    # It logs each failed request with a stack trace, and at debug level with the documents in it.
    logging.getLogger("opensearch").setLevel(logging.ERROR)
    return OpenSearch(
        [host],
        headers={"authorization": f"Basic {credentials}"} if user else None,
        use_ssl=secure,
        pool_maxsize=connections,
        timeout=120,
        max_retries=0,
        **(_tls_options() if secure else {}),
    )


@contextmanager
def translate_errors(generation: Generation | None = None) -> Iterator[None]:
    try:
        yield
    except opensearchpy.SSLError as error:
        if "EOF" in str(error.error):  # it went away during the handshake
            raise _unreachable() from None
        raise DocbeamError(
            "OpenSearch's TLS certificate could not be verified. Set DOCBEAM_OPENSEARCH_VERIFY to its "
            "authority's certificate file, or use http:// if the server has no TLS."
        ) from None
    except opensearchpy.ConnectionError:
        raise _unreachable() from None
    except opensearchpy.TransportError as error:
        cause = error.info.get("error") if isinstance(error.info, dict) else None
        raise explain(int(error.status_code), cause, generation) from None
    except opensearchpy.SerializationError:
        raise not_opensearch() from None


def explain(status: int, cause: Any, generation: Generation | None) -> DocbeamError:
    """Turn the failure of a request, or of one item of a bulk request, into our error."""
    kind = cause.get("type") if isinstance(cause, dict) else None
    if kind == "index_not_found_exception" and generation:
        return GenerationMissing(NAME, generation)
    if kind == "cluster_block_exception" and status != 503:
        return DocbeamError("OpenSearch blocks writes, as it does when its disk is full. Lift the block.")
    if status in _TRANSIENT or kind in _SHUTTING_DOWN:
        return Unavailable(f"OpenSearch is busy or starting (HTTP {status}). Check the cluster's health.")
    if status == 401:
        return DocbeamError(
            "OpenSearch refused the user or the password. "
            "Set DOCBEAM_OPENSEARCH_USER and DOCBEAM_OPENSEARCH_PASSWORD."
        )
    if status == 403:
        return AccessDenied("OpenSearch denied access. Give the user all rights on the index name's indexes.")
    if kind == "invalid_alias_name_exception":
        return DocbeamError("An OpenSearch index has the alias's name. Delete it, or use --set index=NAME.")
    return DocbeamError(f"OpenSearch refused a request with {kind or f'HTTP {status}'}. See its log.")


def not_opensearch() -> DocbeamError:
    return DocbeamError("DOCBEAM_OPENSEARCH_URL does not lead to OpenSearch 2.4 or later. Mend it.")


def _unreachable() -> Unavailable:
    return Unavailable(
        "OpenSearch cannot be reached. Check that it runs, and the scheme, host and port in "
        "DOCBEAM_OPENSEARCH_URL."
    )


def _tls_options() -> dict[str, Any]:
    verify = os.environ.get("DOCBEAM_OPENSEARCH_VERIFY") or "true"
    if verify.lower() in ("true", "false"):
        return {"verify_certs": verify.lower() == "true"}
    if not Path(verify).is_file():
        raise UsageError("DOCBEAM_OPENSEARCH_VERIFY must be true, false, or a file of certificates.")
    return {"verify_certs": True, "ca_certs": verify}
