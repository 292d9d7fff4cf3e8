"""The graph, which is the same on every runner. Only where its references come from differs."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from msgspec.structs import replace

from docbeam.backends.catalog import runs, surveys
from docbeam.backends.catalog.database import read_pages
from docbeam.pipeline.run.request import Request
from docbeam.schemas.jobs import DocumentRef, Outcome, Run
from docbeam.transforms.counters import FINISHED, GRAPH_DONE
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.stages import IndexDocuments, ListDocuments, ReadEvents, SkipUnchanged

building = threading.Lock()  # Beam's registries and its pickler are global


def wave_pipeline(run: Run, refs: Sequence[DocumentRef], runner: Any, options: PipelineOptions) -> Any:
    """For references that the driver has listed and planned."""
    pipeline = beam.Pipeline(runner, options)
    _ = pipeline | beam.Create(refs) | IndexDocuments(run) | beam.Map(_count_finished, run)
    return pipeline


def job_pipeline(run: Run, request: Request, runner: Any, options: PipelineOptions) -> Any:
    """A whole run. It lists inside the pipeline, so the job request does not grow with the corpus."""
    pipeline = beam.Pipeline(runner, options)
    if request.subscription:
        from apache_beam.io.gcp.pubsub import ReadFromPubSub

        messages = pipeline | ReadFromPubSub(subscription=request.subscription, with_attributes=True)
        _ = stream(messages, run, request)
        return pipeline
    if request.lists_sources:
        refs = pipeline | beam.Create(request.sources) | ListDocuments(run, spread=True)
    else:
        refs = pipeline | beam.Create([request]) | beam.FlatMap(_from_catalog, run)
    # The first shuffle frees planning from the threads that list; the second spreads the work.
    pending = refs | "Spread the listing" >> beam.Reshuffle() | SkipUnchanged(run) | beam.Reshuffle()
    ended = pending | IndexDocuments(run) | beam.combiners.Count.Globally()
    if run.generation.state == "building":
        others = ended | beam.FlatMap(_never_given, run) | "Spread the catch-up" >> beam.Reshuffle()
        ended = (
            others | "Catch up" >> IndexDocuments(run) | "Count the copies" >> beam.combiners.Count.Globally()
        )
    _ = ended | beam.Map(_mark_done, run)
    return pipeline


def stream(messages: Any, run: Run, request: Request) -> Any:
    refs = messages | ReadEvents(run, request.sources, prune=request.prune) | beam.Reshuffle()
    return refs | IndexDocuments(run) | beam.Map(_count_finished, run)


def _from_catalog(request: Request, run: Run) -> Iterator[DocumentRef]:
    runtime = Runtime.attach(run)
    yield from request.refs(runtime.workspace, runtime.listing, Counter())


def _never_given(_: int, run: Run) -> Iterator[DocumentRef]:
    """Give the served documents that the rebuild did not list, so that the promotion has little to copy."""
    workspace = Runtime.attach(run).workspace
    serving = workspace.serving().id
    for job in read_pages(partial(surveys.never_given, workspace.catalog, serving, run.generation.id)):
        yield replace(job.ref, copy_from=serving)


def _count_finished(outcome: Outcome, run: Run) -> None:
    Runtime.attach(run).counters.seen[FINISHED] += 1


def _mark_done(_: int, run: Run) -> None:
    runs.count(Runtime.attach(run).workspace.catalog, run.id, {GRAPH_DONE: 1})
