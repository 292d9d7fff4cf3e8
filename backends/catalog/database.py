"""Connections and transactions. Every other catalog module is functions that run inside one."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import msgspec
from sqlalchemy import URL, Connection, Engine, Row, Table, create_engine, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError

from docbeam.backends.retry import retry_during_outage
from docbeam.schemas.errors import DocbeamError, Unavailable

P = ParamSpec("P")
T = TypeVar("T")

_ENGINE_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,  # they hold document text
    "json_serializer": lambda value: msgspec.json.encode(value).decode(),
    "json_deserializer": msgspec.json.decode,
    "pool_timeout": 600,
}


class Catalog:
    def __init__(self, engine: Engine, outage_seconds: float = 0) -> None:
        self.engine = engine
        self.outage_seconds = outage_seconds  # how long to wait for a server that went away
        self.is_sqlite = engine.dialect.name == "sqlite"
        # SQLite makes a second writer sleep and poll; within a process a lock hands over at once.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot of the whole catalog."""
        with self._connection() as db:
            if self.is_sqlite:
                db.exec_driver_sql("BEGIN")
            else:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self._connection() as db:
            if self.is_sqlite:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def together(self) -> AbstractContextManager["Catalog | Connection"]:
        """For writes that do not depend on each other. SQLite has one writer, so they can share a flush.

        On PostgreSQL they stay apart, since holding one's locks while taking another's could deadlock.
        """
        return self.writing() if self.is_sqlite else nullcontext(self)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as db:
                yield db
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise self._explain(error) from None

    def _explain(self, error: DBAPIError) -> DocbeamError:
        if self.is_sqlite:
            return DocbeamError(
                f"The catalog failed: {error.orig}. Check that the output folder is writable and its disk "
                "has room, then run the same command again."
            )
        from docbeam.backends.postgres import explain

        return explain(error.orig)


def sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=os.fspath(path)),
        connect_args={"isolation_level": None, "timeout": 600},
        max_overflow=-1,
        **_ENGINE_OPTIONS,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def postgresql_engine(schema: str | None, graph_schema: str | None, connections: int) -> Engine:
    from docbeam.backends.postgres import connect

    return create_engine(
        "postgresql+psycopg://",
        creator=lambda: connect(schema, graph_schema),
        pool_size=connections,
        max_overflow=0,
        pool_pre_ping=True,
        **_ENGINE_OPTIONS,
    )


Statement = Callable[Concatenate[Connection, P], T]
Operation = Callable[Concatenate[Catalog | Connection, P], T]


def reads(function: Statement[P, T]) -> Operation[P, T]:
    """Given a catalog, the function gets a snapshot of its own. Given a connection, it joins that one."""
    return _transactional(function, Catalog.reading)


def writes(function: Statement[P, T]) -> Operation[P, T]:
    """Like `reads`, for a transaction. It is run again after a lost connection, so it must bear that."""
    return _transactional(function, Catalog.writing)


def _transactional(
    function: Statement[P, T], begin: Callable[[Catalog], AbstractContextManager[Connection]]
) -> Operation[P, T]:
    @functools.wraps(function)
    def operation(catalog: Catalog | Connection, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        if isinstance(catalog, Connection):
            return function(catalog, *arguments, **keywords)

        def once() -> T:
            with begin(catalog) as db:
                return function(db, *arguments, **keywords)

        try:
            return once()
        except Unavailable:
            return retry_during_outage(once, catalog.outage_seconds)

    return operation


def upsert(db: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which both databases spell alike."""
    return _insert(db.dialect.name, table)


@functools.cache
def _insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Kept, since a new statement's `excluded` columns cost more to build than it does to run."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def in_pages(items: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    """Both databases limit the number of values in one statement."""
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def columns_of(row: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    """With plain strings for keys, which msgspec insists on."""
    return dict(zip(map(str, row._fields), row, strict=True))
