"""Query rewriting and hit rating by a chat model. If it fails, the search goes on without them."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from docbeam.backends.models.chat import load_chat
from docbeam.backends.models.endpoint import ModelError
from docbeam.retrieval.results import Hit
from docbeam.schemas.settings import ChatSettings
from docbeam.schemas.text import canonical

_LONGEST_REWRITE = 500
_REWRITE = (
    "You help search a collection of Korean and English documents. Write {count} different search queries "
    "that would find what the question needs: use synonyms, the terms of the field, and its separate parts. "
    "Keep names and numbers. Write at least one in Korean and one in English. Do not answer the question."
)
_RATE = (
    "Rate how well the passage serves the question, from 1 (unrelated) to 10 (answers it in full). "
    "`usable` is true if an answer could draw on the passage. Their languages may differ."
)


class Rewrites(Struct):
    queries: Annotated[list[str], Meta(min_length=1)]


class Rating(Struct):
    score: Annotated[int, Meta(ge=1, le=10)]
    usable: bool


class ChatSteps:
    def __init__(self, settings: ChatSettings, skipped: list[str]) -> None:
        self._settings, self._chat, self._skipped = settings, load_chat(settings), skipped
        self._outage: ModelError | None = None  # so that one search waits for a dead model once

    def rewrite(self, query: str) -> list[str]:
        if not (count := self._settings.rewrites):
            return []
        try:
            reply = self._chat.ask(
                _REWRITE.format(count=count), {"question": query}, Rewrites, deadline=self._deadline()
            )
        except ModelError as error:
            self._skipped.append(f"The query was not rewritten. {error}")
            self._outage = error if error.pause is not None else None
            return []
        texts = dict.fromkeys(canonical(text).strip()[:_LONGEST_REWRITE] for text in reply.value.queries)
        return [text for text in texts if text and text != query][:count]

    def rate_hits(self, query: str, hits: list[Hit]) -> list[Hit]:
        """Reorder the hits by rating, unrated ones last. Each gets a call, so none can sway another."""
        deadline = self._deadline()
        with ThreadPoolExecutor(self._settings.concurrency, thread_name_prefix="docbeam-chat") as threads:
            ratings = list(threads.map(lambda hit: self._rate(query, hit, deadline), hits))
        if failures := [rating for rating in ratings if isinstance(rating, ModelError)]:
            self._skipped.append(f"{len(failures)} of {len(hits)} hits were not rated. {failures[0]}")
        if len(failures) == len(hits):
            return hits
        kept = []
        for hit, rating in zip(hits, ratings, strict=True):
            if isinstance(rating, ModelError):
                kept.append(replace(hit, relevance_score=round(hit.relevance_score / 11, 5)))
            elif rating.usable and rating.score >= self._settings.min_rating:
                score = round((rating.score + hit.relevance_score) / 11, 5)  # the first score breaks ties
                kept.append(replace(hit, relevance_score=score, llm_score=rating.score))
        return sorted(kept, key=lambda hit: -hit.relevance_score)

    def _rate(self, query: str, hit: Hit, deadline: float) -> Rating | ModelError:
        if self._outage:
            return self._outage
        data = {"question": query, "document": hit.paper_metadata.title, "passage": hit.section_content}
        try:
            return self._chat.ask(_RATE, data, Rating, deadline=deadline).value
        except ModelError as error:
            return error

    def _deadline(self) -> float:
        return time.monotonic() + self._settings.search_seconds
