"""Checks a store's matches against one snapshot of the catalog."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from docbeam.backends.catalog import generations, lookup
from docbeam.backends.catalog.lookup import Place, Unit, Version
from docbeam.backends.stores.terms import terms
from docbeam.retrieval.search.matching import Matches, lists_of, matched_documents
from docbeam.schemas.index import Match


class Candidate(NamedTuple):
    document_id: str
    unit: Unit
    bm25: float


def vectors_of(candidates: Sequence[Candidate]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(each.unit.vector for each in candidates), "<f4").reshape(
        len(candidates), -1
    )


class CheckedMatches:
    """The matches of some queries, as one snapshot sees them."""

    def __init__(
        self,
        db: Connection,
        generation: int,
        found: Sequence[Matches],
        asked_at: int,
        earlier: Mapping[str, Version],
    ) -> None:
        """`asked_at`, the generation's revision, and `earlier` are from before the store was asked."""
        self._db, self._generation, self._found = db, generation, found
        self._asked_at, self._earlier = asked_at, earlier
        self._lists = lists_of(found)
        self.versions: dict[str, Version] = lookup.versions(db, generation, matched_documents(found))

    def changed(self) -> set[str]:
        """Documents that may have been committed since. Commits become visible in no fixed order."""
        if generations.revision(self._db, self._generation) == self._asked_at:
            return set()
        return {name for name, version in self.versions.items() if self._earlier.get(name) != version}

    def overtaken(self) -> set[str]:
        """Documents that matched only in a version that may have been replaced since."""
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
        """Whether uncommitted and dead versions took the room of live ones."""
        return any(len(matches) >= limit and len(self._live(matches)) < wanted for matches in self._lists)

    def has_more(self, depth: int) -> bool:
        return any(len(matches) > depth for matches in self._lists)

    def candidates(self, depth: int) -> list[list[Candidate]]:
        """For each query. They carry the catalog's vectors, so cosines are the same on every store."""
        overtaken = self.overtaken()
        whole = [(name, at) for name in overtaken for at in range(self.versions[name].unit_count)]
        scores = [
            dict.fromkeys([*whole, *(_place(match) for match in self._live(each.by_vector)[:depth])], 0.0)
            | {_place(match): match.score for match in self._live(each.by_keyword)[:depth]}
            for each in self._found
        ]
        places = set().union(*scores)
        chunks = {(name, at) for name, at in places if at < self.versions[name].chunk_count}
        units = lookup.units(self._db, self._generation, chunks, places - chunks)
        for matches, bm25 in zip(self._found, scores, strict=True):
            _stand_in(matches, {place: units[place] for place in whole}, bm25)
        return [[Candidate(place[0], units[place], bm25[place]) for place in sorted(bm25)] for bm25 in scores]

    def _live(self, matches: list[Match]) -> list[Match]:
        return [
            match
            for match in matches
            if (version := self.versions.get(match.key.document_id))
            and version.token == match.key.token
            and match.key.position < version.unit_count
        ]


def _stand_in(matches: Matches, units: dict[Place, Unit], bm25: dict[Place, float]) -> None:
    """For a document that changes faster than it can be searched, so that it is never missing.

    Its new units inherit its old keyword score, by how many of the query's terms they hold.
    """
    if not units:
        return
    wanted = set(terms(matches.query.keywords))
    old = {match.key.document_id: match.score for match in reversed(matches.by_keyword)}
    held = {place: len(wanted.intersection(terms(unit.text))) for place, unit in units.items()}
    most = max(1, *held.values())
    for place, count in held.items():
        bm25[place] = bm25[place] or old.get(place[0], 0) * count / most


def _place(match: Match) -> Place:
    return match.key.document_id, match.key.position
