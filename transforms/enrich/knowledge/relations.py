"""Finds the five typed relations, with patterns over a sentence in which each noun phrase is one sign."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from docbeam.schemas.graph import Relation
from docbeam.transforms.enrich.knowledge.english_phrases import Phrase
from docbeam.transforms.enrich.knowledge.findings import Name, Statement

Patterns = list[tuple[Relation, re.Pattern[str]]]

_SIGN = "\ue000"
# Brackets, marks and quotes do not change how a sentence is built.
_ASIDE = re.compile(r" ?\((?!e\.g\.|such as)[^()]*\)| ?\[[^\[\]]*\]|[“”‘’\"'「」『』]")
_WE = re.compile(r"\b[Ww]e\b")
_MAX_ENDS = 6  # of a list


def _compiled(parts: dict[str, str], patterns: dict[Relation, list[str]]) -> Patterns:
    """In a pattern `<a>` is the subject and `<b>` the object; `<as>` and `<bs>` may be lists."""
    slots = {
        f"<{end}{many}>": f"(?P<{end}>{parts['list' if many else 'one']})"
        for end in "ab"
        for many in ("", "s")
    }
    slots |= {f"<{name}>": part for name, part in parts.items()}
    return [
        (relation, re.compile(re.sub(r"(?<!P)<[a-z]+>", lambda slot: slots[slot[0]], pattern)))
        for relation, own in patterns.items()
        for pattern in own
    ]


_NOUN = rf"(?:(?:an?|the|our|its|their) )?{_SIGN}"
_ADVERB = r"(?:(?:[a-z]+ly|also|often|then|now|still|always|first|thus) )?"
ENGLISH = _compiled(
    {
        "one": _NOUN,
        "list": rf"{_NOUN}(?:, {_NOUN}(?=,| and | or ))*(?:,? (?:and|or) {_NOUN}(?= ?[,.;:)]|$| "
        rf"(?:to|for|in|on|as|are|have|can) ))?",
        # A subject opens its clause: in "the mean of the data is a vector", the data are no vector.
        "clause": r"(?:^|(?<=[,;:] )|(?<= that )|(?<=while )|(?<=because )|(?<=since )|(?<=although ))",
        "whole": rf"(?! of | {_SIGN}| ?[-=/])",
        "which": r"(?:,? (?:which|that))?",
        "adverb": _ADVERB,
        "own": "(?P<a>we)",
        "achieve": "(?:solve|compute|obtain|estimate|train|perform|build|create"
        "|generate|learn|implement|achieve)",
        "introduce": "(?:^|(?<=propose )|(?<=present )|(?<=develop )"
        "|(?<=introduce )|(?<=proposed )|(?<= is )|(?<= was )|(?<= for ))",
        "be": rf"(?:is|are|was|were|has been|have been|can be) {_ADVERB}",
        "adjectives": r"(?:(?:[a-z-]+(?:ly|ed|al|ive|ble|ful)|very|more|most|simple|new|free|efficient"
        r"|well)(?:,| and)? ){0,3}",
        "kind": r"(?:kind|type|form|variant|extension|generali[sz]ation|instance|example|special case"
        r"|class|family)s?",
    },
    {
        "is-a": [
            r"<clause><a>(?:, which)? is <adverb>an? <adjectives><b><whole>",
            r"<clause><a> is one of the <adjectives><b><whole>",
            r"<clause><a> (?:is|are) (?:an? )?<kind> of <b><whole>",
            r"<a>, an? <adjectives><b>(?= (?:that|which|for) )",
            r"(?<! of )(?<! of the )<b>,? \(?(?:such as|like|e\.g\.,?) <as><whole>",
            r"(?<! of )(?<! of the )<b>,? (?:called|named|known as|termed) <a><whole>",
            r"(?<! of )<a>, an? <adjectives><b>(?=[,.])",
            r"<as>,? (?:and|or) other <b><whole>",
        ],
        "part-of": [
            r"<clause><b><which> <adverb>(?:consists? of|comprises?|contains?|(?:is|are) "
            r"(?:composed|made up) of) <as><whole>",
            r"<clause><b><which> <adverb>includes <as><whole>",
            r"<clause><as> (?:is|are) (?:an? |the )?(?:[a-z]+ )?(?:part|component|module|subset)s? of "
            r"<b><whole>",
        ],
        "uses": [
            r"<clause><a><which> <adverb>(?:uses?|used|employs?|utili[sz]es?|exploits?|leverages?|rel"
            r"(?:y|ies) on|makes? use of|builds? (?:up)?on) <bs><whole>",
            r"<a>,? (?:which|that) <adverb>(?:uses?|employs?|utili[sz]es?|rel(?:y|ies) on) <bs><whole>",
            r"<clause><a><which> <be>(?:based on|built (?:up)?on|built with|"
            r"(?:implemented|written) in|[a-z]+ed using) <bs><whole>",
            r"(?<! of )(?<! of the )(?<=[a-z] )(?P<a>an? \ue000) based on <b><whole>",
            r"<clause><bs> <be>(?:used|employed|utili[sz]ed) (?:in|by|for) <a><whole>",
            r"(?:use|uses|used|using|employs?|employed) <b> for <a><whole>",
            r"(?:apply|applies|applied|applying) <b> to <a><whole>",
            r"(?:use|uses|used|employs?|employed) <b> (?:in order )?to <achieve> <a><whole>",
            r"<b> <be>(?:used|employed) to <achieve> <a><whole>",
            r"(?:^|(?<=[a-z] ))(?<! of )(?<! of the )<introduce><a> "
            r"(?:using|via|based on|employing) <bs><whole>",
            r"<clause><own> <adverb>(?:uses?|used|employs?|employed|utili[sz]es?|adopts?|rel(?:y|ies) on"
            r"|is based on|is implemented in) <bs><whole>",
        ],
        "compared-with": [
            r"compar(?:e|es|ed|ing|ison of) (?:the (?:performance|results|accuracy) of )?<a> "
            r"(?:with|to|against|and) <bs><whole>",
            r"(?:comparison|difference)s? between <a> and <b><whole>",
            r"(?:^|(?<=[a-z,] ))(?<! of )<a> <adverb>(?:outperform(?:s|ed)?|improves? "
            r"(?:up)?on|beats?|surpass(?:es)?) (?:both )?<bs><whole>",
            r"<clause><a> (?:is|are|was|were|performs?|performed|runs?|converges?) <adverb>(?:much )?"
            r"(?:[a-z]+er|worse|(?:more|less) [a-z]+) than <bs><whole>",
            r"<clause><a> <be>(?:compared (?:with|to|against)|comparable "
            r"(?:with|to)|superior to|competitive with) <bs><whole>",
            r"^(?:unlike|in contrast (?:to|with)|compared (?:with|to)) <bs>, <a><whole>",
            r"<a> (?:vs\.?|versus) <b><whole>",
            r"<clause><own> <adverb>(?:compare|compared|outperforms) (?:with |against |to )?"
            r"<bs><whole>(?! with| to| and)",
        ],
        "measured-on": [
            r"(?:evaluat|validat|benchmark|assess)(?:e|es|ed|ing)? (?:the performance of )?<as> on <bs>"
            r"<whole>",
            r"<clause><as> <be>(?:evaluated|tested|validated|measured|benchmarked) on <bs><whole>",
            r"(?:performance|accuracy|evaluation|results) (?:of|for) <as> on <bs><whole>",
        ],
    },
)

_DOES = r"(?:한다|하였다|했다|하며|하고|하여|해|하였으며|함|합니다)(?![가-힣])(?! 싶| 있지| 있는)"
KOREAN = _compiled(
    {
        "one": rf"{_SIGN}들?",
        "list": rf"{_SIGN}(?:(?:, ?|[와과] | 및 |, 그리고 |이?나 | 또는 ){_SIGN})*",
        "topic": r"(?:은|는|이란|란),? ",
        # What may stand between a topic and its predicate: anything but another topic or a clause's end.
        "gap": rf"(?:(?!{_SIGN}들?(?:은|는|이|가) |[고며나데만서],? |[면때] ).){{0,90}}?(?<![^ ])",
        "near": rf"(?:{_SIGN}(?:에서|에|로|으로) |주로 |크게 |(?:{_SIGN}[을를] )?[^ ]+기 위(?:해|하여) )?",
        "does": _DOES,
        "clause": "^",
        "own": "(?P<a>본 \ue000)(?:에서는|은|는) ",
        "use": r"(?:이용|활용|사용|적용)",
        "object": r"[을를] ",
        "whole": r"(?!의 |\ue000| \ue000)",
    },
    {
        "is-a": [
            r"<a><topic><gap>(?<!\d )<b>(?:이다|입니다|임|이며|(?:으로|로)서,?)(?![가-힣])",
            r"<a><topic><gap><b><object>(?:말한다|뜻한다|의미한다)",
            r"<a><topic><gap><b>(?:의 일종|의 한 종류| 중 하나|의 하나)(?:이다|으로|로|이며)",
            r"(?<![\d가이] )<b>(?:인|의 일종인| 중 하나인|의 하나인) <a><whole>",
            r"<as>(?: 등의| 등과 같은|[와과] 같은) (?:다양한 |여러 )?<b><whole>(?!에서)",
        ],
        "part-of": [
            r"<b><topic>(?:크게 )?<as>(?: 등)?(?:으로|로) (?:구성[된되돼]|이루어[진져지])",
            r"<as>(?:으로|로) (?:구성된|구성되는|이루어진) <b><whole>",
            r"<b><topic><as>(?: 등)?<object>포함<does>",
            rf"<b>의 {_SIGN}<topic><gap><as>의 \d+개의? {_SIGN}(?:으로|로) 구성[된되돼]",
            r"<b><object>구성하는 (?:각 )?<a><whole>",
        ],
        "uses": [
            r"<bs><object>(?:<use>한|기반으로 (?:한|하는)) <a><whole>",
            r"<b>에 기반한 <a><whole>",
            r"<bs><object><use>(?:하여|해) <a><object>(?:구하|구한|생성|계산|검증|추출|분류|학습|측정)",
            r"<clause><own><gap><bs><object><use><does>",
            r"<a><topic><near><bs><object>(?:<use><does>|기반으로 )",
            r"<a><object>위(?:해|하여|해서)(?:는)? <bs><object><use><does>",
            r"<bs><object><use>(?:하여|해) <a><object>(?:수행|구현|실시)<does>",
        ],
        "compared-with": [
            r"<a>[와과] <bs>(?:[을를]|의 \ue000[을를]) 비교",
            r"<a>(?:은|는|이|가) <bs>(?:보다|에 비해|에 비하여|[와과] 달리|[와과] 비교하여) ",
            r"<bs>(?:에 비해|[와과] 달리),? <a>(?:은|는|이|가) ",
        ],
        "measured-on": [
            r"<bs>(?:[을를] 대상으로|에 대해|에 대하여|에서) <a>(?:의 (?:성능|정확도|효과))?<object>"
            r"(?:평가|측정|실험|검증)<does>",
            r"<a>(?:의 (?:성능|정확도))?<object><bs>(?:[을를] 대상으로|에서) (?:평가|측정|실험|검증)<does>",
        ],
    },
)
# Words of the patterns themselves, which must not vanish into a phrase.
_KEPT = re.compile(
    r"(?:(?:special )?cases?|kinds?|types?|forms?|variants?|extensions?|generali[sz]ations?|instances?"
    r"|examples?"
    r"|class(?:es)?|family|parts?|components?|modules?|subsets?|comparisons?|differences?|performance"
    r"|accuracy"
    r"|evaluation|results)(?= (?:of|between|for) )|contrast|(?:기반|대상)(?=으로)|기반"
    r"(?=한)|일종|종류|하나|비교|성능|정확도|효과"
)
_DOUBT = re.compile(
    r"(?i)\b(?:not|no|never|cannot|if|whether|suppose|assume|let)\b|n['’]t\b|\?|[=∈≤≥∑]|않|아니|없|못[하한]"
)


def find_relations(sentence: str, phrases: Sequence[Phrase], patterns: Patterns) -> Iterator[Statement]:
    if len(phrases) < 2 or "|" in sentence or _DOUBT.search(sentence):
        return
    outline, names = _outline(sentence, phrases)
    for relation, pattern in patterns:
        for match in pattern.finditer(outline):
            subjects, objects = (
                [names[at] for at in range(*match.span(end)) if at in names][:_MAX_ENDS] for end in "ab"
            )
            if match["a"] == "we":
                subjects = [Name(at.start(), at.end(), "concept") for at in _WE.finditer(sentence)][:1]
            for subject, target in product(subjects, objects):
                yield Statement(subject, relation, target, 0, len(sentence))


def _outline(sentence: str, phrases: Sequence[Phrase]) -> tuple[str, dict[int, Name]]:
    """Return the sentence with a sign for each phrase and without its asides, and the name at each sign."""
    cuts: list[tuple[int, int, Name | None]] = [(*match.span(), None) for match in _ASIDE.finditer(sentence)]
    for start, noun in phrases:
        kept = _KEPT.match(sentence, noun.start)
        if not (kept and kept.end() == noun.end):
            cuts.append((start, noun.end, noun))
    outline, names, done = "", {}, 0
    for start, end, name in sorted(cuts, key=lambda cut: cut[:2]):
        if start >= done:
            outline += re.sub(rf"[\s{_SIGN}]+", " ", sentence[done:start].lower())
            if name:
                names[len(outline)] = name
                outline += _SIGN
            done = end
    return outline + re.sub(rf"[\s{_SIGN}]+", " ", sentence[done:].lower()), names
