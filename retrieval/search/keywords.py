"""The words of a query that are worth matching, and where a passage holds them."""

import re

from docbeam.backends.stores.terms import terms

# These are rare in documents, so BM25 would take them for the point of the question.
_ENGLISH = (
    "what|which|who|whom|whose|when|where|why|how|do|does|did|can|could|should|would|might|must|shall|"
    "has|have|had|having|been|being|were|am|any|some|about|from|so|than|its|his|her|our|your|you|we|me|"
    "my|he|she|them|those|also|please"
)
_KOREAN_STEMS = (
    "무엇|어떤|어떠|어떻|얼마|언제|어디|누구|누가|몇|설명[하해]|"
    "알려|대해|대하여|있는|있나|있습|있었|것|주세요|주십"
)
_ASKING = re.compile(rf"\b(?:{_ENGLISH}|왜|대한|그리고|(?:{_KOREAN_STEMS})[가-힣]*)\b", re.IGNORECASE)


def keywords(query: str) -> str:
    """Without its question words, unless nothing else is left. Capitals mark a name, such as WHO."""
    kept = _ASKING.sub(lambda word: word[0] if word[0].isupper() else " ", query)
    return kept if terms(kept) else query


def excerpt(passage: str, query: str, length: int) -> str:
    """The stretch of the passage that holds most of the query's terms, on one line."""
    text, wanted = " ".join(passage.split()), set(terms(keywords(query)))
    step = length // 4
    starts = [
        text.rfind(" ", at - step, at) + 1 or at for at in range(step, len(text) - length + 2 * step, step)
    ]
    start = max([0, *starts], key=lambda at: len(wanted.intersection(terms(text[at : at + length]))))
    return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))
