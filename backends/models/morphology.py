"""Korean morphemes, with Kiwi and its dictionary of proper nouns."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from docbeam.backends.shared import per_process

_RIDGE = 0.1


class Morpheme(NamedTuple):
    form: str
    tag: str
    start: int
    end: int
    id: int | None  # None for a word that the language model does not know


def morphemes(sentence: str) -> list[Morpheme]:
    return [
        Morpheme(each.form, each.tag.partition("-")[0], each.start, each.end, None if each.oov else each.id)
        for each in _kiwi().tokenize(sentence)
    ]


class WordSorter:
    """Sorts a word by how the language model sees it used: ridge regression on a few examples a kind."""

    def __init__(self, examples: Mapping[str, str]) -> None:
        self._kinds = list(examples)
        known = {
            parts[0].id: number
            for number, words in enumerate(examples.values())
            for word in words.split()
            if (parts := morphemes(f"{word}의"))[0].form == word and parts[0].id
        }
        self._examples = list(known)
        likeness = np.array([self._likeness(each) for each in known])
        wanted = np.eye(len(examples))[list(known.values())]
        self._weights = np.linalg.solve(likeness + _RIDGE * np.eye(len(known)), wanted)
        self.kind_of = lru_cache(50_000)(self._kind_of)

    def _kind_of(self, morpheme: int) -> str:
        return self._kinds[int((self._likeness(morpheme) @ self._weights).argmax())]

    def _likeness(self, morpheme: int) -> NDArray[np.float64]:
        return np.nan_to_num([_kiwi().morpheme_similarity(morpheme, each) for each in self._examples])


@per_process
def _kiwi() -> Any:
    from kiwipiepy import Kiwi  # type: ignore[import-untyped]

    return Kiwi(num_workers=1, load_typo_dict=False, load_multi_dict=False)
