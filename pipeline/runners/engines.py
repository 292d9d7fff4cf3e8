"""What runs a wave: this process, or a Dask cluster. Beam is imported only once there is work."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from docbeam.backends.models.embedding import load_embedder, load_in_background
from docbeam.pipeline.runners import runner_of
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import MEGABYTE
from docbeam.transforms.parse.formats import Formats
from docbeam.transforms.parse.formats.base import load_readers
from docbeam.transforms.parse.sandbox import run_isolated
from docbeam.transforms.worker import Worker


class Engine(Protocol):
    waves_at_once: int

    def warm_up(self) -> None:
        """Load now what the first wave would have to wait for."""

    def cut(self, refs: Iterable[DocumentRef]) -> Iterator[list[DocumentRef]]: ...

    def run(self, wave: list[DocumentRef]) -> None:
        """Called from several threads. Returns when each document of the wave has its outcome."""


def open_engine(worker: Worker, beam_arguments: Sequence[str]) -> AbstractContextManager[Engine]:
    if runner_of(beam_arguments) == "dask":
        from docbeam.pipeline.runners.dask import DaskEngine

        return DaskEngine(worker, beam_arguments)
    return nullcontext(LocalEngine(worker, beam_arguments))


class LocalEngine:
    # A wave parses all its documents before it embeds any. A second one fills the cores that this,
    # and the wait for its last document, would leave idle.
    waves_at_once = 2

    def __init__(self, worker: Worker, beam_arguments: Sequence[str] = ()) -> None:
        self._worker = worker
        self._arguments = list(beam_arguments)

    def warm_up(self) -> None:
        load_embedder(self._worker.run.settings.embed)
        self.run([])

    def cut(self, refs: Iterable[DocumentRef]) -> Iterator[list[DocumentRef]]:
        limits = self._worker.run.settings.jobs
        for number, wave in enumerate(in_waves(refs, limits.wave_documents, limits.wave_mb * MEGABYTE)):
            if not number and "apache_beam" not in sys.modules:
                self._use_the_wait(wave)
            yield wave

    def _use_the_wait(self, wave: list[DocumentRef]) -> None:
        """Importing Beam keeps one core busy. The parsers and the model get ready on the others.

        What fails here fails again where it is needed, and is reported there.
        """
        settings, pool = self._worker.run.settings, self._worker.pool
        formats = set(filter(None, map(Formats().by_name, (ref.source for ref in wave))))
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
                self._worker.run, wave, FnApiRunner(), PipelineOptions(self._arguments)
            )
        with self._worker.unwrapped_faults():
            pipeline.run().wait_until_finish()


def in_waves(refs: Iterable[DocumentRef], documents: float, size: float) -> Iterator[list[DocumentRef]]:
    wave: list[DocumentRef] = []
    taken = 0
    for ref in refs:
        wave.append(ref)
        taken += ref.size
        if len(wave) >= documents or taken >= size:
            yield wave
            wave, taken = [], 0
    if wave:
        yield wave
