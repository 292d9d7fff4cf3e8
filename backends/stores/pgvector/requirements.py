"""Checks that a database can be a search store, and says what to mend if it cannot."""

import psycopg

from docbeam.backends.stores.pgvector.layout import Connection
from docbeam.schemas.errors import DocbeamError

_OLDEST = (0, 8)  # for iterative index scans
_ADVISORY_LOCK = 0x646F6376


def lock_definitions(db: Connection) -> None:
    """Lock until the transaction ends. IF NOT EXISTS alone fails when two sessions create at once."""
    db.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])


def check_and_install(db: Connection) -> None:
    """Raise unless the database can hold a store. Create the vector extension if it is missing."""
    ((encoding, read_only),) = db.execute(
        "SELECT current_setting('server_encoding'), current_setting('transaction_read_only')::boolean"
    )
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise DocbeamError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    if read_only:
        raise DocbeamError("The database in DOCBEAM_DSN is read-only. Name the primary server.")
    lock_definitions(db)
    version = _extension_version(db)
    if tuple(map(int, version.split(".")[:2])) < _OLDEST:
        raise DocbeamError(
            f"The database has pgvector {version}, and docbeam needs 0.8 or later. "
            "Install a newer one, then run ALTER EXTENSION vector UPDATE."
        )
    ((visible, may_create),) = db.execute(
        "SELECT to_regtype('sparsevec') IS NOT NULL, has_schema_privilege(current_schema(), 'CREATE')"
    )
    if not visible:
        raise DocbeamError("The schema of the vector extension is not on the role's search_path. Add it.")
    if not may_create:
        raise DocbeamError("The role may not create tables. Run GRANT CREATE ON SCHEMA public TO the role.")


def _extension_version(db: Connection) -> str:
    query = "SELECT default_version, installed_version FROM pg_available_extensions WHERE name = 'vector'"
    found = db.execute(query).fetchone()
    if found is None:
        raise DocbeamError("The PostgreSQL server lacks pgvector. Install it there, or choose another store.")
    offered, installed = found
    if not installed:
        try:
            db.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except psycopg.errors.InsufficientPrivilege:
            raise DocbeamError(
                "The role may not create the vector extension. Have a superuser run "
                "CREATE EXTENSION vector in this database."
            ) from None
    return str(installed or offered)
