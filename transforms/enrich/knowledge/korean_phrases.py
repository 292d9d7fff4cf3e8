"""Korean noun phrases: runs of nouns with no particle between them."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from docbeam.backends.models.morphology import Morpheme
from docbeam.transforms.enrich.knowledge.english_phrases import Phrase
from docbeam.transforms.enrich.knowledge.findings import Name
from docbeam.transforms.enrich.knowledge.vocabulary import EMPTY_OPENERS

_NOUNS = ("NNG", "NNP", "SL", "SH", "XPN")
_VERB_SUFFIXES = ("XSV", "XSA")
_LOOSE_SUFFIXES = ("들", "별", "간", "상", "당", "씩", "쯤", "째")
_LATIN_WORD = re.compile(r"[A-Za-z0-9]+(?:[-+.&/][A-Za-z0-9]+)*\+*")
_MAX_WORDS = 6


def noun_phrases(sentence: str, parts: list[Morpheme]) -> Iterator[Phrase]:
    for run in noun_runs(sentence, parts):
        start = run[0].start
        if sentence[start - 1 : start].isalnum() and start:  # the rest of a word, such as 일차원
            run = [each for each in run if " " in sentence[start : each.start]]
            if not run:
                continue
        while len(run) > 1 and run[0].form in EMPTY_OPENERS and run[1].start > run[0].end:
            run = run[1:]
        if len(sentence[run[0].start : run[-1].end].split()) <= _MAX_WORDS and run[-1].form != "적":
            yield Phrase(start, Name(run[0].start, run[-1].end, "concept"))


def noun_runs(sentence: str, parts: list[Morpheme]) -> Iterator[list[Morpheme]]:
    run: list[Morpheme] = []
    parts = _with_latin_words_whole(sentence, parts)
    for each, following in zip_longest(parts, parts[1:]):
        gap = sentence[run[-1].end : each.start] if run else ""
        # The 기 of 예측기, a device, may be tagged as the ending of a verb.
        can_be_suffix = each.form == "기" or (each.tag == "XSN" and each.form not in _LOOSE_SUFFIXES)
        is_suffix = bool(run) and not gap and can_be_suffix
        is_noun = is_suffix or (each.tag in _NOUNS and sentence[each.start : each.end] == each.form)
        is_verb = following is not None and following.tag in _VERB_SUFFIXES and following.start == each.end
        if is_verb:  # the whole word is the verb, as in 최적화하다
            while run and run[-1].end == each.start:
                each = run.pop()
        if run and (not is_noun or is_verb or gap not in ("", " ", "-")):
            yield run
            run = []
        if is_noun and not is_verb:
            run.append(each)
    if run:
        yield run


def with_particle(word: str, after_consonant: str, after_vowel: str) -> str:
    has_final = "가" <= word[-1] <= "힣" and (ord(word[-1]) - ord("가")) % 28
    return word + (after_consonant if has_final else after_vowel)


def _with_latin_words_whole(sentence: str, parts: list[Morpheme]) -> list[Morpheme]:
    """Kiwi cuts a word such as `Word2Vec` or `C++` at its digits and signs."""
    words = {
        match.start(): match for match in _LATIN_WORD.finditer(sentence) if re.search("[A-Za-z]", match[0])
    }
    whole, reach = [], 0
    for each in parts:
        if each.start < reach:
            continue
        if word := words.get(each.start):
            is_word = len(word[0]) > 1 and (word[0][0].isalpha() or word[0][-1].isupper())
            each, reach = Morpheme(word[0], "SL" if is_word else "SW", *word.span(), None), word.end()
        whole.append(each)
    return whole
