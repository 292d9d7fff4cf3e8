"""Generations and units made by hand, and ways to look at an index."""

import numpy as np
import pytest

from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.index import Generation, ModelIdentity, SearchUnit, UnitKey
from docbeam.schemas.settings import Settings


def on(*backends):
    return pytest.mark.parametrize("backend", backends, indirect=True)


def generation(number=1, dimension=8, index="docbeam"):
    model = ModelIdentity("model", "key", dimension)
    return Generation(number, f"{index}-0a1b2c-g{number}", "serving", model, Settings(index=index), 0)


def created(store, *arguments, **options):
    made = generation(*arguments, **options)
    store.check(made.model.dimension)
    store.create(made)
    return made


def vector(seed, dimension=8):
    values = np.random.default_rng(seed).normal(size=dimension)
    return (values / np.linalg.norm(values)).astype("<f4").tobytes()


def unit(document, token=1, position=0, text="words", seed=0, dimension=8):
    key = UnitKey(document, token, position)
    return SearchUnit(key, "chunk", text, vector(seed, dimension), 3, "서론")


def ids(matches):
    return [match.key.document_id for match in matches]


def keys(index, of):
    """Every key that the index holds, committed or not."""
    return sorted(match.key for match in index.vector_search(of, vector(0, of.model.dimension), 1000))


def held(project):
    """The keys in each store of the serving generation."""
    with project.open() as workspace:
        serving = workspace.serving()
        for index in workspace.indexes(serving).values():
            index.refresh(serving, 0)
        return {name: keys(index, serving) for name, index in workspace.indexes(serving).items()}


def found(project, query):
    with project.open() as workspace:
        return [hit.passage for hit in Searcher(workspace).search(query).hits]
