"""Links between documents. They are joined when asked for, so it does not matter which came first."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, select

from docbeam.backends.catalog import attributes
from docbeam.schemas import titles
from docbeam.schemas.graph import Passage
from docbeam.schemas.sql import document_metadata
from docbeam.schemas.sql_graph import (
    kg_bibliography,
    kg_bibliography_keys,
    kg_document_heads,
    kg_references,
    kg_titles,
)
from docbeam.schemas.where import Where

_citing, _cited = kg_document_heads.c, document_metadata.c
_cited_heads = kg_document_heads.alias("cited_heads")


class Citation(Struct, frozen=True):
    document_id: str  # the other document
    doi: str | None  # None where the link is by title
    evidence: Passage  # in the one that cites


def cites(db: Connection, generation: int, document_id: str, scope: Where) -> list[Citation]:
    return _links(db, generation, _citing.document_id == document_id, _cited.document_id, scope)


def cited_by(db: Connection, generation: int, document_id: str, scope: Where) -> list[Citation]:
    return _links(db, generation, _cited.document_id == document_id, _citing.document_id, scope)


def _links(
    db: Connection, generation: int, own: ColumnElement[bool], other: ColumnElement[str], scope: Where
) -> list[Citation]:
    wanted = (
        own
        & (_citing.generation == generation)
        & (_cited.generation == generation)
        & (_citing.document_id != _cited.document_id)
        & attributes.passes(other, generation, scope)
    )
    found = {each.document_id: each for each in (*_by_title(db, other, wanted), *_by_doi(db, other, wanted))}
    return [found[name] for name in sorted(found)]


def _by_doi(db: Connection, other: ColumnElement[str], wanted: ColumnElement[bool]) -> Iterator[Citation]:
    query = (
        select(other, kg_references.c.doi, kg_references.c.evidence)
        .select_from(kg_references)
        .join(kg_document_heads, _citing.graph_id == kg_references.c.graph_id)
        .join(document_metadata, func.lower(_cited.doi) == kg_references.c.doi)
    )
    for name, doi, evidence in db.execute(query.where(wanted)):
        yield Citation(name, doi, msgspec.convert(evidence, Passage))


def _by_title(db: Connection, other: ColumnElement[str], wanted: ColumnElement[bool]) -> Iterator[Citation]:
    keys, entries = kg_bibliography_keys.c, kg_bibliography.c
    is_cited = (_cited.generation == _cited_heads.c.generation) & (
        _cited.document_id == _cited_heads.c.document_id
    )
    query = (
        select(other, entries.evidence, kg_titles.c.title, _cited.publication_year)
        .select_from(kg_bibliography_keys)
        .join(kg_bibliography, (entries.graph_id == keys.graph_id) & (entries.position == keys.position))
        .join(kg_document_heads, _citing.graph_id == keys.graph_id)
        .join(kg_titles, kg_titles.c.key == keys.key)
        .join(_cited_heads, _cited_heads.c.graph_id == kg_titles.c.graph_id)
        .join(document_metadata, is_cited)
    )
    for name, evidence, title, year in db.execute(query.where(wanted).order_by(entries.position.desc())):
        if titles.cites(evidence["text"], title, year):
            yield Citation(name, None, msgspec.convert(evidence, Passage))
