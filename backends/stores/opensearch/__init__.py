"""OpenSearch as a search store: text and vectors together, in one index a generation.

A write is not refreshed, since that is costly. A reader refreshes when the catalog has moved on.
"""

import logging
import re
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import msgspec
import opensearchpy

from docbeam.backends.catalog.database import in_pages
from docbeam.backends.retry import retry_during_outage
from docbeam.backends.stores import sparse
from docbeam.backends.stores.base import SearchStore
from docbeam.backends.stores.common import (
    STORE_FORMAT,
    GenerationMissing,
    require_dimension,
    require_format,
    retried,
)
from docbeam.backends.stores.opensearch import layout
from docbeam.backends.stores.opensearch.client import (
    NAME,
    AccessDenied,
    connect,
    explain,
    not_opensearch,
    translate_errors,
)
from docbeam.backends.stores.opensearch.layout import Json
from docbeam.schemas.errors import DocbeamError, Unavailable
from docbeam.schemas.index import Generation, Match, SearchUnit, Sweep, TagFilter, TermStatistics, UnitKey
from docbeam.schemas.settings import MEGABYTE, Settings

_OLDEST = (2, 4)  # for filters inside a k-NN query
_BULK_BYTES = 2 * MEGABYTE
_BULKS_AT_ONCE = 2
_BUSY_SECONDS = 10
_LEASE_SECONDS = 120
_SWEEPS_AT_ONCE = 200  # a query holds 1,024 clauses
_KEY_FIELDS = ["document_id", "token", "position"]

log = logging.getLogger(__name__)


def open_store(settings: Settings, output: str) -> SearchStore:
    return OpenSearchStore(connect(settings.cores + 8))


