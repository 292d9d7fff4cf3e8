"""The source of a plug-in that is named as `module:function`: for its fingerprint, and for workers.

A module that is not installed is run from the very bytes that were hashed, so the two cannot differ.
"""

import ast
import hashlib
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path

import psutil

from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import Plugin

Module = tuple[str, bytes]  # its path and its source

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def is_installed(path: str) -> bool:
    return any(Path(path).is_relative_to(folder) for folder in _LIBRARIES)


def describe(name: str, folders: Sequence[Path]) -> Plugin:
    """Collect the module, and those that it imports from its own package or from the user's files."""
    if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
        raise UsageError(f'A plug-in is named as "module:function", not "{name}".')
    entry, search_path = name.partition(":")[0], [*map(str, folders), *sys.path]
    if not _find(entry, search_path):
        raise UsageError(
            f"The plug-in's module {entry} was not found. "
            "Put it beside the profile or in this folder, or install it."
        )
    found: dict[str, Module] = {}
    packages: set[str] = set()
    waiting, seen = [entry], {"docbeam", *sys.stdlib_module_names}
    while waiting:
        module = waiting.pop()
        package, top = module.rpartition(".")[0], module.partition(".")[0]
        if module in seen or top in sys.stdlib_module_names or top == "docbeam":
            continue
        seen.add(module)
        if not (path := _find(module, search_path)):
            continue  # a name within a module, or an optional import
        if is_installed(path):
            packages.add(top)
        if path.endswith(".py") and (not is_installed(path) or top == entry.partition(".")[0]):
            found[module] = (path, Path(path).read_bytes() if Path(path).exists() else b"")
            waiting += filter(None, [package, *_imports(module, *found[module])])
    digests = {module: hashlib.sha256(source).hexdigest() for module, (_, source) in found.items()}
    shipped = {module: each for module, each in found.items() if not is_installed(each[0])}
    return Plugin(name, fingerprint(name, digests), shipped, tuple(sorted(packages)))


def install(modules: Mapping[str, Module]) -> None:
    """Make imports of these modules use this source, also where another version was imported before."""
    if any(_is_outdated(name, module) for name, module in modules.items()):
        for name in modules:
            sys.modules.pop(name, None)
    _finder.modules.update(modules)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def _is_outdated(name: str, module: Module) -> bool:
    if (imported := sys.modules.get(name)) is None:
        return False
    if isinstance(loader := getattr(imported, "__loader__", None), _Loader):
        return loader.module != module
    path = Path(module[0])
    was_edited = path.exists() and path.stat().st_mtime > psutil.Process().create_time()
    return was_edited or getattr(imported, "__file__", None) not in (None, module[0])


def _find(module: str, search_path: Sequence[str]) -> str | None:
    """Return a module's file without importing anything. A folder with no `__init__.py` gets an empty one."""
    top, *rest = module.split(".")
    PathFinder.invalidate_caches()
    spec = PathFinder.find_spec(top, search_path)
    if spec is None and top not in _finder.modules:
        with suppress(ValueError):
            spec = find_spec(top)  # built in, or an editable install
    for part in rest:
        spec = spec and PathFinder.find_spec(part, _folders(spec))
    return (spec.origin or f"{_folders(spec)[0]}/__init__.py") if spec else None


def _folders(spec: ModuleSpec) -> list[str]:
    # Iterating a namespace package's path would look it up again, on Python's own path.
    locations = spec.submodule_search_locations
    return list(getattr(locations, "_path", locations or []))


def _imports(module: str, path: str, source: bytes) -> Iterator[str]:
    package = module if path.endswith("/__init__.py") else module.rpartition(".")[0]
    with suppress(SyntaxError, ValueError, ImportError):  # importing it gives the message
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


class _Loader(SourceLoader):
    def __init__(self, module: Module) -> None:
        self.module = module

    def get_filename(self, fullname: str) -> str:
        return self.module[0]

    def get_data(self, path: str) -> bytes:
        return self.module[1] if path == self.module[0] else Path(path).read_bytes()


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        module = self.modules.get(name)
        return module and spec_from_file_location(name, module[0], loader=_Loader(module))


_finder = _Finder()
