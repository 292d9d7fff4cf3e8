"""Transactions. Every other catalog module is functions that run inside one."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from sqlalchemy import Connection, Engine, Row, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError

from docbeam.backends.retry import retry_during_outage
from docbeam.schemas.errors import DocbeamError, Unavailable

P = ParamSpec("P")
T = TypeVar("T")


class _HasId(Protocol):
    @property
    def document_id(self) -> str: ...


Keyed = TypeVar("Keyed", bound=_HasId)

_CATALOG_LOCK = "hashtext('docbeam'), hashtext(current_schema())"


class Catalog:
    def __init__(self, engine: Engine, set_search_path: str = "") -> None:
        self.engine = engine
        self.outage_seconds = 0.0  # how long to wait for a server that went away
        self.is_sqlite = engine.dialect.name == "sqlite"
        self._set_search_path = set_search_path
        # SQLite makes a second writer sleep and poll; within a process a lock hands over at once.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()

    def reading(self) -> AbstractContextManager[Connection]:
        """Open one snapshot of the whole catalog."""
        return self._transaction("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self._transaction("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN") as db:
            yield db
            db.commit()

    def outside_transaction(self, statement: str) -> list[Row[*tuple[Any, ...]]]:
        """Run a statement that allows none, such as VACUUM."""
        with self._explaining(), self.engine.connect() as db:
            result = db.exec_driver_sql(statement)
            return list(result) if result.returns_rows else []

    def empty_log(self, wait_seconds: float = 0) -> bool:
        """Move SQLite's write-ahead log into the main file, which is then all of the catalog.

        Returns False if a reader or a writer was in the way for that long.
        """
        if not self.is_sqlite:
            return True
        with self._explaining(), self.engine.connect() as db:
            db.exec_driver_sql(f"PRAGMA busy_timeout = {int(wait_seconds * 1000)}").close()
            was_busy = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            db.invalidate()  # rather than give it back with that timeout
        return not was_busy

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        if self._set_search_path:
            begin = f"{begin}; {self._set_search_path}"  # in one round trip
        with self._explaining(), self.engine.connect() as db:
            try:
                db.exec_driver_sql(begin).close()
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                db.rollback()  # the connection died while it lay in the pool
                db.exec_driver_sql(begin).close()
            yield db

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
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


def lock_catalog(db: Connection, *, shared: bool = False) -> None:
    """Hold the catalog's lock until the transaction ends. Commits share it, and a promotion has it alone.

    SQLite has one writer at a time, which is the same.
    """
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f"SELECT pg_advisory_xact_lock{'_shared' * shared}({_CATALOG_LOCK})").close()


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


def in_batches(
    items: Iterable[T], count: float, size: float, size_of: Callable[[T], int]
) -> Iterator[list[T]]:
    """Group items so that a batch ends once it has `count` of them, or their sizes add up to `size`."""
    batch: list[T] = []
    taken = 0
    for item in items:
        batch.append(item)
        taken += size_of(item)
        if len(batch) >= count or taken >= size:
            yield batch
            batch, taken = [], 0
    if batch:
        yield batch


def read_pages(read: Callable[[str], Sequence[Keyed]]) -> Iterator[Keyed]:
    """Give every row of a query that returns a page of those after a document id, in id order."""
    after = ""
    while page := read(after):
        yield from page
        after = page[-1].document_id


def columns_of(row: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    """With plain strings for keys, which msgspec insists on."""
    return dict(zip(_plain(row._fields), row, strict=True))


@functools.lru_cache(256)
def _plain(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(str, names))
