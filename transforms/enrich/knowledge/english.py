"""English: names from a token classifier, and statements from the words between two of them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docbeam.schemas.graph import EntityType
from docbeam.transforms.enrich.knowledge.findings import Findings, Name, Statement

_TYPES: dict[str, EntityType] = {
    **dict.fromkeys(["PER", "PERSON"], "person"),
    "ORG": "organization",
    **dict.fromkeys(["LOC", "GPE"], "place"),
}
_SHORT_FORM = re.compile(r" \(([A-Z][A-Za-z]{0,6}[A-Z])s?\)")
_PREPOSITION = "(?:of|in|at|on|to|for|by|with|from|into|against|as|near|over|under|between)"
_AUXILIARY = (
    "(?:is|are|was|were|has|have|had|will|would|can|could|may|been|be|not|also|now|then|later|[a-z]+ly)"
)
_VERB = (
    "(?:[a-z]{2,}ed|met|led|won|lost|held|built|made|took|taken|gave|given|wrote|written|born|left|sold|bought"
    "|sent|ran|runs|told|became|began|beat|fought|spoke|went|grew|known|lies|owns|uses|leads|works|lives|hosts"
    "|supports|includes|contains|provides|requires|extends|outperforms|improves|remains|operates|funds|makes)"
)
_ARTICLE = "(?:the|an?|its|their|his|her)"
_WORDS = r"(?:[a-z][a-z-]* ){0,3}"
_LEAD = r"(?:\)|, (?:who|which)|,| who| which| that)? "
_TAIL = rf"(?: {_ARTICLE})? "
_RELATIONS = [
    re.compile(pattern)
    for pattern in (
        rf"{_LEAD}((?:{_AUXILIARY} )*{_VERB}(?: (?:in \d{{4}} |{_WORDS}){_PREPOSITION})?){_TAIL}",
        rf"{_LEAD}((?:is|are|was|were|has|have|had) {_WORDS}[a-z-]+ {_PREPOSITION}){_TAIL}",
        rf", ({_ARTICLE} {_WORDS}[a-z-]+ (?:of|in|at|for)){_TAIL}",
    )
]
_BY_TYPES = [
    ("place", re.compile(r", | in (?:the )?"), "place", "is in"),
    ("organization", re.compile(r" in (?:the )?"), "place", "is in"),
    ("person", re.compile(r" (?:of|at|from) (?:the )?"), "organization", "belongs to"),
]
_ANOTHER_CLAUSE = re.compile(r"\b(?:and|or|but|that|which|who|when|while|if)\b")
_AFTER_PREPOSITION = re.compile(rf"\b{_PREPOSITION} (?:the )?$")
_MODIFIES = re.compile(r" ?['’]s\b|-")


def read(sentence: str, model: str) -> Findings:
    synonyms = list(_short_forms(sentence))
    names = _tagged(sentence, model)
    for pair in synonyms:
        for name in pair:
            if not any(name.start <= each.end - 1 < name.end and each.type != "concept" for each in names):
                names = [*(each for each in names if each.end <= name.start or each.start >= name.end), name]
    names.sort(key=lambda name: name.start)
    short = {second.start for _, second in synonyms}
    text = sentence.replace("\n", " ")
    statements = [
        Statement(first, predicate, second, 0, len(sentence))
        for first, second in pairwise(name for name in names if name.start not in short)
        if (predicate := _predicate(text, first, second))
    ]
    return Findings(names, statements, synonyms)


def _tagged(sentence: str, model: str) -> list[Name]:
    if not any(map(str.isupper, sentence)):  # the model knows a name by its capitals
        return []
    from docbeam.backends.models.tagger import load_tagger

    found = load_tagger(model).names(sentence)
    return [Name(start, end, _TYPES.get(kind, "concept")) for start, end, kind in found if end - start > 1]


def _short_forms(sentence: str) -> Iterator[tuple[Name, Name]]:
    """Such as "support vector machine (SVM)", where the initials spell the short form."""
    for short in _SHORT_FORM.finditer(sentence):
        letters = [letter.lower() for letter in short[1] if letter.isupper()]
        for word in reversed(list(re.finditer(r"[^\W\d]+", sentence[: short.start()]))):
            if word[0][0].lower() == letters[-1]:
                letters.pop()
            elif word[0] not in ("of", "for", "and", "the", "in", "on"):
                break
            if not letters:
                yield Name(word.start(), short.start(), "concept"), Name(*short.span(1), "concept")
                break


def _predicate(sentence: str, first: Name, second: Name) -> str | None:
    between = _SHORT_FORM.sub("", sentence[first.end : second.start])
    if _MODIFIES.match(sentence, second.end):
        return None
    for subject, pattern, target, predicate in _BY_TYPES:
        if (first.type, second.type) == (subject, target) and pattern.fullmatch(between):
            in_a_list = between == ", " and (
                re.match(r",? (?:and|or) |, [A-Z]", sentence[second.end :])
                or sentence[: first.start].endswith(", ")
            )
            return None if in_a_list else predicate
    if _AFTER_PREPOSITION.search(sentence[: first.start]):  # "the mayor of Paris met": Paris met nobody
        return None
    for pattern in _RELATIONS:
        if (match := pattern.fullmatch(between)) and not _ANOTHER_CLAUSE.search(match[1]):
            return f"is {match[1]}" if pattern is _RELATIONS[-1] else match[1]
    return None
