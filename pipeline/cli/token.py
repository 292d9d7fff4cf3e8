"""`docbeam token`."""

import re
from datetime import UTC, datetime, timedelta

from docbeam.pipeline.cli.common import Commands, Options, add_where, say, show_json
from docbeam.schemas.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def register(commands: Commands) -> None:
    parser = commands.add("token", "print a read-only token for the documents that pass a filter", _token)
    add_where(parser)
    parser.add_argument(
        "--expires", metavar="WHEN", help="such as 15m, 12h, 30d or 2030-01-31T18:00+09:00 (default: never)"
    )


def _expiry(text: str) -> datetime:
    now, span = datetime.now(UTC), re.fullmatch("([0-9]{1,9})([smhdw])", text.strip())
    try:
        end = now + timedelta(seconds=int(span[1]) * _SECONDS[span[2]]) if span else None
        end = end or datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            "--expires takes a span such as 15m, 12h or 30d, or a date such as 2030-01-31."
        ) from None
    if end <= now:
        raise UsageError("--expires must lie in the future.")
    return end.replace(microsecond=0)


def _token(options: Options) -> int:
    from docbeam.retrieval.tokens import sign_token

    expires = None if options.expires is None else _expiry(options.expires)
    token = sign_token(options.where, expires=expires)
    if not options.where:
        say("With no --where, this token reads every document.")
    show_json({"token": token, "where": options.where, "expires": expires}) if options.json else print(token)
    return 0
