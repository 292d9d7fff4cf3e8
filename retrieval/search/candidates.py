"""Checks a store's matches against one snapshot of the catalog."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection

from docbeam.backends.catalog import generations, lookup
from docbeam.backends.catalog.lookup import Place, Unit, Version
from docbeam.backends.stores.term_ids import language_in, term_ids
from docbeam.backends.stores.terms import name_text
from docbeam.retrieval.search.keywords import Text
from docbeam.retrieval.search.matching import Matches, Narrowing, lists_of, matched_documents
from docbeam.retrieval.search.query import Query
from docbeam.schemas.index import Match
from docbeam.schemas.text import Language


class Candidate(NamedTuple):
    document_id: str
    unit: Unit
    text: Text
    language: Language


class CheckedMatches:
    """The matches of some queries, as one snapshot sees them."""

    def __init__(
        self,
        db: Connection,
        generation: int,
        found: Sequence[Matches],
        asked_at: int,
        earlier: Mapping[str, Version],
        narrowing: Narrowing,
    ) -> None:
        """`asked_at`, the generation's revision, and `earlier` are from before the store was asked."""
        self._db, self._generation, self._found = db, generation, found
        self._asked_at, self._earlier = asked_at, earlier
        self._lists = lists_of(found)
        matched = matched_documents(found)
        if narrowing:  # the snapshot has the last word, so a match that it bars counts as a dead one
            matched = set(lookup.passing(db, generation, *narrowing, matched))
        self.versions: dict[str, Version] = lookup.versions(db, generation, matched)

    def changed(self) -> set[str]:
        """Documents that may have been committed since. Commits become visible in no fixed order."""
        if generations.revision(self._db, self._generation) == self._asked_at:
            return set()
        return {name for name, version in self.versions.items() if self._earlier.get(name) != version}

    def replaced(self) -> set[str]:
        """Return the documents that matched only in a version that may have been replaced since."""
        lost = set[str]()
        for matches in self._lists:
            older = {
                match.key.document_id
                for match in matches
                if (version := self.versions.get(match.key.document_id)) and match.key.token < version.token
            }
            lost |= older and older - {match.key.document_id for match in self._live(matches)}
        return lost and lost & self.changed()

    def crowded_out(self, limit: int, wanted: int) -> bool:
        """Whether uncommitted and dead versions took the place of live ones."""
        return any(len(matches) >= limit and len(self._live(matches)) < wanted for matches in self._lists)

    def has_more(self, depth: int) -> bool:
        return any(len(matches) > depth for matches in self._lists)

    def candidates(self, depth: int) -> list[tuple[Matches, list[Candidate]]]:
        """Return each query's candidates that hold its phrases, with the catalog's own text and vectors."""
        # A document that changes faster than it can be searched is scored whole, so that it is never missing.
        whole = {(name, at) for name in self.replaced() for at in range(self.versions[name].unit_count)}
        wanted = [
            whole.union(_place(match) for matches in each.lists for match in self._live(matches)[:depth])
            for each in self._found
        ]
        places = set().union(*wanted)
        chunks = {(name, at) for name, at in places if at < self.versions[name].chunk_count}
        units = lookup.units(self._db, self._generation, chunks, places - chunks)
        loaded = {place: self._candidate(place, unit) for place, unit in units.items()}
        return [
            (matches, [loaded[place] for place in sorted(own) if _can_match(loaded[place], matches.query)])
            for matches, own in zip(self._found, wanted, strict=True)
        ]

    def _candidate(self, place: Place, unit: Unit) -> Candidate:
        version = self.versions[place[0]]
        name, name_ids, title_ids = _about_document(version.source, version.title)
        own_ids = unit.term_ids or term_ids(unit.text)
        if place[1]:
            name, name_ids = "", b""  # the stores index it with the first unit alone
        return Candidate(
            place[0], unit, Text(unit.text, name, own_ids + name_ids, title_ids), language_in(own_ids)
        )

    def _live(self, matches: list[Match]) -> list[Match]:
        return [
            match
            for match in matches
            if (version := self.versions.get(match.key.document_id))
            and version.token == match.key.token
            and match.key.position < version.unit_count
        ]


@lru_cache(10_000)
def _about_document(source: str, title: str) -> tuple[str, bytes, bytes]:
    """Return the words of the file's name, their ids, and those together with the title's."""
    name_ids = term_ids(name := name_text(source))
    return name, name_ids, term_ids(title) + name_ids


def _can_match(candidate: Candidate, query: Query) -> bool:
    # An expression is there for its wording. In the other language, one so short resembles queries by chance.
    if candidate.unit.kind == "expression" and candidate.language != query.language:
        return False
    return not query.phrases or candidate.text.has(query.phrases)


def _place(match: Match) -> Place:
    return match.key.document_id, match.key.position
