"""A location's path as the system sees it: for telling when two spellings are one file."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

_KEY_BYTES = 1000  # a database index refuses long values


def plain_path(location: str) -> str:
    """Return the path of a `file://` URI, and any other location as it is."""
    if location.startswith("file://"):
        return os.fsdecode(unquote_to_bytes(location.removeprefix("file://")))
    return location


def real_path(location: str, folders: dict[str, str] | None = None) -> str:
    """Resolve the links in a local path. `folders` caches that work for the files of one folder."""
    path = plain_path(location)
    if not path.startswith("/"):
        return path
    folder, _, name = path.rpartition("/")
    if folders is None or os.path.islink(path):  # noqa: PTH114  (a Path for each file is slow)
        return os.path.realpath(path)
    if folder not in folders:
        folders[folder] = os.path.realpath(folder or "/").rstrip("/")
    return f"{folders[folder]}/{name}"


def path_key(location: str) -> bytes:
    """Return the bytes under which the catalog indexes a location. Long ones may share a key."""
    return os.fsencode(plain_path(location))[:_KEY_BYTES]


def location_of(path: str) -> str:
    """A name that is not UTF-8, as cp949 archives leave them, can be stored only as a URI."""
    try:
        path.encode()
    except UnicodeEncodeError:
        return Path(path).as_uri()
    return path
