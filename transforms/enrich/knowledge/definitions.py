"""Finds the terms that a text defines in brackets, as in `차압 센서(differential pressure sensor)`."""

import re
from collections.abc import Iterator

from docbeam.backends.models.morphology import Morpheme, morphemes
from docbeam.transforms.enrich.knowledge.findings import Definition, Name
from docbeam.transforms.enrich.knowledge.korean_phrases import noun_runs, with_particle
from docbeam.transforms.enrich.knowledge.vocabulary import (
    CLASS_NOUNS,
    EMPTY_HEADS,
    EMPTY_OPENERS,
    FUNCTION_WORDS,
)

_BRACKETS = re.compile(r"[’”'\"」]?(?:\[[\d, -]+\])? ?\(([^()\n|]{2,120})\)|(?<=[a-z]) \[([A-Z-]{2,10})\]")
_PART = re.compile(
    r"\s*(?P<called>이하 ?)?['‘\"“]?(?P<name>[^,;:'‘\"“”’]*(?:['’]s [^,;:'‘\"“”’]*)?[^\s,;:'‘\"“”’])"
)
_SHORT_FORM = re.compile(r"(?=.*[A-Z].*[A-Z])\d?[A-Za-z][A-Za-z\d&-]{1,9}")
_ENGLISH_TERM = re.compile(r"(?=.{3})(?:\d-?)?[A-Za-z][A-Za-z\d’'-]*(?: [A-Za-z][A-Za-z\d’'-]*){0,6}")
_KOREAN_TERM = re.compile(r"[가-힣]+(?: [가-힣]+){0,4}")
_ENGLISH_BEFORE = re.compile(r"(?<![\w-])(?:[A-Za-z][A-Za-z\d’'-]* ){0,9}[A-Za-z][A-Za-z\d’'-]*$")
_NO_TERM = re.compile(
    r"(?i)(?:fig|figure|table|eq|section|step|see|unit|print|online|sec|min|kg|km|mm|cm|ms|ppm|yoy|qoq|[ivx]+)\b"
    r"|.*\b(?:univ|et al|corresponding)\b|[a-z]+\d+$|.*\d-?\d"
)
_MINOR_WORDS = frozenset(["of", "for", "and", "the", "in", "on", "to", "a", "an", "with", "under", "by"])
_REACH = 100  # characters before the bracket
_SYLLABLES_A_WORD = 2.3  # of Korean, for each word of an English term
_MIN_SYLLABLES, _MAX_SYLLABLES = 0.9, 6


def find_definitions(text: str) -> Iterator[Definition]:
    for match in _BRACKETS.finditer(text):
        inside = match.span(match.lastindex or 0)
        start = max(match.start() - _REACH, text.rfind("\n", 0, match.start()) + 1 if match.start() else 0, 0)
        before = text[start : match.start()]
        if parts := _parts(text, *inside):
            found = _after_korean if "가" <= before[-1:] <= "힣" else _after_english
            yield from found(text, start, before, parts)


def _parts(text: str, start: int, end: int) -> list[tuple[Name, bool]]:
    """Return the one or two names in the brackets, each with whether it follows `이하`, "hereafter"."""
    parts = [
        (Name(*part.span("name"), "concept"), bool(part["called"]))
        for part in _PART.finditer(text, start, end)
    ]
    return parts if len(parts) <= 2 else []


def _after_korean(text: str, start: int, before: str, parts: list[tuple[Name, bool]]) -> Iterator[Definition]:
    spelt = [name.spelling(text) for name, _ in parts]
    english = [each for each in spelt if _is_english_term(each)]
    called = [name for name, is_called in parts if is_called and " " not in name.spelling(text)]
    is_pair = len(english) == 2 and (_abbreviates(*english) or _abbreviates(*english[::-1]))
    if not (is_pair or (len(english) < 2 and 0 < len(english) + len(called) >= len(parts))):
        return
    runs = _runs_of(before)
    if not runs or runs[-1][-1].end != len(before):
        return
    term = _korean_term(text, before, runs[-1], max(english, key=len, default=None))
    if term is not None and not before[:term][-1:].isalnum():  # which would be cut off "2차원"
        name = Name(start + term, start + len(before), "concept")
        yield from (Definition(name, alias) for alias, _ in parts)


