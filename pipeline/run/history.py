"""What the history keeps of a run: what it was asked for, which settings it changed, and how it ended."""

from collections import Counter
from typing import Any

import msgspec

from docbeam.backends.catalog import history
from docbeam.backends.catalog.runs import RunRecord
from docbeam.backends.profile import flatten
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.run.report import Report
from docbeam.pipeline.run.request import Request
from docbeam.schemas.settings import IndexSpec

_NAMES_KEPT = 20


def of_request(workspace: Workspace, request: Request) -> dict[str, Any] | None:
    """Return the start of an ingest's summary. None for uploads, which have records of their own."""
    if request.documents:
        return None
    flags = {
        "--rebuild": request.rebuild,
        "--no-promote": request.no_promote,
        "--prune": request.prune,
        "--watch": request.watch,
        "--retry-failed": request.retry_failed,
        "--clear-excludes": request.clear_excludes,
        f"--force {request.force}": request.force,
        f"--subscription {request.subscription}": request.subscription,
    }
    files = [str(source) for source in request.sources if source.kind == "file"]
    before = workspace.opened_on.settings if workspace.opened_on else IndexSpec()
    return {
        "command": " ".join(["ingest", *(flag for flag, is_given in flags.items() if is_given)]),
        "sources": [str(source) for source in request.sources if source.kind != "file"],
        **named_documents([*files, *request.only]),
        "changed_settings": changed_settings(before, workspace.settings.spec),
    }


def named_documents(names: list[str]) -> dict[str, Any]:
    """These are kept apart from the other sources, since `index clean` must erase them."""
    return {"named": names[:_NAMES_KEPT], "named_count": len(names)}


def changed_settings(before: IndexSpec, after: IndexSpec) -> dict[str, dict[str, Any]]:
    """Compare the settings that an index remembers, which the encoding of one command is not."""
    old, new = (dict(flatten(msgspec.json.decode(msgspec.json.encode(each)))) for each in (before, after))
    changed = (key for key in old | new if old.get(key) != new.get(key) and key != "parse.encoding")
    return {key: {"from": old.get(key), "to": new.get(key)} for key in changed}


def of_report(report: Report) -> dict[str, Any]:
    return {
        "documents": report.documents,
        "chunks": report.chunks,
        "embedded": report.embedded,
        "failures": Counter(failure.code.value for failure in report.failures),
        "passed_over": sum(report.passed_over.values()),
        "promoted": report.promoted,
        "exit_status": report.exit_status,
    }


def entries(workspace: Workspace, limit: int) -> list[dict[str, Any]]:
    """Return the latest runs, the newest first."""
    return [_entry(record) for record in history.latest(workspace.catalog, limit)]


def _entry(record: RunRecord) -> dict[str, Any]:
    summary = dict(record.summary or {})
    was_killed = summary.pop("killed", False) or (record.state == "running" and not record.is_live)
    ended = None if was_killed else record.finished_at
    for key in ("working_since", "origin"):
        summary.pop(key, None)
    return {
        "run_id": record.id,
        "state": "killed" if was_killed else record.state,
        "started_at": record.started_at,
        "seconds": ended and round(ended - record.started_at, 2),
        "generation": record.generation,
        **summary,
    }
