"""The start and the end of a run: its generation, its books in the catalog, and what it owes."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from docbeam.backends.catalog import cleanups, documents, generations, runs
from docbeam.backends.files import is_remote
from docbeam.backends.models.embedding import identify
from docbeam.backends.run_config import RUN_CONFIG, RUN_CONFIG_FORMAT
from docbeam.backends.workspace import STAGING, Workspace, require_same_model
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import Run
from docbeam.transforms.commit import write
from docbeam.transforms.worker import Worker

_STAGED_SECONDS = 3600

log = logging.getLogger(__name__)


def target_generation(workspace: Workspace, *, rebuild: bool) -> Generation:
    """The generation that an ingest writes to, once every store has been found fit for it."""
    settings = workspace.settings
    if is_remote(workspace.output) and "local" in settings.stores:
        raise UsageError("A gs:// output needs a server store: --store pgvector, opensearch or qdrant.")
    serving = generations.serving(workspace.catalog) if workspace.has_catalog() else None
    model = identify(settings.embed)
    asked_for = rebuild
    if serving and not rebuild:
        rebuild = not serving.has_stores_of(settings)
        if generations.revision(workspace.catalog, serving.id):
            require_same_model(serving, model)
        else:  # nothing was ever committed to it, so there is nothing to protect
            rebuild |= serving.model.key != model.key
    stores = workspace.server_stores(settings)
    for store in stores.values():
        store.check(model.dimension)
    if rebuild and not asked_for:
        log.info("The stores or the model changed, so a new generation is filled and then promoted.")
    workspace.create_catalog()
    ensure = generations.ensure_building if serving and rebuild else generations.ensure_serving
    generation = ensure(workspace.catalog, model, settings)
    require_same_model(generation, model)  # another first run may have got in between
    if not generation.has_stores_of(settings):
        raise generations.GenerationClosed
    _require_no_loss(workspace, generation)
    for store in stores.values():
        store.create(generation)
    return generation


def new_run(workspace: Workspace, generation: Generation, **flags: Any) -> Run:
    run_id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"
    return Run(run_id, workspace.output, flags.pop("settings", workspace.settings), generation, **flags)


@contextmanager
def running(workspace: Workspace, run: Run, scope: dict[str, Any]) -> Iterator[Worker]:
    """However the block ends, the run's leases are given up, unless it was left to a cluster."""
    worker = Worker(run, workspace)
    runs.start(workspace.catalog, run.id, {"run": run, "scope": scope})
    try:
        write.recover(worker)
        yield worker
    except BaseException:
        workspace.catalog.outage_seconds = 0
        with suppress(DocbeamError):  # the catalog may be what failed; a dead process's leases lapse anyway
            if not runs.is_detached(workspace.catalog, run.id):
                cleanups.release(workspace.catalog, run.id, run.generation.id)
                runs.end(workspace.catalog, run.id, "stopped")
        raise
    if not runs.is_detached(workspace.catalog, run.id):
        runs.end(workspace.catalog, run.id, "finished")


def wind_down(worker: Worker) -> None:
    """With the graph at rest: settle what is left, and bring the embedded index up to the catalog."""
    generation = worker.run.generation
    cleanups.release(worker.catalog, worker.run.id, generation.id)
    write.recover(worker)
    if "local" in generation.settings.stores:
        with worker.timed("index"):
            worker.workspace.local.catch_up(generation, compact=True)
    worker.save_counts()


def write_run_config(workspace: Workspace, run: Run, scope: dict[str, Any]) -> None:
    """Later commands find the catalog through it. Being the first write, it also tests the folder."""
    generation = run.generation
    index = {"alias": generation.alias, "name": generation.name, "generation": generation.id}
    config = {
        "run_id": run.id,
        "scope": scope,
        "index": index,
        "model": generation.model,
        "settings": run.settings,
    }
    workspace.write_json(RUN_CONFIG, {"format": RUN_CONFIG_FORMAT, **config})
    if not is_remote(workspace.output):
        for left in workspace.files.walk(f"{workspace.output}/{STAGING}"):
            if time.time() - getattr(left, "modified", 0) > _STAGED_SECONDS:
                workspace.files.delete(left.location)


def _require_no_loss(workspace: Workspace, generation: Generation) -> None:
    """A store that was emptied behind the catalog's back would stay so, as all looks unchanged."""
    catalog, stores = workspace.catalog, workspace.server_stores(generation.settings)
    if not stores:
        return
    revision = generations.revision(catalog, generation.id)
    wanted = documents.totals(catalog, generation.id)["units"]
    for name, store in stores.items():
        held = store.count(generation) if wanted else 0
        if held < wanted and revision == generations.revision(catalog, generation.id):
            mend = (
                "Run" if generation.state == "serving" else f"Run `docbeam index drop {generation.id}`, then"
            )
            raise DocbeamError(
                f"The {name} store holds {held:,} of the {wanted:,} units of {generation.name}. "
                f"Check that it is the right server. {mend} `docbeam ingest --rebuild` to fill it again."
            )
