"""Standard error: lines for people, or on request JSON lines for a log collector."""

import logging
import re
import sys
from datetime import UTC, datetime

import msgspec

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_log = logging.getLogger("docbeam")
_as_json = False


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "severity": record.levelname,
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return msgspec.json.encode(line).decode()


def use_json() -> None:
    global _as_json
    _as_json = True
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_JsonFormatter())


def is_json() -> bool:
    return _as_json


def say(text: str, level: int = logging.INFO, **fields: object) -> None:
    """Write progress or an error. Only a JSON line has the fields."""
    if _as_json:
        _log.log(level, "%s", text.removeprefix("docbeam: "), extra={"fields": fields})
    else:
        print(CONTROL.sub(" ", text), file=sys.stderr)


def event(name: str, text: str, level: int = logging.INFO, **fields: object) -> None:
    """Write a JSON line for something that people read in the summary instead."""
    if _as_json:
        say(text, level, event=name, **fields)
