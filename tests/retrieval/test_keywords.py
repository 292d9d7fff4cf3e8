"""Keyword scores from stored term ids, against plain counting over the text."""

import sqlite3
from collections import Counter
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import docbeam
from docbeam.backends.stores.term_ids import hex_terms, language_in, term_ids, without_language
from docbeam.backends.stores.terms import analyse, normalize, terms
from docbeam.retrieval.search.keywords import KeywordQuery
from docbeam.retrieval.search.query import Phrase, parse_query
from docbeam.schemas.text import language_of
from tests.project import prose

WORDS = [
    "red",
    "gates",
    "the",
    "lock",
    "기준금리를",
    "금리",
    "꽃이",
    "x-12b",
    "1,200",
    "c++",
    "𠀀𠀁𠀂",
    "東京都",
]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join)


@given(TEXTS)
def test_the_embedded_index_has_a_term_for_each_that_the_servers_have(text):
    ids = term_ids(text)
    counts = Counter(hex_terms(without_language(ids)).split())
    assert sorted(counts.values()) == sorted(Counter(terms(text)).values())
    assert language_in(ids) == language_of(text)


@given(st.lists(st.sampled_from(WORDS[:2] + WORDS[3:6]), min_size=2, max_size=4), st.lists(TEXTS, min_size=1))
def test_closeness_is_that_of_the_nearest_places_within_one_text(words, texts):
    query = " ".join(words)
    keywords, pairs = KeywordQuery(parse_query(query)), set(pairwise(analyse(query)[0]))

    def closeness(stems, first, second):
        gaps = [b - a for a, x in enumerate(stems) for b, y in enumerate(stems) if (x, y) == (first, second)]
        distances = [gap if gap > 0 else 1 - gap for gap in gaps if gap]
        return max((1 / each for each in distances if each <= 8), default=0)

    expected = [sum(closeness(analyse(text)[0], *pair) for pair in pairs) / len(pairs) for text in texts]
    found = keywords._find(list(map(term_ids, texts)))
    assert keywords._proximity(found, len(texts)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("red gate", "a bored gate, then a red gate", True),
        ("red gate", "a bored gate and red gates", False),
        ("12", "ab12 and 123", False),
        ("gate", "그gate는", True),
        ("기준 금리", "새기준금리를", True),
    ],
)
def test_a_phrase_needs_whole_words_only_where_words_are_spaced(phrase, text, found):
    assert Phrase(phrase).is_in(normalize(text)) == found


def test_rows_without_stored_ids_rank_the_same(project):
    for number in range(8):
        project.write(f"{number}.txt", f"{prose(number)} 제{number}조 금리를 정한다.")
    project.ingest()
    queries = [prose(3, 1, 1), "제5조 금리"]
    before = [docbeam.search(query, output=project.output) for query in queries]
    with closing(sqlite3.connect(project.output / "orchestration.sqlite3")) as db, db:
        db.execute("UPDATE document_chunks SET term_ids = NULL")
    assert all(each.hits for each in before)
    assert [docbeam.search(query, output=project.output) for query in queries] == before
