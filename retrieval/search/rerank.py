"""Reorders the best hits with the cross-encoder."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from docbeam.backends.models.reranker import load_reranker
from docbeam.backends.shared import per_process
from docbeam.retrieval.results import Hit
from docbeam.retrieval.search.ranking import from_relevance, to_relevance
from docbeam.schemas.settings import Settings

_LONGEST_CONTEXT = 200
_WEIGHT = 0.04  # of a logit; more helps across languages, but costs precision on long English passages
_LOWEST_LOGIT = -12  # so that the model only adds, and hits past the depth stay behind


def cross_encode(query: str, hits: list[Hit], settings: Settings) -> list[Hit]:
    """Add the model's score to the first one, which knows rare words better."""
    model, depth = load_reranker(settings.search.rerank_model), settings.search.rerank_depth
    logits = _threads(settings.cores).map(lambda hit: model.score(query, _in_context(hit)), hits[:depth])
    gains = [_WEIGHT * max(0, logit - _LOWEST_LOGIT) for logit in logits] + [0.0] * (len(hits) - depth)
    rescored = [
        replace(hit, relevance_score=round(to_relevance(from_relevance(hit.relevance_score) + gain), 5))
        for hit, gain in zip(hits, gains, strict=True)
    ]
    return sorted(rescored, key=lambda hit: -hit.relevance_score)


def _in_context(hit: Hit) -> str:
    """Put the title and headings before the passage, which seldom names its own subject."""
    title = hit.paper_metadata.title_ko or hit.paper_metadata.title_en
    headings = dict.fromkeys(filter(None, [title, *hit.section_metadata.section_path]))
    return f"{' > '.join(headings)[:_LONGEST_CONTEXT]}\n{hit.passage}"


@per_process
def _threads(cores: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores, thread_name_prefix="docbeam-rerank")
