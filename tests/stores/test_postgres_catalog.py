"""The catalog on a real PostgreSQL."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from docbeam.backends.catalog import claims, documents, generations, surveys
from docbeam.backends.models.embedding import load_embedder
from docbeam.pipeline.generations import cleanup, promotion
from docbeam.pipeline.stored.export import export
from docbeam.retrieval.search import matching
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas import sql
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.search import Filters
from docbeam.transforms.parse.parser import Parser
from tests.project import Project, prose
from tests.steps import prepare, start_worker
from tests.stores.samples import found

_ON_POSTGRES = {"catalog": "postgresql", "stores": "pgvector"}
_MIGRATE = """
from docbeam.backends.workspace import Workspace
from docbeam.schemas.settings import Settings
import alembic.command, sys
workspace = Workspace(sys.argv[1], Settings(catalog="postgresql", index=sys.argv[2]))
print(flush=True)
input()
workspace.create_catalog()
"""


@pytest.fixture
def project(project, postgres):
    project.settings |= _ON_POSTGRES
    project.write("a.md", f"# Walrus \0 100% '습성'\n\n## Diet\n\n{prose(1)} The old walrus.")
    project.write("b.txt", prose(2))
    return project


def test_it_holds_what_sqlite_holds_and_every_command_works(project, postgres, tiny_model):
    project.write("empty.txt", "")
    assert project.ingest().documents.indexed == 2
    plain = Project(project.folder / "plain", tiny_model)
    plain.ingest(project.docs)
    assert (project.stored(), project.served()) == (plain.stored(), plain.served())
    assert not (project.output / "orchestration.sqlite3").exists()
    assert postgres.execute("SELECT count(*) FROM documents JOIN document_metadata USING (document_id)") == [
        (2,)
    ]
    assert ("Diet",) in postgres.execute("SELECT section_title FROM document_chunks")

    assert project.ingest().documents.unchanged == 2
    assert project.ingest(rebuild=True).promoted
    (project.docs / "b.txt").unlink()
    assert project.ingest(prune=True, yes=True).documents.removed == 1
    with project.open() as workspace:
        promotion.rollback(workspace)
        assert cleanup.clean(workspace, keep=0).generations == [2]
        assert export(workspace, project.folder / "export") == len(project.stored()[project.id_of("a.md")])
        assert (
            "walrus" in Searcher(workspace).search("walrus", filters=Filters(source="A.MD")).hits[0].passage
        )
    project.assert_stores_match_catalog()
    assert "EMPTY_DOCUMENT" in json.dumps(project.json("status"))
    assert "Diet" in json.dumps(project.json("show", project.id_of("a.md")))


def test_workers_that_start_together_migrate_once(postgres, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    indexes = ["docbeam", "staging"] * 3
    workers = [
        subprocess.Popen([sys.executable, "-Pc", _MIGRATE, tmp_path, name], **pipes) for name in indexes
    ]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
        worker.stdin.flush()
    assert [(worker.communicate()[1], worker.returncode) for worker in workers] == [(b"", 0)] * 6
    for schema in ("public", "docbeam_staging"):
        assert postgres.execute(f"SELECT count(*) FROM {schema}.catalog_state") == [(1,)]


def test_the_migrations_give_the_declared_tables(project, postgres):
    project.ingest(settings={"stores": "local"})
    with project.open() as workspace, workspace.catalog.reading() as db:
        context = MigrationContext.configure(db, opts={"version_table": sql.VERSION_TABLE})
        assert compare_metadata(context, sql.metadata) == []
    kinds = "SELECT indexname, split_part(indexdef, ' USING ', 2) FROM pg_indexes "
    kinds += "WHERE indexname LIKE 'metadata_by%'"
    assert dict(postgres.execute(kinds)) == {
        **{f"metadata_by_{name}": f"hash ({name})" for name in ("title_ko", "title_en", "doi")},
        **{f"metadata_by_{name}": f"gin ({name})" for name in ("authors_ko", "authors_en")},
        "metadata_by_year": "btree (publication_year)",
    }


def test_someone_elses_table_is_left_alone(project, postgres):
    postgres.execute("CREATE TABLE documents AS SELECT 'theirs' AS owner")
    with pytest.raises(DocbeamError, match="table named documents that is not docbeam's"):
        project.ingest()
    assert project.ingest(settings={"index": "apart"}).documents.indexed == 2
    assert postgres.execute("SELECT * FROM documents") == [("theirs",)]


def test_no_transaction_is_open_during_parsing_or_a_model_call(project, postgres, monkeypatch):
    project.ingest(project.docs / "b.txt")
    with project.open() as workspace:
        embedder = type(load_embedder(workspace.settings.embed))
    activity = "SELECT state FROM pg_stat_activity WHERE application_name = 'docbeam' AND datname = %s"
    seen = {}

    def watch(owner, name):
        real = getattr(owner, name)

        def watched(*arguments):
            seen[name] = {state for (state,) in postgres.execute(activity, [postgres.name])}
            return real(*arguments)

        monkeypatch.setattr(owner, name, watched)

    watch(Parser, "with_assets")
    watch(embedder, "embed_documents")
    project.ingest(project.docs / "a.md", settings={"workers": 1, "chunk.size": 5000})
    assert seen == {"with_assets": {"idle"}, "embed_documents": {"idle"}}


def test_two_index_names_share_a_database_and_nothing_else(project, postgres, tiny_model):
    staging = Project(project.folder / "staging", tiny_model, _ON_POSTGRES | {"index": "staging-2"})
    staging.write("c.txt", "The staged heron.")
    for each in (project, staging, project):
        assert each.ingest().warnings == []
    assert (sorted(project.served()), sorted(staging.served())) == (["a.md", "b.txt"], ["c.txt"])
    assert found(staging, "walrus heron") == ["The staged heron."]
    assert postgres.execute("""SELECT text FROM "staging-2-current" WHERE kind = 'chunk'""") == [
        ("The staged heron.",)
    ]


def test_a_restart_in_the_middle_of_a_commit_loses_nothing(project, postgres, monkeypatch):
    project.ingest()
    project.write("a.md", "The new heron.")
    real, back = documents.replace, threading.Timer(0.5, postgres.server.start)

    def cut_off(*arguments):
        real(*arguments)
        monkeypatch.setattr(documents, "replace", real)
        postgres.server.stop()
        back.start()

    monkeypatch.setattr(documents, "replace", cut_off)
    report = project.ingest()
    back.join()
    assert (report.documents.indexed, report.failures, report.warnings) == (1, [], [])
    assert project.served()["a.md"] == "The new heron."
    project.assert_stores_match_catalog()


def test_two_runs_at_once_give_one_index(project):
    for number in range(30):
        project.write(f"{number}.txt", prose(number % 10))
    command = project.command("ingest", project.docs)
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(2)]
    said = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    assert len(project.served()) == 32
    project.assert_stores_match_catalog()


def test_two_indexes_stay_apart_behind_a_pooler(project, pgbouncer, tiny_model):
    staging = Project(project.folder / "staging", tiny_model, _ON_POSTGRES | {"index": "staging"})
    staging.write("c.txt", "The staged heron.")
    project.ingest()
    with project.open() as workspace:  # its connections stay open while the other index uses the server's
        staging.ingest()
        for _ in range(10):  # often enough for a driver to prepare its statements
            assert "walrus" in Searcher(workspace).search("walrus").hits[0].passage
    assert project.ingest().documents.unchanged == 2
    assert (sorted(project.served()), sorted(staging.served())) == (["a.md", "b.txt"], ["c.txt"])


def test_a_process_opens_four_connections_however_many_threads_it_has(project, postgres):
    for number in range(60):
        project.write(f"{number}.txt", prose(number))
    activity = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'docbeam' AND datname = %s"
    project.ingest(project.docs / "b.txt")
    with project.open() as workspace, ThreadPoolExecutor(17) as threads:
        searcher, most = Searcher(workspace), 0
        work = [threads.submit(project.ingest, settings={"workers": 16, "jobs.wave_documents": 5})]
        work += [threads.submit(searcher.search, "walrus") for _ in range(64)]
        while not all(each.done() for each in work):
            most = max(most, postgres.execute(activity, [postgres.name])[0][0])
    assert (work[0].result().documents.indexed, all(each.result() for each in work), most <= 4) == (
        61,
        True,
        True,
    )


def test_a_commit_does_not_wait_for_another_but_a_promotion_does(project):
    project.ingest()
    with project.open() as workspace, ThreadPoolExecutor() as threads:
        worker, catalog = start_worker(workspace), workspace.catalog
        slow, quick = (
            prepare(worker, project.write(name, f"The {name}.")) for name in ("slow.txt", "quick.txt")
        )
        before = generations.revision(catalog, 1)
        with catalog.writing() as db:
            claims.commit(db, worker.run, [slow])
            assert (
                threads.submit(claims.commit, catalog, worker.run, [quick]).result(20)[0].status == "indexed"
            )
            assert generations.revision(catalog, 1) == before + 1
            switching = threads.submit(surveys.switch_if_caught_up, catalog, 1, 1)
            with pytest.raises(TimeoutError):
                switching.result(0.5)
        assert (switching.result(), generations.revision(catalog, 1)) == (True, before + 2)


def test_a_search_sees_a_document_whose_earlier_commit_shows_late(project, monkeypatch):
    """The late commit has the lower revision, and lands between the store's answer and the snapshot."""
    project.ingest()
    with project.open() as workspace:
        worker, catalog = start_worker(workspace), workspace.catalog
        late = prepare(worker, project.write("a.md", "The new walrus."))
        open_transaction = ExitStack()
        claims.commit(open_transaction.enter_context(catalog.writing()), worker.run, [late])
        worker.committer.commit([prepare(worker, project.write(f"{n}.txt", prose(n))) for n in range(3)])
        real = matching.find_matches

        def find_then_commit(*arguments, **options):
            found = real(*arguments, **options)
            worker.committer.write_units([late])
            open_transaction.close()
            return found

        monkeypatch.setattr(matching, "find_matches", find_then_commit)
        assert Searcher(workspace).search("walrus").hits[0].passage == "The new walrus."
