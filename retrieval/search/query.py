"""Parses a query into its keywords and its quoted phrases."""

import re
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from docbeam.backends.models.calibration import Array, Calibration
from docbeam.backends.stores.terms import is_unspaced, normalize, terms
from docbeam.schemas.text import Language, language_of

# Question words are rare in documents, so BM25 would take them for the point of the question.
_ENGLISH = (
    "what|which|who|whom|whose|when|where|why|how|do|does|did|can|could|should|would|might|must|shall|"
    "has|have|had|having|been|being|were|am|any|some|about|from|so|than|its|his|her|our|your|you|we|me|"
    "my|he|she|them|those|also|please"
)
_KOREAN = "왜|대한|그리고|누가|어떤|대해서?[는도]?|대하여|[수할될]"
_KOREAN_AUXILIARY = "[있없하되했됐할될합됩][었을습]{0,2}(?:나요|까요|니까)"
_KOREAN_STEMS = "무엇|어떠|어떻|얼마|언제|어디|누구|몇|설명[하해]|알려|있는|있나|있습|있었|것|주세요|주십"
# Only particles and endings may follow a stem, or a word that merely starts like one would be lost.
_ENDING = (
    "[가게겠고과까나는니다도들라로를며면부서세습시십야어었에였예오와요으은을의이인일입주줘지터한했]{0,6}"
)
_QUESTION_WORD = re.compile(
    rf"\b(?:{_ENGLISH}|{_KOREAN}|{_KOREAN_AUXILIARY}|(?:{_KOREAN_STEMS}){_ENDING})\b", re.IGNORECASE
)
_DIGIT_OR_SIGN = re.compile(r"[\d+#]")
_WORD = re.compile(r"[^\W\d_]{3}|[가-힣]{2}")
# A quote after a digit or a letter is an inch mark or a closing one.
_QUOTED = re.compile(r'(?<![A-Za-z0-9])["“＂]([^"“”＂]+)["”＂]')
_PHRASE_PART = re.compile(
    r"[가-힣\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_가-힣\u3040-\u30ff\u3400-\u9fff]+[+#]*"
)
_LETTER_OR_DIGIT = re.compile(r"[^\W_가-힣\u3040-\u30ff\u3400-\u9fff]")


class Embedding(NamedTuple):
    vector: Array
    calibration: Calibration


class Phrase:
    """Whole words in order, whatever the punctuation. Korean may differ in spacing and ending."""

    def __init__(self, text: str) -> None:
        self.text, self._parts = text, _PHRASE_PART.findall(normalize(text))

    def __bool__(self) -> bool:
        return bool(self._parts)

    def is_in(self, normal: str) -> bool:
        # The edges are tested apart, since a pattern with their class takes milliseconds to compile.
        open_start, open_end, at = is_unspaced(self._parts[0]), is_unspaced(self._parts[-1]), 0
        while found := self._pattern.search(normal, at):
            starts = open_start or not (found.start() and _LETTER_OR_DIGIT.match(normal, found.start() - 1))
            if starts and (open_end or not _LETTER_OR_DIGIT.match(normal, found.end())):
                return True
            at = found.start() + 1
        return False

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces = [re.escape(self._parts[0])]
        for before, part in pairwise(self._parts):
            would_merge = (
                before.isalpha() and part[0].isalpha() and not (is_unspaced(before) or is_unspaced(part))
            )
            pieces += [r"[\W_]+" if would_merge else r"[\W_]*", re.escape(part)]
        return re.compile("".join(pieces))


class Query(NamedTuple):
    text: str
    keywords: str
    language: Language
    phrases: list[Phrase]
    embedding: Embedding | None = None  # None while the model is down
    is_expansion: bool = False  # the query, with other names for its terms

    @property
    def is_identifier(self) -> bool:
        """Whether it is a number or a code without any word, to which a model can give no meaning."""
        return bool(_DIGIT_OR_SIGN.search(self.text)) and not _WORD.search(self.text)


def parse_query(text: str) -> Query:
    return Query(text, keywords(text), language_of(text), _phrases(text))


def keywords(query: str) -> str:
    """Remove question words outside quotes, unless nothing else is left. Capitals mark a name, as in WHO."""
    parts = _QUOTED.split(query)
    parts[::2] = [_QUESTION_WORD.sub(lambda word: word[0] * word[0].isupper(), part) for part in parts[::2]]
    kept = " ".join(parts)
    return kept if terms(kept) else query


def excerpt(passage: str, query: str, length: int) -> str:
    """Return the stretch of the passage that holds most of the query's terms, on one line."""
    text, wanted = " ".join(passage.split()), set(terms(keywords(query)))
    step = length // 4
    starts = [
        text.rfind(" ", at - step, at) + 1 or at for at in range(step, len(text) - length + 2 * step, step)
    ]
    start = max([0, *starts], key=lambda at: len(wanted.intersection(terms(text[at : at + length]))))
    return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))


def _phrases(query: str) -> list[Phrase]:
    return list(filter(None, map(Phrase, dict.fromkeys(_QUOTED.findall(query)))))