class OpenSearchStore:
    def __init__(self, client: opensearchpy.OpenSearch) -> None:
        self._client = client
        self._has_knn: dict[str, bool] = {}
        self._upgraded: set[str] = set()
        self._refreshed_at: dict[str, int] = {}  # the catalog's revision, by generation
        self._unrefreshed: dict[str, Generation] = {}  # those that this object has written to since
        self._refreshing = threading.Lock()

    @retried
    def check(self, dimension: int) -> None:
        require_dimension(NAME, dimension, layout.MOST_DIMENSIONS)
        with translate_errors():
            try:
                about = self._client.info()
            except opensearchpy.AuthorizationException:
                return  # it answers and knows the user, whose rights may well end at the indexes
            except opensearchpy.NotFoundError:
                raise not_opensearch() from None
        if not isinstance(about, dict) or "OpenSearch" not in str(about.get("tagline")):
            raise not_opensearch()
        if tuple(map(int, re.findall(r"\d+", about["version"]["number"]))) < _OLDEST:
            raise not_opensearch()

    @retried
    def create(self, generation: Generation) -> None:
        with translate_errors(generation):
            if not self._client.indices.exists(index=generation.name):
                self._create(generation, generation.settings.opensearch.replicas, knn=True)
        self._has_knn.pop(generation.name, None)
        self._knn(generation)

    def write(self, generation: Generation, units: Sequence[SearchUnit]) -> None:
        knn = self._knn(generation)
        self._upgrade(generation)
        encode = msgspec.json.encode
        items = (
            b'{"index":{"_id":"%s"}}\n%s\n'
            % (layout.unit_id(unit.key).encode(), encode(layout.source(unit, knn=knn)))
            for unit in units
        )
        self._send(generation, items)

    @retried
    def sweep(self, generation: Generation, sweeps: Sequence[Sweep]) -> None:
        """Search, then delete by id: `delete_by_query` would need the right to scroll."""
        with suppress(GenerationMissing):
            self._refresh(generation)  # or the newest of the dead units would be missed
            for page in in_pages(sweeps, _SWEEPS_AT_ONCE):
                dead = layout.MOST_HITS
                while dead == layout.MOST_HITS:
                    matches = self._search(generation, layout.dead_query(page), dead, refresh=False)
                    ids = (layout.unit_id(match.key).encode() for match in matches)
                    self._send(generation, (b'{"delete":{"_id":"%s"}}\n' % each for each in ids))
                    if (dead := len(matches)) == layout.MOST_HITS:
                        self._refresh(generation)

    def refresh(self, generation: Generation, revision: int) -> None:
        with self._refreshing:  # so that searches which arrive together share one
            if self._refreshed_at.get(generation.name) != revision:
                # A user who may only read sees new units after OpenSearch's own refresh, within a second.
                with suppress(AccessDenied):
                    self._refresh(generation)
                self._refreshed_at[generation.name] = revision

    def keyword_search(
        self,
        generation: Generation,
        text: str,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        return self._search(generation, layout.keyword_query(text, layout.narrowing(documents, tags)), limit)

    @retried
    def term_statistics(self, generation: Generation, terms: Sequence[str]) -> TermStatistics:
        """Ask for the term vector of a made-up document. Its statistics are those of one shard."""
        body = {
            "doc": {"terms": " ".join(terms)},
            "term_statistics": True,
            "positions": False,
            "offsets": False,
        }
        self._refresh_own_writes(generation)
        with translate_errors(generation):
            reply = self._client.termvectors(index=generation.name, body=body, routing="0")
        field = reply.get("term_vectors", {}).get("terms", {})
        frequencies = {term: each.get("doc_freq", 0) for term, each in field.get("terms", {}).items()}
        return sparse.statistics(frequencies, max(0, field.get("field_statistics", {}).get("doc_count", 0)))

    def vector_search(
        self,
        generation: Generation,
        vector: bytes,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        limit = min(limit, layout.MOST_HITS)
        query = layout.vector_query(
            vector, limit, layout.narrowing(documents, tags), knn=self._knn(generation)
        )
        return [Match(each.key, layout.cosine(each.score)) for each in self._search(generation, query, limit)]

    @retried
    def count(self, generation: Generation) -> int:
        with suppress(GenerationMissing), translate_errors(generation):
            with suppress(AccessDenied):
                self._refresh(generation)
            return int(_require_all_shards(self._client.count(index=generation.name))["count"])
        return 0

    @retried
    def drop(self, generation: Generation) -> None:
        with suppress(GenerationMissing), translate_errors(generation):
            self._client.indices.delete(index=generation.name)  # and with it its aliases

    @retried
    def purge(self, generation: Generation) -> None:
        indices, name = self._client.indices, generation.name
        with suppress(GenerationMissing), translate_errors(generation):
            # By default a segment keeps up to a tenth of deleted documents.
            indices.put_settings(index=name, body={"index.merge.policy.expunge_deletes_allowed": 0})
            self._wait_for_leases(name)
            indices.flush(index=name)
            indices.forcemerge(index=name, only_expunge_deletes=True)
            indices.refresh(index=name)

    def _wait_for_leases(self, index: str) -> None:
        """A merge keeps the deleted units that a retention lease covers. Those advance every 30 seconds."""

        def copies() -> dict[str, list[Json]]:
            shards: dict[str, list[Json]] = self._client.indices.stats(index=index, level="shards")[
                "indices"
            ][index]["shards"]
            return shards

        written = {
            shard: max(each["seq_no"]["max_seq_no"] for each in held) for shard, held in copies().items()
        }
        deadline = time.monotonic() + _LEASE_SECONDS
        while any(
            lease["retaining_seq_no"] <= written.get(shard, -1)
            for shard, held in copies().items()
            for each in held
            for lease in each["retention_leases"]["leases"]
        ):
            if time.monotonic() > deadline:
                raise DocbeamError(
                    "OpenSearch keeps removed documents for a replica that is away. Run again later."
                )
            time.sleep(1)

    @retried
    def checkpoint(self, generation: Generation) -> str | None:
        with suppress(GenerationMissing):
            return self._mapping(generation).get("_meta", {}).get("docbeam_checkpoint") or None
        return None

    @retried
    def set_checkpoint(self, generation: Generation, checkpoint_id: str) -> None:
        marks = self._mapping(generation).get("_meta", {}) | {"docbeam_checkpoint": checkpoint_id}
        with translate_errors(generation):
            self._client.indices.put_mapping(index=generation.name, body={"_meta": marks})

    @retried
    def alias_target(self, alias: str) -> str | None:
        return min(self._indexes_with_alias(alias), default=None)

    @retried
    def point_alias(self, generation: Generation) -> None:
        self._knn(generation)
        self._refresh(generation)  # so that the alias's readers find all of it
        # The pattern also catches an index that another process gave the alias a moment ago.
        ours = [f"{generation.settings.index}-*", *self._indexes_with_alias(generation.alias)]
        actions = [
            {"remove": {"indices": ours, "alias": generation.alias, "must_exist": False}},
            {"add": {"index": generation.name, "alias": generation.alias}},
        ]
        with translate_errors(generation):
            self._client.indices.update_aliases(body={"actions": actions})

    def close(self) -> None:
        with suppress(DocbeamError):
            for generation in list(self._unrefreshed.values()):  # for programs that read it next
                self._refresh(generation)
        self._client.close()

    def _create(self, generation: Generation, replicas: int, *, knn: bool) -> None:
        """Create the index, adapting to what the server refuses. Asking first would take wider rights."""
        definition = layout.definition(generation, replicas, knn=knn)
        try:
            self._client.indices.create(index=generation.name, body=definition)
        except opensearchpy.RequestError as error:
            reason = str(error.info)
            zones = re.search(r"multiple of total awareness attributes \[(\d+)\]", reason)
            if zones and (missing := -(replicas + 1) % int(zones[1])):
                self._create(generation, replicas + missing, knn=knn)
            elif knn and "Dimension value cannot be greater" in reason:
                log.warning("OpenSearch before 2.12 cannot index vectors this wide, so they will be scanned.")
                self._create(generation, replicas, knn=False)
            elif knn and re.search(r"\[index\.knn\]|\[knn_vector\]", reason):
                self._create(generation, replicas, knn=False)
            elif error.error != "resource_already_exists_exception":
                raise

    @retried
    def _knn(self, generation: Generation) -> bool:
        if generation.name not in self._has_knn:
            mapping = self._mapping(generation)
            require_format(NAME, generation, mapping.get("_meta", {}).get("docbeam_format"))
            self._has_knn[generation.name] = mapping["properties"]["embedding"]["type"] == "knn_vector"
        return self._has_knn[generation.name]

    @retried
    def _upgrade(self, generation: Generation) -> None:
        """Give an index of an earlier format the fields that it lacks."""
        if generation.name not in self._upgraded:
            if (marks := self._mapping(generation)["_meta"])["docbeam_format"] < STORE_FORMAT:
                body = {"_meta": marks | {"docbeam_format": STORE_FORMAT}, "properties": layout.ADDED_FIELDS}
                with translate_errors(generation):
                    self._client.indices.put_mapping(index=generation.name, body=body)
            self._upgraded.add(generation.name)

    def _mapping(self, generation: Generation) -> Json:
        with translate_errors(generation):
            return dict(self._client.indices.get_mapping(index=generation.name)[generation.name]["mappings"])

    def _send(self, generation: Generation, items: Iterable[bytes]) -> None:
        """Send bulk items. The server works on some requests while the next is being made."""
        with ThreadPoolExecutor(_BULKS_AT_ONCE, thread_name_prefix="docbeam-bulk") as senders:
            sent: deque[Future[None]] = deque()
            for waiting in _requests(items):
                if len(sent) == _BULKS_AT_ONCE:
                    sent.popleft().result()
                sent.append(
                    senders.submit(
                        retry_during_outage, partial(self._bulk, generation, waiting), _BUSY_SECONDS
                    )
                )
            for each in sent:
                each.result()
                self._unrefreshed[generation.name] = generation

    def _bulk(self, generation: Generation, waiting: list[bytes]) -> None:
        """Leaves in `waiting` the items that the server turned away for now."""
        with translate_errors(generation):
            reply = self._client.bulk(
                index=layout.write_alias(generation),
                body=b"".join(waiting),
                require_alias=True,
                filter_path="items.*.status,items.*.error.type",
            )
        results = [result for item in reply["items"] for result in item.values()]
        faults = [
            (item, explain(result["status"], result.get("error"), generation))
            for item, result in zip(waiting, results, strict=True)
            if result["status"] >= 300 and ("error" in result or result["status"] != 404)  # already deleted
        ]
        waiting[:] = [item for item, _ in faults]
        if faults:
            raise min((fault for _, fault in faults), key=lambda fault: isinstance(fault, Unavailable))

    @retried
    def _refresh(self, generation: Generation) -> None:
        written = self._unrefreshed.pop(generation.name, None)
        try:
            with translate_errors(generation):
                _require_all_shards(self._client.indices.refresh(index=generation.name))
        except Unavailable:
            if written:
                self._unrefreshed[generation.name] = written
            raise

    def _refresh_own_writes(self, generation: Generation) -> None:
        if generation.name in self._unrefreshed:
            self._refresh(generation)

    @retried
    def _search(self, generation: Generation, query: Json, limit: int, refresh: bool = True) -> list[Match]:
        if refresh:
            self._refresh_own_writes(generation)
        body = {
            "query": query,
            "size": min(limit, layout.MOST_HITS),
            "stored_fields": "_none_",
            "docvalue_fields": _KEY_FIELDS,
            "track_total_hits": False,
        }
        with translate_errors(generation):
            hits = _require_all_shards(self._client.search(index=generation.name, body=body))["hits"]["hits"]
        return [
            Match(UnitKey(*(hit["fields"][name][0] for name in _KEY_FIELDS)), hit["_score"]) for hit in hits
        ]

    def _indexes_with_alias(self, alias: str) -> list[str]:
        """Without `index`, the request would need rights on all indexes."""
        with translate_errors(), suppress(opensearchpy.NotFoundError):
            return list(self._client.indices.get_alias(index=alias, name=alias))
        return []


def _require_all_shards(reply: Json) -> Json:
    """OpenSearch answers 200 with whatever the shards that are up could give."""
    shards = reply["_shards"]
    if shards["failed"] or not shards["successful"] or reply.get("timed_out"):
        raise Unavailable("Some of OpenSearch's shards did not answer. Check the cluster's health.")
    return reply


def _requests(items: Iterable[bytes]) -> Iterator[list[bytes]]:
    request: list[bytes] = []
    size = 0
    for item in items:
        request.append(item)
        size += len(item)
        if size >= _BULK_BYTES:
            yield request
            request, size = [], 0
    if request:
        yield request
