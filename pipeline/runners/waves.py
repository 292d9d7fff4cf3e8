"""Feeds the graph in waves of bounded size, which bounds memory: locally a shuffle is held in it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from docbeam.backends import interrupt
from docbeam.backends.catalog import runs
from docbeam.pipeline.runners.engines import Engine
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.transforms.worker import Worker

_TICK_SECONDS = 0.25
_BUSY_POLL_SECONDS = 0.5


def run_until_done(worker: Worker, engine: Engine, tick: Callable[[], None]) -> None:
    """Run the documents on the run's list until each has an outcome, or has had its attempts."""
    jobs, pause = worker.run.settings.jobs, worker.run.settings.jobs.backoff_seconds
    run_waves(worker, engine, unfinished(worker, failed_too=False), tick)
    while any(unfinished(worker, failed_too=False)):  # another run holds them
        interrupt.sleep(_BUSY_POLL_SECONDS)
        run_waves(worker, engine, unfinished(worker, failed_too=False), tick)
    for _ in range(jobs.attempts - 1):
        if not any(unfinished(worker, failed_too=True)):
            break
        interrupt.sleep(pause)
        pause *= 2
        run_waves(worker, engine, unfinished(worker, failed_too=True), tick)


def run_waves(
    worker: Worker, engine: Engine, refs: Iterable[DocumentRef], tick: Callable[[], None] = lambda: None
) -> None:
    """The waves run on other threads, so that this one can show progress and take Ctrl-C."""
    flying: set[Future[None]] = set()

    def land(leave: int) -> None:
        while len(flying) > leave:
            for wave in wait(flying, _TICK_SECONDS, FIRST_COMPLETED).done:
                flying.remove(wave)
                wave.result()
                _require_stores(worker)
            tick()

    with ThreadPoolExecutor(engine.waves_at_once, thread_name_prefix="docbeam-wave") as threads:
        try:
            for wave in engine.cut(refs):
                land(engine.waves_at_once - 1)
                flying.add(threads.submit(engine.run, wave))
            land(0)
        except KeyboardInterrupt:
            with interrupt.stopping():
                wait(flying)
            raise


def unfinished(worker: Worker, *, failed_too: bool) -> Iterator[DocumentRef]:
    after = ""
    while page := runs.unfinished(worker.catalog, worker.run.id, after, 1000, failed_too=failed_too):
        yield from page
        after = page[-1].document_id


def _require_stores(worker: Worker) -> None:
    """Stop the run if a store stays away, rather than fail every document that is left."""
    if worker.gave_up_waiting:
        generation = worker.run.generation
        try:
            for store in worker.workspace.server_stores(generation.settings).values():
                store.check(generation.model.dimension)
        except Unavailable as error:
            raise Unavailable(f"{error} Nothing is lost: the same command resumes this run.") from None
