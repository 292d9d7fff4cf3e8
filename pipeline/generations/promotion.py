"""Moves the pointer, and with it the aliases, to another generation: catch up, check, switch."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from docbeam.backends.catalog import generations, runs, surveys
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import checks
from docbeam.pipeline.run import session
from docbeam.pipeline.runners import waves
from docbeam.pipeline.runners.engines import LocalEngine
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import STICKY
from docbeam.transforms.worker import EMBEDDED, Worker

_ROUNDS = 50  # of catching up with an index that is being edited all the while


class NotPromoted(DocbeamError):
    """A check failed, and the old generation goes on serving."""


class Promotion(Struct):
    generation: Generation
    caught_up: int  # documents edited, added or removed since
    embedded: int
    warnings: list[str]


def find_generation(workspace: Workspace, name: str | int) -> Generation:
    for generation in generations.every(workspace.catalog):
        if str(name) in (str(generation.id), f"g{generation.id}", generation.name):
            return generation
    raise UsageError(f"There is no generation {name}. `docbeam index list` shows them.")


def promote(workspace: Workspace, name: str | int | None = None, *, force: bool = False) -> Promotion:
    """By default the newest generation. `force` waives the checks, but never the catching up."""
    target = generations.every(workspace.catalog)[-1] if name is None else find_generation(workspace, name)
    serving = workspace.serving()
    if target.id == serving.id:
        return Promotion(target, 0, 0, point_aliases(workspace, take_over=True))
    if target.state == "dropping":
        raise UsageError(f"Generation {target.id} is being dropped. Finish that with `docbeam index drop`.")
    for store in workspace.server_stores(target.settings).values():
        store.check(target.model.dimension)
    settings = replace(workspace.settings, **{key: getattr(target.settings, key) for key in STICKY})
    run = session.new_run(workspace, target, settings=settings, catching_up=True)
    with session.running(workspace, run, {"promote": target.id}) as worker:
        if not force and target.state == "building":
            _refuse_if(checks.lost_documents(workspace, serving, target), target)
        _catch_up(worker, serving)
        if not force:
            _refuse_if(checks.problems(workspace, serving, target), target)
        for _ in range(_ROUNDS):
            if surveys.switch_if_caught_up(workspace.catalog, serving.id, target.id):
                break
            _catch_up(worker, serving)
        else:
            _refuse_if(
                ["The serving index changes faster than it can catch up. Pause the other runs."], target
            )
        statuses = runs.statuses(workspace.catalog, run.id)
    caught_up = statuses.get("indexed", 0) + statuses.get("removed", 0)
    return Promotion(workspace.serving(), caught_up, worker.seen[EMBEDDED], point_aliases(workspace))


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


def _catch_up(worker: Worker, serving: Generation) -> None:
    waves.run_waves(worker, LocalEngine(worker), _behind(worker, serving))
    session.wind_down(worker)
    target = worker.run.generation
    failures = runs.failures(worker.catalog, worker.run.id, target.id)
    _refuse_if([f"{each.document_id} could not be carried over: {each.message}" for each in failures], target)


def _behind(worker: Worker, serving: Generation) -> Iterator[DocumentRef]:
    after = ""
    while page := surveys.ahead(worker.catalog, serving.id, worker.run.generation.id, after):
        yield from (replace(job.ref, copy_from=serving.id) for job in page)
        after = page[-1].document_id


def _refuse_if(problems: list[str], target: Generation) -> None:
    if problems:
        more = f" (And {len(problems) - 3} more.)" if len(problems) > 3 else ""
        raise NotPromoted(
            f"Generation {target.id} was not promoted, and the old one still serves. "
            f"{' '.join(problems[:3])}{more}"
        )
