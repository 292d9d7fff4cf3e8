"""Users' functions as plug-ins. Code comes only from this command's choices and from installed packages."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from docbeam.backends.profile import Choices
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import Plugin
from docbeam.transforms.plugins import modules, objects

ENTRY_POINTS = "docbeam.formats"

_loaded: dict[tuple[str, str], Callable[..., Any]] = {}
_chosen: WeakKeyDictionary[Choices, dict[str, Plugin]] = WeakKeyDictionary()
_loading = threading.RLock()


def chosen_plugins(choices: Choices, remembered: Mapping[str, str] | None = None) -> dict[str, Plugin]:
    """Load the plug-ins that this command names, by slot. It must name or drop each remembered one."""
    require_named(remembered or {}, choices.plugins)
    if choices not in _chosen:  # described once, so that all the runs of a command agree
        _chosen[choices] = installed_formats() | {
            # The user's own pipeline runs a step, so it is only a version.
            slot: Plugin(name, name)
            if slot.startswith("steps.")
            else _describe(name, choices.plugins[slot], choices.plugin_folders)
            for slot, name in choices.plugin_names({}).items()
        }
    return _chosen[choices]


def require_named(remembered: Mapping[str, str], named: Mapping[str, object]) -> None:
    for slot, name in remembered.items():
        if slot not in named:
            how = (
                "Run the pipeline that has this step"
                if slot.startswith("steps.")
                else f"Give the profile that names it, or --set plugins.{slot}={name}"
            )
            raise UsageError(
                f"The index was built with the plug-in {slot} = {name}, which this run does not have. "
                f"{how}. To go on without it, add --set plugins.{slot}= (an empty value)."
            )


def load(plugin: Plugin) -> Callable[..., Any]:
    """Return the plug-in's function, importing it if this process has not yet."""
    key = (plugin.name, plugin.fingerprint)
    with _loading:
        if key not in _loaded:
            _loaded[key] = _import(plugin) if plugin.pickled is None else objects.unpickle(plugin.pickled)
        return _loaded[key]


def _describe(name: str, given: str | Callable[..., Any], folders: Sequence[Path]) -> Plugin:
    if callable(given):
        plugin, function = objects.describe(name, given), given
    else:
        plugin = modules.describe(name, folders)
        try:
            function = load(plugin)
        except Exception as error:
            raise UsageError(
                f"The plug-in {name} cannot be loaded: {type(error).__name__}: {error}"
            ) from error
        if not callable(function):
            raise UsageError(f"The plug-in {name} is not a function.")
    if (declared := getattr(function, "fingerprint", None)) is not None:
        plugin = replace(plugin, fingerprint=fingerprint(plugin.fingerprint, str(declared)))
    _loaded[plugin.name, plugin.fingerprint] = function
    return plugin


def _import(plugin: Plugin) -> Callable[..., Any]:
    modules.install(plugin.modules)
    module, _, attribute = plugin.name.partition(":")
    function: Callable[..., Any] = attrgetter(attribute)(import_module(module))
    return function


@functools.cache
def installed_formats() -> dict[str, Plugin]:
    """Describe the readers that packages offer, by slot. None is imported until it is needed."""
    return {
        f"formats.{entry.name.lstrip('.').lower()}": modules.describe(f"{entry.module}:{entry.attr}", [])
        for entry in entry_points(group=ENTRY_POINTS)
    }
