"""One query path over every store."""

import threading
from copy import copy
from typing import NamedTuple, Self

from sqlalchemy import Connection

from docbeam.backends.catalog import generations, lookup, outdated_rows
from docbeam.backends.models.calibration import Calibration, calibrate
from docbeam.backends.models.embedding import Embedder, identify, load_embedder
from docbeam.backends.stores.base import SearchIndex
from docbeam.backends.workspace import Workspace, require_same_model
from docbeam.retrieval import filtering
from docbeam.retrieval.results import Expansion, Hit, SearchResult
from docbeam.retrieval.search import matching
from docbeam.retrieval.search.candidates import CheckedMatches
from docbeam.retrieval.search.expansion import expand
from docbeam.retrieval.search.hits import build_hits
from docbeam.retrieval.search.matching import Narrowing
from docbeam.retrieval.search.query import Embedding, Query, parse_query
from docbeam.retrieval.search.ranking import best_of_each_document, rank
from docbeam.retrieval.search.selection import Selected, select_chunks
from docbeam.schemas.errors import DocbeamError, DocumentError, Unavailable, UsageError
from docbeam.schemas.index import Generation, TagFilter
from docbeam.schemas.search import MOST_HITS, Filters
from docbeam.schemas.text import canonical
from docbeam.schemas.where import Where, parse_where, tag_filter

_LONGEST_QUERY = 4000
_LEAST_DEPTH, _MOST_DEPTH, _DEEPER = 50, 3 * MOST_HITS, 8
_ATTEMPTS = 4


class _Request(NamedTuple):
    texts: list[str]  # the query, then its rewrites
    hits: int
    narrowing: Narrowing
    one_per_document: bool


class _Model:
    def __init__(self, embedder: Embedder, key: str) -> None:
        self.embedder, self._key = embedder, key
        self._calibration: Calibration | None = None
        self._calibrating = threading.Lock()

    def embed(self, query: Query) -> Query:
        vector = self.embedder.embed_query(query.text)  # first, since it soon gives up on a dead server
        with self._calibrating:
            self._calibration = self._calibration or calibrate(self.embedder, self._key)
        return query._replace(embedding=Embedding(vector, self._calibration))


