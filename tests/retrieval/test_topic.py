"""Whether a Korean query is about anything. The vectors' axes are nonsense, a topic, and all else."""

import numpy as np
import pytest

import docbeam
from docbeam.backends.catalog.lookup import Unit
from docbeam.retrieval.search.candidates import Candidate
from docbeam.retrieval.search.matching import Query
from docbeam.retrieval.search.topic import is_answered

NONSENSE, TOPIC, OTHER = (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)


def vector(parts):
    return (np.array(parts) / np.linalg.norm(parts)).astype("<f4")


def answered(text, meaning, units, floor=0.3):
    candidates = [
        Candidate(str(at), Unit(0, own, vector(parts).tobytes()), 1.0)
        for at, (own, parts) in enumerate(units)
    ]
    return is_answered(Query(text, text, vector(meaning), vector(NONSENSE)), candidates, floor)


def test_a_likeness_that_is_only_a_likeness_to_nonsense_does_not_count():
    units = [("판사 명단", (9, 0, 4, 0)), ("heat transfer", TOPIC)]
    assert not answered("우쿨렐레", (9, 0, 0, 4), units)
    assert answered("우쿨렐레", (9, 0, 0, 4), units, floor=0)
    assert answered("열전달", (9, 4, 0, 0), units)


def test_a_model_that_finds_all_texts_alike_still_answers():
    assert answered("열전달", (9, 3, 0, 3), [("heat transfer", (9, 3, 3, 0))])


@pytest.mark.parametrize(
    ("query", "text", "copies", "expected"),
    [
        ("펭귄은 체온을 유지하나요", "지하 주차장이 있나요", 1, False),
        ("지하주차장은", "지하 주차장", 9, True),
        ("홍길동 연락처", "담당 홍길동", 9, True),
        ("홍길동의 주소 전화 메일", "담당 홍길동", 1, True),
        ("김치찌개 끓이는 방법을", "그 방법을 따른다", 9, False),
        ("BERT 학습 비용 비교", "BERT is a model", 9, True),
    ],
)
def test_words_count_and_stray_pairs_of_syllables_do_not(query, text, copies, expected):
    assert answered(query, TOPIC, [(text, OTHER)] * copies) is expected


def test_an_off_topic_question_finds_nothing_by_its_ending(remote):
    remote.write("parking.txt", "자동차는 지하 주차장에 세우나요")
    remote.ingest()
    with docbeam.open_index(remote.output) as index:
        assert [len(index.search(each).hits) for each in ("펭귄은 유지하나요", "주차장은 어디")] == [0, 1]
