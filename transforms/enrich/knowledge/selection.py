"""Decides, with the whole document in view, which of the local extractor's findings go into the graph."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from msgspec.structs import replace

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.graph import Relation, name_key
from docbeam.transforms.enrich.knowledge.body import SHORT_TEXT
from docbeam.transforms.enrich.knowledge.concepts import (
    Centrality,
    find_concepts,
    is_class,
    is_specific,
    narrower_terms,
)
from docbeam.transforms.enrich.knowledge.findings import Findings, Name, Statement

_OWN_WORK = re.compile(
    r"(?i)\b(?:we|(?:our|proposed) (?:new )?(?:method|algorithm|approach|system|model|estimator|framework)s?"
    r"|this (?:package|tool|library)|본 (?:연구|논문))$"
)
_OWN_REACH = 20  # characters


def select(document: ParsedDocument, found: Findings, centrality: Centrality, technical: bool) -> Findings:
    text = document.text

    def key(name: Name) -> str:
        return name_key(name.spelling(text))

    typed = {key(name): name.type for name in found.names if name.type != "concept"}
    names = found.names + [
        replace(name, type=typed[key(name)]) for name in found.guesses if key(name) in typed
    ]
    names += [] if technical else [name for name in found.guesses if key(name) not in typed]
    defined = [name for each in found.definitions for name in (each.name, each.alias)]
    known = {key(name) for name in (*names, *defined)}
    taken = sorted((name for name in names if name.type != "concept"), key=lambda name: name.start)
    phrases = [phrase for phrase in found.phrases if not _is_within(phrase, taken)]
    concepts = find_concepts(text, phrases, centrality, known)
    names += concepts
    known |= set(map(key, names))
    kinds = {key(name): name.type for name in names if name.type != "concept"}
    uses = Counter(map(key, found.phrases))

    def is_clear(name: Name) -> bool:
        spelling = name.spelling(text)
        is_proper = spelling[0].isupper() and re.search(rf"[a-z,] {re.escape(spelling)}\b", text)
        return (
            key(name) in known
            or is_specific(spelling)
            or bool((is_proper and not spelling.istitle()) or (is_proper and uses[key(name)] > 1))
        )

    def holds(each: Statement) -> bool:
        ends = each.subject, each.object
        if each.predicate not in get_args(Relation):
            is_named = kinds.get(key(each.subject), "concept") == each.subject.type != "concept"
            return is_named and (is_clear(each.object) or not technical)
        if any(kinds.get(key(name)) in ("person", "place") for name in ends):
            return False
        has_class = each.predicate == "is-a" and is_class(each.object.spelling(text))
        is_anchored = (
            any(key(name) in known or uses[key(name)] > 1 for name in ends) or len(text) < SHORT_TEXT
        )
        return is_anchored and is_clear(each.subject) and (has_class or is_clear(each.object))

    def retyped(name: Name) -> Name:
        return replace(name, type=kinds.get(key(name), "concept"))

    statements = [
        replace(each, subject=retyped(each.subject), object=retyped(each.object))
        for each in _about_the_work(text, found.statements, centrality.subject(text, concepts), known)
        if holds(each)
    ]
    statements += narrower_terms(text, [name for name in concepts if key(name) not in kinds])
    return Findings(names, statements, found.definitions)


def _about_the_work(
    text: str, statements: list[Statement], subject: Name | None, known: set[str]
) -> Iterator[Statement]:
    """Put the document's subject for "we" and "our method". What it uses must be a known term."""
    for each in statements:
        before = text[max(0, each.subject.start - _OWN_REACH) : each.subject.end]
        if not _OWN_WORK.search(before):
            yield each
        elif subject and (
            each.predicate in ("compared-with", "measured-on")
            or (each.predicate == "uses" and name_key(each.object.spelling(text)) in known)
        ):
            yield replace(each, subject=subject)


def _is_within(phrase: Name, names: list[Name]) -> bool:
    """Whether it is no more than a part of one of the names, which are in order."""
    at = bisect_left(names, phrase.start + 1, key=lambda name: name.start)
    return at > 0 and names[at - 1].end >= phrase.end
