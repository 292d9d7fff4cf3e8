"""Opens the output that an index is copied to: its settings, its name on the servers, and its guards."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import msgspec
from msgspec.structs import replace

from docbeam.backends.catalog import generations, runs
from docbeam.backends.files import files_at, is_remote, locate
from docbeam.backends.files.paths import real_path
from docbeam.backends.models.embedding import identify
from docbeam.backends.profile import Choices
from docbeam.backends.run_config import RUN_CONFIG, RUN_CONFIG_FORMAT, last_run_settings
from docbeam.backends.workspace import STAGING, Workspace, require_same_model
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.settings import IndexSpec, Settings

COMMAND, READING = "index copy", "index copy --to"  # in the history of the copy, and of the original

_TO = "DOCBEAM_TO_"
_PLACES = (
    "index",
    "catalog",
    "stores",
    "graph_schema",
    "qdrant",
)  # the settings that say where an index lies
_WITH_URL = {"OPENSEARCH_URL": ("OPENSEARCH_USER", "OPENSEARCH_PASSWORD"), "QDRANT_URL": ("QDRANT_API_KEY",)}


@contextmanager
def target_environment() -> Iterator[None]:
    """Let each DOCBEAM_TO_X stand for DOCBEAM_X. Of the original only the catalog is used, and it is open."""
    given = {
        name.removeprefix(_TO): value for name, value in os.environ.items() if name.startswith(_TO) and value
    }
    # One server's credentials must not be sent to another.
    unset = {name: "" for url, names in _WITH_URL.items() if url in given for name in names}
    changes = {f"DOCBEAM_{name}": value for name, value in (unset | given).items()}
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def open_target(origin: Workspace, serving: Generation, to: str, choices: Choices) -> Workspace:
    """Return a new output, or an earlier copy of this index that nothing has changed since."""
    output = locate(to).rstrip("/")
    paths = [f"{real_path(each)}/" for each in (origin.output, output)]
    if paths[0].startswith(paths[1]) or paths[1].startswith(paths[0]):
        raise UsageError("--to must lie outside the output that is copied, and not hold it.")
    earlier = last_run_settings(output)
    if not earlier and set(files_at(output).names(output)) - {STAGING, "lost+found"}:
        raise UsageError(f"{output} is not empty. Copy to a new folder.")
    here = {key: value for key, value in msgspec.to_builtins(IndexSpec()).items() if key in _PLACES}
    there = {key: earlier[key] for key in _PLACES if key in earlier}
    stored = msgspec.to_builtins(serving.settings) | here | {"index": serving.settings.index} | there
    settings = choices.over(stored)
    _check(settings, serving, output, earlier)
    is_named = choices.over(stored | {"index": "unnamed"}).index == settings.index
    target = Workspace(output, settings) if earlier else _with_free_name(output, settings, is_named)
    try:
        if earlier:
            _require_untouched(target, generations.uid(origin.catalog))
        for store in target.server_stores(target.settings).values():
            store.check(serving.model.dimension)
        if not earlier:  # first, so that a copy which is cut short resumes under the same name
            target.write_json(RUN_CONFIG, {"format": RUN_CONFIG_FORMAT, "settings": target.settings})
        target.create_catalog()
    except BaseException:
        target.close()
        raise
    return target


def _check(settings: Settings, serving: Generation, output: str, earlier: dict[str, object]) -> None:
    if is_remote(output) and (settings.catalog == "sqlite" or "local" in settings.stores):
        raise UsageError("A gs:// output needs --catalog postgresql and a server store.")
    if settings.embed != serving.settings.embed:
        require_same_model(serving, identify(settings.embed))
    now = msgspec.json.decode(msgspec.json.encode(settings))
    for key in _PLACES:
        if earlier and now[key] != earlier.get(key):
            raise UsageError(f"{output} has an index with {key} = {earlier.get(key)}. Copy to a new folder.")


def _with_free_name(output: str, settings: Settings, is_named: bool) -> Workspace:
    """Keep the index's name, unless one of the servers has an index of that name already."""
    name = settings.index
    for number in count(1):
        with Workspace(output, replace(settings, index=name)) as probe:
            stores = probe.server_stores(replace(probe.settings, stores=_on_servers(settings))).values()
            if not (probe.catalog_exists() or any(store.alias_target(f"{name}-current") for store in stores)):
                break
        if is_named:
            raise UsageError(f"The server has an index named {name}. Choose another with --set index=NAME.")
        name = f"{settings.index[:22]}-copy{number if number > 1 else ''}"
    return Workspace(output, replace(settings, index=name))


def _on_servers(settings: Settings) -> tuple[str, ...]:
    in_folder = not os.environ.get("DOCBEAM_QDRANT_URL") and not settings.qdrant.path
    return tuple(name for name in settings.stores if not (name == "qdrant" and in_folder))


def _require_untouched(target: Workspace, origin: str) -> None:
    """A copy that has been put to use holds work of its own, which another copy would wipe out."""
    if not target.has_catalog():
        return
    summaries = (each.summary or {} for each in runs.recent(target.catalog))
    last = next((each for each in summaries if each.get("command") not in ("index clean", READING)), None)
    if last is None and not generations.every(target.catalog):
        return
    if not last or (last.get("command"), last.get("origin")) != (COMMAND, origin):
        raise UsageError(
            f"{target.output} holds another index, or has changed since it was copied. Use a new folder."
        )