class Searcher:
    """Safe to share between threads. With no generation given, each query follows the serving pointer."""

    def __init__(self, workspace: Workspace, generation: Generation | None = None) -> None:
        self.workspace = workspace
        self._pinned = generation
        self._models: dict[str, _Model] = {}
        self.scope: Where = ()  # documents that do not pass it seem not to exist

    def within(self, scope: Where) -> Self:
        """Return a view that sees only the scope's documents. It shares the model and the connections."""
        view = copy(self)
        view.scope = self.scope + scope
        return view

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
        skipped: list[str] = []
        narrowing = self._narrowing(filters or Filters(), skipped)
        # Cut first, with room for decomposed syllables, so that a huge query costs no more than a long one.
        text = canonical(query.strip()[: 3 * _LONGEST_QUERY + 1]).strip()
        settings = self.workspace.settings
        if not text:
            return SearchResult(text, [])
        if len(text) > _LONGEST_QUERY:
            text = text[:_LONGEST_QUERY]
            skipped.append(f"Only the first {_LONGEST_QUERY:,} characters of the query were used.")
        chat_steps = None
        if chat and settings.chat.model:
            from docbeam.retrieval.search.chat_steps import ChatSteps

            self._generation()  # fail before the model is paid
            chat_steps = ChatSteps(settings.chat, skipped)
        rewrites = chat_steps.rewrite(text) if chat_steps else []
        reordered = rerank or (chat_steps and settings.chat.rerank)
        count = max(k, settings.search.rerank_depth) if reordered else k
        request = _Request([text, *rewrites], count, narrowing, one_per_document)
        hits, expansions = self._retrieve(request, skipped)
        if rerank and hits:
            from docbeam.retrieval.search.rerank import cross_encode

            hits = cross_encode(text, hits, settings)
        if chat_steps and settings.chat.rerank:
            hits = chat_steps.rate_hits(text, hits)
        return SearchResult(text, hits[:k], rewrites, list(dict.fromkeys(skipped)), expansions)

    def embed_query(self, text: str) -> list[float]:
        """Return the vector with which to search the rows of a store directly."""
        vector: list[float] = self._model(self._generation()).embedder.embed_query(canonical(text)).tolist()
        return vector

    def warm_up(self) -> None:
        """Load the model and open the index now, instead of on the first query."""
        self.search("docbeam", 1, chat=False)

    def _narrowing(self, filters: Filters, skipped: list[str]) -> Narrowing:
        if isinstance(filters.documents, str):
            raise UsageError("`documents` takes a list of ids, such as [document_id].")
        if where := parse_where(filters.where or ()):
            generation = self._generation()
            with self.workspace.catalog.reading() as db:
                skipped += filtering.check(db, generation.id, where, self.scope)
        return Narrowing(filters, self.scope + filtering.year_clauses(filters) + where)

    def _expand(self, generation: Generation, text: str) -> tuple[list[str], list[Expansion]]:
        if not (generation.settings.knowledge.enabled and self.workspace.settings.search.expand):
            return [], []
        with self.workspace.catalog.reading() as db:
            return expand(db, generation.id, text, self.scope)

    def _retrieve(self, wanted: _Request, skipped: list[str]) -> tuple[list[Hit], list[Expansion]]:
        """Ask the store, then check its matches in one snapshot. Ask again if that shows the need."""
        catalog, depth = self.workspace.catalog, _first_depth(wanted)
        limit, moves, asked = depth * 3 // 2, 0, 0
        by_model: dict[str, list[Query]] = {}
        seen: dict[str, lookup.Version] = {}
        while moves < _ATTEMPTS:
            generation, revision, tags = self._state(wanted.narrowing.where)
            if generation.model.key not in by_model:
                wordings, expansions = self._expand(generation, wanted.texts[0])
                by_model[generation.model.key] = self._embed(generation, wanted.texts, wordings, skipped)
            queries = by_model[generation.model.key]
            try:
                index = self._index(generation)
                index.refresh(generation, revision)
                found = matching.find_matches(
                    catalog, index, generation, queries, wanted.narrowing, tags, limit
                )
            except (DocbeamError, OSError, ValueError):
                if self._generation().id == generation.id:
                    raise
                moves += 1  # it was dropped under this query
                continue
            with catalog.reading() as db:
                serving = self._pinned or generations.serving(db)
                if not serving or serving.id != generation.id:
                    moves += 1
                    continue
                checked = CheckedMatches(db, generation.id, found, revision, seen, wanted.narrowing)
                seen = checked.versions
                crowded = checked.crowded_out(limit, depth)
                if (asked := asked + 1) < _ATTEMPTS and (crowded or checked.replaced()):
                    limit *= 4 if crowded else 1
                    continue
                selected, look_deeper = self._select(db, generation, checked, queries, wanted, depth)
                if not (look_deeper and depth < _MOST_DEPTH and checked.has_more(depth)):
                    return build_hits(db, generation.id, self.workspace.output, selected, seen), expansions
            depth = min(_DEEPER * depth, _MOST_DEPTH)
            limit = max(limit, depth * 3 // 2)
        raise Unavailable("The index kept moving to another generation. Search again.")

    def _select(
        self,
        db: Connection,
        generation: Generation,
        checked: CheckedMatches,
        queries: list[Query],
        wanted: _Request,
        depth: int,
    ) -> tuple[list[Selected], bool]:
        """Also say whether to look deeper: matches were copies, of one document, or lacked the phrases."""
        settings = self.workspace.settings.search
        ranking = rank(checked.candidates(depth), settings)
        eligible = best_of_each_document(ranking) if wanted.one_per_document else ranking
        selected = select_chunks(db, generation.id, eligible, wanted.hits, queries[0].keywords, settings)
        first_try_at_phrases = bool(queries[0].phrases) and depth == _first_depth(wanted)
        return selected, len(selected) < wanted.hits and (2 * len(ranking) >= depth or first_try_at_phrases)

    def _state(self, where: Where) -> tuple[Generation, int, TagFilter | None]:
        """Return the generation, its revision, and the conditions as tags if its stores can apply them."""
        self.workspace.require_catalog()
        with self.workspace.catalog.reading() as db:
            generation = self._pinned or self.workspace.serving(db)
            tags = tag_filter(where) if where and outdated_rows.are_current(db, generation.id) else None
            return generation, generations.revision(db, generation.id), tags

    def _generation(self) -> Generation:
        return self._pinned or self.workspace.serving()

    def _index(self, generation: Generation) -> SearchIndex:
        stores = generation.settings.stores
        name = self.workspace.settings.search.store or stores[0]
        if name not in stores:
            raise UsageError(f"The index is not in {name}. Set search.store to {' or '.join(stores)}.")
        return self.workspace.index(generation, name)

    def _embed(
        self, generation: Generation, texts: list[str], wordings: list[str], skipped: list[str]
    ) -> list[Query]:
        first, *others = map(parse_query, texts)
        others += [parse_query(each)._replace(is_expansion=True) for each in wordings]
        queries = [first, *(each._replace(phrases=first.phrases) for each in others)]
        try:
            return matching.map_in_threads(self._model(generation).embed, queries)
        except DocumentError as error:
            skipped.append(f"Searched by keywords alone. {error}")
            return queries

    def _model(self, generation: Generation) -> _Model:
        """Load the generation's model. The user's settings hold only for the one that was open then."""
        if generation.name not in self._models:
            opened_on = self.workspace.opened_on
            theirs = not self._pinned and opened_on and opened_on.id == generation.id
            settings = (self.workspace.settings if theirs else generation.settings).embed
            require_same_model(generation, identify(settings))
            self._models[generation.name] = _Model(load_embedder(settings), generation.model.key)
        return self._models[generation.name]


def _first_depth(wanted: _Request) -> int:
    return max(_LEAST_DEPTH, 3 * wanted.hits)
