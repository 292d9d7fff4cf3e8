"""A token classifier that finds names in a sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from docbeam.backends.models.encoder import Encoder
from docbeam.backends.models.prepared import prepare
from docbeam.backends.shared import per_process
from docbeam.schemas.errors import UsageError

# Split as the CoNLL training data is, so that "U.S." is one word and "'s" another.
_WORD = re.compile(r"(?:[A-Z]\.){2,}|['’]s\b|\w+(?:[-&]\w+|['’](?!s\b)\w+)*|\S")
_PIECES_A_WORD = 16


class Tagged(NamedTuple):
    start: int
    end: int
    kind: str  # such as PER or ORG
    confidence: float  # of its least sure word


class Tagger:
    def __init__(self, model: str) -> None:
        folder, card = prepare(model, "int8")
        self._encoder, self._labels, self._window = Encoder(folder), card.labels, card.window
        if "O" not in card.labels or "classifier.weight" not in self._encoder.tables:
            raise UsageError(f"The model {model} is no token classifier. Check knowledge.model.")
        self._opening, self._closing = self._encoder.tokenizer.encode("").ids
        self._pieces = lru_cache(50_000)(self._encode)

    def names(self, sentence: str) -> list[Tagged]:
        words = [word for word in _WORD.finditer(sentence) if self._pieces(word[0])]
        names: list[Tagged] = []
        open_kind = None
        tags = self._tag([self._pieces(word[0]) for word in words])
        for word, (label, confidence) in zip(words, tags, strict=True):
            place, _, kind = label.partition("-")
            if kind and kind == open_kind and place != "B":
                names[-1] = Tagged(names[-1].start, word.end(), kind, min(names[-1].confidence, confidence))
            elif kind and word[0][0].isalnum():
                names.append(Tagged(word.start(), word.end(), kind, confidence))
            else:
                kind = ""
            open_kind = kind
        return names

    def _encode(self, word: str) -> list[int]:
        return self._encoder.tokenizer.encode(f" {word}", add_special_tokens=False).ids[:_PIECES_A_WORD]

    def _tag(self, words: list[list[int]]) -> Iterator[tuple[str, float]]:
        """Yield each word's label, which is that of its first piece, and the label's probability."""
        tables = self._encoder.tables
        for window in self._windows(words):
            pieces = [piece for word in window for piece in word]
            states = self._encoder.hidden_states([self._opening, *pieces, self._closing])
            firsts = list(accumulate(map(len, window[:-1]), initial=1))
            scores = states[firsts] @ tables["classifier.weight"].T + tables["classifier.bias"]
            confidences = 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
            yield from zip(
                (self._labels[best] for best in scores.argmax(axis=1)), confidences.tolist(), strict=True
            )

    def _windows(self, words: list[list[int]]) -> Iterator[list[list[int]]]:
        window: list[list[int]] = []
        length = 2
        for word in words:
            if length + len(word) > self._window:
                yield window
                window, length = [], 2
            window.append(word)
            length += len(word)
        if window:
            yield window


load_tagger = per_process(Tagger)
