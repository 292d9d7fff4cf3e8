"""An index generation, and what its search stores hold."""

import hashlib
from collections.abc import Collection
from typing import Any, Literal

import msgspec
from msgspec import Struct

from docbeam.schemas.settings import IndexSpec

GenerationState = Literal["building", "serving", "retired", "dropping"]
# A unit is a chunk, the one parent of a document (title, keywords, summary), a search expression, or
# the description of a figure or a table.
UnitKind = Literal["chunk", "document", "expression", "description"]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:32]


class ModelIdentity(Struct, frozen=True):
    name: str
    key: str  # equal keys mean equal vectors
    dimension: int


class Generation(Struct, frozen=True):
    id: int
    name: str  # of its index, collection or table in each store; unique across catalogs
    state: GenerationState
    model: ModelIdentity
    settings: IndexSpec
    created_at: float

    @property
    def alias(self) -> str:
        return f"{self.settings.index}-current"

    def has_stores_of(self, settings: IndexSpec) -> bool:
        return set(self.settings.stores) == set(settings.stores)


class UnitKey(Struct, frozen=True, order=True):
    """No attempt can touch another's units, since the token is part of the key."""

    document_id: str
    token: int
    position: int  # a chunk's index; the other kinds follow the chunks


class DocumentFields(Struct, frozen=True):
    """What each of a document's units carries of it."""

    source: str = ""
    title: str = ""
    metadata: dict[str, Any] = {}  # the user's own
    tags: tuple[str, ...] = ()


class TagFilter(Struct, frozen=True):
    """A unit passes with at least one tag of each group in `any_of`, and no tag of `none_of`."""

    any_of: tuple[tuple[str, ...], ...]
    none_of: tuple[str, ...] = ()

    def passes(self, tags: Collection[str]) -> bool:
        held = set(tags)
        return held.isdisjoint(self.none_of) and not any(map(held.isdisjoint, self.any_of))


class SearchUnit(Struct, frozen=True):
    key: UnitKey
    kind: UnitKind
    text: str
    vector: bytes  # little-endian float32, of length one
    page_no: int | None = None
    section_title: str | None = None
    section_path: list[str] = []
    document: DocumentFields = DocumentFields()
    term_ids: bytes | None = None  # if the catalog has them


class Match(Struct, frozen=True):
    key: UnitKey
    score: float


class TermStatistics(Struct, frozen=True):
    units: int
    idf: dict[str, float]  # BM25's, of the terms that some unit holds


class Sweep(Struct, frozen=True):
    """The dead versions of one document: every token under `below`, except `keep`."""

    document_id: str
    below: int
    keep: int | None

    def covers(self, token: int) -> bool:
        return token < self.below and token != self.keep
