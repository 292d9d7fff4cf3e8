"""PostgreSQL with pgvector as a search store: a table a generation, and a view for the alias."""

import weakref
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import cast

import psycopg

from docbeam.backends.catalog import engines
from docbeam.backends.postgres import explain
from docbeam.backends.stores.base import SearchStore
from docbeam.backends.stores.common import (
    STORE_FORMAT,
    GenerationMissing,
    require_dimension,
    require_format,
    retried,
)
from docbeam.backends.stores.pgvector import layout, ranking, requirements
from docbeam.backends.stores.pgvector.layout import Connection, statement
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.index import Generation, Match, SearchUnit, Sweep, TagFilter, TermStatistics
from docbeam.schemas.settings import Settings

_NAME = "PostgreSQL"
_OVERWRITTEN = """
DELETE FROM {table} WHERE document_id = ANY(%s) AND (document_id, token, position) IN
    (SELECT * FROM unnest(%s::text[], %s::bigint[], %s::integer[]))
"""
_SWEEP = """
DELETE FROM {table} AS unit USING unnest(%s::text[], %s::bigint[], %s::bigint[]) AS dead(id, below, keep)
WHERE unit.document_id = dead.id AND unit.token < dead.below AND unit.token IS DISTINCT FROM dead.keep
"""
# Without its dimension the column's type never changes, so the view and its grants outlive a model.
_VIEW = """
CREATE OR REPLACE VIEW {alias} AS
SELECT document_id, token, position, kind, page_no, section_title, text, embedding::vector,
    source, title, section_path, metadata
FROM {table}
"""
_TABLE_OF_VIEW = """
SELECT viewed.relname FROM pg_rewrite AS rule
JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid AND refclassid = 'pg_class'::regclass
JOIN pg_class AS viewed ON viewed.oid = refobjid AND viewed.oid <> rule.ev_class
WHERE rule.ev_class = to_regclass(quote_ident(%s))
"""
_CHECKPOINTS = "CREATE TABLE IF NOT EXISTS docbeam_checkpoints (name text PRIMARY KEY, id text NOT NULL)"
_SET_CHECKPOINT = (
    "INSERT INTO docbeam_checkpoints VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET id = excluded.id"
)
_COMMENT = """
SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class WHERE oid = to_regclass(quote_ident(%s))
"""


def open_store(settings: Settings, output: str) -> SearchStore:
    return PgvectorStore()


