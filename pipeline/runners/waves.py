"""Feeds the graph in waves, so that the driver never holds the whole list of documents."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial

from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.catalog import runs
from docbeam.backends.catalog.database import Catalog, in_batches, read_pages
from docbeam.pipeline.runners.engines import Engine
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.transforms.runtime import Runtime

_TICK_SECONDS = 0.25
_BUSY_POLL_SECONDS = 0.5
_ROW_CHARACTERS = 32_000_000

Rows = Callable[[], Iterable[DocumentRef]]  # reads the run's rows again, with their text


def run_until_done(runtime: Runtime, engine: Engine, rows: Rows, tick: Callable[[], None]) -> None:
    """Run the documents on the run's list until each has an outcome, or has had its attempts."""
    jobs, pause = runtime.run.settings.jobs, runtime.run.settings.jobs.backoff_seconds
    left = partial(unfinished, runtime.workspace.catalog, runtime.run.id, rows)
    run_waves(runtime, engine, left(failed_too=False), tick)
    for attempt in range(jobs.attempts):
        while any(left(failed_too=False)):  # another run holds them, or their wave was full
            interrupt.sleep(_BUSY_POLL_SECONDS)
            run_waves(runtime, engine, left(failed_too=False), tick)
        if attempt == jobs.attempts - 1 or not any(left(failed_too=True)):
            break
        interrupt.sleep(pause)
        pause *= 2
        run_waves(runtime, engine, left(failed_too=True), tick)


def run_waves(
    runtime: Runtime, engine: Engine, refs: Iterable[DocumentRef], tick: Callable[[], None] = lambda: None
) -> None:
    """The waves run on other threads, so that this one can show progress and take Ctrl-C."""
    running: set[Future[None]] = set()

    def wait_for_all_but(leave: int) -> None:
        while len(running) > leave:
            for wave in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                running.remove(wave)
                wave.result()
                _require_stores(runtime)
            tick()

    with ThreadPoolExecutor(engine.waves_at_once, thread_name_prefix="docbeam-wave") as threads:
        try:
            for wave in engine.cut(refs):
                wait_for_all_but(engine.waves_at_once - 1)
                running.add(threads.submit(engine.run, wave))
            wait_for_all_but(0)
        except KeyboardInterrupt:
            with interrupt.stopping():
                wait(running)
            raise


def unfinished(
    catalog: Catalog, run_id: str, rows: Rows = tuple, *, failed_too: bool
) -> Iterator[DocumentRef]:
    read, needs_text = partial(runs.unfinished, catalog, run_id, failed_too=failed_too), False
    for ref in read_pages(read):
        if ref.is_row and not ref.copy_from:
            needs_text = True
        else:
            yield ref
    for page in in_batches(rows() if needs_text else (), 1000, _ROW_CHARACTERS, lambda ref: ref.size):
        texts = {(ref.document_id, ref.stamp): ref.text for ref in page}
        for ref in read(among=[ref.document_id for ref in page]):
            if (text := texts.get((ref.document_id, ref.stamp))) is not None:
                yield replace(ref, text=text)


def _require_stores(runtime: Runtime) -> None:
    """Stop the run if a store stays away, rather than fail every document that is left."""
    if runtime.committer.outage.is_spent:
        generation = runtime.run.generation
        try:
            for store in runtime.workspace.server_stores(generation.settings).values():
                store.check(generation.model.dimension)
        except Unavailable as error:
            raise Unavailable(f"{error} Nothing is lost: the same command resumes this run.") from None
