"""Finds the documents related to one, each with its reasons."""

import math
from collections import defaultdict
from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection

from docbeam.backends.catalog import documents, entities, graphs
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.catalog.entities import Holder
from docbeam.backends.workspace import Workspace
from docbeam.retrieval import reader
from docbeam.retrieval.knowledge.entity import is_telling, other_names
from docbeam.retrieval.search.hits import title_of
from docbeam.schemas.errors import UsageError
from docbeam.schemas.graph import Entity, Passage, name_key
from docbeam.schemas.where import Where

NO_GRAPH = "The document has no graph. Index it with `docbeam ingest --knowledge`."
MOST_RELATED = 1000

_LEADING_CONCEPTS = 25
_TOO_COMMON = 1000  # documents; a name that so many have relates none of them
_LEAST_CENTRALITY = 0.1  # graphs of format 1 have no scores
_LEAST_OVERLAP = 0.15
_CITATION_SCORE, _AUTHOR_SCORE = 1.0, 0.3


class Reason(Struct, frozen=True):
    kind: Literal["cites", "cited_by", "author", "concepts"]
    names: list[str] = []  # of the authors or the concepts, as the first document has them
    evidence: Passage | None = None  # of a citation, in the document that cites


class Related(Struct, frozen=True):
    document_id: str
    title: str
    score: float
    reasons: list[Reason]


def related(
    workspace: Workspace, scope: Where, document_id: str, limit: int, token: int | None = None
) -> list[Related]:
    if not 1 <= limit <= MOST_RELATED:
        raise UsageError(f"The limit must be from 1 to {MOST_RELATED:,}.")
    with workspace.catalog.reading() as db:
        generation, own = reader.served(db, scope, document_id, token)
        if not (stored := graphs.current(db, generation, own.document_id, scope)):
            raise reader.NotFound(NO_GRAPH)
        found, graph = _Findings(db, generation, scope, own), stored.graph
        for link in stored.cites:
            found.add(link.document_id, _CITATION_SCORE, Reason("cites", evidence=link.evidence))
        for link in stored.cited_by:
            found.add(link.document_id, _CITATION_SCORE, Reason("cited_by", evidence=link.evidence))
        found.add_concepts([each for each in graph.entities if each.type == "concept"][:_LEADING_CONCEPTS])
        found.add_authors([each for each in graph.entities if each.name in graph.authors])
        return found.best(limit)


class _Findings:
    def __init__(self, db: Connection, generation: int, scope: Where, own: StoredDocument) -> None:
        self._db, self._generation, self._scope, self._own = db, generation, scope, own
        self._scores: dict[str, float] = defaultdict(float)
        self._reasons: dict[str, list[Reason]] = defaultdict(list)

    def add(self, document_id: str, score: float, reason: Reason) -> None:
        self._scores[document_id] += score
        self._reasons[document_id].append(reason)

    def add_concepts(self, concepts: list[Entity]) -> None:
        """A shared concept counts by how central it is to both, and by how few others have it."""
        shared: dict[str, dict[str, float]] = defaultdict(dict)
        for concept in concepts:
            holders = self._holders(concept)
            for each in holders:
                centrality = max(concept.score, _LEAST_CENTRALITY) * max(each.score, _LEAST_CENTRALITY)
                shared[each.document_id][concept.name] = math.sqrt(centrality) / math.log2(1 + len(holders))
        for document_id, weights in shared.items():
            if (overlap := sum(weights.values())) >= _LEAST_OVERLAP:
                self.add(
                    document_id, overlap, Reason("concepts", sorted(weights, key=lambda name: -weights[name]))
                )

    def add_authors(self, authors: list[Entity]) -> None:
        """One name may be a namesake's, so it needs a second author, an affiliation or another reason."""
        shared = defaultdict(list)
        for author in authors:
            for each in self._holders(author):
                if each.is_author:
                    shared[each.document_id].append(author.name)
        others, places = documents.load(self._db, self._generation, list(shared)), _affiliations(self._own)
        for document_id, names in shared.items():
            if len(names) > 1 or document_id in self._reasons or places & _affiliations(others[document_id]):
                self.add(document_id, _AUTHOR_SCORE * math.sqrt(len(names)), Reason("author", names))

    def best(self, limit: int) -> list[Related]:
        chosen = sorted(self._scores, key=lambda each: (-self._scores[each], each))[:limit]
        stored = documents.load(self._db, self._generation, chosen)
        return [
            Related(each, title_of(stored[each]), round(self._scores[each], 3), self._reasons[each])
            for each in chosen
        ]

    def _holders(self, entity: Entity) -> list[Holder]:
        own = [entity.name, *entity.aliases]
        if not (telling := list(filter(is_telling, own))):
            return []
        names, _ = other_names(self._db, self._generation, telling, self._scope)
        found = entities.holders(self._db, self._generation, names, _TOO_COMMON, self._scope)
        return [
            each for each in found if each.document_id != self._own.document_id and len(found) < _TOO_COMMON
        ]


def _affiliations(document: StoredDocument) -> set[str]:
    return set(map(name_key, document.metadata.affiliations or ()))
