"""Asks a store for the matches of some queries, among the documents that the filters let through."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from docbeam.backends.catalog import lookup
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.stores.base import SearchIndex
from docbeam.backends.stores.terms import language_term, terms
from docbeam.retrieval.search.keywords import KeywordQuery
from docbeam.retrieval.search.query import Query
from docbeam.schemas.index import Generation, Match, TagFilter, TermStatistics
from docbeam.schemas.search import Filters
from docbeam.schemas.text import Language
from docbeam.schemas.where import Where

T = TypeVar("T")
U = TypeVar("U")

_MANY_DOCUMENTS = 2000
_WORTH_THREADS = 50_000  # units, from which a search takes longer than starting a thread
_OVERFETCH, _MOST_SIFTED = 4, 4000


class Matches(NamedTuple):
    query: Query
    keywords: KeywordQuery
    statistics: TermStatistics
    lists: list[list[Match]]  # by keywords, by phrases and by vector; each best first
    searched: int  # how many units the query could have matched, about


class Narrowing(NamedTuple):
    """All that a document must pass."""

    filters: Filters  # for their ids, author and source
    where: Where  # the scope, the years and the request's conditions

    @property
    def needs_ids(self) -> bool:
        return bool(self.filters.documents is not None or self.filters.author or self.filters.source)

    def __bool__(self) -> bool:
        return self.needs_ids or bool(self.where)


def find_matches(
    catalog: Catalog,
    index: SearchIndex,
    generation: Generation,
    queries: Sequence[Query],
    narrowing: Narrowing,
    tags: TagFilter | None,
    limit: int,
) -> list[Matches]:
    """With `tags`, the store applies the conditions itself. What it cannot apply becomes a list of ids."""

    def among(documents: Collection[str] | None, depth: int) -> list[Matches]:
        return map_in_threads(partial(_matches, index, generation, depth, documents, tags), queries)

    def passing(most: int | None = None, of: Collection[str] | None = None) -> set[str]:
        with catalog.reading() as db:
            return set(islice(lookup.passing(db, generation.id, *narrowing, of), most))

    if not narrowing or (tags and not narrowing.needs_ids):
        return among(None, limit)
    allowed = passing(_MANY_DOCUMENTS)
    if len(allowed) == _MANY_DOCUMENTS:
        # Listing all that a broad filter lets through costs far more than sifting some extra matches.
        if _OVERFETCH * limit <= _MOST_SIFTED:
            found = among(None, _OVERFETCH * limit)
            if sifted := _sifted(found, passing(of=matched_documents(found)), limit):
                return sifted
        allowed = passing()
    return among(allowed, limit) if allowed else []


def lists_of(found: Sequence[Matches]) -> list[list[Match]]:
    return [matches for each in found for matches in each.lists]


def matched_documents(found: Sequence[Matches]) -> set[str]:
    return {match.key.document_id for matches in lists_of(found) for match in matches}


def map_in_threads(action: Callable[[T], U], items: Sequence[T]) -> list[U]:
    if len(items) == 1:
        return [action(items[0])]
    with ThreadPoolExecutor(len(items), thread_name_prefix="docbeam-query") as threads:
        return list(threads.map(action, items))


def _matches(
    index: SearchIndex,
    generation: Generation,
    limit: int,
    among: Collection[str] | None,
    tags: TagFilter | None,
    query: Query,
) -> Matches:
    keywords, other = KeywordQuery(query), _other_language(query.language)
    own_term, other_term = language_term(query.language), language_term(other)
    statistics = index.term_statistics(generation, [*keywords.terms, own_term, other_term])
    texts = dict.fromkeys([query.keywords, " ".join(phrase.text for phrase in query.phrases)])
    searches = [partial(index.keyword_search, generation, text) for text in texts if terms(text)]
    if query.embedding:
        vector, calibration = query.embedding
        vectors = [vector]
        # Passages in the query's own language crowd the others out. The first layout records no languages.
        if (own_term in statistics.idf) == (other_term in statistics.idf):
            vectors.insert(0, calibration.towards(vector, query.language, other))
        searches += [
            partial(index.vector_search, generation, each.astype("<f4").tobytes()) for each in vectors
        ]
    apply = map_in_threads if statistics.units >= _WORTH_THREADS and searches else map
    lists = list(apply(lambda search: search(limit, among, tags), searches))
    is_all = query.embedding and len(lists[-1]) < limit  # the nearest are all that there are
    return Matches(query, keywords, statistics, lists, len(lists[-1]) if is_all else statistics.units)


def _other_language(language: Language) -> Language:
    return "en" if language == "ko" else "ko"


def _sifted(found: list[Matches], allowed: set[str], limit: int) -> list[Matches] | None:
    """Keep the allowed matches. Return None if a list comes up short while the store holds more."""

    def kept(matches: list[Match]) -> list[Match]:
        return [match for match in matches if match.key.document_id in allowed][:limit]

    if any(len(each) >= _OVERFETCH * limit and len(kept(each)) < limit for each in lists_of(found)):
        return None
    return [each._replace(lists=list(map(kept, each.lists))) for each in found]
