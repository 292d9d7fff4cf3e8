"""Jobs and streams with no driver: one bad document costs one document, and only an outage fails a bundle."""

import json
import threading
from types import SimpleNamespace

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2 as api
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.transforms.environments import EmbeddedPythonEnvironment

from docbeam.backends.catalog import jobs
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline import graph, ingest
from docbeam.pipeline.run import lifecycle
from docbeam.pipeline.run.request import Request
from docbeam.schemas.errors import DocbeamError, Unavailable
from docbeam.schemas.index import Sweep
from docbeam.transforms import chain, stages
from docbeam.transforms.chunk import streaming
from docbeam.transforms.sources.listing import Listing
from tests.parse.pdf_builder import Pdf
from tests.project import prose, wait_for
from tests.retrieval.model_server import Raw
from tests.steps import prepare, ref_to, start_worker


def message(path):
    return SimpleNamespace(data=str(path).encode(), attributes={})


def run_serialised(project, mode, sources=None, **request):
    """Builds the graph as for a cluster, and runs what comes back from its bytes. Gives the report."""
    with Workspace.open(project.output, Choices(None, project.settings), must_exist=False) as workspace:
        request = Request(Listing().sources(sources or [project.docs]), **request)
        run = ingest.begin(workspace, request, mode)
        with lifecycle.running(workspace, run, {}) as runtime, runtime.unwrapped_faults():
            options = PipelineOptions([], streaming=mode == "stream")
            if mode == "job":
                pipeline = graph.job_pipeline(run, request, "FnApiRunner", options)
            else:
                pipeline = beam.Pipeline("BundleBasedDirectRunner", options)
                events = Stream(coder=beam.coders.PickleCoder()).add_elements(
                    list(map(message, project.docs.iterdir()))
                )
                graph.stream(pipeline | events.advance_watermark_to_infinity(), run, request)
            job = api.Pipeline.FromString(
                pipeline.to_runner_api(default_environment=EmbeddedPythonEnvironment()).SerializeToString()
            )
            if mode == "job":
                FnApiRunner().run_via_runner_api(job, options)
            else:
                beam.Pipeline.from_runner_api(job, pipeline.runner, options).run().wait_until_finish()
            with_copies = len(jobs.page(workspace.catalog, run.generation.id))
            return ingest.conclude(runtime, request, 0), with_copies


def write_scan(project):
    pdf = Pdf(project.docs / "scan.pdf")
    pdf.image(50, 50, 500, 700)
    pdf.save()


@pytest.mark.parametrize("mode", ["job", "stream"])
@pytest.mark.parametrize("reader", ["upstage", "tesseract"])
def test_poisoned_documents_end_as_failures(remote, models, monkeypatch, mode, reader):
    for number in range(12):
        remote.write(f"{number}.txt", prose(number) + {3: " refused", 7: " crashes"}.get(number, ""))
    write_scan(remote)

    def script(call):
        text = " ".join(call.body["input"])
        return Raw(400) if "refused" in text else Raw(500) if "crashes" in text else None

    models.script = script
    if reader == "upstage":
        monkeypatch.setattr("docbeam.backends.models.endpoint.Endpoint._exchange", refusing_uploads())
        remote.settings |= {"parse.pdf_parser": "upstage", "upstage.url": models.url}
    else:
        remote.settings |= {"parse.ocr": True, "parse.ocr_languages": "absent"}
    report, _ = run_serialised(remote, mode)
    failed = sorted(each.source.rpartition("/")[2] for each in report.failures)
    assert (report.documents.indexed, failed) == (10, ["3.txt", "7.txt", "scan.pdf"])


def refusing_uploads():
    from docbeam.backends.models.endpoint import Endpoint

    real = Endpoint._exchange

    def exchange(self, path, *arguments):
        if path == "embeddings":
            return real(self, path, *arguments)
        return SimpleNamespace(status_code=400, headers={}), bytearray()

    return exchange


@pytest.mark.parametrize("status", [500, 503])
def test_a_server_that_fails_for_every_text_fails_the_bundle(remote, models, status):
    remote.ingest()
    remote.write("a.txt", "Text.")
    models.script = lambda call: Raw(status)
    with pytest.raises(Unavailable):
        run_serialised(remote, "job")


def test_nothing_is_shuffled_between_the_claim_and_the_commit(project):
    project.ingest()
    with project.open() as workspace:
        job = graph.job_pipeline(
            start_worker(workspace, "job").run,
            Request(Listing().sources([project.docs])),
            "FnApiRunner",
            PipelineOptions([]),
        )
    inside = [
        each
        for each in job.to_runner_api().components.transforms.values()
        if "IndexDocuments/" in each.unique_name
    ]
    assert {each.spec.urn for each in inside if not each.subtransforms} == {"beam:transform:pardo:v1"}


