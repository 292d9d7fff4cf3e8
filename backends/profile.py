"""Where settings come from: the defaults, what the index was built with, a profile, then `--set`."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec

from docbeam.backends.files import locate
from docbeam.schemas.errors import UsageError
from docbeam.schemas.settings import IndexSpec, Settings

# These say which vectors an index holds, or which server its documents are sent to. Were they reset with
# their table, a profile that tunes a batch size could switch the model, or send a corpus to OpenAI.
_KEPT_UNTIL_NAMED = (
    *(f"embed.{name}" for name in ("model", "precision", "query_prefix", "document_prefix")),
    *(f"embed.{name}" for name in ("dimensions", "input_bytes")),
    *(f"{table}.{name}" for table in ("embed", "enrich", "upstage") for name in ("url", "key_variable")),
    "listing.formats",  # and a profile that names a folder to skip must not start to publish spreadsheets
)
_DEFAULT = "default"  # the value that resets one of them
_PLUGINS = "plugins"
_SLOT = re.compile(r"rewrite|chunker|formats\.[\w+-]+|(enrichers|steps)\.[\w-]+")
_ENCODINGS = "parse.encodings."  # the rest of the key is a glob, which may hold dots


class Choices:
    """What the user asked for on this call."""

    def __init__(
        self,
        profile: str | Path | None = None,
        overrides: Mapping[str, Any] | None = None,
        steps: Mapping[str, object] | None = None,
    ) -> None:
        tables = _read_profile(Path(profile)) if profile else {}
        given = dict(flatten(overrides or {}))
        named = dict(flatten({_PLUGINS: tables.pop(_PLUGINS, {})})) | given
        # By slot. An empty value drops a plug-in that the index remembers.
        self.plugins: dict[str, Any] = {_slot(key): value for key, value in named.items() if _is_plugin(key)}
        if any(slot.startswith("steps.") and version for slot, version in self.plugins.items()):
            raise UsageError(
                "Only a pipeline that has a step can declare it, with `docbeam.open_run(steps=...)`."
            )
        self.plugins |= {
            _slot(f"{_PLUGINS}.steps.{name}"): str(version) for name, version in (steps or {}).items()
        }
        # Where a plug-in's module is looked for, ahead of Python's own path.
        self.plugin_folders = [*([Path(profile).absolute().parent] if profile else []), Path.cwd()]
        self._tables = tables
        self._overrides = _anchored({key: value for key, value in given.items() if not _is_plugin(key)}, "")
        for key in [*self._overrides, *dict(flatten(self._tables))]:
            _require_known(key)

    def over(self, stored: Mapping[str, Any]) -> Settings:
        """Return the settings that result from applying these choices to the stored ones.

        A table in the profile replaces the stored one whole, so deleting a line restores its default.
        The keys that identify a model or a server are the exception.
        """
        kept = {
            key: value
            for key, value in flatten(
                {key: stored[key] for key in IndexSpec.__struct_fields__ if key in stored}
            )
            if key in _KEPT_UNTIL_NAMED or key.partition(".")[0] not in self._tables
        }
        kept = {key: value for key, value in kept.items() if not _is_plugin(key)}
        # An encoding is a fact about some files, and is remembered with each of them.
        kept.pop("parse.encoding", None)
        flat = kept | dict(flatten(self._tables)) | self._overrides
        for key in _KEPT_UNTIL_NAMED:
            if flat.get(key) == _DEFAULT:
                del flat[key]
        for key in ("stores", "cluster.secrets", "listing.formats", "listing.skip_folders"):
            if isinstance(flat.get(key), str):
                flat[key] = [item.strip() for item in flat[key].split(",") if item.strip()]
        try:
            plugins = self.plugin_names(stored.get(_PLUGINS, {}))
            return msgspec.convert(_nest(flat) | {_PLUGINS: plugins}, Settings, strict=False)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$.")
            raise UsageError(f"The setting {place.rstrip('`')} is wrong: {problem}.") from None

    def plugin_names(self, remembered: Mapping[str, str]) -> dict[str, str]:
        """Return the name of the plug-in in each slot, once these choices are applied to remembered ones."""
        names = {**remembered, **{slot: value and _name_of(value) for slot, value in self.plugins.items()}}
        return {slot: name for slot, name in names.items() if name}


def flatten(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for key, value in flat.items():
        *path, name = key.split(".", 2 if key.startswith((_ENCODINGS, f"{_PLUGINS}.")) else 1)
        reduce(lambda table, part: table.setdefault(part, {}), path, tables)[name] = value
    return tables


def _is_plugin(key: str) -> bool:
    return key.partition(".")[0] == _PLUGINS


def _slot(key: str) -> str:
    """Return the slot that a key names. A format's suffix may be given with or without its dot."""
    slot = key.removeprefix(f"{_PLUGINS}.")
    if slot.startswith("formats."):
        slot = "formats." + slot.removeprefix("formats.").lstrip(".").lower()
    if not _SLOT.fullmatch(slot):
        raise UsageError(
            f"There is no setting {key}. [plugins] takes rewrite, chunker, formats and enrichers."
        )
    return slot


def _name_of(plugin: object) -> str:
    if isinstance(plugin, str):
        return plugin
    if not callable(plugin):
        raise UsageError('A plug-in is named as "module:function", or given as a function from Python.')
    named = plugin if hasattr(plugin, "__qualname__") else type(plugin)
    return f"{named.__module__}:{named.__qualname__}"


def _read_profile(path: Path) -> dict[str, Any]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The profile {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"The profile {path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"The profile {path} is not valid TOML: {error}.") from None
    flat = _anchored(dict(flatten(tables)), str(path.absolute().parent))
    return {key: {} for key, value in tables.items() if value == {}} | _nest(flat)


def _anchored(flat: dict[str, Any], base: str) -> dict[str, Any]:
    """Settings outlive the working directory, so the paths in them are made absolute."""
    for key, value in flat.items():
        if (key in _KEPT_UNTIL_NAMED and value == _DEFAULT) or key.startswith(_ENCODINGS) or _is_plugin(key):
            continue
        is_model_folder = (
            key.endswith("model") and isinstance(value, str) and Path(base, value).expanduser().is_dir()
        )
        if is_model_folder or (key.endswith(("root", "path")) and value and isinstance(value, str)):
            flat[key] = locate(value, base).rstrip("/")
    return flat


def _require_known(key: str) -> None:
    known = dict(flatten(msgspec.to_builtins(Settings())))
    if key in known or key.startswith(_ENCODINGS):
        return
    if re.search("password|secret|token|dsn|api_?key", key, re.IGNORECASE):
        raise UsageError(f"There is no setting {key}. Secrets come only from the environment.")
    close = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
    raise UsageError(f"There is no setting {key}." + (f" Did you mean {close[0]}?" if close else ""))
