"""A cross-encoder: reads a query and a passage together, and says how well they fit."""

import math
from itertools import pairwise

import numpy as np

from docbeam.backends.models.encoder import Encoder
from docbeam.backends.models.prepared import prepare
from docbeam.backends.shared import per_process
from docbeam.schemas.errors import UsageError

# The first layer of the head, then the second, as RoBERTa and BERT name them.
_HEADS = (("classifier.dense", "classifier.out_proj"), ("pooler.dense", "classifier"))


class Reranker:
    def __init__(self, model: str) -> None:
        folder, card = prepare(model, "int8")
        self._encoder, self._window = Encoder(folder), card.window
        tables = self._encoder.tables
        head = next((head for head in _HEADS if all(f"{layer}.weight" in tables for layer in head)), None)
        if head is None or len(tables[f"{head[1]}.weight"]) != 1:
            raise UsageError(
                f"The model {model} is no cross-encoder with one score. Check search.rerank_model."
            )
        self._head = [(tables[f"{layer}.weight"], tables[f"{layer}.bias"]) for layer in head]
        self._opening, *self._between, self._closing = self._encoder.tokenizer.encode(("", "")).ids

    def score(self, query: str, passage: str) -> float:
        """Return a logit. A passage too long for the model scores as its best part."""
        lead = [self._opening, *self._tokens(query)[: self._window // 3], *self._between]
        tokens = self._tokens(passage)
        count = max(1, math.ceil(len(tokens) / (self._window - len(lead) - 1)))
        cuts = [len(tokens) * part // count for part in range(count + 1)]
        return max(self._logit(lead, [*tokens[start:end], self._closing]) for start, end in pairwise(cuts))

    def _tokens(self, text: str) -> list[int]:
        return self._encoder.tokenizer.encode(text, add_special_tokens=False).ids

    def _logit(self, first: list[int], second: list[int]) -> float:
        states = self._encoder.hidden_states(first + second, [0] * len(first) + [1] * len(second))
        (dense, dense_bias), (out, out_bias) = self._head
        return float((out @ np.tanh(dense @ states[0] + dense_bias) + out_bias)[0])


load_reranker = per_process(Reranker)
