"""Makes one entity of all the spellings of a name, and one triple of all the tellings of a fact."""

from collections import Counter, defaultdict
from collections.abc import Callable

from docbeam.schemas.graph import Entity, Triple, name_key
from docbeam.transforms.enrich.knowledge.findings import Findings, Name
from docbeam.transforms.enrich.knowledge.passages import Passages


def merge(found: Findings, passages: Passages) -> tuple[list[Entity], list[Triple]]:
    def spelling(name: Name) -> str:
        return " ".join(passages.text[name.start : name.end].split())

    ends = [name for each in found.statements for name in (each.subject, each.object)]
    defined = [name for pair in found.synonyms for name in pair]
    keys = {name: name_key(spelling(name)) for name in [*found.names, *ends, *defined]}
    stands_for: dict[str, str] = {}

    def root(key: str) -> str:
        while key in stands_for:
            key = stands_for[key]
        return key

    surnames = _surnames([spelling(name) for name in keys if name.type == "person"])
    for short, long in [*((keys[short], keys[long]) for long, short in found.synonyms), *surnames.items()]:
        if short not in stands_for and root(long) != short:  # the first meaning holds
            stands_for[short] = root(long)
    groups: dict[str, list[Name]] = defaultdict(list)
    for name in sorted(keys, key=lambda name: (name.start, name.end)):
        if keys[name]:
            groups[root(keys[name])].append(name)

    entities, names_of = [], dict[Name, str]()
    for key, names in groups.items():
        entity = _entity(key, names, spelling, passages)
        entities.append(entity)
        names_of |= dict.fromkeys(names, entity.name)
    triples: dict[tuple[str, str, str], Triple] = {}
    for each in sorted(found.statements, key=lambda each: each.start):
        subject, target = names_of.get(each.subject), names_of.get(each.object)
        if subject and target and subject != target:
            triple = Triple(subject, each.predicate, target, passages.at(each.start, each.end))
            triples.setdefault((subject, each.predicate.casefold(), target), triple)
    return sorted(entities, key=lambda entity: -len(entity.mentions)), list(triples.values())


def _surnames(people: list[str]) -> dict[str, str]:
    """A surname alone stands for the one person in the document who has it."""
    bearers: dict[str, set[str]] = defaultdict(set)
    for person in people:
        if " " in person:
            bearers[name_key(person.rpartition(" ")[2])].add(name_key(person))
    return {surname: full.pop() for surname, full in bearers.items() if len(full) == 1 and len(surname) > 1}


def _entity(key: str, names: list[Name], spelling: Callable[[Name], str], passages: Passages) -> Entity:
    spellings = Counter(map(spelling, names))
    best = max(spellings, key=lambda each: (name_key(each) == key, spellings[each]))
    types = Counter(name.type for name in names)
    kind = max(types, key=lambda each: (each != "concept", types[each]))
    spans = dict.fromkeys((name.start, name.end) for name in names)
    return Entity(
        best, kind, [each for each in spellings if each != best], [passages.at(*span) for span in spans]
    )
