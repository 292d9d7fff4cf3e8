"""The start and the end of a run: its generation, its record in the catalog, and its last clean-ups."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from docbeam.backends.catalog import cleanups, generations, runs
from docbeam.backends.files import is_remote
from docbeam.backends.models.embedding import identify
from docbeam.backends.run_config import RUN_CONFIG, RUN_CONFIG_FORMAT
from docbeam.backends.workspace import STAGING, Workspace, require_same_model
from docbeam.pipeline import logs
from docbeam.pipeline.run.store_checks import require_in_step
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import Mode, Run
from docbeam.schemas.settings import Stage
from docbeam.transforms.plugins import chosen_plugins
from docbeam.transforms.runtime import Runtime

_STAGED_SECONDS = 3600

log = logging.getLogger(__name__)


def target_generation(workspace: Workspace, *, rebuild: bool) -> Generation:
    """Return the generation that an ingest writes to, once every store has been found fit for it."""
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
    require_in_step(workspace, generation)
    for store in stores.values():
        store.create(generation)
    return generation


def new_run(
    workspace: Workspace, generation: Generation, mode: Mode = "plain", force: Stage | None = None
) -> Run:
    """Make a run that indexes documents. This command must name or drop each remembered plug-in."""
    remembered = generation.settings.plugins | workspace.settings.plugins
    plugins = chosen_plugins(workspace.choices, remembered)
    settings = replace(workspace.settings, plugins=workspace.choices.plugin_names(remembered))
    return Run(_new_id(), workspace.output, settings, generation, mode, force, plugins)


def run_on(workspace: Workspace, generation: Generation) -> Run:
    """Make a run with the generation's own spec. It has no plug-ins, which a removal does not need."""
    mode: Mode = "catch_up" if generation.state == "retired" else "plain"
    return Run(
        _new_id(), workspace.output, workspace.settings.with_spec(generation.settings), generation, mode
    )


@contextmanager
def running(
    workspace: Workspace,
    run: Run,
    scope: dict[str, Any],
    summary: dict[str, Any] | None = None,
    *,
    exclusive: bool = False,
) -> Iterator[Runtime]:
    """Put the run on record, run the clean-ups that others have left, and give its runtime."""
    runtime = Runtime(run, workspace)
    with on_record(workspace, run, scope, summary, exclusive=exclusive):
        try:
            runtime.committer.recover()
            yield runtime
        finally:
            runtime.leases.stop()


@contextmanager
def on_record(
    workspace: Workspace,
    run: Run,
    scope: dict[str, Any],
    summary: dict[str, Any] | None = None,
    *,
    exclusive: bool = False,
) -> Iterator[None]:
    """However the block ends, the run ends and its leases are given up, unless a cluster has it.

    With a `summary`, it is part of the history.
    """
    config = {"run": replace(run, plugins={}), "rewrite": run.rewrite, "scope": scope, "exclusive": exclusive}
    runs.start(workspace.catalog, run.id, config, summary)
    if summary:
        logs.event("run_started", f"Run {run.id} started.", run_id=run.id, **summary)
    try:
        yield
    except BaseException:
        workspace.catalog.outage_seconds = 0
        with suppress(DocbeamError):  # the catalog may be what failed; a dead process's leases lapse anyway
            if not runs.is_detached(workspace.catalog, run.id):
                cleanups.release(workspace.catalog, run.id, run.generation.id)
                runs.end(workspace.catalog, run.id, "stopped")
        raise
    else:
        if not runs.is_detached(workspace.catalog, run.id):
            runs.end(workspace.catalog, run.id, "finished")
    finally:
        with suppress(DocbeamError):
            workspace.catalog.empty_log()


def wind_down(runtime: Runtime) -> None:
    """With the graph at rest: run the clean-ups that are left, and bring the stores up to the catalog."""
    generation, workspace = runtime.run.generation, runtime.workspace
    cleanups.release(workspace.catalog, runtime.run.id, generation.id)
    runtime.committer.recover()
    runtime.committer.note_checkpoint()
    if "local" in generation.settings.stores:
        with runtime.counters.timed("index"):
            workspace.local.catch_up(generation, compact=True)
    runtime.counters.save()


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


def _new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"
