"""One entity across the corpus: its names, its documents and its neighbours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct
from sqlalchemy import Connection

from docbeam.backends.catalog import documents, entities, generations
from docbeam.backends.catalog.entities import Sighting, StatedAlias
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.search.hits import title_of
from docbeam.schemas.errors import UsageError
from docbeam.schemas.graph import is_short_form, name_key
from docbeam.schemas.text import canonical
from docbeam.schemas.where import Where

_MOST_ASKED = 20  # documents, for their own names of an entity
_STEM = 6  # letters, so that "convolution" and "convolutional" are alike
_SHORTEST_FOLLOWED = 3  # letters of a short form that leads to other documents


class Neighbour(Struct, frozen=True):
    subject: str  # one of the two ends is the entity
    predicate: str
    object: str
    name: str  # the other end
    documents: list[str]  # whose `triples` hold the evidence


class EntityView(Struct, frozen=True):
    documents: list[Sighting] = []
    names: list[str] = []
    aliases: list[StatedAlias] = []
    neighbours: list[Neighbour] = []
    titles: dict[str, str] = {}  # of the documents that are named


def look_up(workspace: Workspace, scope: Where, name: str, limit: int) -> EntityView:
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    with workspace.catalog.reading() as db:
        if not (serving := generations.serving(db)):
            return EntityView()
        names, aliases = other_names(db, serving.id, [canonical(name)], scope)
        # A document's own names for it may be two definitions apart, as a Korean term and a short form are.
        own = entities.sightings(db, serving.id, names[:1], _MOST_ASKED, scope)
        names = _distinct(
            [*names, *filter(is_telling, _spellings(each for each in own if each.entity.type != "person"))]
        )
        found = entities.sightings(db, serving.id, names, limit, scope)
        found = [each for each in found if _is_meant(each, names)]
        named = {each.document_id for each in found} | {each.document_id for each in aliases}
        stored = documents.load(db, serving.id, list(named))
    titles = {key: title_of(each) for key, each in stored.items()}
    return EntityView(found, _distinct(_spellings(found)), aliases, list(_neighbours(found)), titles)


def other_names(
    db: Connection, generation: int, names: list[str], scope: Where
) -> tuple[list[str], list[StatedAlias]]:
    """Return the names with those that some document gives the same thing, and where it does.

    It goes one step, since a chain of aliases soon joins different things.
    """
    stated = entities.aliases(db, generation, names, scope)
    others = (name for each in stated for name in (each.name, each.alias) if is_telling(name))
    return _distinct([*names, *others]), stated


def is_telling(name: str) -> bool:
    return not is_short_form(name) or len(name) >= _SHORTEST_FOLLOWED


def _is_meant(sighting: Sighting, names: list[str]) -> bool:
    """Leave out a document that shares only a short form, and spells it out as something else."""
    own = _spellings([sighting])
    if name_key(names[0]) in map(name_key, own) or not any(map(is_short_form, own)):
        return True
    spelt_out = {_stemmed(each) for each in own if not is_short_form(each)}
    return not spelt_out or not spelt_out.isdisjoint(map(_stemmed, names))


def _stemmed(name: str) -> str:
    return name_key(re.sub(rf"([A-Za-z]{{{_STEM}}})[a-z]+", r"\1", name))


def _spellings(found: Iterable[Sighting]) -> list[str]:
    return [name for each in found for name in (each.entity.name, *each.entity.aliases)]


def _distinct(names: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name_key(name), name)
    return list(first.values())


def _neighbours(found: list[Sighting]) -> Iterator[Neighbour]:
    """Yield each fact once, those that most documents state first."""
    facts = defaultdict(list)
    for each in found:
        for triple in each.triples:
            is_subject = triple.subject == each.entity.name
            other = triple.object if is_subject else triple.subject
            facts[is_subject, triple.predicate, name_key(other)].append((triple, other, each.document_id))
    for told in sorted(facts.values(), key=len, reverse=True):
        triple, other, _ = told[0]
        yield Neighbour(triple.subject, triple.predicate, triple.object, other, [each[2] for each in told])
