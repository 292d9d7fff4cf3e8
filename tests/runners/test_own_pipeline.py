"""The public stages in a user's pipeline, in batch and on a stream."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.testing.util import assert_that, equal_to

import docbeam
from docbeam.pipeline import graph
from docbeam.pipeline.run.request import Request
from docbeam.schemas.jobs import Outcome
from docbeam.transforms import chain, stages
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.sources.listing import Listing
from tests.steps import prepare, ref_to


def streaming_pipeline():
    return beam.Pipeline("BundleBasedDirectRunner", PipelineOptions([], streaming=True))


def report_of(project):
    return json.loads((project.output / "FINAL_REPORT.json").read_text())


def test_the_stages_compose(project, uneven):
    with (
        docbeam.open_run(project.output, settings=project.settings) as run,
        beam.Pipeline("FnApiRunner") as pipeline,
    ):
        refs = (
            pipeline
            | beam.Create([str(project.docs)])
            | stages.ListDocuments(run)
            | stages.SkipUnchanged(run)
        )
        segments = refs | stages.ParseDocuments(run)
        pages = segments | beam.FlatMap(
            lambda each: [] if isinstance(each, Outcome) else [each.segment.page_no]
        )
        assert_that(pages | beam.Filter(bool), equal_to([1, 2]))
        chunk_sets = (
            segments | stages.ChunkSegments(run) | stages.GroupChunks(run) | stages.EnrichDocuments(run)
        )
        _ = chunk_sets | stages.EmbedChunks(run) | stages.CommitDocuments(run)
    assert project.stored() == uneven
    assert (report_of(project)["documents"]["indexed"], report_of(project)["documents"]["failed"]) == (
        len(uneven),
        1,
    )


def test_every_attempt_run_twice_at_once_stores_one_result(project, uneven):
    with docbeam.open_run(project.output, settings=project.settings) as run, ThreadPoolExecutor(2) as threads:
        worker = Runtime.attach(run)

        def attempt(path):
            prepared = prepare(worker, path)
            return prepared if isinstance(prepared, Outcome) else worker.committer.commit([prepared])

        for path in project.docs.iterdir():
            list(threads.map(attempt, [path, path]))
    assert (project.stored(), report_of(project)["documents"]["indexed"]) == (uneven, len(uneven))
    project.assert_stores_match_catalog()


def test_a_stream_stores_what_a_batch_does_and_records_bad_messages(project, uneven):
    def message(data):
        return SimpleNamespace(data=data, attributes={})

    good = [message(json.dumps({"source": str(path)}).encode()) for path in sorted(project.docs.iterdir())]
    bad = [message(data) for data in (b"\xff", b"[1]", b'{"id": "x"}', b"/etc/hosts.txt")]
    events = Stream(coder=beam.coders.PickleCoder()).add_elements(good[:9] + bad).advance_watermark_to(100)
    events = events.add_elements(good[5:] + bad).advance_watermark_to_infinity()
    with docbeam.open_run(project.output, settings=project.settings) as run, streaming_pipeline() as pipeline:
        graph.stream(pipeline | events, run, Request(Listing().sources([project.docs])))
    assert project.stored() == uneven
    codes = sorted(each["code"] for each in project.json("status")["failures"])
    assert codes == ["INVALID_MESSAGE"] * 4 + ["TEXT_DECODE_FAILED"]


def test_a_document_is_released_whole_across_a_windows_edge(project, uneven):
    path = project.docs / "bicycle-tyres.pdf"
    with docbeam.open_run(project.output, settings=project.settings) as run, streaming_pipeline() as pipeline:
        worker = Runtime.attach(run)
        first, second = chain.split_documents(worker, list(chain.read_documents(worker, [ref_to(path)])))
        events = (
            Stream(coder=beam.coders.PickleCoder()).advance_watermark_to(59).add_elements([second, second])
        )
        events = events.advance_watermark_to(61).add_elements([first]).advance_watermark_to_infinity()
        windowed = pipeline | events | beam.WindowInto(beam.window.FixedWindows(60))
        chunk_sets = windowed | stages.ChunkSegments(run) | stages.GroupChunks(run)
        _ = chunk_sets | stages.EmbedChunks(run) | stages.CommitDocuments(run)
    identity = project.id_of(path.name)
    assert project.stored() == {identity: uneven[identity]}
