"""The graph on a real Dask cluster, with PostgreSQL and OpenSearch."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskRunner
from distributed import Client

import docbeam
from docbeam import DocbeamError, UsageError
from docbeam.transforms.stages import IndexDocuments
from tests.dask_cluster import dask_cluster
from tests.project import wait_for
from tests.steps import ref_to


@pytest.fixture
def shared(project, postgres, opensearch):
    project.settings |= {"catalog": "postgresql", "stores": "opensearch"}
    return project


def on_dask(address):
    return ["--runner=DaskRunner", f"--dask_client_address={address}"]


def test_a_killed_worker_and_repeated_bundles_lose_and_duplicate_nothing(uneven, shared, postgres, tmp_path):
    shared.ingest(shared.docs / "0.txt")
    with dask_cluster(tmp_path) as address, ThreadPoolExecutor() as threads:
        ingesting = threads.submit(
            shared.cli, "ingest", "docs", "--runner", "DaskRunner", "--dask_client_address", address
        )
        busy = wait_for(
            lambda: ingesting.done() or postgres.execute("SELECT worker FROM jobs WHERE state = 'running'")
        )
        assert busy is not True, ingesting.result().stderr
        os.kill(int(busy[0][0].split(":")[-2]), signal.SIGKILL)
        done = ingesting.result()
        assert (done.returncode, done.stdout.split(";")[0]) == (
            3,
            f"{len(uneven) - 1} indexed, 1 unchanged, 0 removed, 1 failed",
        ), done.stderr
        assert shared.stored() == uneven
        shared.assert_stores_match_catalog()
        assert postgres.execute("SELECT count(*) FROM attempts") == [(0,)]
        with Client(address, set_as_default=False) as client:
            names = client.run(lambda: [thread.name for thread in threading.enumerate()]).values()
        assert max(sum(name.startswith("docbeam-compute") for name in each) for each in names) == 1

        # Now every reference is in two partitions, with a shuffle between them.
        shared.settings["chunk.size"] = 300
        refs = [ref_to(path) for path in sorted(shared.docs.iterdir())]
        with docbeam.open_run(shared.output, settings=shared.settings) as run:
            pipeline = beam.Pipeline(
                DaskRunner(), PipelineOptions([*on_dask(address), "--dask_npartitions=2"])
            )
            _ = pipeline | beam.Create(refs * 2) | IndexDocuments(run)
            result = pipeline.run()
            with result.client:
                result.wait_until_finish()
    twice = shared.stored()
    shared.assert_stores_match_catalog()
    assert shared.ingest(force="chunk").documents.indexed == len(uneven)
    assert shared.stored() == twice != uneven


def test_a_worker_without_the_secrets_is_named_before_any_work(shared, tmp_path):
    shared.write("a.txt", "Text.")
    environment = {name: value for name, value in os.environ.items() if name != "DOCBEAM_DSN"}
    with (
        dask_cluster(tmp_path, 1, environment) as address,
        pytest.raises(DocbeamError, match=r"Dask worker.*DOCBEAM_DSN"),
    ):
        shared.ingest(beam_arguments=on_dask(address))


def test_one_machines_settings_are_refused(project):
    with pytest.raises(UsageError, match=r"--catalog postgresql.*--store pgvector"):
        project.ingest(beam_arguments=on_dask("tcp://127.0.0.1:9"))
    assert not project.output.exists()


def test_plugins_and_rows_reach_workers_that_cannot_import_them(project, postgres, tmp_path):
    project.settings |= {"catalog": "postgresql", "stores": "pgvector"}
    (tmp_path / "own").mkdir()
    (tmp_path / "own/words.py").write_text("MARK = '[gone]'")
    (tmp_path / "own/mine.py").write_text(
        "import words\nmask = lambda text: text.replace('secret', words.MARK)\nread = bytes.decode"
    )
    (tmp_path / "own/profile.toml").write_text('[plugins]\nrewrite = "mine:mask"\nformats.log = "mine:read"')
    project.write("a.log", "A secret.")
    with dask_cluster(tmp_path, 1) as address:
        report = project.ingest(
            project.docs,
            manifest=project.manifest({"id": "row", "text": "Another secret."}),
            profile=tmp_path / "own/profile.toml",
            settings={"plugins.enrichers.length": lambda document: {"length": len(document.text)}},
            beam_arguments=on_dask(address),
        )
    assert (report.failures, project.served()) == ([], {"a.log": "A [gone].", "row": "Another [gone]."})
    assert project.json("show", "row")["metadata"]["derived"] == {"length": 15}
