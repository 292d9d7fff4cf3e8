"""The embedded index: Tantivy for keywords, and a flat file with compressed codes for vectors."""

import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tantivy import Occur, Query

from docbeam.backends.catalog.database import Catalog
from docbeam.backends.stores import sparse
from docbeam.backends.stores.nearest import nearest
from docbeam.backends.stores.replica import FIRST_UNIT, SCHEMA, Replica, View
from docbeam.backends.stores.term_ids import hex_term, hex_terms, term_ids, without_language
from docbeam.schemas.index import Generation, Match, TagFilter, TermStatistics

_CACHED_FILTERS = 64


class LocalIndex:
    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self._folder = folder
        self._catalog = catalog
        self._replicas: dict[str, Replica] = {}

    def catch_up(self, generation: Generation, *, compact: bool = False) -> View:
        replica = self._replicas.get(generation.name)
        if replica is None:
            replica = Replica(self._writable(self._folder / generation.name), generation)
            self._replicas = {generation.name: replica}  # lets go of the generation served before
        return replica.catch_up(self._catalog, compact)

    def refresh(self, generation: Generation, revision: int) -> None:
        self.catch_up(generation)

    def keyword_search(
        self,
        generation: Generation,
        text: str,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        view = self._view(generation)
        ids = without_language(term_ids(text, is_query=True))
        wanted = sorted(set(hex_terms(ids).split()))  # in one order, so that all processes sum alike
        query = Query.boolean_query(
            [(Occur.Should, Query.term_query(SCHEMA, "terms", term, "freq")) for term in wanted]
        )
        narrowing = _tag_clauses(tags) if tags else []
        if documents is not None:
            narrowing.append((Occur.Must, _any_of("document_id", documents)))
        if narrowing:
            query = Query.boolean_query([(Occur.Must, query), *narrowing])
        hits = view.searcher.search(query, limit, count=False).hits
        rows = view.searcher.fast_field_values("row", [address for _, address in hits])
        return view.matches(np.array(rows, np.intp), [score for score, _ in hits])

    def term_statistics(self, generation: Generation, terms: Sequence[str]) -> TermStatistics:
        searcher = self._view(generation).searcher
        return sparse.statistics(
            {term: searcher.doc_freq("terms", hex_term(term)) for term in terms}, searcher.num_docs
        )

    def vector_search(
        self,
        generation: Generation,
        vector: bytes,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        view = self._view(generation)
        wanted = view.live
        if documents is not None:
            wanted = np.zeros_like(view.live)
            for version in filter(None, map(view.current.get, documents)):
                wanted[version.first_row : version.first_row + version.rows] = True
        if tags:
            wanted = wanted & _passing(view, tags)
        rows, scores = nearest(view.vectors, view.blocks, wanted, np.frombuffer(vector, "<f4"), limit)
        return view.matches(rows, scores.tolist())

    def count(self, generation: Generation) -> int:
        return self.catch_up(generation).searcher.num_docs

    def drop(self, generation: Generation) -> None:
        self._replicas.pop(generation.name, None)
        shutil.rmtree(self._folder / generation.name, ignore_errors=True)

    def purge(self, generation: Generation) -> None:
        Replica(self._folder / generation.name, generation).rebuild(self._catalog)

    def _view(self, generation: Generation) -> View:
        replica = self._replicas.get(generation.name)
        return (replica and replica.view) or self.catch_up(generation)

    def _writable(self, folder: Path) -> Path:
        """Return the folder, or a private copy if it is read-only: even reading takes locks in it."""
        if os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK):
            return folder
        self._copy = tempfile.TemporaryDirectory(prefix="docbeam-")
        with suppress(OSError):  # what is missing is replayed from the catalog
            # The journal comes first, as it is written last.
            for file in filter(Path.is_file, sorted(folder.rglob("*"))):
                copy = Path(self._copy.name, file.relative_to(folder))
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, copy)
        return Path(self._copy.name)


def _any_of(field: str, values: Collection[str]) -> Query:
    return Query.const_score_query(Query.term_set_query(SCHEMA, field, list(values)), 0)


def _tag_clauses(tags: TagFilter) -> list[tuple[Occur, Query]]:
    barred = [(Occur.MustNot, _any_of("tags", tags.none_of))] if tags.none_of else []
    return [*((Occur.Must, _any_of("tags", group)) for group in tags.any_of), *barred]


def _passing(view: View, tags: TagFilter) -> NDArray[np.bool_]:
    """Mark the rows that pass. Only each document's first is fetched, since the others have its tags."""
    if (rows := view.passing.get(tags)) is None:
        query = Query.boolean_query([*_tag_clauses(tags), (Occur.Must, _any_of("tags", [FIRST_UNIT]))])
        hits = view.searcher.search(query, len(view.current) + 1, count=False, order_by_field="row").hits
        versions = np.zeros(len(view.first_rows), np.bool_)
        versions[np.searchsorted(view.first_rows, [row for row, _ in hits])] = True
        rows = np.repeat(versions, np.diff(view.first_rows, append=len(view.live)))
        if len(view.passing) >= _CACHED_FILTERS:
            view.passing.clear()
        view.passing[tags] = rows
    return rows
