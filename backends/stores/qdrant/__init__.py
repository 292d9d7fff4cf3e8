"""Qdrant as a search store: a collection a generation, and a point a unit with two vectors."""

import os
import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
from qdrant_client import QdrantClient, models

from docbeam.backends.catalog.database import in_pages
from docbeam.backends.files import is_remote
from docbeam.backends.files.local import path_of
from docbeam.backends.retry import retry_during_outage
from docbeam.backends.stores import common, sparse
from docbeam.backends.stores.base import SearchStore
from docbeam.backends.stores.common import GenerationMissing
from docbeam.backends.stores.qdrant.clients import Folder, Server
from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError
from docbeam.schemas.index import (
    Generation,
    Match,
    SearchUnit,
    Sweep,
    TagFilter,
    TermStatistics,
    UnitKey,
    fingerprint,
)
from docbeam.schemas.settings import Settings

T = TypeVar("T")

_NAME = "Qdrant"
_DENSE, _SPARSE = "dense", "sparse"
_MOST_DIMENSIONS = 65_536
_AT_ONCE = 128  # points or sweeps; a request holds 32 MB
_FILTERED = {
    "document_id": models.PayloadSchemaType.KEYWORD,
    "token": models.PayloadSchemaType.INTEGER,
    "tags": models.PayloadSchemaType.KEYWORD,
}


def open_store(settings: Settings, output: str) -> SearchStore:
    """A folder that the settings name outranks the environment, as it is where the index lies."""
    if os.environ.get("DOCBEAM_QDRANT_URL") and not settings.qdrant.path:
        return QdrantStore(Server())
    folder = settings.qdrant.path or f"{output}/qdrant"
    if is_remote(folder):
        raise UsageError("Qdrant cannot keep its folder in gs://. Set DOCBEAM_QDRANT_URL, or qdrant.path.")
    return QdrantStore(Folder(path_of(folder), settings.qdrant.wait_seconds))


