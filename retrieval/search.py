"""One query path over every store."""

from collections.abc import Sequence
from functools import partial

from docbeam.backends.catalog import generations, lookup
from docbeam.backends.models.embedding import Embedder, identify, load_embedder
from docbeam.backends.stores.base import SearchIndex
from docbeam.backends.workspace import Workspace, require_same_model
from docbeam.retrieval import fusion
from docbeam.retrieval.candidates import Checked, Query, ask_store
from docbeam.retrieval.hits import HitBuilder
from docbeam.retrieval.results import Hit, SearchResult
from docbeam.schemas.errors import Unavailable, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.search import Filters
from docbeam.schemas.text import canonical

MOST_HITS = 1000
_LONGEST_QUERY = 4000
_LEAST_DEPTH = 50
_ATTEMPTS = 4


class Searcher:
    """Safe to share between threads. With no generation given, each query follows the serving pointer."""

    def __init__(self, workspace: Workspace, generation: Generation | None = None) -> None:
        self.workspace = workspace
        self._pinned = generation
        self._embedders: dict[str, Embedder] = {}

    def search(self, query: str, k: int = 10, *, filters: Filters | None = None) -> SearchResult:
        if not 1 <= k <= MOST_HITS:
            raise UsageError(f"The number of hits must be from 1 to {MOST_HITS}.")
        text = canonical(query).strip()[:_LONGEST_QUERY]
        return SearchResult(text, self._retrieve([text], k, filters or Filters()) if text else [])

    def _retrieve(self, texts: Sequence[str], count: int, filters: Filters) -> list[Hit]:
        catalog, depth = self.workspace.catalog, max(_LEAST_DEPTH, 3 * count)
        limit = depth + depth // 2
        for attempts_left in reversed(range(_ATTEMPTS)):
            generation = self._pinned or self.workspace.serving()
            queries = [Query(text, self._embedder(generation).embed_query(text)) for text in texts]
            with catalog.reading() as db:
                revision = generations.revision(db, generation.id)
                among = lookup.passing(db, generation.id, filters) if filters else None
            found = list(map(partial(ask_store, self._index(generation), generation, limit, among), queries))
            with catalog.reading() as db:
                serving = self._pinned or generations.serving(db)
                if not serving or serving.id != generation.id:
                    continue
                checked = Checked(db, generation.id, found, revision)
                if attempts_left and checked.crowded_out(limit, depth):
                    limit *= 4
                elif not (attempts_left and checked.overtaken()):
                    ranking = fusion.rank(queries, checked.candidates(depth), self.workspace.settings.search)
                    return HitBuilder(self.workspace, db, generation.id).build(ranking, count, texts[0])
        raise Unavailable("The index kept moving to another generation. Search again.")

    def _index(self, generation: Generation) -> SearchIndex:
        return self.workspace.indexes(generation)[
            self.workspace.settings.search.store or generation.settings.stores[0]
        ]

    def _embedder(self, generation: Generation) -> Embedder:
        if generation.name not in self._embedders:
            opened_on = self.workspace.opened_on
            asked = not self._pinned and opened_on and opened_on.id == generation.id
            settings = (self.workspace.settings if asked else generation.settings).embed
            require_same_model(generation, identify(settings))
            self._embedders[generation.name] = load_embedder(settings)
        return self._embedders[generation.name]
