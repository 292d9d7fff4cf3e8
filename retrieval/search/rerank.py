"""Reorders the best hits with the cross-encoder."""

import math
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from docbeam.backends.models.reranker import load_reranker
from docbeam.backends.shared import per_process
from docbeam.retrieval.results import Hit
from docbeam.schemas.settings import Settings

_LONGEST_CONTEXT = 200
_WEIGHT = 0.8
_TEMPERATURE = 8  # keeps logits that are far from zero apart


def cross_encode(query: str, hits: list[Hit], settings: Settings) -> list[Hit]:
    """Blended with the first score, which knows rare words better. Hits past the depth stay behind."""
    model, depth = load_reranker(settings.search.rerank_model), settings.search.rerank_depth
    logits = _threads(settings.cores).map(lambda hit: model.score(query, _in_context(hit)), hits[:depth])
    fits = [(1 + math.tanh(logit / _TEMPERATURE / 2)) / 2 for logit in logits] + [0.0] * (len(hits) - depth)
    rescored = [
        replace(hit, relevance_score=round(_WEIGHT * fit + (1 - _WEIGHT) * hit.relevance_score, 5))
        for hit, fit in zip(hits, fits, strict=True)
    ]
    return sorted(rescored, key=lambda hit: -hit.relevance_score)


def _in_context(hit: Hit) -> str:
    """A passage seldom names its subject, which its title and headings do."""
    title = hit.paper_metadata.title_ko or hit.paper_metadata.title_en
    headings = dict.fromkeys(filter(None, [title, *hit.section_metadata.section_path]))
    return f"{' > '.join(headings)[:_LONGEST_CONTEXT]}\n{hit.passage}"


@per_process
def _threads(cores: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores, thread_name_prefix="docbeam-rerank")
