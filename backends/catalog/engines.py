"""Connection pools for SQLite and PostgreSQL."""

import os
import threading
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import DisconnectionError

from docbeam.backends.shared import per_process

CONNECTIONS = 4  # to PostgreSQL, for a whole process: its catalogs and its pgvector stores
_SQLITE_CACHE_KB = 16_000  # a search reads over half of the default 2,000

_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,  # they hold document text
    "json_serializer": lambda value: msgspec.json.encode(value).decode(),
    "json_deserializer": msgspec.json.decode,
    "pool_timeout": 600,
}

_users: Counter[Engine] = Counter()
_counting = threading.RLock()  # a finalizer may release a pool at any moment


def sqlite_engine(path: Path) -> Engine:
    url = URL.create("sqlite", database=os.fspath(path))
    engine = create_engine(
        url, connect_args={"isolation_level": None, "timeout": 600}, max_overflow=-1, **_OPTIONS
    )

    @event.listens_for(engine, "do_connect")
    def choose_mode(_: object, record: Any, arguments: list[str], options: dict[str, Any]) -> None:
        record.info["file"] = _file_version(path)
        # A reader of a write-ahead log creates a file. With no log there, nobody is writing.
        is_still = is_read_only(path) and not Path(f"{path}-wal").exists()
        arguments[0], options["uri"] = path.as_uri() + "?immutable=1" * is_still, True

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA cache_size = -{_SQLITE_CACHE_KB}")

    @event.listens_for(engine, "checkout")
    def notice_replacement(_: object, record: Any, __: object) -> None:
        """Reconnect if the file has changed: a backup may have been put in its place."""
        if record.info.pop("used", False) and record.info["file"] != _file_version(path):
            raise DisconnectionError
        record.info["used"] = True

    return engine


def is_read_only(path: Path) -> bool:
    """Whether a file is there, but cannot be changed or have others created beside it."""
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def postgresql_engine() -> Engine:
    """Return this process's one pool for DOCBEAM_DSN. Each caller gives it back with `release`."""
    engine = _postgresql_engine(os.environ.get("DOCBEAM_DSN"))
    with _counting:
        _users[engine] += 1
    return engine


def release(engine: Engine) -> None:
    """Close the pool's connections, unless others still use it."""
    with _counting:
        _users[engine] -= 1
        if _users[engine] <= 0:
            del _users[engine]
            engine.dispose()


@per_process
def _postgresql_engine(dsn: str | None) -> Engine:
    from docbeam.backends.postgres import connect

    return create_engine(
        "postgresql+psycopg://",
        creator=partial(connect, dsn or ""),
        pool_size=CONNECTIONS,
        max_overflow=0,
        **_OPTIONS,
    )


def _file_version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
