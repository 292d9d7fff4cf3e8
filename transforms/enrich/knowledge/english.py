"""English: names from a token classifier, and statements from the words between two of them."""

import re
from itertools import pairwise

from docbeam.schemas.graph import EntityType
from docbeam.transforms.enrich.knowledge.english_phrases import noun_phrases
from docbeam.transforms.enrich.knowledge.findings import Findings, Name, Statement
from docbeam.transforms.enrich.knowledge.relations import ENGLISH, find_relations
from docbeam.transforms.enrich.knowledge.vocabulary import CLASS_NOUNS, EMPTY_HEADS, FUNCTION_WORDS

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
_CITATION = re.compile(r"[(\[][^()\[\]]*(?:19|20)\d\d[^()\[\]]*[)\]]")
_NO_PROSE = re.compile(r"[=∈≤≥∑]")
_CAPITALISED = re.compile(r"(?<=[\w,;)] )[A-Z][a-z]{2,}\b(?![-\d]| \d)|^[A-Z][a-z]+(?= et al| [A-Z][a-z.])")
_NO_NAMES = (
    FUNCTION_WORDS | EMPTY_HEADS | CLASS_NOUNS | {"gaussian", "bayesian", "euclidean", "markov", "english"}
)
_BODY = re.compile(
    r"\b(?:Universit\w+|Institute?s?|College|School|Academy|Laborator(?:y|ies)|Labs?|Cent"
    r"(?:er|re)s?|Hospital|Ministry"
    r"|Department|Agency|Administration|Council|Commission|Committee|Foundation|Association|Society"
    r"|Organi[sz]ation"
    r"|Bureau|Bank|Corporation|Company|Inc|Ltd|Limited|LLC|GmbH|Corp|Trust|Consortium|Federation|Union"
    r"|Authority)\b"
)
_FULL_NAME = re.compile(
    r"(?:[A-Z][a-z]+(?:-[A-Za-z]+)? |[A-Z]\. ?){1,3}(?:(?:van|von|de|der) )*[A-Z][^\W\dA-Z]+"
)
_PERSONAL_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof|Professor|President|Sir|Shri|Smt)\.? $")
_AUTHOR_OF = re.compile(r" et al\.? ?[(\[]| \((?:19|20)\d\d")
# As in "the Kalman filter" and "Jensen's inequality".
_NAMES_A_THING = re.compile(
    r"-|(?:['’]s?)? (?:algorithm|method|model|theorem|lemma|inequalit|distribution|process|chain|filter"
    r"|test|data"
    r"|corpus|kernel|function|norm|matri|space|transform|equation|rule|law|notebook|package|librar|sampl"
    r"|[A-Z])"
)
_ACTS = re.compile(
    r" (?:has |had )?(?:announced|said|acquired|founded|funded|released|launched|developed|built|hired)\b"
)
_WORKS_AT = re.compile(
    r"\b(?:(?:funded|supported|sponsored|acquired|developed|employed) by|"
    r"(?:works?|worked|working|researchers?) at|grants? from) (?:the )?$"
)
_SURE = 0.98  # of the model's probability


def read(sentence: str, model: str, technical: bool) -> Findings:
    found, phrases = Findings(), list(noun_phrases(sentence))
    for name, confidence in _tagged(sentence, model, technical):
        (found.names if _is_evident(sentence, name, confidence) else found.guesses).append(name)
    names = sorted(found.names + found.guesses, key=lambda name: name.start)
    names = [name for name in names if not _SHORT_FORM.match(sentence, max(name.start - 2, 0))]
    text = sentence.replace("\n", " ")
    found.statements = [
        Statement(first, predicate, second, 0, len(sentence))
        for first, second in pairwise(names)
        if (predicate := _predicate(text, first, second))
    ]
    found.statements += find_relations(sentence, phrases, ENGLISH)
    found.phrases = [phrase.name for phrase in phrases]
    return found


def _tagged(sentence: str, model: str, technical: bool) -> list[tuple[Name, float]]:
    """Return the model's names. It knows them by their capitals, and costs far more than all else here."""
    if not (_may_name_someone(sentence) if technical else any(map(str.isupper, sentence))):
        return []
    from docbeam.backends.models.tagger import load_tagger

    return [
        (Name(each.start, each.end, _TYPES.get(each.kind, "concept")), each.confidence)
        for each in load_tagger(model).names(sentence)
        if each.end - each.start > 1
    ]


def _may_name_someone(sentence: str) -> bool:
    plain = _CITATION.sub("", sentence)
    if sentence.count("|") > 1 or _NO_PROSE.search(plain):
        return bool(_BODY.search(plain))
    return any(match[0].lower() not in _NO_NAMES for match in _CAPITALISED.finditer(plain))


def _is_evident(sentence: str, name: Name, confidence: float) -> bool:
    """Whether the name's form or its context bears the model out."""
    spelling = name.spelling(sentence)
    words = spelling.split()
    if name.type == "organization" and len(words) > 1 and _BODY.search(spelling):
        return not _BODY.fullmatch(words[0]) or words[1] in ("of", "for")
    if name.type == "concept" or _NAMES_A_THING.match(sentence, name.end):
        return False
    if name.type == "person":
        is_titled = _PERSONAL_TITLE.search(sentence[: name.start]) or _AUTHOR_OF.match(sentence, name.end)
        return bool(is_titled) or (confidence > _SURE and bool(_FULL_NAME.fullmatch(spelling)))
    is_plain = all(word.istitle() or word.islower() for word in words)
    if name.type == "place":
        return confidence > _SURE and is_plain
    return (
        confidence > _SURE
        and is_plain
        and bool(_ACTS.match(sentence, name.end) or _WORKS_AT.search(sentence[: name.start]))
    )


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
