"""Puts any model's cosines on one scale, where 0 is an unrelated passage and 1 a typical answer.

Models differ widely: unrelated texts get 0.05 from one and 0.75 from another, and many give a translation
less than an unrelated text in the same language. So each model is measured once, on the questions and
passages in `calibration.toml`, for each pair of languages.
"""

import io
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.models.embedding import Embedder
from docbeam.backends.models.prepared import cache_folder, write_cache_file
from docbeam.schemas.index import fingerprint
from docbeam.schemas.text import Language

Array = NDArray[np.floating[Any]]

_LANGUAGES: tuple[Language, ...] = get_args(Language)
# Where a model cannot read a language, answers score as other texts do, and the scale would only magnify
# noise. So it is at least this share of the range above unrelated texts, and so many of their deviations.
_LEAST_SHARE_OF_RANGE, _LEAST_DEVIATIONS = 1 / 3, 2.5
_SHIFT = 3  # times the distance between the languages' centres
_SAME_VECTOR = 0.99


class Calibration:
    def __init__(self, questions: Array, passages: Array) -> None:
        """Both have the axes language, pair and dimension."""
        self._centres = passages.mean(axis=1)
        # The directions that tell the language, and a question from a passage, but no subject.
        self._common = np.linalg.qr(np.concatenate([questions.mean(axis=1), self._centres]).T)[0]
        self._least_subject = np.quantile(self._subject_share(questions), 0.1).clip(1e-6)
        self._plain = _Scale(questions, passages)
        self._topical = _Scale(self._without_common(questions), self._without_common(passages))

    def similarity(
        self, query: Array, language: Language, vectors: Array, languages: Sequence[Language]
    ) -> Array:
        """Return the rescaled cosines, which rank passages best."""
        return self._plain.apply(np.vecdot(vectors, query), language, languages)

    def topic_similarity(
        self, query: Array, language: Language, vectors: Array, languages: Sequence[Language]
    ) -> Array:
        """Return them without what all texts have in common, which tells best whether any is relevant."""
        cosines = np.vecdot(vectors, self._without_common(query)) / self._subject_share(vectors).clip(1e-6)
        # Some models put all text that they cannot read near the centre, where its direction is only noise.
        confidence = min(1, self._subject_share(query) / self._least_subject) ** 2
        return self._topical.apply(confidence * cosines, language, languages)

    def reliability(self, language: Language) -> float:
        """Return how well the model tells an answer in the language from other text, from 0 to 1."""
        at = _LANGUAGES.index(language)
        return float(self._topical.reach[at, at])

    def towards(self, query: Array, source: Language, target: Language) -> Array:
        """Return the query's vector moved so far that its nearest passages are in the target language."""
        step = self._centres[_LANGUAGES.index(target)] - self._centres[_LANGUAGES.index(source)]
        return _unit(query + _SHIFT * step)

    def _without_common(self, vectors: Array) -> Array:
        return _unit(vectors - vectors @ self._common @ self._common.T)

    def _subject_share(self, vectors: Array) -> Any:
        """Return the length of what a unit vector has beside the common directions."""
        return np.sqrt(np.maximum(0, 1 - np.square(vectors @ self._common).sum(axis=-1)))


class _Scale:
    """The cosine of unrelated texts, and its distance to that of an answer, by pair of languages."""

    def __init__(self, questions: Array, passages: Array) -> None:
        cosines = questions[:, None] @ passages.swapaxes(1, 2)
        is_answer = np.eye(cosines.shape[-1], dtype=bool)
        related, unrelated = cosines[..., is_answer], cosines[..., ~is_answer]
        self._zero = unrelated.mean(axis=-1)
        least = np.maximum(
            _LEAST_SHARE_OF_RANGE * (1 - self._zero), _LEAST_DEVIATIONS * unrelated.std(axis=-1)
        )
        self._step = np.maximum(related.mean(axis=-1) - self._zero, least).clip(1e-6)
        self.reach = ((related.mean(axis=-1) - self._zero) / self._step).clip(0)  # of answers on this scale

    def apply(self, cosines: Array, language: Language, languages: Sequence[Language]) -> Array:
        pairs = _LANGUAGES.index(language), [_LANGUAGES.index(each) for each in languages]
        rescaled: Array = (cosines - self._zero[pairs]) / self._step[pairs]
        return rescaled


def calibrate(embedder: Embedder, model_key: str) -> Calibration:
    """Embed the sample texts, unless the model cache has their vectors."""
    samples = (files(__package__) / "calibration.toml").read_text(encoding="utf-8")
    pairs = tomllib.loads(samples)["pair"]
    questions, passages = (
        [pair[f"{kind}_{language}"] for language in _LANGUAGES for pair in pairs]
        for kind in ("question", "passage")
    )
    path = cache_folder() / "calibrations" / f"{fingerprint(model_key, samples)}.npy"
    with suppress(OSError, ValueError, EOFError):
        vectors = np.load(path)
        # A server may have other weights under the same name by now.
        if vectors[0, 0, 0] @ embedder.embed_query(questions[0]) >= _SAME_VECTOR:
            return Calibration(*vectors)
    vectors = np.stack([embedder.embed_queries(questions), embedder.embed_documents(passages)])
    vectors = vectors.reshape(2, len(_LANGUAGES), len(pairs), -1)
    np.save(content := io.BytesIO(), vectors)
    write_cache_file(path, content.getvalue())
    return Calibration(*vectors)


def _unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return scaled