class PgvectorStore:
    def __init__(self) -> None:
        self._pool = engines.postgresql_engine()
        self._release = weakref.finalize(self, engines.release, self._pool)
        self._upgraded: set[str] = set()
        self._keywords = ranking.KeywordRanker()

    @retried
    def check(self, dimension: int) -> None:
        require_dimension("pgvector", dimension, layout.MOST_DIMENSIONS)
        with self._transaction() as db:
            requirements.check_and_install(db)

    @retried
    def create(self, generation: Generation) -> None:
        with self._transaction() as db:
            requirements.lock_definitions(db)
            db.execute(_CHECKPOINTS)
            if _format(db, generation) is None:
                layout.create_table(db, generation)
                db.execute("DELETE FROM docbeam_checkpoints WHERE name = %s", [generation.name])

    @retried
    def write(self, generation: Generation, units: Sequence[SearchUnit]) -> None:
        self._upgrade(generation)
        by_key = {unit.key: unit for unit in units}
        keys = sorted(by_key)  # so that two writers of the same units cannot deadlock
        ids = [key.document_id for key in keys]
        columns = [list(set(ids)), ids, [key.token for key in keys], [key.position for key in keys]]
        with self._transaction(generation) as db:
            db.execute(statement(_OVERWRITTEN, generation), columns, prepare=False)
            try:
                # The server indexes the first rows while the later ones are being made.
                layout.copy_rows(db, generation, (layout.row(generation, by_key[key]) for key in keys))
            except psycopg.errors.UniqueViolation:
                raise Unavailable("Another worker is writing the same units to PostgreSQL.") from None

    @retried
    def sweep(self, generation: Generation, sweeps: Sequence[Sweep]) -> None:
        columns = [[getattr(each, name) for each in sweeps] for name in ("document_id", "below", "keep")]
        with suppress(GenerationMissing), self._transaction(generation) as db:
            db.execute(statement(_SWEEP, generation), columns, prepare=False)

    def refresh(self, generation: Generation, revision: int) -> None:
        """A committed write is visible at once."""

    @retried
    def keyword_search(
        self,
        generation: Generation,
        text: str,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        with self._transaction(generation) as db:
            return self._keywords.rank(
                db, generation, text, limit, ranking.narrowing(db, generation, documents, tags)
            )

    @retried
    def term_statistics(self, generation: Generation, terms: Sequence[str]) -> TermStatistics:
        with self._transaction(generation) as db:
            return self._keywords.statistics(db, generation, terms)

    @retried
    def vector_search(
        self,
        generation: Generation,
        vector: bytes,
        limit: int,
        documents: Collection[str] | None = None,
        tags: TagFilter | None = None,
    ) -> list[Match]:
        with self._transaction(generation) as db:
            return ranking.nearest(
                db, generation, vector, limit, ranking.narrowing(db, generation, documents, tags)
            )

    @retried
    def count(self, generation: Generation) -> int:
        with suppress(GenerationMissing), self._transaction(generation) as db:
            return int(db.execute(statement("SELECT count(*) FROM {table}", generation)).fetchall()[0][0])
        return 0

    @retried
    def drop(self, generation: Generation) -> None:
        with self._transaction() as db:
            requirements.lock_definitions(db)
            if _table_of_view(db, generation.alias) == generation.name:
                db.execute(statement("DROP VIEW {alias}", generation))
            db.execute(statement("DROP TABLE IF EXISTS {table}", generation))

    @retried
    def purge(self, generation: Generation) -> None:
        with suppress(GenerationMissing), self._connection(generation) as db:
            db.execute(statement("VACUUM (INDEX_CLEANUP ON) {table}", generation))

    @retried
    def checkpoint(self, generation: Generation) -> str | None:
        query = "SELECT id FROM docbeam_checkpoints WHERE name = %s AND to_regclass(quote_ident(name)) > 0"
        with suppress(GenerationMissing), self._connection(generation) as db:
            return next((str(row[0]) for row in db.execute(query, [generation.name])), None)
        return None

    @retried
    def set_checkpoint(self, generation: Generation, checkpoint_id: str) -> None:
        with self._connection(generation) as db:
            db.execute(_SET_CHECKPOINT, [generation.name, checkpoint_id])

    @retried
    def alias_target(self, alias: str) -> str | None:
        with self._transaction() as db:
            return _table_of_view(db, alias)

    @retried
    def point_alias(self, generation: Generation) -> None:
        self._upgrade(generation)
        with self._transaction(generation) as db:
            requirements.lock_definitions(db)
            # Waiting behind a long query would hold up every later reader of the view.
            db.execute("SET LOCAL lock_timeout = '5s'")
            db.execute(statement(_VIEW, generation))

    def close(self) -> None:
        self._release()

    def _upgrade(self, generation: Generation) -> None:
        """Give a table of an earlier format, and its view, the columns that they lack."""
        if generation.name in self._upgraded:
            return
        with self._transaction(generation) as db:
            if (_format(db, generation) or STORE_FORMAT) < STORE_FORMAT:
                requirements.lock_definitions(db)
                db.execute("SET LOCAL lock_timeout = '5s'")
                if _format(db, generation) != STORE_FORMAT:  # or another process was first
                    # The view comes first, as it does for its readers.
                    if is_viewed := _table_of_view(db, generation.alias) == generation.name:
                        db.execute(statement("LOCK {alias}", generation))
                    layout.add_columns(db, generation)
                    if is_viewed:
                        db.execute(statement(_VIEW, generation))
        self._upgraded.add(generation.name)

    @contextmanager
    def _transaction(self, generation: Generation | None = None) -> Iterator[Connection]:
        with self._connection(generation) as db, db.transaction():
            yield db

    @contextmanager
    def _connection(self, generation: Generation | None) -> Iterator[Connection]:
        try:
            with closing(self._pool.raw_connection()) as pooled:
                db = cast(Connection, pooled.driver_connection)
                try:
                    yield db
                finally:
                    if db.broken:
                        pooled.invalidate()
                        self._pool.dispose()  # the others were cut off too
        except psycopg.Error as error:
            if generation and isinstance(error, psycopg.errors.UndefinedTable):
                raise GenerationMissing(_NAME, generation) from None
            raise explain(error) from None


def _format(db: Connection, generation: Generation) -> int | None:
    """Return None if there is no such table, and refuse a format that this release does not know."""
    if not (found := db.execute(_COMMENT, [generation.name]).fetchone()):
        return None
    version = found[0].removeprefix(layout.FORMAT_MARK)
    require_format(_NAME, generation, version.isdecimal() and int(version))
    return int(version)


def _table_of_view(db: Connection, alias: str) -> str | None:
    found = db.execute(_TABLE_OF_VIEW, [alias]).fetchone()
    return str(found[0]) if found else None
