"""Sentence vectors from a local model, for texts of any length."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from operator import add
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.models.card import ModelCard
from docbeam.backends.models.encoder import Encoder
from docbeam.schemas.errors import UsageError

Vectors = NDArray[np.float32]

_POOL: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / math.sqrt(len(states)),
}


class SentenceModel:
    batch_size = 1
    concurrency: int | None = None

    def __init__(self, folder: Path, card: ModelCard) -> None:
        self.card = card
        self.encoder = Encoder(folder)
        self._opening, self._closing = self.encoder.tokenizer.encode("").ids

    def embed_documents(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._embed(text, self.card.document_prefix) for text in texts])

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text: str) -> Vectors:
        return self._embed(text, self.card.query_prefix)

    def windows(self, text: str, prefix: str = "") -> list[list[int]]:
        """Split all of the text's tokens into as few equal windows as the model can take."""
        lead, tokens = self._tokens(prefix.strip()), self._tokens(text)
        capacity = self.card.window - len(lead) - 2
        if capacity < 1:
            raise UsageError("The embedding prefix fills the model's whole window. Shorten it.")
        count = max(1, math.ceil(len(tokens) / capacity))
        cuts = [len(tokens) * part // count for part in range(count + 1)]
        return [[self._opening, *lead, *tokens[start:end], self._closing] for start, end in pairwise(cuts)]

    def _tokens(self, text: str) -> list[int]:
        text = text.lower() if self.card.lowercase else text
        return self.encoder.tokenizer.encode(text, add_special_tokens=False).ids

    def _embed(self, text: str, prefix: str) -> Vectors:
        # Few NumPy calls, since each holds Python's lock while the other cores wait to start their next text.
        vector: Vectors = reduce(add, map(self._embed_window, self.windows(text, prefix)))
        vector /= np.sqrt(vector.dot(vector)) or 1
        return vector

    def _embed_window(self, ids: list[int]) -> Vectors:
        states = self.encoder.hidden_states(ids)
        pooled = [_POOL[mode](states) for mode in self.card.pooling]
        vector = np.concatenate(pooled) if pooled[1:] else pooled[0]
        tables = self.encoder.tables
        for layer, activation in enumerate(self.card.activations):
            vector = tables[f"dense.{layer}.weight"] @ vector + tables.get(f"dense.{layer}.bias", 0)
            vector = np.tanh(vector) if activation == "Tanh" else vector
        return vector
