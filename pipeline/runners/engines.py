"""What runs a wave: this process, or a Dask cluster. Beam is imported only once there is work."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from docbeam.backends.catalog.database import in_batches
from docbeam.backends.models.embedding import load_embedder, load_in_background
from docbeam.pipeline.runners import runner_of
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import MEGABYTE
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.formats.base import load_readers
from docbeam.transforms.parse.sandbox import run_isolated
from docbeam.transforms.pools import compute_pool
from docbeam.transforms.runtime import Runtime


class Engine(Protocol):
    waves_at_once: int

    def warm_up(self) -> None:
        """Load now what the first wave would have to wait for."""

    def cut(self, refs: Iterable[DocumentRef]) -> Iterator[list[DocumentRef]]: ...

    def run(self, wave: list[DocumentRef]) -> None:
        """Called from several threads. Returns when each document of the wave has its outcome."""


def open_engine(runtime: Runtime, beam_arguments: Sequence[str]) -> AbstractContextManager[Engine]:
    if runner_of(beam_arguments) == "dask":
        from docbeam.pipeline.runners.dask import DaskEngine

        return DaskEngine(runtime, beam_arguments)
    return nullcontext(LocalEngine(runtime, beam_arguments))


class LocalEngine:
    waves_at_once = 2  # the second fills the cores while the first commits, or waits for its last document

    def __init__(self, runtime: Runtime, beam_arguments: Sequence[str] = ()) -> None:
        self._runtime = runtime
        self._arguments = list(beam_arguments)

    def warm_up(self) -> None:
        load_embedder(self._runtime.run.settings.embed)
        self.run([])

    def cut(self, refs: Iterable[DocumentRef]) -> Iterator[list[DocumentRef]]:
        limits = self._runtime.run.settings.jobs
        waves = in_batches(refs, limits.wave_documents, limits.wave_mb * MEGABYTE, lambda ref: ref.size)
        for number, wave in enumerate(waves):
            if not number and "apache_beam" not in sys.modules:
                self._preload(wave)
            yield wave

    def _preload(self, wave: list[DocumentRef]) -> None:
        """Importing Beam keeps one core busy. The parsers and the model get ready on the others.

        What fails here fails again where it is needed, and is reported there.
        """
        settings = self._runtime.run.settings
        pool, found = (
            compute_pool(settings),
            filter(None, map(Formats().by_name, (ref.source for ref in wave))),
        )
        formats = list(set(found))
        for _ in range(min(len(wave), settings.cores)):
            pool.submit(run_isolated, settings.limits, load_readers, formats)
        load_in_background(settings.embed)

    def run(self, wave: list[DocumentRef]) -> None:
        from apache_beam.options.pipeline_options import PipelineOptions
        from apache_beam.runners.portability.fn_api_runner import FnApiRunner

        from docbeam.pipeline import graph

        with graph.building:
            # The DirectRunner would first try to download Prism, so its batch engine is named.
            pipeline = graph.wave_pipeline(
                self._runtime.run, wave, FnApiRunner(), PipelineOptions(self._arguments)
            )
        with self._runtime.unwrapped_faults():
            pipeline.run().wait_until_finish()
