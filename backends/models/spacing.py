"""Tells whether a Korean line wrap falls between two words or inside one."""

import threading
from functools import cache, lru_cache
from typing import Any

_lock = threading.Lock()


@lru_cache(maxsize=50_000)
def is_word_break(before: str, after: str) -> bool:
    with _lock:
        _, spaces = _kiwi().glue([before, after], return_space_insertions=True)
    return bool(spaces[0])


@cache
def _kiwi() -> Any:
    from kiwipiepy import Kiwi  # a second and 270 MB, which text without Korean wraps never pays

    return Kiwi(num_workers=1, load_default_dict=False, load_typo_dict=False, load_multi_dict=False)
