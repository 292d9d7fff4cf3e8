"""Connecting to PostgreSQL. The driver's own messages can quote the DSN, so they are never shown."""

import os
import re
from typing import Any

import msgspec
import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import set_json_dumps, set_json_loads

from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError, ValueRefused

_REFUSALS = {
    "authentication failed": "PostgreSQL refused the user or the password. Mend them in DOCBEAM_DSN.",
    "no password supplied": "PostgreSQL wants a password. Add it to DOCBEAM_DSN.",
    "does not exist": "The database or the role in DOCBEAM_DSN does not exist. Create it.",
    "pg_hba.conf": "PostgreSQL does not admit this host, user or SSL mode. See its pg_hba.conf.",
}
_DEFAULTS: dict[str, Any] = {"connect_timeout": 10, "application_name": "docbeam", "keepalives_idle": 60}
# Callers begin their own transactions. A prepared statement would be session state.
_FIXED: dict[str, Any] = {"client_encoding": "UTF8", "autocommit": True, "prepare_threshold": None}
_DISK_FULL = "53100"
_GONE = ("08", "57P")  # the classes of a lost connection and of a shutdown


def connect(dsn: str | None = None) -> psycopg.Connection[Any]:
    """Open a connection that keeps no state between transactions, since a pooler may pass it to others."""
    dsn = os.environ.get("DOCBEAM_DSN") if dsn is None else dsn
    if not dsn:
        raise UsageError(
            "Set DOCBEAM_DSN to the PostgreSQL database, as postgresql://user:password@host/name."
        )
    try:
        connection = psycopg.connect(**{**_DEFAULTS, **_parameters(dsn), **_FIXED})
    except (psycopg.ProgrammingError, ValueError):
        raise UsageError(
            "DOCBEAM_DSN is not a connection string. Write postgresql://user:password@host/name, "
            "with any special character in the password percent-encoded."
        ) from None
    except psycopg.Error as error:
        raise explain(error) from None
    set_json_dumps(msgspec.json.encode, connection)
    set_json_loads(msgspec.json.decode, connection)
    return connection


def set_search_path(schema: str | None, graph_schema: str) -> str:
    """Return SQL that, for one transaction, puts `schema` first and `graph_schema` last on the path.

    The usual path stays between them, so that extensions are visible.
    """
    first, last = (name and sql.Identifier(name).as_string() for name in (schema, graph_schema))
    path = "concat_ws(', ', {}, nullif(current_setting('search_path'), ''), {})"
    setting = f"SET LOCAL search_path TO DEFAULT; SELECT set_config('search_path', {path}, true)"
    return sql.SQL(setting).format(first, last).as_string()


def explain(error: BaseException | None) -> DocbeamError:
    state = getattr(error, "sqlstate", None)
    if state == _DISK_FULL:
        return DocbeamError("PostgreSQL's disk is full. Make room, then run the same command again.")
    if isinstance(error, psycopg.DataError):  # whose message quotes the value
        return ValueRefused(
            f"PostgreSQL refused a value ({type(error).__name__}). Check that the database is in UTF8."
        )
    if isinstance(error, psycopg.errors.ProgramLimitExceeded):
        return ValueRefused(f"PostgreSQL refused a statement: {error.diag.message_primary}.")
    if state and isinstance(error, psycopg.Error) and not isinstance(error, psycopg.OperationalError):
        return DocbeamError(f"PostgreSQL refused a statement: {error.diag.message_primary}.")
    if state and isinstance(error, psycopg.Error) and not state.startswith(_GONE):
        return Unavailable(f"PostgreSQL is busy: {error.diag.message_primary}.")
    if re.search("too many (clients|connections)|connection slots", str(error)):
        return Unavailable(
            "PostgreSQL has no connection to spare. Raise max_connections, or use fewer workers."
        )
    for symptom, advice in _REFUSALS.items():
        if symptom in str(error):
            return DocbeamError(advice)
    return Unavailable(
        "PostgreSQL cannot be reached. Check that it runs, and the host and port in DOCBEAM_DSN."
    )


def _parameters(dsn: str) -> dict[str, Any]:
    """An unescaped @ or / puts a part of the password into the host or the port, and so into a DNS query."""
    given = conninfo_to_dict(dsn)
    host, port = (str(given.get(name, "")) for name in ("host", "port"))
    if re.match("[^/@]+@", host) or not re.fullmatch("[0-9,]*", port):
        raise ValueError
    return given
