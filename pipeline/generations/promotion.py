"""Moves the pointer, and with it the aliases, to another generation: catch up, check, switch."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from docbeam.backends.catalog import documents, generations, runs, surveys
from docbeam.backends.catalog.database import Catalog, read_pages
from docbeam.backends.row_updates import try_to_update_rows
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import checks
from docbeam.pipeline.run import lifecycle
from docbeam.pipeline.run.history import changed_settings
from docbeam.pipeline.run.store_checks import require_known_history
from docbeam.pipeline.runners import waves
from docbeam.pipeline.runners.engines import open_engine
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import DocumentRef, Run
from docbeam.transforms.counters import EMBEDDED
from docbeam.transforms.plugins import chosen_plugins, installed_formats
from docbeam.transforms.runtime import Runtime

_ROUNDS = 50  # of catching up with an index that is being edited all the while


class NotPromoted(DocbeamError):
    """A check failed, and the old generation goes on serving."""


class Promotion(Struct):
    generation: Generation
    caught_up: int  # documents edited, added or removed since
    embedded: int
    warnings: list[str]


def promote(
    workspace: Workspace,
    name: str | int | None = None,
    *,
    force: bool = False,
    beam_arguments: Sequence[str] = (),
    switch: bool = True,
) -> Promotion:
    """By default the newest generation. `force` waives the checks, but never the catching up.

    Without `switch` it stops short of serving: caught up and checked, so that it can be compared.
    """
    target = generations.every(workspace.catalog)[-1] if name is None else workspace.generation(name)
    serving = workspace.serving()
    if target.id == serving.id:
        return Promotion(target, 0, 0, point_aliases(workspace, take_over=True))
    if target.state == "dropping":
        raise UsageError(f"Generation {target.id} is being dropped. Finish that with `docbeam index drop`.")
    for store in workspace.server_stores(target.settings).values():
        store.check(target.model.dimension)
    require_known_history(workspace, target)
    run = _catch_up_run(workspace, serving, target)
    summary = {
        "command": "index promote",
        "changed_settings": changed_settings(serving.settings, target.settings),
    }
    with lifecycle.running(workspace, run, {"promote": target.id}, summary if switch else None) as runtime:
        if not force and target.state == "building":
            _refuse_if(checks.lost_documents(workspace, serving, target), target)
        _catch_up(runtime, serving, beam_arguments)
        if not force:
            _refuse_if(checks.problems(workspace, serving, target), target)
        for _ in range(_ROUNDS):
            if not switch or surveys.switch_if_caught_up(workspace.catalog, serving.id, target.id):
                break
            _catch_up(runtime, serving, beam_arguments)
        else:
            _refuse_if(
                ["The serving index changes faster than it can catch up. Pause the other runs."], target
            )
        statuses, counts = runs.statuses(workspace.catalog, run.id), runs.counters(workspace.catalog, run.id)
    caught_up = statuses.get("indexed", 0) + statuses.get("removed", 0)
    warnings = point_aliases(workspace)
    try_to_update_rows(workspace, target)  # last, so that a rollback does not wait for a migration
    return Promotion(workspace.serving(), caught_up, int(counts.get(EMBEDDED, 0)), warnings)


def rollback(workspace: Workspace, *, force: bool = False) -> Promotion:
    previous = generations.previous(workspace.catalog)
    if previous is None:
        raise UsageError("No generation served before this one, or it was dropped.")
    return promote(workspace, previous.id, force=force)


def point_aliases(workspace: Workspace, *, take_over: bool = False) -> list[str]:
    """Make the aliases follow the catalog's pointer. Gives a warning for each that is someone else's."""
    while True:
        serving, warnings = workspace.serving(), []
        ours = f"{serving.settings.index}-{generations.uid(workspace.catalog)}-"
        for name, store in workspace.server_stores(serving.settings).items():
            target = store.alias_target(serving.alias)
            if target and not target.startswith(ours) and not take_over:
                warnings.append(
                    f"In {name}, the alias {serving.alias} belongs to another catalog and was left alone. "
                    f"`docbeam index promote {serving.id}` takes it over; "
                    "--set index=NAME keeps the two apart."
                )
            elif target != serving.name:
                store.point_alias(serving)
        if workspace.serving().id == serving.id:  # or this call has just undone a promotion's move
            return warnings


def _catch_up_run(workspace: Workspace, serving: Generation, target: Generation) -> Run:
    """Make the run, with the target's own plug-ins. A rewrite is the exception: it follows the index."""
    rewrite = {slot: name for slot, name in serving.settings.plugins.items() if slot == "rewrite"}
    remembered = rewrite | target.settings.plugins
    chosen, slots = chosen_plugins(workspace.choices, remembered), {"rewrite", *remembered}
    names = {slot: name for slot, name in workspace.choices.plugin_names(remembered).items() if slot in slots}
    spec = replace(target.settings, plugins=names)
    generations.save_settings(workspace.catalog, target.id, spec)
    plugins = installed_formats() | {slot: chosen[slot] for slot in names}
    run = lifecycle.run_on(workspace, replace(target, settings=spec))
    return replace(run, mode="catch_up", plugins=plugins)


def _catch_up(runtime: Runtime, serving: Generation, beam_arguments: Sequence[str]) -> None:
    catalog, run, target = runtime.workspace.catalog, runtime.run, runtime.run.generation
    for refs in (_behind(catalog, serving, target), _not_rewritten(catalog, run)):
        if first := next(refs, None):
            with open_engine(runtime, beam_arguments) as engine:
                waves.run_waves(runtime, engine, chain([first], refs))
    lifecycle.wind_down(runtime)
    failures = runs.failures(catalog, run.id, target.id)
    _refuse_if([f"{each.document_id} could not be carried over: {each.message}" for each in failures], target)


def _behind(catalog: Catalog, serving: Generation, target: Generation) -> Iterator[DocumentRef]:
    for job in read_pages(partial(surveys.ahead, catalog, serving.id, target.id)):
        yield replace(job.ref, copy_from=serving.id)


def _not_rewritten(catalog: Catalog, run: Run) -> Iterator[DocumentRef]:
    """Give the target's own documents whose text is from before the rewrite, to be copied through it."""
    if run.rewrite:
        for each in read_pages(partial(documents.not_rewritten, catalog, run.generation.id, run.rewrite)):
            yield DocumentRef(each.document_id, each.source, copy_from=run.generation.id)


def _refuse_if(problems: list[str], target: Generation) -> None:
    if problems:
        more = f" (And {len(problems) - 3} more.)" if len(problems) > 3 else ""
        raise NotPromoted(
            f"Generation {target.id} was not promoted, and the old one still serves. "
            f"{' '.join(problems[:3])}{more}"
        )
