"""Short statements and likely questions, each of which leads search to the chunk that it came from."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from docbeam.schemas.document import Metadata
from docbeam.schemas.graph import Graph, Relation, Triple
from docbeam.schemas.jobs import ExtraUnit
from docbeam.transforms.enrich.knowledge.korean_phrases import with_particle
from docbeam.transforms.parse.wording import HANGUL

_WHICH = {"person": ("Who", "누가"), "organization": ("Which organization", "어느 기관이")}


def expressions(graph: Graph, metadata: Metadata, most_a_chunk: int) -> list[ExtraUnit]:
    """From the triples about the people, organisations and places that the document names most.

    They are kept few: many short units would skew the lengths by which BM25 weighs the chunks.
    """
    entities = {entity.name: entity for entity in graph.entities}

    def weight(triple: Triple) -> int:
        return len(entities[triple.subject].mentions) + len(entities[triple.object].mentions)

    units = [ExtraUnit("expression", text, 0) for text in _about(metadata)] if most_a_chunk else []
    taken: Counter[int] = Counter()
    named = (
        each
        for each in graph.triples
        if {entities[each.subject].type, entities[each.object].type} != {"concept"}
        and each.predicate not in get_args(Relation)
    )
    for triple in sorted(named, key=weight, reverse=True):
        chunk = triple.evidence.chunk_index
        if taken[chunk] < most_a_chunk:
            taken[chunk] += 1
            units.append(ExtraUnit("expression", _worded(triple, entities[triple.subject].type), chunk))
    return units


def _worded(triple: Triple, subject_type: str) -> str:
    english, korean = _WHICH.get(subject_type, ("What", "무엇이"))
    if not HANGUL.search(triple.predicate):
        told = f"{triple.predicate} {triple.object}"
        return f"{triple.subject} {told}. {english} {told}?"
    subject = with_particle(triple.subject, "은", "는")
    if triple.predicate == "이다":
        return f"{subject} {triple.object}이다. {korean} {triple.object}인가?"
    if triple.predicate.startswith(("에 ", "에서 ")):
        told = triple.object + triple.predicate
    else:
        told = f"{with_particle(triple.object, '을', '를')} {triple.predicate}"
    return f"{subject} {told}. {korean} {told.removesuffix('다')}는가?"


def _about(metadata: Metadata) -> Iterator[str]:
    published = ", ".join(map(str, filter(None, [metadata.journal_or_conference, metadata.publication_year])))
    for title, authors, who, where in (
        (metadata.title_ko, metadata.authors_ko, "{}의 저자는 누구인가? {}", "{}의 발표처와 연도는? {}"),
        (metadata.title_en, metadata.authors_en, "Who wrote {}? {}", "Where and when was {} published? {}"),
    ):
        if title and authors:
            yield who.format(title, ", ".join(authors[:20]))
        if title and published:
            yield where.format(title, published)
