"""Waves on a Dask cluster.

The DaskRunner groups by hashing into fixed partitions and never splits one, so uneven documents
would pile up on one worker. Here each partition is a small wave of its own, the largest first,
and Dask's scheduler hands them to whichever worker is free.
"""

import socket
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack

import distributed
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskOptions, DaskRunner

from docbeam.backends import interrupt
from docbeam.backends.catalog import runs
from docbeam.backends.catalog.database import in_batches
from docbeam.backends.models.embedding import load_embedder
from docbeam.backends.run_config import RUN_CONFIG
from docbeam.pipeline import graph
from docbeam.pipeline.runners import preflight
from docbeam.schemas.errors import DocbeamError, Unavailable
from docbeam.schemas.jobs import DocumentRef, Run
from docbeam.schemas.settings import MEGABYTE
from docbeam.transforms.counters import EMBEDDED, FINISHED
from docbeam.transforms.runtime import Runtime

_WAVES_A_THREAD = 8
_SORTED_AT_ONCE, _HELD_AT_ONCE = 20_000, 256_000_000  # documents, and characters of rows
_WORKER_WAIT_SECONDS = 60


class DaskEngine(ExitStack):
    waves_at_once = 1

    def __init__(self, runtime: Runtime, beam_arguments: Sequence[str]) -> None:
        super().__init__()
        self._runtime = runtime
        self._arguments = list(beam_arguments)
        self._asked = PipelineOptions(self._arguments).view_as(DaskOptions)

    def __enter__(self) -> "DaskEngine":
        with ExitStack() as opened:
            client = self._client = opened.enter_context(self._connect())
            self._address = client.scheduler.address
            self._threads = sum(client.nthreads().values())
            self.waves_at_once = self._threads + 1
            preflight.require_picklable(self._runtime.run.plugins)
            for problem in filter(None, client.run(_unfit, self._runtime.run).values()):
                raise DocbeamError(problem)
            self.push(opened.pop_all())
        return self

    def warm_up(self) -> None:
        self._client.run(_load_model, self._runtime.run)

    def cut(self, refs: Iterable[DocumentRef]) -> Iterator[list[DocumentRef]]:
        limits, pieces = (
            self._runtime.run.settings.jobs,
            self._asked.npartitions or _WAVES_A_THREAD * self._threads,
        )
        for batch in in_batches(refs, _SORTED_AT_ONCE, _HELD_AT_ONCE, lambda ref: len(ref.text or "")):
            documents = self._asked.partition_size or min(limits.wave_documents, len(batch) / pieces * 2)
            size = min(limits.wave_mb * MEGABYTE, sum(ref.size for ref in batch) / pieces)
            largest_first = sorted(batch, key=lambda ref: -ref.size)
            yield from in_batches(largest_first, documents, size, lambda ref: ref.size)

    def run(self, wave: list[DocumentRef]) -> None:
        with graph.building:
            options = PipelineOptions(self._arguments)
            dask = options.view_as(DaskOptions)
            dask.address, dask.scheduler_file, dask.npartitions, dask.partition_size = (
                self._address,
                None,
                1,
                None,
            )
            result = graph.wave_pipeline(self._runtime.run, wave, DaskRunner(), options).run()
        with result.client:  # closing it cancels whatever is left
            while not all(future.done() for future in result.futures):
                interrupt.sleep(0.02)
            try:
                result.client.gather(result.futures)
            except (distributed.KilledWorker, CancelledError):
                raise Unavailable("Dask lost its scheduler, or its workers keep dying. Run again.") from None
        self._runtime.counters.seen[FINISHED] += len(wave)
        self._runtime.counters.seen[EMBEDDED] = int(
            runs.counters(self._runtime.workspace.catalog, self._runtime.run.id).get(EMBEDDED, 0)
        )

    def _connect(self) -> distributed.Client:
        """With no address, Dask starts a cluster on this machine."""
        asked = self._asked
        own = (
            {} if asked.address or asked.scheduler_file else {"dashboard_address": None, "host": "127.0.0.1"}
        )
        try:
            client = distributed.Client(
                asked.address, scheduler_file=asked.scheduler_file, set_as_default=False, **own
            )
        except OSError:
            raise Unavailable("The Dask scheduler cannot be reached. Check --dask_client_address.") from None
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            client.close()
            raise Unavailable("The Dask scheduler has no worker. Start some with `dask worker`.") from None
        return client


def _load_model(run: Run) -> None:
    load_embedder(run.settings.embed)


def _unfit(run: Run) -> str | None:
    """Runs on each worker: whether it has what the run needs, and sees the driver's output and servers."""
    try:
        workspace = Runtime.attach(run).workspace
        workspace.catalog.outage_seconds = 0
        if not workspace.files.stat(f"{run.output}/{RUN_CONFIG}"):
            raise DocbeamError(
                "It cannot see the output folder. Use gs://, or a path that all machines share."
            )
        if run.id not in {each.id for each in runs.recent(workspace.catalog)}:
            raise DocbeamError("Its DOCBEAM_DSN names another database.")
        for store in workspace.server_stores(run.settings).values():
            store.check(run.generation.model.dimension)
        workspace.catalog.outage_seconds = run.settings.jobs.outage_seconds
        preflight.check_this_machine(run.settings, run.plugins)
    except DocbeamError as error:
        return f"A Dask worker on {socket.gethostname()} is not ready; its own environment counts. {error}"
    return None
