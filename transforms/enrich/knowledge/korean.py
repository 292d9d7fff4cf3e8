"""Korean: particles say which noun phrase is a verb's subject, and which its object."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docbeam.backends.models.morphology import Morpheme, morphemes
from docbeam.transforms.enrich.knowledge.findings import Findings, Name, Statement
from docbeam.transforms.enrich.knowledge.korean_names import find_names, is_evident
from docbeam.transforms.enrich.knowledge.korean_phrases import noun_phrases
from docbeam.transforms.enrich.knowledge.relations import KOREAN, find_relations

_NOUNS = ("NNG", "NNP", "SL", "SH", "XPN", "XSN", "SN")
_MOST_WORDS = 4
# Nouns that point at something else, and so name nothing.
_EMPTY = re.compile(
    r"(?:.* )?(?:경우|때문|다음|이상|이하|이후|이전|정도|가능성|필요|필요성|결과"
    r"|내용|부분|대부분|일부|관련|해당|자신|사람"
    r"|현재|최근|올해|지난해|이번|방법|방식"
    r"|이유|문제|사실|중심|바탕|기반|대상|목적|역할|기준|통|위|등|시|후|전|내|중|간"
    r"|예정|전망|계획|수준|상태|상황|실정|모습|방침|추세|중요|..적)들?"
)
_TIMES = ("이후", "현재", "최근", "올해", "지난해", "당시", "향후", "이때", "결국", "앞")
# Verbs that serve as particles: "through", "for", "about".
_GRAMMATICAL = (
    "통하",
    "위하",
    "대하",
    "관하",
    "의하",
    "따르",
    "인하",
    "비하",
    "하",
    "되",
    "있",
    "보",
    "들",
    "비롯하",
)
_NEGATIONS = ("안", "못", "않", "못하", "말", "없", "아니하", "아니")


class _Phrase(NamedTuple):
    name: Name | None  # None where it is a pronoun, a number or an empty noun
    particle: str


def read(sentence: str) -> Findings:
    parts = morphemes(sentence)
    names = find_names(sentence, parts)
    phrases = list(noun_phrases(sentence, parts))
    found = Findings(phrases=[phrase.name for phrase in phrases])
    for name in names:
        (found.names if is_evident(sentence, name) else found.guesses).append(name)
    found.statements += find_relations(sentence, phrases, KOREAN)
    typed = {(each.subject.end, each.object.end) for each in found.statements}
    verbs = _statements(sentence, _outside_brackets(parts), names)
    found.statements += [each for each in verbs if (each.subject.end, each.object.end) not in typed]
    return found


def _outside_brackets(parts: list[Morpheme]) -> list[Morpheme]:
    kept, depth = [], 0
    for each in parts:
        depth += each.form == "("
        if not depth:
            kept.append(each)
        depth -= each.form == ")" and depth > 0
    return kept


def _statements(sentence: str, parts: list[Morpheme], names: list[Name]) -> Iterator[Statement]:
    """A topic holds for the whole sentence, and any other subject for its own verb alone."""
    topic = subject = target = None
    for at, each in enumerate(parts):
        if at and each.tag in ("JKS", "JKO", "JKB", "JX") and not parts[at - 1].tag.startswith(("J", "E")):
            phrase = _Phrase(_phrase_before(sentence, parts, at, names), sentence[each.start : each.end])
            if each.tag == "JKS":
                subject, target = phrase, None
            elif each.tag == "JX" and each.form in ("은", "는"):
                topic, subject, target = phrase, None, None
            elif each.tag == "JKO" or (each.form in ("에", "에서") and _is_named(phrase) and not target):
                target = phrase
        elif at and each.tag in ("VV", "XSV", "VA", "XSA", "VCP"):
            stem = _stem(sentence, parts, at)
            if each.tag == "VCP":
                target = _Phrase(_phrase_before(sentence, parts, at, names), "")
            actor = subject or topic
            if actor and actor.name and target and target.name and _is_asserted(parts, at, stem):
                particle = "" if target.particle in ("", "을", "를") else f"{target.particle} "
                yield Statement(actor.name, f"{particle}{stem}다", target.name, 0, len(sentence))
            subject = target = None
        elif each.tag in ("EF", "SSO") and not (each.tag == "SSO" and _is_short_quote(parts, at)):
            topic = subject = target = None  # a quotation has subjects of its own


def _is_short_quote(parts: list[Morpheme], at: int) -> bool:
    return any(each.tag == "SSC" for each in parts[at : at + 8])


def _is_named(phrase: _Phrase) -> bool:
    return phrase.name is not None and phrase.name.type in ("organization", "place")


def _stem(sentence: str, parts: list[Morpheme], at: int) -> str:
    verb, before = parts[at], parts[at - 1]
    return sentence[before.start : before.end] + verb.form if verb.tag == "XSV" else verb.form


def _is_asserted(parts: list[Morpheme], at: int, stem: str) -> bool:
    """Not denied, supposed, asked, or describing another noun, whose verb it then is."""
    if parts[at].tag in ("VA", "XSA") or stem in _GRAMMATICAL or parts[at - 1].form in _NEGATIONS:
        return False
    ending = []
    for each in parts[at + 1 :]:
        if not each.tag.startswith(("E", "VX", "SF")):
            break
        ending.append(each)
    if not ending or any(each.form in (*_NEGATIONS, "?", "어야", "겠") for each in ending):
        return False
    last = next(each for each in reversed(ending) if each.tag != "SF" or each is ending[0])
    if last.tag == "EC":
        return last.form in ("고", "며", "으며", "지만", "으나", "다")
    return last.tag == "EF" or (last.tag == "ETN" and parts[-1].end - last.end <= 1)


def _phrase_before(sentence: str, parts: list[Morpheme], at: int, names: list[Name]) -> Name | None:
    first = at
    while first and parts[first - 1].tag in _NOUNS:
        if first < at and sentence[parts[first - 1].end : parts[first].start] not in ("", " "):
            break
        first -= 1
    first += first < at - 1 and parts[first].form in _TIMES
    if first == at or parts[first].tag in ("XSN", "SN") or parts[at - 1].tag == "SN":
        return None
    start, end = parts[first].start, parts[at - 1].start if parts[at - 1].form == "들" else parts[at - 1].end
    for name in names:
        # "김민수 교수" is the person, whereas "서울 인구" is not the place.
        if start <= name.start and (name.end == end or (name.type == "person" and 0 < end - name.end <= 4)):
            return name
    text = sentence[start:end]
    if len(text) < 2 or len(text.split()) > _MOST_WORDS or _EMPTY.fullmatch(text):
        return None
    # In "정전이 되는 현상", the clause says what is meant, and the noun alone does not.
    if len(text) == 2 and first and parts[first - 1].tag in ("ETM", "JKG"):
        return None
    return Name(start, end, "concept")
