"""Feeds the graph in waves of bounded size, which bounds memory: locally a shuffle is held in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial

from docbeam.backends import interrupt
from docbeam.backends.catalog import runs
from docbeam.pipeline.progress import Progress
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import MEGABYTE
from docbeam.transforms.worker import Worker

# A wave parses all its documents before it embeds any. A second one fills the cores that this,
# and the wait for its last document, would leave idle.
_WAVES_AT_ONCE = 2
_TICK_SECONDS = 0.25
_BUSY_POLL_SECONDS = 0.5


def work_off(worker: Worker, beam_arguments: Sequence[str], progress: Progress) -> None:
    """Run the documents on the run's list until each has an outcome, or has had its attempts."""
    jobs, pause = worker.run.settings.jobs, worker.run.settings.jobs.backoff_seconds
    run_waves(worker, _unfinished(worker, failed_too=False), beam_arguments, progress)
    while any(_unfinished(worker, failed_too=False)):  # another run holds them
        interrupt.sleep(_BUSY_POLL_SECONDS)
        run_waves(worker, _unfinished(worker, failed_too=False), beam_arguments, progress)
    for _ in range(jobs.attempts - 1):
        if not any(_unfinished(worker, failed_too=True)):
            break
        interrupt.sleep(pause)
        pause *= 2
        run_waves(worker, _unfinished(worker, failed_too=True), beam_arguments, progress)


def run_waves(
    worker: Worker, refs: Iterable[DocumentRef], beam_arguments: Sequence[str], progress: Progress
) -> None:
    """The waves run on other threads, so that this one can show progress and take Ctrl-C."""
    flying: set[Future[None]] = set()

    def land(leave: int) -> None:
        while len(flying) > leave:
            for wave in wait(flying, _TICK_SECONDS, FIRST_COMPLETED).done:
                flying.remove(wave)
                wave.result()
                _require_stores(worker)
            progress.update()

    with ThreadPoolExecutor(_WAVES_AT_ONCE, thread_name_prefix="docbeam-wave") as threads:
        try:
            for wave in _waves(worker, refs):
                land(_WAVES_AT_ONCE - 1)
                flying.add(threads.submit(_runner(worker, beam_arguments), wave))
            land(0)
        except KeyboardInterrupt:
            with interrupt.stopping():
                wait(flying)
            raise


def _runner(worker: Worker, beam_arguments: Sequence[str]) -> Callable[[list[DocumentRef]], None]:
    from docbeam.pipeline.graph import run_wave

    return partial(run_wave, worker.run, beam_arguments=beam_arguments)


def _waves(worker: Worker, refs: Iterable[DocumentRef]) -> Iterator[list[DocumentRef]]:
    limits = worker.run.settings.jobs
    wave: list[DocumentRef] = []
    size = 0
    for ref in refs:
        wave.append(ref)
        size += ref.size
        if len(wave) >= limits.wave_documents or size >= limits.wave_mb * MEGABYTE:
            yield wave
            wave, size = [], 0
    if wave:
        yield wave


def _unfinished(worker: Worker, *, failed_too: bool) -> Iterator[DocumentRef]:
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
