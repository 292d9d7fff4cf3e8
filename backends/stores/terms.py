"""The keyword terms of a text. Every store indexes these, so they all find the same candidates.

Korean joins particles and endings to its words and spaces compounds freely, so it is matched by
overlapping pairs of syllables (bigrams). That ranks as well as morphemes do, at forty times their speed.
"""

import re
import unicodedata
from itertools import pairwise
from operator import add

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from docbeam.backends.stores import identifiers
from docbeam.schemas.index import SearchUnit
from docbeam.schemas.text import Language, canonical, file_name, language_of

_UNSPACED = "[가-힣\u3040-\u30ff\u3400-\u9fff]"
_UNSPACED_RUN = re.compile(f"({_UNSPACED}+)")
_LATER_BIGRAM = re.compile(f"{_UNSPACED}(?=({_UNSPACED}{{2}}))")  # the first of a run is its stem
_RUN_MARK = "가"  # stands for a run while the analyser reads the words between the runs
# A word of one syllable makes no bigram of its own, so it is taken out from under its particle.
_SHORT_WORD = re.compile(
    r"(?<![가-힣])([가-힣])(?:[은는이가을를의에와과도만로]|으로|에서|에게|에는|부터|까지|보다|처럼|이다|이란)(?![가-힣])"
)
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z][a-z])")
_ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(64))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


def normalize(text: str) -> str:
    """Return the form that the other functions here take: NFKC in lower case."""
    return unicodedata.normalize("NFKC", canonical(text)).lower()


def is_unspaced(word: str) -> bool:
    """Whether the word is of a script that is matched by bigrams."""
    return word >= "\u3040" and ("가" <= word < "\ud7a4" or bool(_UNSPACED_RUN.match(word)))


def words(normal: str) -> list[str]:
    """Return the words in order: English stems without stop words, numbers, and runs of Hangul."""
    parts = _UNSPACED_RUN.split(identifiers.split_codes(normal))
    found: list[str] = _ANALYZER.analyze(f" {_RUN_MARK} ".join(parts[::2]))
    if len(parts) == 1:
        return found
    runs = iter(parts[1::2])
    return [next(runs) if word == _RUN_MARK else word for word in found]


def bigrams(word: str) -> list[str]:
    """Return the bigrams of a run of Hangul. Any other word is its own term."""
    return list(map(add, word, word[1:])) if len(word) > 2 and is_unspaced(word) else [word]


def short_words(normal: str) -> list[str]:
    return [] if normal.isascii() else _SHORT_WORD.findall(normal)


def stems(words: list[str]) -> list[str]:
    """Cut Korean words to two syllables, which drops their particles and endings."""
    return [word[:2] if is_unspaced(word) else word for word in words]


def analyse(text: str, *, is_query: bool = False) -> tuple[list[str], list[str]]:
    """Return the stem of each word, in order, and all the other terms. No term holds white space."""
    normal = normalize(text)
    found, others = words(normal), [term for term, _ in identifiers.find(normal, is_query=is_query)]
    if normal.isascii():
        return found, others
    return stems(found), [*_LATER_BIGRAM.findall(normal), *short_words(normal), *others]


def terms(text: str, *, is_query: bool = False) -> list[str]:
    """Return the terms with repeats. Pairs of adjacent words come last."""
    firsts, others = analyse(text, is_query=is_query)
    return [*firsts, *others, *map("_".join, pairwise(firsts))]


def unit_terms(unit: SearchUnit) -> list[str]:
    """Return what a store indexes. A document's first unit also holds the terms of its file's name."""
    named = terms(name_text(unit.document.source)) if unit.key.position == 0 else []
    return [*terms(unit.text), *named, language_term(language_of(unit.text))]


def name_text(source: str) -> str:
    return _CAMEL_CASE.sub(" ", file_name(source))


def language_term(language: Language) -> str:
    """Return the term that all units in the language hold, by which a store can count them."""
    return f"@{language}"
