"""Picks a document's technical terms out of its noun phrases, and weighs how central each is."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.graph import name_key
from docbeam.transforms.enrich.knowledge.findings import Name, Span, Statement
from docbeam.transforms.enrich.knowledge.front import keywords_of
from docbeam.transforms.enrich.knowledge.vocabulary import (
    CLASS_NOUNS,
    EMPTY_HEADS,
    EMPTY_OPENERS,
    VAGUE_MODIFIERS,
)
from docbeam.transforms.parse.wording import HANGUL, squash

_MAX_CONCEPTS = 30
_MAX_WORDS = 4
_MIN_USES_OF_A_WORD = 5  # of one common word, which is seldom a term
_COINED = re.compile(r"(?=.{3}).*(?:[A-Za-z][A-Z]|[A-Za-z]\d[A-Za-z]|[A-Z]\+\+)")  # SVM, PageRank, Word2Vec
_MAX_NARROWER, _CONTEXT = 4, 80  # statements; characters of evidence on either side
_NOT_A_KIND = re.compile(r"(?i)\b(?:non|anti|pseudo|of|for|and|in|with|[a-z]+ing(?= [A-Z]))\b|^[비반]|및")
_LONG_COMPOUND = 4  # syllables
# What multiplies a term's weight.
_KEYWORD, _IN_TITLE, _IN_SUMMARY, _IN_HEADING = 3.0, 2.5, 1.5, 1.3
_COMMON_WORD, _COINED_WORD, _EXTRA_WORD = 0.3, 0.9, 1.15


class Centrality:
    """Weighs a name by its mentions, and by where the document puts it."""

    def __init__(self, document: ParsedDocument) -> None:
        metadata = document.metadata
        blocks = (block for segment in document.segments for block in segment.blocks)
        self._keywords = set(map(name_key, keywords_of(metadata)))
        self.title = squash(f"{metadata.title_ko or ''} {metadata.title_en or ''}")
        self._places = [
            (self.title, _IN_TITLE),
            (squash(metadata.summary or ""), _IN_SUMMARY),
            (squash(" ".join(block.title or "" for block in blocks if not block.role)), _IN_HEADING),
        ]

    def weight(self, spellings: Iterable[str], mentions: float) -> float:
        spellings = list(spellings)
        keys = set(filter(None, map(name_key, spellings)))
        weight = math.prod(boost for text, boost in self._places if any(key in text for key in keys))
        if keys & self._keywords:
            return math.sqrt(mentions) * weight * _KEYWORD
        return math.sqrt(mentions) * weight * max(map(_termhood, spellings))

    def subject(self, text: str, mentions: list[Name]) -> Name | None:
        """Return a mention of what the document presents: the weightiest term of its title."""
        weights = {
            own[0]: self.weight([own[0].spelling(text)], len(own)) * len(key)
            for key, own in _by_key(text, mentions).items()
            if key in self.title and is_specific(own[0].spelling(text))
        }
        return max(weights, key=weights.__getitem__, default=None)


def find_concepts(text: str, phrases: list[Name], centrality: Centrality, known: set[str]) -> list[Name]:
    """Return the mentions of the most central terms, and of those whose keys are `known` to be terms."""
    whole: dict[str, int] = defaultdict(int)
    mentions: dict[str, list[Name]] = defaultdict(list)
    for phrase in phrases:
        for part in _parts(text, phrase):
            key = name_key(part.spelling(text))
            mentions[key].append(part)
            whole[key] += part == phrase
    weights = {}
    for key, own in mentions.items():
        if whole[key] and (len(own) > 1 or key in centrality.title) and _is_term(own, text):
            # A use within a longer phrase counts for less, since it may name something else.
            weights[key] = centrality.weight(
                [own[0].spelling(text)], whole[key] + (len(own) - whole[key]) / 4
            )
    chosen = sorted(weights, key=lambda key: -weights[key])[:_MAX_CONCEPTS]
    return _longest([name for key in {*chosen, *known} for name in mentions.get(key, ())])


def narrower_terms(text: str, mentions: list[Name]) -> list[Statement]:
    """Return "deep neural network is-a neural network" where both are concepts, for the most used pairs."""
    by_key, found = _by_key(text, mentions), []
    for own in sorted(by_key.values(), key=len, reverse=True):
        term, words = own[0], own[0].spelling(text).split()
        ends = (name_key(" ".join(words[at:])) for at in range(1, len(words)))
        broader = next((by_key[key][0] for key in ends if key in by_key), None)
        if broader and is_specific(broader.spelling(text)) and not _NOT_A_KIND.search(term.spelling(text)):
            found.append(Statement(term, "is-a", broader, *_line_around(text, term)))
    return found[:_MAX_NARROWER]


def _by_key(text: str, mentions: list[Name]) -> dict[str, list[Name]]:
    by_key: dict[str, list[Name]] = {}
    for name in mentions:
        by_key.setdefault(name_key(name.spelling(text)), []).append(name)
    return by_key


def _line_around(text: str, name: Name) -> Span:
    """Return the name with the whole words near it on its line."""
    before, after = text[max(0, name.start - _CONTEXT) : name.start], text[name.end : name.end + _CONTEXT]
    before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    return name.start - len(before.partition(" ")[2]), name.end + len(after.rpartition(" ")[0])


def is_specific(spelling: str) -> bool:
    """Whether a phrase can name something without the words around it."""
    return not _is_vague(spelling) and _termhood(spelling) > _COMMON_WORD


def is_class(spelling: str) -> bool:
    return name_key(spelling) in CLASS_NOUNS


def _parts(text: str, phrase: Name) -> Iterator[Name]:
    """Yield the phrase, and each run of its words that keeps its first or its last."""
    words = [match.span() for match in re.compile(r"\S+").finditer(text, phrase.start, phrase.end)]
    spans = {(start, phrase.end) for start, _ in words} | {(phrase.start, end) for _, end in words}
    return (Name(*span, "concept") for span in sorted(spans))


def _is_term(mentions: list[Name], text: str) -> bool:
    spelling = min((name.spelling(text) for name in mentions), key=lambda each: sum(map(str.isupper, each)))
    if _is_vague(spelling) or is_class(spelling) or len(spelling.split()) > _MAX_WORDS:
        return False
    is_name = spelling[0].isupper() and len(spelling) > 2 and len(mentions) > 2
    return (
        is_specific(spelling)
        or is_name
        or (len(mentions) >= _MIN_USES_OF_A_WORD and len(spelling.encode()) > 5)
    )


def _is_vague(spelling: str) -> bool:
    words = spelling.lower().split()
    head = words[-1]
    is_empty = (
        head in EMPTY_HEADS
        or name_key(head) in EMPTY_HEADS
        or (head in ("studies", "data") and len(words) == 1)
    )
    return is_empty or len(spelling) < 2 or words[0] in VAGUE_MODIFIERS or words[0] in EMPTY_OPENERS


def _termhood(spelling: str) -> float:
    words = len(re.split("[ -]", spelling))
    if HANGUL.search(spelling):
        words = max(words, 2 * (len(spelling) >= _LONG_COMPOUND))
    if words > 1:
        return _EXTRA_WORD ** (min(words, 3) - 2)
    return _COINED_WORD if _COINED.match(spelling) else _COMMON_WORD


def _longest(names: list[Name]) -> list[Name]:
    """Leave out each mention that lies within another."""
    kept: list[Name] = []
    for name in sorted(names, key=lambda name: (name.start, -name.end)):
        if not kept or name.end > kept[-1].end:
            kept.append(name)
    return kept
