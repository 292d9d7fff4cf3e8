"""What is particular to pgvector."""

import uuid

import numpy as np
import pytest

from docbeam.backends.stores.pgvector import ranking
from docbeam.schemas.errors import DocbeamError, Unavailable
from tests.stores.samples import created, ids, unit, vector


@pytest.fixture
def store(postgres, connect):
    return connect("pgvector")


def test_check_says_what_a_plain_role_lacks(postgres, connect, monkeypatch):
    role = f"plain_{uuid.uuid4().hex[:8]}"
    postgres.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'plain'")
    monkeypatch.setenv("DOCBEAM_DSN", postgres.server.dsn(postgres.name, role, "plain"))
    store = connect("pgvector")
    for said, remedy in [
        ("CREATE EXTENSION vector", "CREATE SCHEMA elsewhere; CREATE EXTENSION vector SCHEMA elsewhere"),
        ("search_path", "ALTER EXTENSION vector SET SCHEMA public"),
        ("GRANT CREATE", f"GRANT CREATE ON SCHEMA public TO {role}"),
    ]:
        with pytest.raises(DocbeamError, match=said):
            store.check(8)
        postgres.execute(remedy)
    made = created(store)
    store.write(made, [unit("a")])
    assert ids(store.keyword_search(made, "word", 1)) == ["a"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("ALTER DATABASE {} SET default_transaction_read_only = on", "read-only"),
        ("CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '0.5.1'", "needs 0.8 or later"),
    ],
)
def test_check_refuses_an_unfit_database(postgres, store, change, said):
    postgres.execute(change.format(postgres.name))
    with pytest.raises(DocbeamError, match=said):
        store.check(8)


@pytest.mark.parametrize(("dimension", "index_scans"), [(384, 1), (3072, 1), (4096, 0)])
def test_a_vector_search_walks_the_hnsw_index_where_there_can_be_one(store, dimension, index_scans):
    made = created(store, dimension=dimension)
    store.write(made, [unit(str(number), seed=number, dimension=dimension) for number in range(30)])
    with store._transaction() as db:
        assert ids(
            ranking.nearest(db, made, vector(7, dimension), 1, ranking.narrowing(db, made, None, None))
        ) == ["7"]
        scans = """SELECT coalesce(sum(pg_stat_get_xact_numscans(class.oid)), 0)
            FROM pg_class AS class JOIN pg_am ON pg_am.oid = relam WHERE amname = 'hnsw'"""
        assert db.execute(scans).fetchone() == (index_scans,)


def test_the_view_is_readable_as_it_is_and_keeps_its_grants(postgres, store):
    first, second = created(store), created(store, 2, dimension=4)
    store.write(second, [unit("a", text="본문", dimension=4)])
    store.point_alias(first)
    postgres.execute('GRANT SELECT ON "docbeam-current" TO PUBLIC')
    store.point_alias(second)
    [(*fields, embedding)] = postgres.execute(
        'SELECT document_id, kind, page_no, section_title, text, embedding::real[] FROM "docbeam-current"'
    )
    assert fields == ["a", "chunk", 3, "서론", "본문"]
    assert np.array(embedding, "<f4").tobytes() == vector(0, 4)
    granted = """SELECT has_table_privilege('public', '"docbeam-current"', 'SELECT')"""
    assert postgres.execute(granted) == [(True,)]


def test_a_role_with_no_connection_to_spare_is_told_so(postgres, connect, monkeypatch):
    role = f"limited_{uuid.uuid4().hex[:8]}"
    postgres.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'plain' CONNECTION LIMIT 0")
    monkeypatch.setenv("DOCBEAM_DSN", postgres.server.dsn(postgres.name, role, "plain"))
    with pytest.raises(Unavailable, match="max_connections"):
        connect("pgvector").check(8)


def test_a_table_of_another_format_is_refused(postgres, store):
    made = created(store)
    postgres.execute(f"""COMMENT ON TABLE "{made.name}" IS 'docbeam format 99'""")
    with pytest.raises(DocbeamError, match="not in this release's format"):
        store.create(made)


def test_skipping_common_terms_and_keeping_their_counts_changes_no_top_hit(store, monkeypatch):
    made = created(store)
    texts = [
        f"common {'middling' * (number % 5 == 0)} {'rare' * (number % 50 == 0)}" for number in range(400)
    ]
    store.write(made, [unit(str(number), text=text, seed=number) for number, text in enumerate(texts)])
    exact = store.keyword_search(made, "common middling rare", 3)
    monkeypatch.setattr(ranking, "_CANDIDATES", 10)
    monkeypatch.setattr(ranking, "_COSTLY_COUNT", 50)
    assert [store.keyword_search(made, "common middling rare", 3) for _ in range(2)] == [exact] * 2
    assert ids(exact) == ["0", "100", "150"]


def test_weights_follow_the_chunk_size_of_the_run_that_changes_it(project, postgres):
    project.write("a.txt", "The old walrus.")
    project.ingest(settings={"stores": "pgvector"})
    project.ingest(settings={"chunk.size": 100})
    project.write("b/a.txt", "The old walrus.")  # a file's name is among its terms
    project.ingest()
    with project.open() as workspace:
        table = workspace.serving().name
    weights = f"""SELECT count(*), count(DISTINCT weights) FROM "{table}" WHERE kind = 'chunk'"""
    assert postgres.execute(weights) == [(2, 1)]
