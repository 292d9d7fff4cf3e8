"""What the server stores share: their format, their retries, their fields and their addresses."""

import functools
import os
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar
from urllib.parse import SplitResult, urlsplit

from docbeam.backends.retry import retry_during_outage
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation, SearchUnit

P = ParamSpec("P")
T = TypeVar("T")

# Of the fields, the terms and their weights. Format 1 has fewer of each, and is upgraded in place.
STORE_FORMAT = 2
QUICK_RETRY_SECONDS = 1.0


class GenerationMissing(DocbeamError):
    def __init__(self, store: str, generation: Generation) -> None:
        super().__init__(
            f"{store} does not hold {generation.name}. Check that it is the right server, "
            "or fill it again with `docbeam ingest --rebuild`."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return DocbeamError, self.args


def retried(function: Callable[P, T]) -> Callable[P, T]:
    """Retry for a second while the store is unavailable. Waiting out an outage is the caller's choice."""

    @functools.wraps(function)
    def again(*arguments: P.args, **keywords: P.kwargs) -> T:
        return retry_during_outage(lambda: function(*arguments, **keywords), QUICK_RETRY_SECONDS)

    return again


def require_format(store: str, generation: Generation, found: object) -> None:
    if found not in range(1, STORE_FORMAT + 1):
        raise DocbeamError(
            f"In {store}, {generation.name} is not in this release's format. "
            "Upgrade docbeam, or run `docbeam ingest --rebuild`."
        )


def require_dimension(store: str, dimension: int, most: int) -> None:
    if dimension > most:
        raise UsageError(
            f"{store} holds vectors of up to {most:,} dimensions, and the model gives {dimension:,}. "
            "Choose another model or another store."
        )


def unit_fields(unit: SearchUnit) -> dict[str, Any]:
    return {
        "document_id": unit.key.document_id,
        "token": unit.key.token,
        "position": unit.key.position,
        "kind": unit.kind,
        "page_no": unit.page_no,
        "section_title": unit.section_title,
        "text": unit.text,
        "source": unit.document.source,
        "title": unit.document.title,
        "section_path": unit.section_path,
        "metadata": unit.document.metadata,
    }


def server_url(variable: str) -> SplitResult:
    """Read a URL from the environment. It may hold a password, so no message quotes it."""
    try:
        url = urlsplit(os.environ.get(variable, "").strip())
        # An unescaped / ? or # in a password makes the user's name look like the host.
        whole = url.hostname and url.port != 0 and "@" not in url.path + url.query + url.fragment
    except ValueError:
        whole = False
    if not whole or url.scheme not in ("http", "https"):
        raise UsageError(
            f"Set {variable} to the server's address, as https://host:port, "
            "with any special character in a password percent-encoded."
        )
    return url
