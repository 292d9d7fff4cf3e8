"""Look-ups by identifier, phrase and file name, with vectors that mean nothing and crowds of near misses."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import docbeam
from docbeam.backends.models.embedding import load_embedder
from docbeam.backends.stores.terms import normalize, terms
from docbeam.retrieval.search.query import Phrase
from tests.project import Project, prose

DOCUMENTS = {
    "pump.txt": "Gasket XK-3317-B seals the pump.",
    "fan.txt": "Gasket XK-3371-B replaces B-3317 and XK-2 in the fan.",
    "motor.txt": "The motor takes bearing ZT88041.",
    "shaft.txt": "ZT bearings: 12 in stock, and 88041 sold.",
    "phone.txt": "문의는 02-555-0147로 한다.",
    "sales.txt": "매출은 48,250,000원이었다.",
    "costs.txt": "비용은 73150원이었다.",
    "survey.txt": "48명이 250문항에, 73명이 150문항에 답했다.",
    "plus.txt": "Our renderer uses C++ throughout.",
    "sharp.txt": "Our installer uses C# throughout.",
    "plain.txt": "Plan C uses C throughout.",
    "leave.txt": f"{prose(1, 1, 2)}\n제12조(휴가) 직원은 연차를 쓸 수 있다.",
    "sabbatical.txt": "제12조의2(안식년) 칠 년마다 쉰다.",
    "OtterCensus_final.txt": "Nine were counted.",
    "river.txt": "A census of the otter is planned.",
    "gate.txt": f"{prose(2, 1, 8)} The green gate is not locked at night.",
    "rate.txt": f"{prose(3, 1, 8)} 위원회는 기준금리를 동결하였다.",
    # More near misses than a store's first list holds.
    "notes.md": "\n\n".join(
        f"## {at}\n\nNight gate, night paint, green locks; gate keys, green tea.\n\n"
        f"## {at}\n\n동결 건조와 기준금리 인상 및 식품 동결 보관, 제12조 및 제12조에 따른 12일의 휴가 {at}"
        for at in range(100, 190)
    ),
}
FIRST = {
    "XK-3317-B": "pump.txt",
    "xk3317b": "pump.txt",
    "XK 3317 B": "pump.txt",
    "ZT-88041": "motor.txt",
    "025550147": "phone.txt",
    "48250000": "sales.txt",
    "48,250,000원": "sales.txt",
    "73,150": "costs.txt",
    "C++": "plus.txt",
    "c#": "sharp.txt",
    "제12조": "leave.txt",
    "12조": "leave.txt",
    "제12조의2": "sabbatical.txt",
    "otter census": "OtterCensus_final.txt",
    "OtterCensus_final.txt": "OtterCensus_final.txt",
    "green gate": "gate.txt",
    "the green gate is not locked at night": "gate.txt",
    "기준금리 동결": "rate.txt",
}


def filled(project):
    for name, text in DOCUMENTS.items():
        project.write(name, text)
    project.ingest()
    return project


@pytest.fixture(scope="module")
def index(tmp_path_factory, tiny_model):
    with docbeam.open_index(filled(Project(tmp_path_factory.mktemp("exact"), tiny_model)).output) as opened:
        yield opened


def names(index, query):
    return [Path(hit.source).name for hit in index.search(query).hits]


@pytest.mark.parametrize("query", FIRST)
def test_the_exact_match_comes_first(index, query):
    assert names(index, query)[0] == FIRST[query]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"green gate"', ["gate.txt"]),
        ("is the “Green  Gate” locked?", ["gate.txt"]),
        ('"gate is locked"', []),
        ('"reen gate"', []),
        ('"green gate" "green tea"', []),
        ('"기준 금리를 동결"', ["rate.txt"]),
        ('"uses C++"', ["plus.txt"]),
        ('"XK3317B"', ["pump.txt"]),
        ("QQ-99999", []),
    ],
)
def test_a_quoted_phrase_or_a_lone_code_must_be_there(index, query, expected):
    assert names(index, query) == expected


def test_inch_marks_and_a_lone_quote_are_no_phrase(index):
    assert names(index, '3" by 4" gasket pump')[0] == names(index, '"gasket pump')[0] == "pump.txt"


@pytest.mark.parametrize(
    ("store", "server"), [("pgvector", "postgres"), ("opensearch",) * 2, ("qdrant", None)]
)
def test_all_stores_rank_alike(store, server, request, index, tmp_path, tiny_model):
    if server:
        request.getfixturevalue(server)
    project = filled(Project(tmp_path, tiny_model, {"stores": store}))
    with docbeam.open_index(project.output) as other:
        assert {query: names(other, query)[0] for query in FIRST} == FIRST
        for query in ("gasket for the pump", "renderer throughout"):
            scores = ([hit.relevance_score for hit in each.search(query, 2).hits] for each in (index, other))
            assert next(scores) == pytest.approx(next(scores), abs=0.01)


def test_a_keyword_weight_of_zero_is_plain_dense_search(project):
    for number in range(30):
        project.write(f"{number}.txt", prose(number, 1, 1) + " 한국어 문장입니다" * 9 * (number % 3 == 0))
    project.ingest()
    query, told = prose(4, 1, 1)[:30], {"search.keyword_weight": 0, "search.min_score": 0}
    with docbeam.open_index(project.output, settings=told) as index:
        vector = load_embedder(index.workspace.settings.embed).embed_query(query)
        found = [hit.document_id for hit in index.search(query, 30).hits]
    cosines = {name: np.frombuffer(chunks[0][1], "<f4") @ vector for name, chunks in project.stored().items()}
    assert found == sorted(cosines, key=cosines.get, reverse=True)


WORDS = st.lists(
    st.sampled_from(["Red", "the", "c++", "x-12b", "1,200", "금리를", "제5조", "é", "(a)"]), min_size=1
)


@settings(max_examples=60)
@given(WORDS, WORDS, WORDS)
def test_any_run_of_a_texts_words_matches_as_a_phrase_and_by_its_terms(before, phrase, after):
    text, quoted = " ; ".join(map(" ".join, (before, phrase, after))), " ".join(phrase)
    assert Phrase(quoted).is_in(normalize(text))
    assert {term for term in terms(quoted) if term[0] != "^"} <= set(terms(text))


@settings(max_examples=60)
@given(st.text())
def test_no_term_is_empty_or_holds_white_space(text):
    assert all(term.split() == [term] for term in terms(text) + terms(text, is_query=True))
