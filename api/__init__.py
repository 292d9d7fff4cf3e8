"""Turn documents into a search index, keep it right, and search it.

Each name is imported when first used, so that `import docbeam` loads neither Beam nor a model.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docbeam.pipeline.calls import ingest, open_run, parse, remove, set_metadata
    from docbeam.retrieval.index import Index, ask, open_index, search
    from docbeam.retrieval.results import Answer, Hit, SearchResult
    from docbeam.retrieval.tokens import sign_token
    from docbeam.schemas.errors import DocbeamError, ErrorCode, UsageError
    from docbeam.schemas.search import Filters

__all__ = [
    "Answer",
    "DocbeamError",
    "ErrorCode",
    "Filters",
    "Hit",
    "Index",
    "SearchResult",
    "UsageError",
    "ask",
    "ingest",
    "open_index",
    "open_run",
    "parse",
    "remove",
    "search",
    "set_metadata",
    "sign_token",
]

_HOMES = {
    **dict.fromkeys(["Index", "ask", "open_index", "search"], "docbeam.retrieval.index"),
    **dict.fromkeys(["Answer", "Hit", "SearchResult"], "docbeam.retrieval.results"),
    "sign_token": "docbeam.retrieval.tokens",
    "Filters": "docbeam.schemas.search",
    **dict.fromkeys(["ingest", "open_run", "parse", "remove", "set_metadata"], "docbeam.pipeline.calls"),
    **dict.fromkeys(["DocbeamError", "ErrorCode", "UsageError"], "docbeam.schemas.errors"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'docbeam' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
