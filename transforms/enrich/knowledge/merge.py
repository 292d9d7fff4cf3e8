"""Makes one entity of all the names of a thing, and one triple of all the tellings of a fact."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from docbeam.schemas.graph import Alias, Entity, Triple, name_key
from docbeam.transforms.enrich.knowledge.concepts import Centrality, is_class
from docbeam.transforms.enrich.knowledge.findings import Definition, Findings, Name
from docbeam.transforms.enrich.knowledge.passages import Passages
from docbeam.transforms.parse.wording import HANGUL

_MAX_NAMES = 5  # of one thing; a longer chain of definitions has joined different things


class Merged(NamedTuple):
    entities: list[Entity]  # the most central first
    triples: list[Triple]
    aliases: list[Alias]


class _Groups:
    """Sets of keys that stand for one thing."""

    def __init__(self) -> None:
        self._members: dict[str, list[str]] = {}

    def of(self, key: str) -> list[str]:
        return self._members.get(key, [key])

    def join(self, first: str, second: str) -> None:
        joined = list(dict.fromkeys([*self.of(first), *self.of(second)]))
        if len(joined) <= _MAX_NAMES:
            self._members |= dict.fromkeys(joined, joined)


def merge(found: Findings, passages: Passages, centrality: Centrality) -> Merged:
    text = passages.text
    definitions = list(_consistent(found.definitions, text))
    ends = [name for each in found.statements for name in (each.subject, each.object)]
    defined = [name for each in definitions for name in (each.name, each.alias)]
    keys = {name: name_key(name.spelling(text)) for name in [*found.names, *ends, *defined]}
    groups = _Groups()
    for each in definitions:
        groups.join(keys[each.name], keys[each.alias])
    for surname, person in _surnames(name.spelling(text) for name in keys if name.type == "person").items():
        groups.join(person, surname)
    mentions: dict[str, list[Name]] = defaultdict(list)
    for name in sorted(keys, key=lambda name: (name.start, name.end)):
        if keys[name]:
            mentions[groups.of(keys[name])[0]].append(name)

    entities = {key: _entity(key, names, passages, centrality) for key, names in mentions.items()}
    entity_of = {name: entities[key] for key, names in mentions.items() for name in names}
    triples: dict[tuple[str, str, str], Triple] = {}
    for each_statement in sorted(found.statements, key=lambda each: each.start):
        subject, target = entity_of.get(each_statement.subject), entity_of.get(each_statement.object)
        if subject and target and subject is not target:
            evidence = passages.at(each_statement.start, each_statement.end)
            triple = Triple(subject.name, each_statement.predicate, target.name, evidence)
            triples.setdefault((subject.name, triple.predicate.casefold(), target.name), triple)
    aliases = [
        Alias(
            each.name.spelling(text),
            each.alias.spelling(text),
            entity.type,
            passages.around(each.name, each.alias),
        )
        for each in definitions
        if (entity := entity_of.get(each.name)) and entity is entity_of.get(each.alias)
    ]
    return Merged(_ranked(entities.values()), list(triples.values()), aliases)


def _consistent(definitions: list[Definition], text: str) -> Iterator[Definition]:
    """Yield each pair once. A short form keeps its first meaning in each language."""
    meanings: dict[tuple[str, bool], str] = {}
    seen: set[frozenset[str]] = set()
    for each in definitions:
        name, alias = each.name.spelling(text), each.alias.spelling(text)
        pair = frozenset(map(name_key, (name, alias)))
        first = meanings.setdefault((name_key(alias), bool(HANGUL.search(name))), name_key(name))
        if len(pair) == 2 and pair not in seen and (first == name_key(name) or not alias.isupper()):
            seen.add(pair)
            yield each


def _surnames(people: Iterable[str]) -> dict[str, str]:
    """Return, for each surname that one person alone has in the document, that person."""
    bearers: dict[str, set[str]] = defaultdict(set)
    for person in people:
        if " " in person and not HANGUL.search(person):
            bearers[name_key(person.rpartition(" ")[2])].add(name_key(person))
    return {surname: full.pop() for surname, full in bearers.items() if len(full) == 1 and len(surname) > 1}


def _entity(key: str, names: list[Name], passages: Passages, centrality: Centrality) -> Entity:
    types = Counter(name.type for name in names)
    kind = max(types, key=lambda each: (each != "concept", types[each]))
    spellings = Counter(name.spelling(passages.text) for name in names)
    if kind == "person":  # a Korean name may be printed with spaces between its syllables
        spellings = Counter(_closed_up(each) for each in spellings.elements())
    best = max(spellings, key=lambda each: (name_key(each) == key, spellings[each]))
    spans = dict.fromkeys((name.start, name.end) for name in names)
    weight = 0.0 if all(map(is_class, spellings)) else centrality.weight(spellings, len(spans))
    aliases = [each for each in spellings if each != best]
    return Entity(best, kind, aliases, [passages.at(*span) for span in spans], weight)


def _closed_up(name: str) -> str:
    words = name.split()
    return "".join(words) if HANGUL.match(name) and min(map(len, words)) == 1 and len(words) <= 3 else name


def _ranked(entities: Iterable[Entity]) -> list[Entity]:
    ranked = sorted(entities, key=lambda entity: -entity.score)
    return [replace(each, score=round(each.score / (ranked[0].score or 1), 3)) for each in ranked]
