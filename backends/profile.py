"""Where settings come from: the defaults, what the index was built with, a profile, then `--set`."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from docbeam.backends.files import locate
from docbeam.schemas.errors import UsageError
from docbeam.schemas.settings import STICKY, Settings

# These say which vectors an index holds, or which server its documents are sent to. Were they reset with
# their table, a profile that tunes a batch size could switch the model, or send a corpus to OpenAI.
_KEPT_UNTIL_NAMED = (
    *(f"embed.{name}" for name in ("model", "precision", "query_prefix", "document_prefix")),
    *(f"embed.{name}" for name in ("dimensions", "input_bytes")),
    *(f"{table}.{name}" for table in ("embed", "enrich", "upstage") for name in ("url", "key_variable")),
)
_DEFAULT = "default"  # the value that resets one of them


class Choices:
    """What the user asked for on this call."""

    def __init__(self, profile: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> None:
        self._tables = _read_profile(Path(profile)) if profile else {}
        self._overrides = _anchored(dict(overrides or {}), "")
        for key in [*self._overrides, *dict(flatten(self._tables))]:
            _require_known(key)

    def over(self, stored: Mapping[str, Any]) -> Settings:
        """Return the settings that result from applying these choices to the stored ones.

        A table in the profile replaces the stored one whole, so deleting a line restores its default.
        The keys that identify a model or a server are the exception.
        """
        kept = {
            key: value
            for key, value in flatten({key: stored[key] for key in STICKY if key in stored})
            if key in _KEPT_UNTIL_NAMED or key.partition(".")[0] not in self._tables
        }
        # An encoding is a fact about some files. Kept, it would garble the UTF-8 ones of a later run.
        kept.pop("parse.encoding", None)
        flat = kept | dict(flatten(self._tables)) | self._overrides
        for key in _KEPT_UNTIL_NAMED:
            if flat.get(key) == _DEFAULT:
                del flat[key]
        for key in ("stores", "cluster.secrets"):
            if isinstance(flat.get(key), str):
                flat[key] = [item.strip() for item in flat[key].split(",") if item.strip()]
        try:
            return msgspec.convert(_nest(flat), Settings, strict=False)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$.")
            raise UsageError(f"The setting {place.rstrip('`')} is wrong: {problem}.") from None


def flatten(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for key, value in flat.items():
        table, _, name = key.rpartition(".")
        (tables.setdefault(table, {}) if table else tables)[name] = value
    return tables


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
        if key in _KEPT_UNTIL_NAMED and value == _DEFAULT:
            continue
        is_model_folder = (
            key.endswith("model") and isinstance(value, str) and Path(base, value).expanduser().is_dir()
        )
        if is_model_folder or (key.endswith(("root", "path")) and value and isinstance(value, str)):
            flat[key] = locate(value, base).rstrip("/")
    return flat


def _require_known(key: str) -> None:
    known = dict(flatten(msgspec.to_builtins(Settings())))
    if key in known:
        return
    if re.search("password|secret|token|dsn|api_?key", key, re.IGNORECASE):
        raise UsageError(f"There is no setting {key}. Secrets come only from the environment.")
    close = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
    raise UsageError(f"There is no setting {key}." + (f" Did you mean {close[0]}?" if close else ""))
