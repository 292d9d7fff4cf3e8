"""Runs one wave of documents through the graph. Beam is imported here, and only once there is work."""

import threading
from collections.abc import Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from docbeam.schemas.jobs import DocumentRef, Outcome, Run
from docbeam.transforms.stages import IndexDocuments
from docbeam.transforms.worker import FINISHED, Worker

_building = threading.Lock()  # Beam's registries and its pickler are global


def run_wave(run: Run, refs: Sequence[DocumentRef], beam_arguments: Sequence[str]) -> None:
    with _building:
        options = PipelineOptions(list(beam_arguments))
        # The DirectRunner would first try to download Prism, so its batch engine is asked for by name.
        options.view_as(StandardOptions).runner = None
        pipeline = beam.Pipeline(FnApiRunner(), options)
        _ = pipeline | beam.Create(refs) | IndexDocuments(run) | beam.Map(_count_finished, run)
    pipeline.run().wait_until_finish()


def _count_finished(outcome: Outcome, run: Run) -> None:
    Worker.attach(run).seen[FINISHED] += 1
