"""`--watch`: one long run that indexes files as they come, change and go."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from docbeam.backends.catalog import generations, jobs
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.workspace import Workspace
from docbeam.pipeline import ingest
from docbeam.pipeline.run import lifecycle, prune
from docbeam.pipeline.run.progress import Progress
from docbeam.pipeline.run.report import Report
from docbeam.pipeline.run.request import Request
from docbeam.pipeline.runners import waves
from docbeam.pipeline.runners.changes import Changes, Watcher
from docbeam.pipeline.runners.engines import Engine, open_engine
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import DocumentRef
from docbeam.transforms.counters import EMBEDDED, FINISHED
from docbeam.transforms.runtime import Runtime

_WORTH_A_BAR = 20  # documents

log = logging.getLogger(__name__)


def watch(
    workspace: Workspace, request: Request, beam_arguments: Sequence[str], progress: Progress
) -> Report:
    """Until Ctrl-C. The report then covers the whole watch."""
    started_at = time.time()
    request.validate(workspace)
    run = ingest.begin(workspace, request, "driver")
    with ingest.running(workspace, run, request) as runtime:
        watcher = Watcher(request.sources, runtime.listing, run.settings.watch)
        with suppress(KeyboardInterrupt), open_engine(runtime, beam_arguments) as engine, closing(watcher):
            engine.warm_up()
            log.info("Watching %s. Ctrl-C stops.", ", ".join(map(str, request.sources)))
            _Watch(runtime, request, engine, progress).follow(watcher)
        return ingest.conclude(runtime, request, started_at)


class _Watch:
    def __init__(self, runtime: Runtime, request: Request, engine: Engine, progress: Progress) -> None:
        self._runtime, self._request, self._engine, self._progress = runtime, request, engine, progress
        self._retries: Counter[str] = Counter()
        self._refusal: str | None = None

    def follow(self, watcher: Watcher) -> None:
        while True:
            try:
                self._apply(watcher.next_changes())
            except Unavailable as error:
                log.warning("%s The watch keeps trying.", error)
                self._runtime.fault = None
                self._retries.clear()
                watcher.forget()
                time.sleep(self._runtime.run.settings.watch.poll_seconds)

    def _apply(self, changes: Changes) -> None:
        runtime = self._runtime
        if runtime.workspace.serving().id != runtime.run.generation.id:
            raise generations.GenerationClosed
        refs = [ref for batch in in_pages(changes.ready) for ref in runtime.planner.plan(batch)]
        for ref in refs:
            self._retries.pop(ref.document_id, None)
        if changes.listing is not None:
            refs += self._due_again({ref.document_id for ref in refs})
        if refs:
            self._index(refs)
        removed = changes.some_left and self._remove_gone(changes)
        if refs or removed:
            lifecycle.wind_down(runtime)

    def _due_again(self, coming: set[str]) -> list[DocumentRef]:
        """Retryable failures get their further attempts one full listing apart."""
        attempts = self._runtime.run.settings.jobs.attempts
        left = partial(waves.unfinished, self._runtime.workspace.catalog, self._runtime.run.id)
        held_by_others = {ref.document_id for ref in left(failed_too=False)}
        due = [
            ref
            for ref in left(failed_too=True)
            if ref.document_id not in coming and self._retries[ref.document_id] < attempts - 1
        ]
        self._retries.update({ref.document_id for ref in due} - held_by_others)
        return due

    def _index(self, refs: list[DocumentRef]) -> None:
        seen = self._runtime.counters.seen
        finished, embedded = seen[FINISHED], seen[EMBEDDED]

        def tick() -> None:
            if len(refs) >= _WORTH_A_BAR:
                self._progress.show(seen[FINISHED] - finished, len(refs), seen[EMBEDDED] - embedded)

        with self._progress:
            waves.run_waves(self._runtime, self._engine, refs, tick)
        for page in in_pages(refs):
            for job in jobs.load(
                self._runtime.workspace.catalog,
                self._runtime.run.generation.id,
                [ref.document_id for ref in page],
            ).values():
                if job.state == "failed":
                    log.warning("%s %s: %s", job.error_code, job.ref.source, job.error_message)
                elif job.state == "done" and len(refs) < _WORTH_A_BAR:
                    log.info("Indexed %s", job.ref.source)

    def _remove_gone(self, changes: Changes) -> bool:
        runtime, request = self._runtime, self._request
        if not request.prune or changes.listing is None:
            return False
        run = runtime.run
        gone = prune.find_gone(
            runtime.workspace.catalog,
            run.generation.id,
            runtime.listing,
            request.sources,
            None,
            changes.listing.__contains__,
        )
        refusal = prune.objection(
            gone,
            runtime.listing,
            request.sources,
            changes.counts,
            request.confirmed,
            watched=changes.seen_leaving,
        )
        if refusal and refusal != self._refusal:
            log.warning("Nothing was pruned: %s.", refusal)
        self._refusal = refusal
        if refusal:
            return False
        for outcome in runtime.committer.remove([job.ref for job in gone]):
            log.info("Removed %s", outcome.source)
        return bool(gone)
