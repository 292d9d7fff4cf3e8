"""The extractor that asks the chat model. What it says counts only where the text has it."""

from bisect import bisect_left
from functools import partial
from typing import Annotated, get_args

from msgspec import Meta, Struct

from docbeam.schemas.graph import EntityType
from docbeam.schemas.text import canonical
from docbeam.transforms.calls import Call
from docbeam.transforms.enrich import KNOWLEDGE_VERSION, chatting
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.enrich.knowledge.findings import Definition, Findings, Name, Statement
from docbeam.transforms.enrich.wording import occurrences

_INSTRUCTIONS = (
    "List the entities in `text`, and the facts that it states about them as triples. `before` and `after` "
    "are context only. An entity's type is person, organization, place or concept. Spell names, aliases, "
    "subjects and objects exactly as `text` does. A predicate is a short verb phrase in the language of "
    "`text`. `evidence` is the sentence of `text` that states the fact, copied exactly."
)

_Words = Annotated[str, Meta(max_length=300)]


class _Entity(Struct):
    name: _Words
    type: str = "concept"
    aliases: list[_Words] = []


class _Triple(Struct):
    subject: _Words
    predicate: _Words
    object: _Words
    evidence: Annotated[str, Meta(max_length=3000)]


class Extraction(Struct):
    entities: Annotated[list[_Entity], Meta(max_length=500)]
    triples: Annotated[list[_Triple], Meta(max_length=500)]


def call(context: EnrichContext, before: str, text: str, after: str) -> Call[Findings]:
    data = {"before": before, "text": text, "after": after}
    ask = partial(chatting.ask_now, context, _INSTRUCTIONS, data, Extraction)
    return Call(chatting.key_of(context, KNOWLEDGE_VERSION, data), lambda: grounded(ask(), text))


def grounded(reply: Extraction, text: str) -> Findings:
    found, types = Findings(), dict[str, EntityType]()

    def mentions(name: str) -> list[Name]:
        return [Name(*span, types.get(name, "concept")) for span in occurrences(canonical(name), text)]

    for entity in reply.entities:
        told = entity.type.lower().replace("isation", "ization").replace("location", "place")
        kind: EntityType = next((each for each in get_args(EntityType) if each == told), "concept")
        types |= dict.fromkeys([entity.name, *entity.aliases], kind)
        own = mentions(entity.name)
        found.names += own
        for others in filter(None, map(mentions, entity.aliases)):
            found.names += [
                each for each in others if not any(name.start <= each.start < name.end for name in own)
            ]
            found.definitions += [Definition(name, others[-1]) for name in own[:1]]
    for triple in reply.triples:
        evidence = next(occurrences(canonical(triple.evidence), text), None)
        subjects, objects = mentions(triple.subject), mentions(triple.object)
        predicate = " ".join(canonical(triple.predicate).split())
        if evidence and subjects and objects and predicate:
            ends = _nearest(subjects, evidence), _nearest(objects, evidence)
            # One end may be a pronoun there, but a sentence that names neither shows nothing.
            if any(evidence[0] <= name.start < evidence[1] for name in ends):
                found.statements.append(Statement(ends[0], predicate, ends[1], *evidence))
    return found


def _nearest(names: list[Name], evidence: tuple[int, int]) -> Name:
    """The last mention that starts before the evidence ends, or else the first."""
    return names[max(bisect_left(names, evidence[1], key=lambda name: name.start) - 1, 0)]
