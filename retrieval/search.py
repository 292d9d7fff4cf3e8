"""One query path over every store."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from docbeam.backends.catalog import generations, lookup
from docbeam.backends.models.embedding import Embedder, identify, load_embedder
from docbeam.backends.stores.base import SearchIndex
from docbeam.backends.workspace import Workspace, require_same_model
from docbeam.retrieval import fusion
from docbeam.retrieval.candidates import Checked, Matches, Query, ask_store
from docbeam.retrieval.hits import HitBuilder
from docbeam.retrieval.keywords import keywords
from docbeam.retrieval.results import Hit, SearchResult
from docbeam.schemas.errors import DocbeamError, DocumentError, Unavailable, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.search import MOST_HITS, Filters
from docbeam.schemas.text import canonical

T = TypeVar("T")
U = TypeVar("U")

_LONGEST_QUERY = 4000
_LEAST_DEPTH = 50
_ATTEMPTS = 4


class _Wanted(NamedTuple):
    texts: list[str]  # the query, then its rewrites
    hits: int
    filters: Filters
    one_per_document: bool

    @property
    def depth(self) -> int:
        return max(_LEAST_DEPTH, 3 * self.hits)


class Searcher:
    """Safe to share between threads. With no generation given, each query follows the serving pointer."""

    def __init__(self, workspace: Workspace, generation: Generation | None = None) -> None:
        self.workspace = workspace
        self._pinned = generation
        self._embedders: dict[str, Embedder] = {}

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        filters: Filters | None = None,
        rerank: bool = False,
        chat: bool = True,
        one_per_document: bool = False,
    ) -> SearchResult:
        """`chat=False` leaves out the steps that use the chat model, even if there is one."""
        if not 1 <= k <= MOST_HITS:
            raise UsageError(f"The number of hits must be from 1 to {MOST_HITS:,}.")
        settings, text, skipped = self.workspace.settings, canonical(query).strip(), list[str]()
        if not text:
            return SearchResult(text, [])
        if len(text) > _LONGEST_QUERY:
            text = text[:_LONGEST_QUERY]
            skipped.append(f"Only the first {_LONGEST_QUERY:,} characters of the query were used.")
        assistant = None
        if chat and settings.chat.model:
            from docbeam.retrieval.assistant import Assistant

            self._generation()  # fail before the model is paid
            assistant = Assistant(settings.chat, skipped)
        rewrites = assistant.rewrite(text) if assistant else []
        reordered = rerank or (assistant and settings.chat.rerank)
        count = max(k, settings.search.rerank_depth) if reordered else k
        hits = self._retrieve(
            _Wanted([text, *rewrites], count, filters or Filters(), one_per_document), skipped
        )
        if rerank and hits:
            from docbeam.retrieval.rerank import cross_encode

            hits = cross_encode(text, hits, settings)
        if assistant and settings.chat.rerank:
            hits = assistant.judge(text, hits)
        return SearchResult(text, hits[:k], rewrites, list(dict.fromkeys(skipped)))

    def warm_up(self) -> None:
        """Load the model and open the index now, instead of on the first query."""
        self.search("docbeam", 1, chat=False)

    def _retrieve(self, wanted: _Wanted, skipped: list[str]) -> list[Hit]:
        """The store is asked outside the snapshot, and asked again if the snapshot shows that it must be."""
        catalog, limit, asked_again = self.workspace.catalog, wanted.depth * 3 // 2, 0
        queries: dict[str, list[Query]] = {}
        for _ in range(2 * _ATTEMPTS):
            generation = self._generation()
            if generation.model.key not in queries:
                queries[generation.model.key] = self._embed(generation, wanted.texts, skipped)
            try:
                revision, found = self._ask(generation, queries[generation.model.key], wanted.filters, limit)
            except (DocbeamError, OSError, ValueError):
                if self._generation().id == generation.id:
                    raise
                continue  # it was dropped under this query
            with catalog.reading() as db:
                serving = self._pinned or generations.serving(db)
                if not serving or serving.id != generation.id:
                    continue
                checked = Checked(db, generation.id, found, revision)
                crowded = checked.crowded_out(limit, wanted.depth)
                if (asked_again := asked_again + 1) >= _ATTEMPTS or not (crowded or checked.overtaken()):
                    return self._hits(db, generation, checked, queries[generation.model.key], wanted)
                limit *= 4 if crowded else 1
        raise Unavailable("The index kept moving to another generation. Search again.")

    def _ask(
        self, generation: Generation, queries: list[Query], filters: Filters, limit: int
    ) -> tuple[int, list[Matches]]:
        with self.workspace.catalog.reading() as db:
            revision = generations.revision(db, generation.id)
            among = lookup.passing(db, generation.id, filters) if filters else None
        if among is not None and not among:
            return revision, [Matches(query, [], []) for query in queries]
        index = self._index(generation)
        return revision, _each(lambda query: ask_store(index, generation, limit, among, query), queries)

    def _hits(
        self, db: Connection, generation: Generation, checked: Checked, queries: list[Query], wanted: _Wanted
    ) -> list[Hit]:
        ranking = fusion.rank(queries, checked.candidates(wanted.depth), self.workspace.settings.search)
        if wanted.filters and (changed := checked.changed()):
            barred = changed - lookup.passing(db, generation.id, wanted.filters, changed)
            ranking = [each for each in ranking if each.place[0] not in barred]
        if wanted.one_per_document:
            ranking = fusion.best_of_each_document(ranking)
        return HitBuilder(self.workspace, db, generation.id).build(ranking, wanted.hits, queries[0].keywords)

    def _generation(self) -> Generation:
        return self._pinned or self.workspace.serving()

    def _index(self, generation: Generation) -> SearchIndex:
        stores = generation.settings.stores
        name = self.workspace.settings.search.store or stores[0]
        if name not in stores:
            raise UsageError(f"The index is not in {name}. Set search.store to {' or '.join(stores)}.")
        return self.workspace.index(generation, name)

    def _embed(self, generation: Generation, texts: list[str], skipped: list[str]) -> list[Query]:
        try:
            vectors = _each(self._embedder(generation).embed_query, texts)
        except DocumentError as error:
            skipped.append(f"Searched by keywords alone. {error}")
            return [Query(text, keywords(text), None) for text in texts]
        return [Query(text, keywords(text), vector) for text, vector in zip(texts, vectors, strict=True)]

    def _embedder(self, generation: Generation) -> Embedder:
        """The user's own settings count for the generation that they were given for, and no later one."""
        if generation.name not in self._embedders:
            opened_on = self.workspace.opened_on
            theirs = not self._pinned and opened_on and opened_on.id == generation.id
            settings = (self.workspace.settings if theirs else generation.settings).embed
            require_same_model(generation, identify(settings))
            self._embedders[generation.name] = load_embedder(settings)
        return self._embedders[generation.name]


def _each(action: Callable[[T], U], items: Sequence[T]) -> list[U]:
    if len(items) == 1:
        return [action(items[0])]
    with ThreadPoolExecutor(len(items), thread_name_prefix="docbeam-query") as threads:
        return list(threads.map(action, items))
