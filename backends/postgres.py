"""Connecting to PostgreSQL. The driver's own messages can quote the DSN, so they are never shown."""

import os
from typing import Any

import msgspec
import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import set_json_dumps, set_json_loads

from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError

_REFUSALS = {
    "authentication failed": "PostgreSQL refused the user or the password. Mend them in DOCBEAM_DSN.",
    "no password supplied": "PostgreSQL wants a password. Add it to DOCBEAM_DSN.",
    "does not exist": "The database or the role in DOCBEAM_DSN does not exist. Create it.",
    "pg_hba.conf": "PostgreSQL does not admit this host, user or SSL mode. See its pg_hba.conf.",
}
_DISK_FULL = "53100"


def connect(schema: str | None = None) -> psycopg.Connection[Any]:
    """`schema` goes ahead of the search path, where extensions stay visible."""
    dsn = os.environ.get("DOCBEAM_DSN")
    if not dsn:
        raise UsageError(
            "Set DOCBEAM_DSN to the PostgreSQL database, as postgresql://user:password@host/name."
        )
    try:
        defaults: dict[str, Any] = {
            "connect_timeout": 10,
            "application_name": "docbeam",
            "keepalives_idle": 60,
        }
        connection = psycopg.connect(**{**defaults, **conninfo_to_dict(dsn), "client_encoding": "UTF8"})
    except (psycopg.ProgrammingError, UnicodeError):
        raise UsageError(
            "DOCBEAM_DSN is not a connection string. Write postgresql://user:password@host/name, "
            "with any special character in the password percent-encoded."
        ) from None
    except psycopg.Error as error:
        raise explain(error) from None
    set_json_dumps(msgspec.json.encode, connection)
    set_json_loads(msgspec.json.decode, connection)
    if schema:
        path = "SELECT set_config('search_path', %s || ', ' || current_setting('search_path'), false)"
        connection.execute(path, [sql.Identifier(schema).as_string()])
        connection.commit()
    return connection


def explain(error: BaseException | None) -> DocbeamError:
    state = getattr(error, "sqlstate", None)
    if state == _DISK_FULL:
        return DocbeamError("PostgreSQL's disk is full. Make room, then run the same command again.")
    if isinstance(error, psycopg.errors.ProgramLimitExceeded) or (
        state and isinstance(error, psycopg.Error) and not isinstance(error, psycopg.OperationalError)
    ):
        return DocbeamError(f"PostgreSQL refused a statement: {error.diag.message_primary}.")
    for symptom, advice in _REFUSALS.items():
        if symptom in str(error):
            return DocbeamError(advice)
    return Unavailable(
        "PostgreSQL cannot be reached. Check that it runs, and the host and port in DOCBEAM_DSN."
    )
