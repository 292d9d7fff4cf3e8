"""An output folder, opened: its settings, its catalog and its search stores."""

import threading
import weakref
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
from sqlalchemy import Connection

from docbeam.backends.catalog import engines, generations
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.catalog.upgrade import stored_revision, upgrade
from docbeam.backends.files import files_at, is_remote, locate
from docbeam.backends.files.local import path_of
from docbeam.backends.profile import Choices
from docbeam.backends.run_config import last_run_settings
from docbeam.backends.secrets import load_secrets
from docbeam.backends.stores import open_store
from docbeam.backends.stores.base import SearchIndex, SearchStore
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation, ModelIdentity
from docbeam.schemas.settings import IndexSpec, Settings
from docbeam.schemas.sql import REVISION

if TYPE_CHECKING:
    from docbeam.backends.stores.local import LocalIndex

DEFAULT_OUTPUT = "docbeam-out"
STAGING = ".staging"

_FIXED = ("catalog", "index", "graph_schema")  # they say where the catalog is


class NoIndex(DocbeamError):
    """Nothing was ingested into this output yet."""


class Workspace:
    def __init__(self, output: str, settings: Settings, choices: Choices | None = None) -> None:
        """Connects to no store yet. `Workspace.open` is the way in for all but a run's own workers."""
        load_secrets(settings.cluster.secrets)
        self.output = output
        self.settings = settings
        self.choices = choices or Choices()  # what this command asked for
        self.opened_on: Generation | None = None  # the one whose spec is in the settings
        self.files = files_at(output)
        self._stores: dict[str, SearchStore] = {}
        self._opening = threading.Lock()
        self._graph_schema = settings.graph_schema or (
            "docbeam_kg" if settings.index == "docbeam" else f"docbeam_kg_{settings.index}"
        )
        if settings.catalog == "postgresql":
            from docbeam.backends.postgres import set_search_path

            # Tables keep their names, so indexes that share a database get a schema each.
            self._schema = None if settings.index == "docbeam" else f"docbeam_{settings.index}"
            self.catalog = Catalog(
                engines.postgresql_engine(), set_search_path(self._schema, self._graph_schema)
            )
        else:
            self._schema = None
            self.catalog = Catalog(engines.sqlite_engine(self._sqlite_file))
        self._release_engine = weakref.finalize(self, engines.release, self.catalog.engine)

    @classmethod
    def open(
        cls, output: str | Path = DEFAULT_OUTPUT, choices: Choices | None = None, *, must_exist: bool = True
    ) -> Self:
        """Writes nothing, unless the catalog is from an older release and gets migrated."""
        output, choices = locate(str(output)).rstrip("/"), choices or Choices()
        last_run = {key: value for key, value in last_run_settings(output).items() if key in _FIXED}
        settings = choices.over(last_run)
        for key in _FIXED:
            if key in last_run and getattr(settings, key) != last_run[key]:
                raise UsageError(
                    f"This output belongs to the {key} {last_run[key]}. Use another output folder."
                )
        if is_remote(output) and settings.catalog == "sqlite":
            if must_exist:
                raise _no_index(output)
            raise UsageError("A gs:// output needs --catalog postgresql and a server store.")
        workspace = cls(output, settings, choices)
        try:
            serving = generations.serving(workspace.catalog) if workspace.has_catalog() else None
            if serving:
                workspace.opened_on = serving
                workspace.settings = choices.over(msgspec.to_builtins(serving.settings))
            elif must_exist:
                raise _no_index(output)
        except BaseException:
            workspace.close()
            raise
        return workspace

    def catalog_exists(self) -> bool:
        """As `has_catalog`, but one of an earlier release is not upgraded."""
        return not self._lacks_file() and stored_revision(self.catalog, self._schema) is not None

    def has_catalog(self) -> bool:
        if self._lacks_file():
            return False
        revision = stored_revision(self.catalog, self._schema)
        if revision not in (None, REVISION):
            if self.is_read_only and revision < REVISION:
                raise DocbeamError(
                    "An earlier release wrote this output, and it is read-only. "
                    "Run `docbeam status` on it once with the right to write, which upgrades it."
                )
            upgrade(self.catalog, self._schema, self._graph_schema)
        return revision is not None

    def create_catalog(self) -> None:
        if not is_remote(self.output):
            path_of(self.output).mkdir(parents=True, exist_ok=True)
        if not self.has_catalog():
            upgrade(self.catalog, self._schema, self._graph_schema)

    def require_catalog(self) -> None:
        if self._lacks_file():
            raise _no_index(self.output)

    def serving(self, db: Connection | None = None) -> Generation:
        if db is None:
            self.require_catalog()
        generation = generations.serving(db or self.catalog)
        if generation is None:
            raise _no_index(self.output)
        return generation

    def generation(self, name: str | int) -> Generation:
        """Find a generation by its number or its name."""
        for generation in generations.every(self.catalog):
            if str(name) in (str(generation.id), f"g{generation.id}", generation.name):
                return generation
        raise UsageError(f"There is no generation {name}. `docbeam index list` shows them.")

    def searchable_generation(self, name: str | int) -> Generation:
        if (generation := self.generation(name)).state == "dropping":
            raise UsageError(f"Generation {generation.id} is being dropped.")
        return generation

    def server_stores(self, settings: IndexSpec) -> dict[str, SearchStore]:
        """The stores that attempts write to: all but the embedded index."""
        return {name: self._store(name, settings) for name in settings.stores if name != "local"}

    def indexes(self, generation: Generation) -> dict[str, SearchIndex]:
        """Everything that can search the generation, in the order of its settings."""
        return {name: self.index(generation, name) for name in generation.settings.stores}

    def index(self, generation: Generation, name: str) -> SearchIndex:
        return self.local if name == "local" else self._store(name, generation.settings)

    @cached_property
    def local(self) -> "LocalIndex":
        from docbeam.backends.stores.local import LocalIndex

        return LocalIndex(path_of(self.output) / "index", self.catalog)

    def write(self, name: str, content: bytes | Path) -> None:
        self.files.write(f"{self.output}/{name}", content, f"{self.output}/{STAGING}")

    def write_json(self, name: str, value: object) -> None:
        self.write(name, msgspec.json.format(msgspec.json.encode(value)) + b"\n")

    def close(self) -> None:
        for store in self._stores.values():
            store.close()
        self._stores.clear()
        self._release_engine()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_read_only(self) -> bool:
        return self.catalog.is_sqlite and engines.is_read_only(self._sqlite_file)

    def _lacks_file(self) -> bool:
        """Whether SQLite's file is not there. Asking it anything would create it."""
        return self.catalog.is_sqlite and not self._sqlite_file.exists()

    @cached_property
    def _sqlite_file(self) -> Path:
        return path_of(self.output) / "orchestration.sqlite3"

    def _store(self, name: str, spec: IndexSpec) -> SearchStore:
        with self._opening:
            if name not in self._stores:
                self._stores[name] = open_store(name, self.settings.with_spec(spec), self.output)
            return self._stores[name]


def require_same_model(generation: Generation, model: ModelIdentity) -> None:
    """Vectors of two models cannot be compared, even where their dimensions agree."""
    if model.key != generation.model.key:
        other = model.name if model.name != generation.model.name else "other weights, precision or prefixes"
        raise UsageError(
            f"The index was built with {generation.model.name}, and the settings ask for {other}. "
            "To change the model, run `docbeam ingest --rebuild` with the new settings."
        )


def _no_index(output: str) -> NoIndex:
    return NoIndex(f"There is no index in {output}. Run `docbeam ingest` first, or name its folder with -o.")
