"""Words a query again with the other names that the documents give its terms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from docbeam.backends.catalog import entities
from docbeam.backends.catalog.entities import StatedAlias
from docbeam.retrieval.results import Expansion
from docbeam.schemas.graph import is_short_form, name_key
from docbeam.schemas.where import Where

_WORD = re.compile(r"[가-힣]+|[^\W가-힣](?:[^\W가-힣]|[-+#&])*")
_PARTICLE = re.compile(
    "(?:들?(?:[은는이가을를의에와과도만로란]|으로|에서|에게|이란|이나|부터|까지)[은는의도]?|들)$"
)
_MOST_WORDS, _LONGEST_TERM = 40, 6  # words
_WORDINGS = 2


class _Term(NamedTuple):
    start: int
    end: int
    others: list[Expansion]  # the name that most documents give first


def expand(db: Connection, generation: int, query: str, scope: Where) -> tuple[list[str], list[Expansion]]:
    """Return the new wordings, and each name that they put in with the passage that vouches for it."""
    spans = sorted(set(_spans(query)), key=lambda span: (span[0] - span[1], span))
    stated = defaultdict(list)
    for each in entities.aliases(db, generation, {query[start:end] for start, end in spans}, scope):
        stated[name_key(each.name)].append((each.name, each.alias, each))
        stated[name_key(each.alias)].append((each.alias, each.name, each))
    terms: list[_Term] = []
    typed = name_key(query)
    for start, end in spans:  # the longest first
        others = _others(query[start:end], stated[name_key(query[start:end])], typed)
        if others and all(end <= term.start or term.end <= start for term in terms):
            terms.append(_Term(start, end, others[:_WORDINGS]))
    terms.sort(key=lambda term: term.start)
    wordings = dict.fromkeys(_reworded(query, terms, choice) for choice in range(_WORDINGS) if terms)
    return list(wordings), [each for term in terms for each in term.others]


def _spans(query: str) -> Iterator[tuple[int, int]]:
    words = list(_WORD.finditer(query))[:_MOST_WORDS]
    for at, first in enumerate(words):
        for last in words[at : at + _LONGEST_TERM]:
            yield first.start(), last.end()
            if particle := _PARTICLE.search(last[0], 2):
                yield first.start(), last.start() + particle.start()


def _others(term: str, stated: list[tuple[str, str, StatedAlias]], typed: str) -> list[Expansion]:
    """Return the term's other names, but for those in `typed`, the whole query's key."""
    by_name = defaultdict(list)
    for own, other, alias in stated:
        is_a_word = is_short_form(own) and term.islower()  # "it" is not IT
        if not is_a_word and name_key(other) not in typed:
            by_name[name_key(other)].append(Expansion(term, other, alias.document_id, alias.evidence))
    return [each[0] for each in sorted(by_name.values(), key=len, reverse=True)]


def _reworded(query: str, terms: list[_Term], choice: int) -> str:
    for start, end, others in reversed(terms):
        query = query[:start] + others[min(choice, len(others) - 1)].alias + query[end:]
    return query
