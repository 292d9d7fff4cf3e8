"""Creates the catalog or brings it to this release's version, safely when many start together."""

from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, column, func, inspect, select, table
from sqlalchemy.schema import CreateSchema

from docbeam.backends.catalog.database import Catalog, reads, writes
from docbeam.schemas import sql
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.sql_graph import ALL_TABLES

_ADVISORY_LOCK = 0x646F6362


@reads
def stored_revision(db: Connection, schema: str | None) -> str | None:
    if not inspect(db).has_table(sql.VERSION_TABLE, schema):
        return None
    versions = table(sql.VERSION_TABLE, column("version_num"), schema=schema)
    revision: str | None = db.scalar(select(versions.c.version_num))
    return revision


def upgrade(catalog: Catalog, schema: str | None, graph_schema: str) -> None:
    if not catalog.is_sqlite:
        _migrate(catalog, schema, graph_schema)
        return
    # The switch to write-ahead logging does not wait for other connections, and needs no transaction.
    with FileLock(f"{catalog.engine.url.database}.lock"):
        catalog.outside_transaction("PRAGMA journal_mode = WAL")
        _migrate(catalog, None, None)


@writes
def _migrate(db: Connection, schema: str | None, graph_schema: str | None) -> None:
    from alembic import command
    from alembic.config import Config

    if db.dialect.name == "postgresql":
        db.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        for name in (schema, graph_schema):
            if name and not inspect(db).has_schema(name):
                db.execute(CreateSchema(name))
    revision = stored_revision(db, schema)
    if revision is None and (taken := set(inspect(db).get_table_names(schema)) & set(ALL_TABLES)):
        raise DocbeamError(
            f"The database has a table named {min(taken)} that is not docbeam's. Use another database, "
            "or --set index=NAME, which gets a schema of its own."
        )
    if revision and revision > sql.REVISION:
        raise DocbeamError("A newer release of docbeam wrote this catalog. Upgrade docbeam to open it.")
    config = Config(attributes={"connection": db, "schema": schema, "graph_schema": graph_schema})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
