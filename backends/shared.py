"""Models, connection pools and thread pools are costly, so a process holds one of each."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def per_process(create: Callable[P, T]) -> Callable[P, T]:
    """Like `functools.cache`, but threads that ask together wait for one result."""
    made: dict[Hashable, T] = {}
    lock = threading.Lock()

    @functools.wraps(create)
    def get(*arguments: P.args, **keywords: P.kwargs) -> T:
        key = (arguments, *keywords.items())
        if key not in made:
            with lock:
                if key not in made:
                    made[key] = create(*arguments, **keywords)
        return made[key]

    return get
