"""The store protocol, as every store that attempts write to must keep it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError
from docbeam.schemas.index import Sweep, TermStatistics, UnitKey
from tests.stores.samples import created, generation, ids, keys, on, unit, vector

pytestmark = on("pgvector", "opensearch", "opensearch-knn", "qdrant", "qdrant-server")


def test_a_write_is_seen_at_once_and_a_repeat_overwrites_it(store):
    made = created(store)
    assert (store.count(made), keys(store, made), store.keyword_search(made, "words", 5)) == (0, [], [])
    store.write(made, [])
    store.write(made, [unit("a", text="apples"), unit("a", position=1), unit("a", position=1)])
    store.create(made)
    store.write(made, [unit("a", text="pears"), unit("a", position=1)])
    assert keys(store, made) == [UnitKey("a", 1, 0), UnitKey("a", 1, 1)]
    assert store.count(made) == 2
    assert store.keyword_search(made, "apples", 5) == []
    assert ids(store.keyword_search(made, "pear", 5)) == ["a"]


def test_a_sweep_takes_the_dead_versions_and_nothing_else(store):
    made, large = created(store), 2**40
    store.write(made, [unit(name, token) for name in ("a", "ab", "c") for token in (1, 2, 3, large)])
    absent = [Sweep(f"absent {number}", 9, 1) for number in range(450)]
    for _ in range(2):
        store.sweep(made, [Sweep("a", large, 2), *absent, Sweep("c", large + 1, None)])
    store.sweep(made, [])
    left = [(key.document_id, key.token) for key in keys(store, made)]
    assert left == [("a", 2), ("a", large), ("ab", 1), ("ab", 2), ("ab", 3), ("ab", large)]


def test_keywords_rank_by_rarity_frequency_and_length(store):
    made, filler = created(store), " lorem ipsum dolor" * 10
    texts = {
        "rare": f"zebra{filler}",
        "twice": f"horse horse{filler}",
        "once": f"horse{filler}",
        "long": f"horse{filler * 5}",
        "korean": "한국은행은 기준금리를 동결했다",
        **{f"other {number}": filler for number in range(10)},
    }
    store.write(made, [unit(name, text=text) for name, text in texts.items()])
    assert ids(store.keyword_search(made, "Zebras and horses", 10)) == ["rare", "twice", "once", "long"]
    assert ids(store.keyword_search(made, "horse, then zebra", 2)) == ["rare", "twice"]
    assert ids(store.keyword_search(made, "기준 금리 동결", 10)) == ["korean"]
    assert store.keyword_search(made, "the !?", 10) == store.keyword_search(made, "giraffe", 10) == []


def test_term_statistics_give_bm25s_idf_of_the_terms_that_are_held(store):
    made = created(store)
    assert store.term_statistics(made, ["zebra"]) == TermStatistics(0, {})
    texts = ["zebra horse", "horse horse", "horse", "금리"]
    store.write(made, [unit("a", position=at, text=text) for at, text in enumerate(texts)])
    found = store.term_statistics(made, ["zebra", "hors", "zebra_hors", "giraff", "금리", "@ko"])
    once, thrice = np.log(1 + 3.5 / 1.5), np.log(1 + 1.5 / 3.5)
    expected = dict.fromkeys(["zebra", "zebra_hors", "금리", "@ko"], once) | {"hors": thrice}
    assert (found.units, found.idf) == (4, pytest.approx(expected, rel=1e-4))


@pytest.mark.parametrize("dimension", [8, 3072])
def test_vectors_rank_by_cosine(store, dimension):
    made = created(store, dimension=dimension)
    units = [unit("a", position=number, seed=number, dimension=dimension) for number in range(20)]
    store.write(made, units)
    query = vector(99, dimension)
    cosines = np.array([np.frombuffer(each.vector, "<f4") @ np.frombuffer(query, "<f4") for each in units])
    matches = store.vector_search(made, query, 15)
    assert [match.key.position for match in matches] == list(np.argsort(-cosines)[:15])
    assert [match.score for match in matches] == pytest.approx(sorted(cosines, reverse=True)[:15], abs=1e-5)


def test_a_filter_applies_before_the_limit(store):
    made = created(store)
    crowd = [unit("crowd", position=number, text="needle needle", seed=number) for number in range(300)]
    store.write(made, [*crowd, unit("wanted", text="needle" + " hay" * 200, seed=1000)])
    away = (-np.frombuffer(vector(1000), "<f4")).tobytes()
    for among in (["wanted"], {"wanted", *map(str, range(600))}):
        assert ids(store.vector_search(made, away, 1, among)) == ["wanted"]
        assert ids(store.keyword_search(made, "needle", 1, among)) == ["wanted"]
    assert store.keyword_search(made, "hay", 5, ["crowd"]) == []
    assert store.vector_search(made, away, 5, []) == store.keyword_search(made, "needle", 5, []) == []
    assert len(store.vector_search(made, away, 250)) == len(store.keyword_search(made, "needle", 250)) == 250


def test_users_text_stays_text(store):
    made = created(store)
    names = ["a'; DROP TABLE x; --", '"{b}" %s \\N *', "보고서/1 😀" * 30, "NULL", "null"]
    vast = " ".join(f"w{number}x" for number in range(17_000))
    store.write(made, [*(unit(name, text=f"{name}\n\tmarker") for name in names), unit("bare", text="?!")])
    store.write(made, [unit("vast", text=vast)])
    for name in names:
        assert ids(store.keyword_search(made, f'{name} AND "(\0\ud800 marker', 9, [name])) == [name]
    assert ids(store.keyword_search(made, vast[:10_000], 9))[0] == "vast"
    store.sweep(made, [Sweep(name, 2, None) for name in names[:-1]])
    assert [key.document_id for key in keys(store, made)] == ["bare", "null", "vast"]


def test_the_alias_moves_and_goes_with_its_generation(store):
    first, second, third = (created(store, number, dimension=4 * number) for number in (1, 2, 3))
    other = created(store, index="docbeam-staging")
    assert store.alias_target(first.alias) is None
    for each in (first, other, second, second):
        store.point_alias(each)
        assert store.alias_target(each.alias) == each.name
    store.drop(first)
    assert store.alias_target(first.alias) == second.name
    store.drop(second)
    assert [store.alias_target(each.alias) for each in (third, other)] == [None, other.name]


def test_a_late_write_does_not_bring_a_dropped_generation_back(store):
    made = created(store)
    store.write(made, [unit("a")])
    for _ in range(2):
        store.drop(made)
    store.sweep(made, [Sweep("a", 2, None)])
    for late in (
        lambda: store.write(made, [unit("a")]),
        lambda: store.vector_search(made, vector(0), 1),
        lambda: store.keyword_search(made, "words", 1),
        lambda: store.point_alias(made),
    ):
        with pytest.raises(DocbeamError, match="does not hold") as caught:
            late()
        assert not isinstance(caught.value, Unavailable)
    assert store.count(made) == store.count(generation(7)) == 0


def test_workers_that_start_together_all_succeed(backend, connect):
    stores, together = [connect(backend.store) for _ in range(4)], Barrier(4, timeout=60)
    units = [unit("a", token, position, seed=position) for token in (1, 2) for position in range(10)]

    def work(store):
        together.wait()
        made = created(store)
        store.write(made, units)
        together.wait()
        store.sweep(made, [Sweep("a", 2, None)])
        store.point_alias(made)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, stores))
    assert keys(stores[0], generation()) == [each.key for each in units[10:]]


def test_vectors_that_are_too_wide_are_refused_beforehand(store):
    with pytest.raises(UsageError, match="another model"):
        store.check(70_000)
