"""English noun phrases, found between function words and verbs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docbeam.transforms.enrich.knowledge.findings import Name
from docbeam.transforms.enrich.knowledge.vocabulary import (
    AUXILIARIES,
    BEFORE_A_VERB,
    DETERMINERS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    VAGUE_MODIFIERS,
    VERBS,
    VERBS_OR_NOUNS,
)

_TOKEN = re.compile(r"(?:[a-z]\.){2,}|\w+(?:(?:[-‐‑–&]|\.(?=\d))\w+)*(?:\+\+?(?!\w)|#)?(?:['’]s\b)?|\S")
_TERM_WORD = re.compile(r"(?:\d{1,2}-?|[ℓα-ω]\d?-)?[A-Za-z][\w&+#.’'‐‑–-]+")
_ADVERB = re.compile(r"(?!.*(?:fami|anoma|assemb|supp|ita|poly))[a-z-]{3,}ly")
_PARTICIPLE = re.compile(r"[A-Za-z][a-z]{2,}(?<!e)ed")
_ADJECTIVE = re.compile(
    r"(?i)(?!.*(?:sign|interv|retriev|propos|materi|tri|termin|journ|tutori|go|anim|hospit|manu|potenti|residu|"
    r"polynomi|integr|capit|approv|surviv|arriv|remov)al$|.*(?:variable|table|cable|objective|derivative|archive|"
    r"drive|metric|logic|topic|heuristic|statistic|traffic|music|rubric)$)"
    r".{2,}(?:al|ive|ous|[ai]ble|ic|ful|less|wise|-based|-free|-like|-specific|[a-z]ed)"
    r"|linear|convex|sparse|smooth|dense|robust|fast|faster|hard|easier|close|non-\w+|efficient|(?:in)?dependent"
)
_PLURAL = re.compile(r"[a-z-]{2,}(?<![isu'’])(?<!ic)(?<!serie)(?<!bia)s")
_MAX_WORDS = 5


class Phrase(NamedTuple):
    start: int  # with its vague modifiers, as in "new efficient solver"
    name: Name


def noun_phrases(sentence: str) -> Iterator[Phrase]:
    tokens = list(_TOKEN.finditer(sentence))
    words = ["", *(token[0] for token in tokens), ""]
    run: list[re.Match[str]] = []
    for token, before, word, after in zip(tokens, words, words[1:], words[2:], strict=False):
        belongs = _is_in_phrase(before.lower(), word, after.lower(), opens=not run)
        if belongs:
            run.append(token)
        if run and (not belongs or not after or (_PLURAL.fullmatch(word) and not run[0][0].istitle())):
            yield from _trimmed(run)
            run = []


def _is_in_phrase(before: str, word: str, after: str, opens: bool) -> bool:
    lower = word.lower()
    if not _TERM_WORD.fullmatch(word) or (lower.rstrip(".") in FUNCTION_WORDS and not _is_acronym(word)):
        return False
    if word[1:] != lower[1:] or (before.isalpha() and word != lower):
        return True  # a name
    if lower in VERBS or _ADVERB.fullmatch(lower) or before in BEFORE_A_VERB or after in DETERMINERS:
        return False
    if _PARTICIPLE.fullmatch(word):
        return opens and (before in DETERMINERS or before in PREPOSITIONS or not before)
    if lower.endswith("ing") and opens and before not in DETERMINERS:
        stem = lower[:-3]
        is_verb = lower != "learning" and not VERBS.isdisjoint((stem, stem + "e", stem[:-1]))
        return not (is_verb or before in AUXILIARIES or before in ("by", "when", "while"))
    return opens or lower not in VERBS_OR_NOUNS


def _is_acronym(word: str) -> bool:
    return len(word) > 2 and word.isupper() and word not in ("THE", "AND", "FOR", "NOT", "WITH", "ARE")


def _trimmed(run: list[re.Match[str]]) -> Iterator[Phrase]:
    start = run[0].start()
    while run and run[0][0].lower() in VAGUE_MODIFIERS:
        run = run[1:]
    while run and (_is_adjective(run[-1][0]) or run[-1][0].endswith(("'s", "’s"))):
        run = run[:-1]
    if 0 < len(run) <= _MAX_WORDS:
        yield Phrase(start, Name(run[0].start(), run[-1].end(), "concept"))


def _is_adjective(word: str) -> bool:
    return word.lower() in VAGUE_MODIFIERS or (not word.isupper() and bool(_ADJECTIVE.fullmatch(word)))
