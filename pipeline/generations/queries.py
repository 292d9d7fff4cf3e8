"""Files of queries, for comparing generations."""

import re
from typing import TYPE_CHECKING

import msgspec

from docbeam.backends.files import files_at
from docbeam.schemas.errors import UsageError
from docbeam.schemas.text import canonical

if TYPE_CHECKING:
    from docbeam.retrieval.results import Hit

_LINE = '{"query": "...", "document": "a.pdf"}'


class Query(msgspec.Struct):
    query: str = ""
    document: str | None = None  # that should be found: its id, its source, or the end of its source
    text: str = ""  # what BEIR calls the query


def read_queries(location: str) -> list[Query]:
    """Read one query a line: plain text, or a JSON object."""
    try:
        lines = re.split(r"\r\n?|\n", files_at(location).read(location).decode("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The queries in {location} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"The queries in {location} are not UTF-8. Save them as UTF-8.") from None
    queries = []
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            query = msgspec.json.decode(line, type=Query) if line.startswith("{") else Query(line)
        except msgspec.DecodeError:
            query = Query()
        if line and not (query.query or query.text).strip():
            raise UsageError(f"Line {number} of {location} must be a query, or JSON like {_LINE}.")
        queries += [Query(query.query or query.text, query.document)] if line else []
    if not queries:
        raise UsageError(f"{location} holds no query.")
    return queries


def read_labelled_queries(location: str) -> list[Query]:
    try:
        queries = read_queries(location)
    except UsageError as error:
        raise UsageError(f"The setting rebuild.queries_path is wrong. {error}") from None
    if not all(query.document for query in queries):
        raise UsageError(f"Each line of rebuild.queries_path must name its document, like {_LINE}.")
    return queries


def reciprocal_rank(document: str, hits: "list[Hit]") -> float:
    wanted = canonical(document)
    for place, hit in enumerate(hits, 1):
        if hit.document_id == wanted or f"/{canonical(hit.source)}".endswith(f"/{wanted}"):
            return 1 / place
    return 0