class QdrantStore:
    def __init__(self, place: Server | Folder) -> None:
        self._place = place
        self._upgraded: set[str] = set()

    def check(self, dimension: int) -> None:
        common.require_dimension(_NAME, dimension, _MOST_DIMENSIONS)
        self._call(QdrantClient.get_collections)

    def create(self, generation: Generation) -> None:
        if not self._exists(generation):
            try:
                self._call(partial(_create, generation))
            except (DocbeamError, ValueError):
                if not self._exists(generation):  # or else another process was first
                    raise
        self._upgrade(generation)

    def write(self, generation: Generation, units: Sequence[SearchUnit]) -> None:
        if generation.name not in self._upgraded:
            self._upgrade(generation)
        for page in in_pages(units, _AT_ONCE):
            points = [_point(generation, unit) for unit in page]
            self._on(generation, QdrantClient.upsert, points=points, wait=True)

    def sweep(self, generation: Generation, sweeps: Sequence[Sweep]) -> None:
        with suppress(GenerationMissing):
            for page in in_pages(sweeps, _AT_ONCE):
                dead = models.Filter(should=[_covered(sweep) for sweep in page])
                self._on(generation, QdrantClient.delete, points_selector=dead, wait=True)

    def refresh(self, generation: Generation, revision: int) -> None:
        """Writes wait until they are applied."""

    def keyword_search(
        self,
        generation: Generation,
        text: str,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        indices = sparse.query_indices(text)  # Qdrant weighs each by its rarity
        query = models.SparseVector(indices=indices, values=[1.0] * len(indices))
        return self._search(generation, _SPARSE, query, limit, documents, tags) if indices else []

    def term_statistics(self, generation: Generation, terms: Sequence[str]) -> TermStatistics:
        indices = {term: sparse.index_of(term) for term in terms}
        units = self._on(generation, QdrantClient.count, exact=False).count
        if isinstance(self._place, Folder):  # where each query below would be a scan in Python
            counts = self._on(generation, _local_frequencies)
            return sparse.statistics({term: counts.get(index, 0) for term, index in indices.items()}, units)
        # A server tells no IDF, but the score of a one-term query is that times the best point's weight.
        requests = [
            models.QueryRequest(
                query=models.SparseVector(indices=[index], values=[1.0]),
                using=_SPARSE,
                limit=1,
                with_vector=[_SPARSE],
            )
            for index in indices.values()
        ]
        replies = self._on(generation, QdrantClient.query_batch_points, requests=requests)
        best = {term: reply.points[0] for term, reply in zip(indices, replies, strict=True) if reply.points}
        return TermStatistics(
            units, {term: each.score / _weight(each, indices[term]) for term, each in best.items()}
        )

    def vector_search(
        self,
        generation: Generation,
        vector: bytes,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        return self._search(generation, _DENSE, np.frombuffer(vector, "<f4").tolist(), limit, documents, tags)

    def count(self, generation: Generation) -> int:
        with suppress(GenerationMissing):
            return self._on(generation, QdrantClient.count, exact=True).count
        return 0

    def drop(self, generation: Generation) -> None:
        with suppress(GenerationMissing):
            self._on(generation, QdrantClient.delete_collection)  # and with it its aliases

    def purge(self, generation: Generation) -> None:
        """A server's optimizer drops deleted points by itself, in its own time."""
        if isinstance(self._place, Folder):
            self._place.vacuum()

    def checkpoint(self, generation: Generation) -> str | None:
        with suppress(GenerationMissing):
            marks = self._on(generation, QdrantClient.get_collection).config.metadata or {}
            return marks.get("docbeam_checkpoint") or None
        return None

    def set_checkpoint(self, generation: Generation, checkpoint_id: str) -> None:
        self._on(generation, QdrantClient.update_collection, metadata={"docbeam_checkpoint": checkpoint_id})

    def alias_target(self, alias: str) -> str | None:
        aliases = self._call(QdrantClient.get_aliases).aliases
        return next((each.collection_name for each in aliases if each.alias_name == alias), None)

    def point_alias(self, generation: Generation) -> None:
        if not self._exists(generation):
            raise GenerationMissing(_NAME, generation)
        new = models.CreateAlias(collection_name=generation.name, alias_name=generation.alias)
        changes: list[models.AliasOperations] = [models.CreateAliasOperation(create_alias=new)]
        if self.alias_target(generation.alias):
            old = models.DeleteAlias(alias_name=generation.alias)
            changes.insert(0, models.DeleteAliasOperation(delete_alias=old))
        self._call(lambda client: client.update_collection_aliases(changes))

    def close(self) -> None:
        self._place.close()

    def _upgrade(self, generation: Generation) -> None:
        """Add the payload indexes that a new collection, or one of an earlier format, lacks."""
        about = self._on(generation, QdrantClient.get_collection)
        marks = about.config.metadata or {}  # a server before 1.16 keeps none
        common.require_format(_NAME, generation, found := marks.get("docbeam_format", common.STORE_FORMAT))
        if isinstance(self._place, Server):  # local mode has no indexes
            for field in _FILTERED.keys() - about.payload_schema.keys():
                self._call(partial(_index_field, generation.name, field))
        if found < common.STORE_FORMAT:
            self._on(
                generation, QdrantClient.update_collection, metadata={"docbeam_format": common.STORE_FORMAT}
            )
        self._upgraded.add(generation.name)

    def _search(
        self,
        generation: Generation,
        using: str,
        query: Any,
        limit: int,
        documents: Collection[str] | None,
        tags: TagFilter | None,
    ) -> list[Match]:
        wanted = [("tags", group) for group in tags.any_of] if tags else []
        wanted += [] if documents is None else [("document_id", tuple(documents))]
        if not all(values for _, values in wanted):
            return []
        barred = _any_of("tags", tags.none_of) if tags and tags.none_of else None
        among = models.Filter(must=[_any_of(*each) for each in wanted], must_not=barred) if wanted else None
        found = self._on(
            generation,
            QdrantClient.query_points,
            query=query,
            using=using,
            query_filter=among,
            limit=limit,
            with_payload=list(UnitKey.__struct_fields__),
        )
        return [Match(UnitKey(**(point.payload or {})), point.score) for point in found.points]

    def _exists(self, generation: Generation) -> bool:
        return self._call(lambda client: client.collection_exists(generation.name))

    def _on(self, generation: Generation, method: Callable[..., T], **arguments: Any) -> T:
        try:
            return self._call(lambda client: method(client, generation.name, **arguments))
        except (DocbeamError, ValueError) as error:  # local mode reports a missing collection as the latter
            if not isinstance(error, Unavailable) and not self._exists(generation):
                raise GenerationMissing(_NAME, generation) from None
            raise

    def _call(self, action: Callable[[QdrantClient], T]) -> T:
        def once() -> T:
            with self._place.use() as client:
                return action(client)

        return retry_during_outage(once, common.QUICK_RETRY_SECONDS)


def _any_of(field: str, values: Collection[str]) -> models.FieldCondition:
    return models.FieldCondition(key=field, match=models.MatchAny(any=list(values)))


def _create(generation: Generation, client: QdrantClient) -> None:
    dense = models.VectorParams(size=generation.model.dimension, distance=models.Distance.COSINE)
    client.create_collection(
        generation.name,
        vectors_config={_DENSE: dense},
        sparse_vectors_config={_SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
        metadata={"docbeam_format": common.STORE_FORMAT},
    )


def _index_field(collection: str, field: str, client: QdrantClient) -> None:
    client.create_payload_index(collection, field, _FILTERED[field], wait=True)


def _point(generation: Generation, unit: SearchUnit) -> models.PointStruct:
    keywords = sparse.unit_vector(generation, unit)
    vectors = {
        _DENSE: np.frombuffer(unit.vector, "<f4").tolist(),
        _SPARSE: models.SparseVector(indices=keywords.indices.tolist(), values=keywords.weights.tolist()),
    }
    identity = str(uuid.UUID(fingerprint(unit.key)))
    payload = common.unit_fields(unit) | {"tags": list(unit.document.tags)}
    return models.PointStruct(id=identity, vector=vectors, payload=payload)


def _local_frequencies(client: Any, collection: str) -> dict[int, int]:
    """Return local mode's own count of the points that hold each sparse index."""
    counts: dict[int, int] = client._client.collections[collection].sparse_vectors_idf.get(_SPARSE, {})
    return counts


def _weight(point: Any, index: int) -> float:
    stored = point.vector[_SPARSE]
    return float(stored.values[stored.indices.index(index)])


def _covered(sweep: Sweep) -> models.Filter:
    def equals(key: str, value: str | int) -> models.FieldCondition:
        return models.FieldCondition(key=key, match=models.MatchValue(value=value))

    older = models.FieldCondition(key="token", range=models.Range(lt=sweep.below))
    kept = None if sweep.keep is None else equals("token", sweep.keep)
    return models.Filter(must=[equals("document_id", sweep.document_id), older], must_not=kept)