def test_a_bucket_is_listed_and_a_rebuild_caught_up_inside_the_job(project, gcs):
    names = ["top.txt", "a/one.txt", "a/b/two.txt", "a/b/c/d/three.txt", "z/four.txt"]
    for name in [*names, "a/.hidden/x.txt", "a/b/photo.png"]:
        gcs.write(f"in/{name}", f"Of {name}.")
    project.ingest(project.write("elsewhere.txt", "Not listed by the rebuild."))
    report, in_generation = run_serialised(project, "job", [f"{gcs.url}/in"], rebuild=True)
    assert (report.documents.indexed, report.passed_over) == (5, {".png": 1, "hidden": 1})
    assert (in_generation, report.promoted, len(project.served())) == (6, True, 6)


def test_a_stream_follows_a_promotion_and_a_rollback(project, other_model):
    project.ingest()
    with project.open() as workspace:
        worker = start_worker(workspace, "stream")

        def through(stage, elements):
            with beam.Pipeline("FnApiRunner") as pipeline:
                _ = pipeline | beam.Create(elements) | stage(worker.run)

        in_flight = prepare(worker, project.write("in-flight.txt", "Claimed before."))
        project.ingest(
            project.write("listed.txt", "Listed."),
            rebuild=True,
            settings={"embed.model": str(other_model), "chunk.size": 20},
        )
        through(stages.CommitDocuments, [in_flight])
        through(
            stages.IndexDocuments, [ref_to(project.write("later.txt", "One sentence here. And another one."))]
        )
        assert (len(project.served()), len(project.stored()[project.id_of("later.txt")])) == (3, 2)
        project.json("index", "rollback")
        through(stages.IndexDocuments, [ref_to(project.write("last.txt", "After the rollback."))])
    assert (project.json("status")["index"]["generation"], len(project.served())) == (1, 4)
    project.assert_stores_match_catalog()


def test_the_lease_of_work_in_progress_is_renewed(remote, models):
    remote.ingest()
    path, answering = remote.write("a.txt", "Slow."), threading.Event()
    models.script = lambda call: answering.wait(60) and None
    slow = threading.Thread(target=remote.ingest, kwargs={"settings": {"jobs.lease_seconds": 1}})
    slow.start()
    try:
        with remote.open() as workspace:

            def lease():
                job = jobs.load(workspace.catalog, 1, [ref_to(path).document_id])
                return max((each.lease_until for each in job.values()), default=0)

            first = wait_for(lease)
            wait_for(lambda: lease() > first + 1.5, seconds=20)
    finally:
        answering.set()
        slow.join()


def test_a_document_too_large_for_a_streaming_shuffle_is_refused_with_its_code(project, monkeypatch):
    project.ingest()
    monkeypatch.setattr(streaming, "_LARGEST_ELEMENT", 5000)
    with project.open() as workspace:
        worker = start_worker(workspace, "stream")
        [whole] = chain.read_documents(worker, [ref_to(project.write("a.txt", prose(1, 30)))])
        parts = [streaming.within_stream_limit(each) for each in chain.split_documents(worker, [whole])]
        assert [each.code for each in chain.group_chunks(worker, [parts])] == ["LIMIT_EXCEEDED"]


def test_with_only_assets_no_stage_file_is_written_and_earlier_ones_go(project):
    project.write("a.txt", "Old.")
    project.ingest()
    project.write("a.txt", "The new walrus.")
    project.write("bad.txt", b"\xff")
    project.ingest(settings={"artifacts": "assets"})
    project.write("b.txt", "A heron.")
    project.ingest()
    assert list(project.output.glob("*/**/g*-t*")) == []
    assert project.hits("walrus")[0].passage == "The new walrus."
    assert project.json("export", "--to", "exported")["chunks"] == 2
    assert [each["code"] for each in json.loads(project.cli("status", "--json").stdout)["failures"]] == [
        "TEXT_DECODE_FAILED"
    ]


def test_a_large_store_is_sampled_and_not_counted(project, monkeypatch):
    project.settings["stores"] = "qdrant"
    for number in range(3):
        project.write(f"{number}.txt", prose(number))
    project.ingest()
    monkeypatch.setattr("docbeam.pipeline.run.store_checks._COUNTED_UP_TO", 2)
    monkeypatch.setattr("docbeam.backends.stores.qdrant.QdrantStore.count", None)
    assert project.ingest().documents.unchanged == 3
    with project.open() as workspace:
        generation = workspace.serving()
        workspace.index(generation, "qdrant").sweep(
            generation, [Sweep(name, 99, None) for name in project.stored()]
        )
    with pytest.raises(DocbeamError, match=r"lacks the document.*--rebuild"):
        project.ingest()
