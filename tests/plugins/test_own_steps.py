"""A user's own steps between the public stages."""

import json
import pickle

import apache_beam as beam
import pytest
from apache_beam.metrics import MetricsFilter
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.typehints import TypeCheckError
from msgspec.structs import replace

import docbeam
from docbeam.schemas.jobs import ChunkSet, DocumentSegment, ExtraUnit, Outcome
from docbeam.transforms import chain, stages
from docbeam.transforms.coders import RecordCoder
from tests.project import prose
from tests.steps import prepare, ref_to, start_worker

ORDER = [
    "ParseDocuments",
    "ChunkSegments",
    "GroupChunks",
    "EnrichDocuments",
    "EmbedChunks",
    "CommitDocuments",
]


def run_with(project, after, step, **options):
    with (
        docbeam.open_run(project.output, settings=project.settings, **options) as run,
        beam.Pipeline("FnApiRunner") as pipeline,
    ):
        elements = (
            pipeline
            | beam.Create([str(project.docs)])
            | stages.ListDocuments(run)
            | stages.SkipUnchanged(run)
        )
        for name in ORDER:
            elements |= getattr(stages, name)(run)
            if name == after:
                elements |= beam.Map(step)
    return json.loads((project.output / "FINAL_REPORT.json").read_text())


def add_unit(each: ChunkSet | Outcome) -> ChunkSet | Outcome:
    return replace(each, extra_units=[ExtraUnit("expression", "narwhal", 0)])


def test_a_declared_step_is_in_the_fingerprint_and_cannot_be_dropped_silently(project):
    project.write("a.txt", "Walrus.")
    for version, indexed in ((1, 1), (1, 0), (2, 1)):
        assert (
            run_with(project, "GroupChunks", add_unit, steps={"synonyms": version})["documents"]["indexed"]
            == indexed
        )
    with pytest.raises(docbeam.UsageError, match=r"steps\.synonyms"):
        project.ingest(rebuild=True)
    assert project.ingest(settings={"plugins.steps.synonyms": ""}).documents.indexed == 1


@pytest.mark.parametrize(
    ("after", "step", "said"),
    [
        (
            "ParseDocuments",
            lambda part: replace(part, segment=replace(part.segment, text="W")),
            "plugins.rewrite",
        ),
        ("EmbedChunks", lambda each: replace(each, vectors=[bytes(len(each.vectors[0]))]), "embed.url"),
        ("EmbedChunks", lambda each: replace(each, vectors=[[0.5, 0.5]]), "embed.url"),
        ("EmbedChunks", add_unit, "ahead of EmbedChunks"),
    ],
)
def test_a_change_that_cannot_be_stored_fails_its_document_in_words(project, after, step, said):
    project.write("a.txt", "Walrus, and more.")
    [failure] = run_with(project, after, step)["failures"]
    assert (said in failure["message"], project.served()) == (True, {})


def test_hints_coders_metrics_and_dead_letters(project):
    project.write("a.txt", "Walrus.")
    project.write("b.txt", b"\xff")
    with docbeam.open_run(project.output, settings=project.settings) as run:
        with pytest.raises(TypeCheckError):
            _ = (
                beam.Pipeline("FnApiRunner")
                | beam.Create(["x"])
                | stages.ListDocuments(run)
                | stages.EmbedChunks(run)
            )
        pipeline = beam.Pipeline("FnApiRunner")
        refs = pipeline | beam.Create([str(project.docs)]) | stages.ListDocuments(run)
        segments = refs | stages.ParseDocuments(run)
        passed, failed = segments | stages.SplitFailures()
        assert_that(failed | beam.Map(lambda each: each.code), equal_to(["TEXT_DECODE_FAILED"]))
        chunk_sets = passed | stages.ChunkSegments(run) | stages.GroupChunks(run)
        outcomes = chunk_sets | stages.EmbedChunks(run) | stages.CommitDocuments(run)
        for each in (refs, segments, chunk_sets, outcomes):
            assert isinstance(beam.coders.registry.get_coder(each.element_type), RecordCoder)
        counters = pipeline.run().metrics().query(MetricsFilter().with_namespace("docbeam"))["counters"]
    assert {each.key.metric.name: each.committed for each in counters} == {
        "documents_indexed": 1,
        "documents_failed": 1,
        "embedded": 1,
    }


def test_an_element_carries_its_text_once(project):
    project.ingest(settings={"chunk.size": 5000})
    text, coder = prose(1, paragraphs=20, sentences=40), RecordCoder()
    with project.open() as workspace:
        worker, path = start_worker(workspace), project.write("a.txt", text)
        [whole] = chain.read_documents(worker, [ref_to(path)])
        [part] = chain.chunk_segments(worker, list(chain.split_documents(worker, [whole])))
        chunk_set = replace(prepare(worker, path), vectors=[])
    assert isinstance(part, DocumentSegment) and len(pickle.dumps(chunk_set)) > 2 * len(text)
    for record in (whole, part, chunk_set):
        assert coder.decode(coder.encode(record)) == record
        assert len(coder.encode(record)) < 1.15 * len(text)
