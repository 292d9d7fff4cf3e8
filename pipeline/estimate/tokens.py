"""Counts tokens, and times the model on this machine."""

import time
from collections.abc import Iterable
from itertools import takewhile

from docbeam.backends.models.embedding import load_embedder
from docbeam.backends.models.sentence import SentenceModel
from docbeam.schemas.settings import Settings
from docbeam.transforms.pools import compute_pool, compute_threads, map_unordered


class TokenCounter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        model = None if settings.embed.is_remote else load_embedder(settings.embed)
        self._model = model if isinstance(model, SentenceModel) else None
        self._tokens, self._seconds = 0, 0.0

    def count(self, text: str) -> int:
        if self._model:
            return sum(map(len, self._model.windows(text, self._model.card.document_prefix)))
        # An endpoint's tokenizer is unknown. Most take four letters of English, or one Hangul syllable.
        latin = len(text.encode("ascii", "ignore"))
        return latin // 4 + len(text) - latin

    def time_model(self, texts: Iterable[str], seconds: float) -> None:
        """Embed the texts on all cores for about this long. An endpoint is never called."""
        if (model := self._model) is None:
            return
        deadline, threads = time.perf_counter() + seconds, compute_threads(self._settings)

        def embed(text: str) -> tuple[int, float]:
            started = time.perf_counter()
            model.embed_documents([text])
            return self.count(text), time.perf_counter() - started

        in_time = takewhile(lambda _: time.perf_counter() < deadline, texts)
        timed = list(map_unordered(compute_pool(self._settings), embed, in_time, 2 * threads))
        if timed:
            self._tokens, self._seconds = sum(each[0] for each in timed), sum(each[1] for each in timed)

    @property
    def seconds_a_token(self) -> float:
        """On one of the cores. 0 until the model is timed."""
        return self._seconds / self._tokens if self._tokens else 0
