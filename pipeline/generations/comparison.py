"""Compares what two generations find for a file of queries."""

from statistics import fmean

from msgspec import Struct

from docbeam.backends.catalog import generations
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations.queries import Query, reciprocal_rank
from docbeam.pipeline.run.history import changed_settings
from docbeam.retrieval.results import Hit
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import Generation

_EXCERPT = 200


class RankedHit(Struct):
    document_id: str
    source: str
    page_no: int | None
    excerpt: str
    other_rank: int | None  # of the same passage in the other generation, from 1


class ComparedQuery(Struct):
    query: str
    changed: bool
    old: list[RankedHit]
    new: list[RankedHit]


class Comparison(Struct):
    old: int
    new: int
    changed_settings: dict[str, dict[str, object]]
    queries: list[ComparedQuery]
    # Of each generation, over the queries that name their document.
    mean_reciprocal_rank: tuple[float, float] | None
    skipped: list[str]


def choose_pair(workspace: Workspace, names: list[str]) -> tuple[Generation, Generation]:
    """By default the serving generation and the newest other one, the older first."""
    serving, pair = workspace.serving(), [workspace.searchable_generation(name) for name in names]
    if len(pair) < 2:
        others = [
            each for each in generations.every(workspace.catalog) if each.state in ("building", "retired")
        ]
        pair = sorted([serving, *(pair or others[-1:])], key=lambda each: each.id)
    if len({each.id for each in pair}) < 2:
        raise UsageError(
            "There must be two generations to compare. `docbeam ingest --rebuild --no-promote` makes one."
        )
    return pair[0], pair[1]


def compare(
    workspace: Workspace, old: Generation, new: Generation, queries: list[Query], k: int
) -> Comparison:
    searchers = Searcher(workspace, old), Searcher(workspace, new)
    compared, ranks, skipped = [], [], set[str]()
    for query in queries:
        # A chat model's steps would add differences of their own.
        results = [searcher.search(query.query, k, chat=False) for searcher in searchers]
        skipped.update(*(result.skipped for result in results))
        before, after = (result.hits for result in results)
        left, right = _ranked(before, after), _ranked(after, before)
        is_same = all(hit.other_rank == rank for side in (left, right) for rank, hit in enumerate(side, 1))
        compared.append(ComparedQuery(query.query, not is_same, left, right))
        if query.document:
            ranks.append([reciprocal_rank(query.document, hits) for hits in (before, after)])
    means = (fmean(each[0] for each in ranks), fmean(each[1] for each in ranks)) if ranks else None
    settings = changed_settings(old.settings, new.settings)
    return Comparison(old.id, new.id, settings, compared, means, sorted(skipped))


def _ranked(hits: list[Hit], others: list[Hit]) -> list[RankedHit]:
    ranked = []
    for hit in hits:
        shared = [_overlap(hit, other) for other in others]
        other_rank = shared.index(max(shared)) + 1 if shared and max(shared) >= 0.5 else None
        excerpt = " ".join(hit.passage.split())[:_EXCERPT]
        ranked.append(RankedHit(hit.document_id, hit.source, hit.page_no, excerpt, other_rank))
    return ranked


def _overlap(one: Hit, other: Hit) -> float:
    """Return the share of the shorter passage that the other holds, since two chunkings cut differently."""
    if one.document_id != other.document_id:
        return 0
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared / max(1, min(one.end - one.start, other.end - other.start))