def _korean_term(text: str, before: str, run: list[Morpheme], english: str | None) -> int | None:
    """Return where the term starts among the nouns before the bracket: it is about as long as the English."""
    starts = [
        each.start
        for each, earlier in zip(run, [None, *run], strict=False)
        if not earlier or earlier.end < each.start
    ]
    starts = [at for at in starts if before[at:].split()[0] not in EMPTY_OPENERS or at == starts[-1]]
    if english is None:
        return starts[0]
    is_short = bool(_SHORT_FORM.fullmatch(english)) and english.isupper()
    words = len(english) if is_short else sum(word not in _MINOR_WORDS for word in re.split("[ -]", english))

    def misfit(at: int) -> float:
        term = before[at:]
        pieces = sum(each.start >= at and each.tag not in ("XSN", "XPN") for each in run)
        # The tagger may cut a loan word up, or leave a compound whole.
        nouns = (pieces + len(term.split())) / 2
        is_used_again = text.count(term) > 1
        return abs(nouns - words) + 0.3 * (nouns > words) + 0.8 * (not is_used_again)

    best = min(starts, key=misfit)
    term = before[best:]
    syllables = sum("가" <= letter <= "힣" for letter in term) + 2 * len(re.findall("[A-Za-z]+", term))
    if (
        term in EMPTY_HEADS
        or syllables < max(_MIN_SYLLABLES * words, 2)
        or syllables > _MAX_SYLLABLES * words + 2
    ):
        return None
    # The brackets in "도구(Randoop)" hold an example, and in "찾는 기법(fault search)" a clause's name.
    if term in CLASS_NOUNS and (words > 1 or not english.islower()):
        return None
    if words > 2 and " " not in term and syllables <= words + 1:
        return None  # only its last word, as 신경망 is of a convolutional neural network
    is_part = len(term.split()) == 1 and syllables < (words - 0.5) * _SYLLABLES_A_WORD and len(run) == 1
    return None if is_part and text.count(term) > 1 and words > 1 and _follows_clause(before[:best]) else best


def _follows_clause(text: str) -> bool:
    return bool(re.search(r"[는한된인은의] $", text))


def _after_english(
    text: str, start: int, before: str, parts: list[tuple[Name, bool]]
) -> Iterator[Definition]:
    words = _ENGLISH_BEFORE.search(before)
    if not words:
        return
    inner, end = parts[0][0], start + len(before)
    spelt, last = inner.spelling(text), words[0].rpartition(" ")[2]
    if _SHORT_FORM.fullmatch(spelt) and (at := _long_form_start(words[0], spelt)) is not None:
        yield Definition(Name(start + words.start() + at, end, "concept"), inner)
    elif _SHORT_FORM.fullmatch(last) and _is_english_term(spelt) and _abbreviates(last, spelt):
        short = Name(end - len(last), end, "concept")
        yield Definition(inner, short)
        if len(parts) == 2 and _KOREAN_TERM.fullmatch(parts[1][0].spelling(text)):
            yield Definition(parts[1][0], short)
    elif len(parts) == 1 and _KOREAN_TERM.fullmatch(spelt) and _is_korean_noun(spelt):
        ahead = before[: words.start()].rstrip()
        if (
            (_is_english_term(words[0]) and not ahead[-1:].isascii())
            or ahead.endswith((",", ":"))
            or not ahead
        ):
            yield Definition(inner, Name(start + words.start(), end, "concept"))


def _is_english_term(text: str) -> bool:
    words = text.split()
    if _SHORT_FORM.fullmatch(text):
        return not _NO_TERM.match(text)
    is_phrase = words[0].lower() not in FUNCTION_WORDS and words[-1].lower() not in FUNCTION_WORDS
    return is_phrase and bool(_ENGLISH_TERM.fullmatch(text)) and not _NO_TERM.match(text)


def _is_korean_noun(text: str) -> bool:
    runs = _runs_of(text)
    is_whole = len(runs) == 1 and (runs[0][0].start, runs[0][-1].end) == (0, len(text))
    return is_whole and len(text) > 1 and text.split()[-1] not in EMPTY_HEADS


def _runs_of(text: str) -> list[list[Morpheme]]:
    """A particle is put after the text, so that the tagger reads its end as a noun."""
    parts = morphemes(with_particle(text, "을", "를"))
    return list(noun_runs(text, [each for each in parts if each.end <= len(text)]))


def _abbreviates(short: str, long: str) -> bool:
    return bool(_SHORT_FORM.fullmatch(short)) and _long_form_start(long, short) == 0


def _long_form_start(words: str, short: str) -> int | None:
    """Return where the long form begins in the words that end with it.

    Initials are tried first. Otherwise, as Schwartz and Hearst do, letters may come from within words.
    """
    letters = [letter.lower() for letter in short.removesuffix("s") if letter.isalnum()]
    pending = letters.copy()
    for word in reversed(list(re.finditer(r"[A-Za-z\d’']+", words))):
        if word[0][0].lower() == pending[-1]:
            pending.pop()
        elif word[0].lower() not in _MINOR_WORDS:
            break
        if not pending:
            return words.rfind(" ", 0, word.start()) + 1
    at, lower = len(words), words.lower()
    for index in reversed(range(len(letters))):
        at = lower.rfind(letters[index], 0, at)
        while not index and at > 0 and lower[at - 1].isalnum():
            at = lower.rfind(letters[0], 0, at)
        if at < 0:
            return None
    found = words[words.rfind(" ", 0, at) + 1 :]
    own = found.lower().split()
    is_tight = len(own) <= len(letters) + 1 and own[-1][0] in letters and len(found) > len(short) + 2
    is_phrase = own[0] not in FUNCTION_WORDS and FUNCTION_WORDS.intersection(own) <= _MINOR_WORDS
    return len(words) - len(found) if is_tight and is_phrase and short not in found else None
