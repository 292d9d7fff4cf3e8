"""`docbeam index`: the commands on generations, and on the index as a whole."""

import time
from typing import get_args

from docbeam.pipeline.cli.common import (
    Commands,
    Options,
    choices,
    open_workspace,
    plural,
    say,
    say_skipped,
    show,
    show_json,
)
from docbeam.schemas.errors import UsageError
from docbeam.schemas.settings import StoreName

_ACTIONS = ["list", "compare", "promote", "rollback", "drop", "clean", "sync", "copy"]
_MOST_GENERATIONS = {"promote": 1, "drop": 1, "compare": 2}


def register(commands: Commands) -> None:
    parser = commands.add(
        "index",
        "list, compare, promote, roll back, drop or clean up generations; sync or copy the index",
        _index,
    )
    add = parser.add_argument
    add("action", choices=_ACTIONS)
    add(
        "generations",
        nargs="*",
        metavar="GENERATION",
        help="a number or name: one for promote (default: the newest) and drop, and up to two for compare",
    )
    add("--force", action="store_true", help="promote or roll back without the checks")
    add("--keep", type=int, default=1, metavar="N", help="retired generations that clean keeps (default: 1)")
    add("--queries", metavar="FILE", help="for compare: a query on each line, as text or as JSON")
    add("-k", type=int, default=5, metavar="N", help="hits to compare (default: %(default)s)")
    add(
        "--to",
        metavar="DIR",
        help="for copy: the copy's output folder, which --set and --profile are for too",
    )
    add("--catalog", choices=["sqlite", "postgresql"], help="of the copy (default: sqlite)")
    add(
        "--store",
        action="append",
        choices=get_args(StoreName),
        help="of the copy (default: local); repeatable",
    )


def _index(options: Options) -> int:
    action, most = options.action, _MOST_GENERATIONS.get(options.action, 0)
    if len(options.generations) > most:
        raise UsageError(f"`index {action}` takes {['no generation', 'one generation', 'two'][most]}.")
    options.generation = next(iter(options.generations), None)
    if action == "drop" and not options.generation:
        raise UsageError("Name the generation to drop. `docbeam index list` shows them.")
    if options.keep < 0:
        raise UsageError("--keep cannot be negative.")
    if action != "copy" and (options.to or options.catalog or options.store):
        raise UsageError("--to, --catalog and --store go with `index copy`.")
    others = {
        "list": _list,
        "drop": _drop,
        "clean": _clean,
        "sync": _sync,
        "compare": _compare,
        "copy": _copy,
    }
    result, text = others.get(action, _switch)(options)
    show_json(result) if options.json else show(text)
    return 0


def _compare(options: Options) -> tuple[object, str]:
    from docbeam.backends.files import locate
    from docbeam.pipeline.cli.comparison import describe
    from docbeam.pipeline.generations.comparison import choose_pair, compare
    from docbeam.pipeline.generations.queries import read_queries

    with open_workspace(options) as workspace:
        if not (path := options.queries or workspace.settings.rebuild.queries_path):
            raise UsageError("Give --queries FILE, with one query on each line.")
        old, new = choose_pair(workspace, options.generations)
        comparison = compare(workspace, old, new, read_queries(locate(path)), options.k)
    say_skipped(comparison.skipped)
    return comparison, describe(comparison)


def _copy(options: Options) -> tuple[object, str]:
    from docbeam.backends.workspace import Workspace
    from docbeam.pipeline.run.progress import Progress
    from docbeam.pipeline.stored.copy import copy_index

    if not options.to:
        raise UsageError("Give --to DIR, the output folder of the copy.")
    chosen, progress = (
        choices(options, catalog=options.catalog, stores=options.store),
        Progress(True, "Copying"),
    )
    with Workspace.open(options.output) as workspace, progress:
        copied = copy_index(workspace, options.to, chosen, progress.show)
    for warning in copied.warnings:
        say(warning)
    return copied, (
        f"{options.to} holds the index {copied.index}: {plural(copied.documents, 'document')} in "
        f"{plural(copied.chunks, 'chunk')}. {copied.copied:,} copied, {copied.removed:,} removed."
    )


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
