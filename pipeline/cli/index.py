"""`docbeam index`: list, promote, roll back, drop and clean up generations."""

import time

from docbeam.pipeline.cli.common import Commands, Options, open_workspace, plural, say, show, show_json
from docbeam.schemas.errors import UsageError


def register(commands: Commands) -> None:
    parser = commands.add(
        "index", "list, promote, roll back, drop or clean up generations, or sync the stores", _index
    )
    parser.add_argument("action", choices=["list", "promote", "rollback", "drop", "clean", "sync"])
    parser.add_argument(
        "generation", nargs="?", help="a number or name, for promote (default: the newest) and drop"
    )
    parser.add_argument("--force", action="store_true", help="promote or roll back without the checks")
    parser.add_argument(
        "--keep", type=int, default=1, metavar="N", help="retired generations that clean keeps (default: 1)"
    )


def _index(options: Options) -> int:
    if options.generation and options.action not in ("promote", "drop"):
        raise UsageError(f"`index {options.action}` takes no generation.")
    if options.action == "drop" and not options.generation:
        raise UsageError("Name the generation to drop. `docbeam index list` shows them.")
    if options.keep < 0:
        raise UsageError("--keep cannot be negative.")
    result, text = {"list": _list, "drop": _drop, "clean": _clean, "sync": _sync}.get(
        options.action, _switch
    )(options)
    show_json(result) if options.json else show(text)
    return 0


def _list(options: Options) -> tuple[object, str]:
    from docbeam.pipeline.stored.overview import every_generation

    with open_workspace(options) as workspace:
        every = every_generation(workspace)
    lines = [
        f"{each['generation']:>3} {each['state']:9} {each['name']}  "
        f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(each['created_at']))}  "
        f"{plural(each['documents'], 'document')}, {plural(each['chunks'], 'chunk')}  {each['model']}"
        for each in every
    ]
    return {"generations": every}, "\n".join(lines)


def _switch(options: Options) -> tuple[object, str]:
    from docbeam.pipeline.generations import promotion

    with open_workspace(options) as workspace:
        if options.action == "promote":
            done = promotion.promote(workspace, options.generation, force=options.force)
        else:
            done = promotion.rollback(workspace, force=options.force)
    for warning in done.warnings:
        say(warning)
    serving = done.generation
    text = f"Generation {serving.id} serves, after catching up on {plural(done.caught_up, 'document')}."
    return {"generation": serving.id, "name": serving.name, "caught_up": done.caught_up}, text


def _drop(options: Options) -> tuple[object, str]:
    from docbeam.pipeline.generations.cleanup import drop

    with open_workspace(options) as workspace:
        dropped = drop(workspace, options.generation)
    return {"dropped": dropped.id}, f"Dropped generation {dropped.id} ({dropped.name})."


def _clean(options: Options) -> tuple[object, str]:
    from docbeam.pipeline.generations.cleanup import clean

    with open_workspace(options) as workspace:
        cleaned = clean(workspace, keep=options.keep)
    return cleaned, (
        f"Deleted {plural(len(cleaned.generations), 'generation')}, "
        f"{plural(cleaned.artifacts, 'asset folder')} and {plural(cleaned.vectors, 'cached vector')}, "
        f"and erased {plural(cleaned.erased, 'removed document')}."
    )


def _sync(options: Options) -> tuple[object, str]:
    from docbeam.backends.row_updates import update_rows

    with open_workspace(options) as workspace:
        count = update_rows(workspace, serving := workspace.serving())
        if "local" in serving.settings.stores:
            workspace.local.catch_up(serving)
    return {"synced": count}, f"Wrote the rows of {plural(count, 'document')} again."
