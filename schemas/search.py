"""What narrows a search."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

MOST_HITS = 1000

Year = Annotated[int, Meta(ge=0, le=9999)]


class Filters(Struct, frozen=True, forbid_unknown_fields=True):
    """A document must pass all that are given. Author and source match any part, in any case."""

    documents: Annotated[tuple[str, ...], Meta(max_length=1000)] | None = None  # an empty list passes none
    year_from: Year | None = None
    year_to: Year | None = None
    author: str | None = None
    source: str | None = None
    names_only: bool = False  # `source` sees file names alone, for callers who must not learn of paths
    where: Sequence[str] = ()  # conditions on metadata, such as "team=legal" and "date>=2023"
