"""The index of one generation, its documents and its queries, with the k-NN plugin and without."""

import base64
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from docbeam.backends.catalog.database import in_pages
from docbeam.backends.stores.common import STORE_FORMAT, unit_fields
from docbeam.backends.stores.terms import terms, unit_terms
from docbeam.schemas.index import Generation, SearchUnit, Sweep, TagFilter, UnitKey
from docbeam.schemas.text import sha256

Json = dict[str, Any]

MOST_DIMENSIONS = 16_000
MOST_HITS = 10_000
# `metadata` is kept as it is and searched through `tags`, so its keys never become fields.
ADDED_FIELDS = {
    "source": {"type": "keyword", "ignore_above": 8000},
    **{name: {"type": "text", "analyzer": "cjk"} for name in ("title", "section_path")},
    "metadata": {"type": "object", "enabled": False},
    "tags": {"type": "keyword"},
}  # since format 1
_MOST_CLAUSES = 800  # of 1,024, which leaves some to a filter
_MOST_VALUES = 65_536
_LEAST_NEIGHBOURS = 100  # Lucene's walk is only as broad as `k`
# Scores as the plugin does, since a score may not be negative. A float array would not serve:
# its doc values come back sorted.
_COSINE = """
BytesRef stored = doc['embedding'].value;
byte[] bytes = stored.bytes;
int at = stored.offset;
double dot = 0;
for (double weight : params.query) {
    dot += weight * Float.intBitsToFloat(
        (bytes[at] & 255) | (bytes[at + 1] & 255) << 8 | (bytes[at + 2] & 255) << 16 | bytes[at + 3] << 24);
    at += 4;
}
return Math.max(0, (1 + dot) / 2);
"""


def write_alias(generation: Generation) -> str:
    """A write to a dropped index would create it anew, with guessed fields. One to an alias cannot."""
    return f"{generation.name}-write"


def definition(generation: Generation, replicas: int, *, knn: bool) -> Json:
    shards = generation.settings.opensearch.shards
    settings: Json = {"number_of_shards": shards, "auto_expand_replicas": f"0-{replicas}"}
    embedding: Json = {"type": "binary", "doc_values": True}
    if knn:
        settings["knn"] = True
        method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
        embedding = {"type": "knn_vector", "dimension": generation.model.dimension, "method": method}
    fields = {
        **{name: {"type": "keyword"} for name in ("document_id", "kind")},
        **{name: {"type": "long"} for name in ("token", "position", "page_no")},
        **{name: {"type": "text", "analyzer": "cjk"} for name in ("section_title", "text")},
        "terms": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
        "embedding": embedding,
        **ADDED_FIELDS,
    }
    return {
        "settings": {"index": settings},
        "mappings": {"dynamic": "strict", "_meta": {"docbeam_format": STORE_FORMAT}, "properties": fields},
        "aliases": {write_alias(generation): {}},
    }


def unit_id(key: UnitKey) -> str:
    return f"{sha256(key.document_id)[:32]}-{key.token}-{key.position}"


def source(unit: SearchUnit, *, knn: bool) -> Json:
    embedding = _floats(unit.vector) if knn else base64.b64encode(unit.vector).decode()
    return unit_fields(unit) | {
        "tags": unit.document.tags,
        "terms": " ".join(unit_terms(unit)),
        "embedding": embedding,
    }


def keyword_query(text: str, among: Json | None) -> Json:
    wanted = " ".join(list(dict.fromkeys(terms(text, is_query=True)))[:_MOST_CLAUSES])
    return {"bool": {"must": {"match": {"terms": wanted}}, "filter": among or []}}


def vector_query(vector: bytes, limit: int, among: Json | None, *, knn: bool) -> Json:
    if not knn:
        script = {"source": _COSINE, "params": {"query": _floats(vector)}}
        return {"script_score": {"query": among or {"match_all": {}}, "script": script}}
    # Inside the clause the filter applies before the search, which is exact if few units pass it.
    narrowed = {"filter": among} if among else {}
    return {"knn": {"embedding": {"vector": _floats(vector), "k": max(limit, _LEAST_NEIGHBOURS), **narrowed}}}


def cosine(score: float) -> float:
    return 2 * score - 1


def dead_query(sweeps: Sequence[Sweep]) -> Json:
    def covered(sweep: Sweep) -> Json:
        older = [{"term": {"document_id": sweep.document_id}}, {"range": {"token": {"lt": sweep.below}}}]
        kept = [] if sweep.keep is None else [{"term": {"token": sweep.keep}}]
        return {"bool": {"filter": older, "must_not": kept}}

    return {"bool": {"should": [covered(sweep) for sweep in sweeps], "minimum_should_match": 1}}


def narrowing(documents: Collection[str] | None, tags: TagFilter | None) -> Json | None:
    wanted = [_any_of("tags", group) for group in tags.any_of] if tags else []
    if documents is not None:
        wanted.append(_any_of("document_id", documents))
    barred = [_any_of("tags", tags.none_of)] if tags and tags.none_of else []
    return {"bool": {"filter": wanted, "must_not": barred}} if wanted or barred else None


def _any_of(field: str, values: Collection[str]) -> Json:
    pages = [{"terms": {field: page}} for page in in_pages(values, _MOST_VALUES)]
    return {"bool": {"should": pages}} if pages else {"match_none": {}}


def _floats(vector: bytes) -> list[float]:
    # Nine places are more than a float32 of this size holds, and half of what a double prints.
    return list(np.frombuffer(vector, "<f4").astype(np.float64).round(9).tolist())
