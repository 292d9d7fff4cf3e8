"""Ranking measures, as trec_eval defines them, on the first ten documents."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

DEPTH = 10


def measure(ranking: Sequence[str], grades: Mapping[str, int]) -> dict[str, float]:
    gains = [grades.get(document, 0) for document in ranking[:DEPTH]]
    found = [place for place, gain in enumerate(gains, 1) if gain]
    return {
        "ndcg@10": _discounted(gains) / _discounted(sorted(grades.values(), reverse=True)[:DEPTH]),
        "recall@1": (1 in found) / len(grades),
        "recall@10": len(found) / len(grades),
        "mrr": 1 / found[0] if found else 0.0,
    }


def average(measures: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: round(fmean(each[name] for each in measures), 4) for name in measures[0]}


def _discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(place + 1) for place, gain in enumerate(gains, 1))
