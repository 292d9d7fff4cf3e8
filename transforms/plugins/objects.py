"""A plug-in that is given as a Python object: its fingerprint, and a pickle of it for other processes."""

import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import Plugin
from docbeam.transforms.plugins.modules import is_installed

_DEEPEST = 20


def describe(name: str, function: Callable[..., Any]) -> Plugin:
    """Fingerprint the function by its code and the values that it uses, as it may have no source file."""
    contents = _Contents()
    digest = fingerprint(contents.of(function))
    return Plugin(name, digest, packages=tuple(sorted(contents.packages)), pickled=_pickle(function))


def unpickle(pickled: bytes) -> Callable[..., Any]:
    if not pickled:
        raise pickle.PicklingError("It cannot be pickled. Name it as module:function instead.")
    function: Callable[..., Any] = pickle.loads(pickled)
    return function


def _pickle(function: object) -> bytes:
    """Pickle the user's own code by value, since another process may not be able to import it."""
    import cloudpickle

    by_value = cloudpickle.list_registry_pickle_by_value()
    own = [each for name, each in list(sys.modules.items()) if _is_users(name) and name not in by_value]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    except Exception:
        return b""  # it still works in this process
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users(name: str) -> bool:
    module = sys.modules.get(name)
    if not isinstance(module, ModuleType) or module.__name__ != name or name.partition(".")[0] == "docbeam":
        return False
    path = vars(module).get("__file__")
    return name == "__main__" or (isinstance(path, str) and not is_installed(path))


class _Contents:
    """Describes a value in the same JSON in every process. A library's code counts by its name alone."""

    def __init__(self) -> None:
        self.packages: set[str] = set()
        self._seen: dict[int, object] = {}  # holds them too, so that no id is reused

    def of(self, value: Any, depth: int = 0) -> object:
        if isinstance(value, str | bytes | int | float | None):
            return repr(value)
        if id(value) in self._seen or depth > _DEEPEST:
            return None
        self._seen[id(value)] = value
        parts = [self.of(part, depth + 1) for part in self._parts(value)]
        return sorted(map(repr, parts)) if isinstance(value, set | frozenset) else parts

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, ModuleType | FunctionType | type):
            module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
            if not _is_users(module) and module in sys.modules:
                self.packages |= {module.partition(".")[0]} - {"docbeam", *sys.stdlib_module_names}
                yield from (module, value.__name__, getattr(value, "__wrapped__", None))
                return
        match value:
            case FunctionType():
                yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
                yield from (cell.cell_contents for cell in value.__closure__ or ())
                yield from map(value.__globals__.get, _names(value.__code__))
            case CodeType():
                yield from (value.co_code, value.co_consts, value.co_names)
            case MethodType():
                yield from (value.__func__, value.__self__)
            case partial():
                yield from (value.func, value.args, value.keywords)
            case re.Pattern():
                yield from (value.pattern, value.flags)
            case Mapping():
                yield from value.items()
            case list() | tuple() | set() | frozenset():
                yield from value
            case _:
                yield from _state(value)


def _state(value: Any) -> Iterator[object]:
    if isinstance(value, ModuleType | type) or _is_users(type(value).__module__):
        members = getattr(value, "__dict__", {})
        yield [each for name, each in members.items() if not name.startswith("__") or callable(each)]
        yield getattr(value, "__bases__", type(value))
    else:  # a library's object: only what it says of itself, without its address
        yield from (type(value), re.sub(r"0x[0-9a-f]+", "", repr(value)))
        yield from (getattr(value, name, None) for name in ("__wrapped__", "__self__"))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
