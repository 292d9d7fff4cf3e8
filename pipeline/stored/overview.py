"""What is stored, for `status`, `show` and `index list`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict
from sqlalchemy import Connection

from docbeam.backends.catalog import documents, generations, jobs, runs, sources, surveys
from docbeam.backends.catalog.database import read_pages
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.run.pace import pace_of
from docbeam.pipeline.run.remedies import group_failures
from docbeam.pipeline.run.request import find_job
from docbeam.schemas.index import Generation
from docbeam.transforms.counters import GRAPH_DONE


def status(workspace: Workspace, common_options: Sequence[str] = ()) -> dict[str, Any]:
    """`common_options` go into the commands that mend failures."""
    known = workspace.serving()
    with workspace.catalog.reading() as db:
        serving = generations.serving(db) or known
        totals, states = documents.totals(db, serving.id), surveys.states(db, serving.id)
        failures = [describe_job(job) for job in surveys.in_state(db, serving.id, "failed")]
        recent = runs.recent(db)
        not_rewritten = _not_rewritten(db, serving, recent)
        live = [
            {
                "run_id": run.id,
                "state": run.state,
                "documents": runs.statuses(db, run.id),
                "job_done": GRAPH_DONE in runs.counters(db, run.id),
                **pace_of(db, run),
            }
            for run in recent
            if run.is_live
        ]
        building = [each.id for each in generations.every(db) if each.state == "building"]
    limits = {f"limits.{key}": value for key, value in asdict(serving.settings.limits).items()}
    groups = group_failures(((job["code"], job["message"]) for job in failures), common_options, limits)
    return {
        "output": workspace.output,
        "index": _describe_generation(serving),
        "documents": {
            "indexed": totals["documents"],
            "failed": len(failures),
            "running": states.get("running", 0),
            "not_rewritten": not_rewritten,
        },
        "chunks": totals["chunks"],
        "failures": failures,
        "failure_groups": msgspec.to_builtins(groups),
        "runs": live,
        "building": building,
    }


def every_document(workspace: Workspace) -> Iterator[dict[str, Any]]:
    every = read_pages(partial(jobs.page, workspace.catalog, workspace.serving().id))
    return (describe_job(job) for job in every if job.state != "removed")


def show(workspace: Workspace, name: str) -> dict[str, Any]:
    document_id, serving = find_job(workspace, name).document_id, workspace.serving().id
    with workspace.catalog.reading() as db:
        job = jobs.load(db, serving, [document_id])[document_id]
        document, chunks = (
            documents.parsed(db, serving, document_id),
            documents.chunks(db, serving, document_id),
        )
        source = sources.load(db, [document_id]).get(document_id)
    content = msgspec.to_builtins(document) if document else {}
    return (
        describe_job(job)
        | content
        | {"extra": source.extra if source else {}, "chunks": msgspec.to_builtins(chunks)}
    )


def every_generation(workspace: Workspace) -> list[dict[str, Any]]:
    with workspace.catalog.reading() as db:
        return [_describe_generation(each) | documents.totals(db, each.id) for each in generations.every(db)]


def describe_job(job: jobs.Job) -> dict[str, Any]:
    failed = job.state == "failed"
    return {
        "document_id": job.document_id,
        "source": job.ref.source,
        "state": job.state,
        "searchable": job.served_token is not None,
        "attempts": job.attempts,
        "code": job.error_code if failed else None,
        "message": job.error_message if failed else None,
    }


def _not_rewritten(db: Connection, serving: Generation, recent: list[runs.RunRecord]) -> int:
    """Count the documents whose text the latest rewrite has not seen. No plug-in is loaded for this."""
    if "rewrite" not in serving.settings.plugins:
        return 0
    own = (run.config for run in recent if run.config.get("rewrite"))
    latest = next((each["rewrite"] for each in own if each["run"]["generation"]["id"] == serving.id), None)
    return documents.count_not_rewritten(db, serving.id, latest)


def _describe_generation(generation: Generation) -> dict[str, Any]:
    return {
        "generation": generation.id,
        "name": generation.name,
        "alias": generation.alias if generation.state == "serving" else None,
        "state": generation.state,
        "model": generation.model.name,
        "dimension": generation.model.dimension,
        "stores": list(generation.settings.stores),
        "created_at": generation.created_at,
    }
