"""An ingest from start to end: plan, index, prune, promote, report."""

import time
from collections import Counter
from collections.abc import Sequence

from msgspec import convert
from msgspec.structs import asdict

from docbeam.backends.catalog import generations, runs
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import checks, promotion
from docbeam.pipeline.run import prune, session
from docbeam.pipeline.run.progress import Progress
from docbeam.pipeline.run.report import FINAL_REPORT, Report, ReportWarning, gather
from docbeam.pipeline.run.request import Request, find_job
from docbeam.pipeline.runners import waves
from docbeam.pipeline.runners.engines import open_engine
from docbeam.pipeline.server import upload_files
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.jobs import Outcome, Run
from docbeam.transforms.commit import write
from docbeam.transforms.sources import plan
from docbeam.transforms.worker import EMBEDDED, FINISHED, GRAPH_DONE, Worker


def ingest(
    workspace: Workspace,
    request: Request,
    beam_arguments: Sequence[str] = (),
    progress: Progress | None = None,
) -> Report:
    started_at = time.time()
    request.validate(workspace)
    run = begin(workspace, request, supervised=True)
    with session.running(workspace, run, asdict(request)) as worker:
        counts: Counter[str] = Counter()
        pending = sum(len(plan.plan(worker, refs)) for refs in in_pages(request.refs(workspace, counts)))
        worker.count(counts)
        bar = progress or Progress()

        def tick() -> None:
            bar.show(worker.seen[FINISHED], pending, worker.seen[EMBEDDED])

        if pending:
            with open_engine(worker, beam_arguments) as engine, bar:
                waves.run_until_done(worker, engine, tick)
        return conclude(worker, request, started_at)


def begin(workspace: Workspace, request: Request, **flags: bool) -> Run:
    """Check the stores and the model, choose the generation, and put the run on record."""
    if request.only and workspace.has_catalog() and not workspace.serving().has_stores_of(workspace.settings):
        raise UsageError("--only cannot change the stores. Run a whole ingest with them first.")
    if request.rebuild and workspace.settings.rebuild.queries_path:
        checks.read_queries(workspace.settings.rebuild.queries_path)  # fail now, not after hours of work
    generation = session.target_generation(workspace, rebuild=request.rebuild)
    if generation.state == "building" and (request.watch or request.subscription):
        raise UsageError("The stores changed. Run one plain ingest with them before you follow changes.")
    run = session.new_run(
        workspace, generation, force=request.force, retry_failures=bool(request.only), **flags
    )
    session.write_run_config(workspace, run, asdict(request))
    if not request.only:
        generations.save_settings(workspace.catalog, generation.id, workspace.settings)
    return run


def conclude(worker: Worker, request: Request, started_at: float, *, complete: bool = True) -> Report:
    """What follows the graph. It needs only the catalog, so it may come long after a detached job."""
    run, workspace = worker.run, worker.workspace
    worker.save_counts()
    # A stream or a watch removes documents as they go, and lists no whole source to compare with.
    listed_all = complete and not (request.only or request.subscription or request.watch)
    gone, refusal = _prune(worker, request) if listed_all else (0, None)
    session.wind_down(worker)
    report = gather(worker, started_at)
    report.documents.gone = gone
    if not complete:
        report.errors.append("The job was abandoned. The same `docbeam ingest` command resumes it.")
    if refusal:
        report.errors.append(f"Nothing was pruned: {refusal}.")
    if run.generation.state == "building":
        _promote(workspace, run, report)
    elif not request.only:
        report.warnings += _alias_warnings(promotion.point_aliases(workspace))
    report.seconds = round(time.time() - started_at, 2)
    workspace.write_json(FINAL_REPORT, report)
    runs.mark_reported(worker.catalog, run.id, run.generation.id)
    return report


def finish(workspace: Workspace, run_id: str | None = None, *, abandon: bool = False) -> Report:
    """End a detached run: prune, promote and report. `abandon` is for a job that will never be done."""
    # A driver that died on another machine also leaves its run open, and only a person can say so.
    open_runs = [each for each in runs.recent(workspace.catalog) if each.is_live]
    record = next(
        (each for each in open_runs if each.id == run_id or (not run_id and each.state == "detached")), None
    )
    if record is None:
        raise UsageError("There is no such run to finish. `docbeam status` shows the runs in progress.")
    run, request = convert(record.config["run"], Run), convert(record.config["scope"], Request)
    done = record.state == "detached" and GRAPH_DONE in runs.counters(workspace.catalog, run.id)
    if not (done or abandon):
        raise DocbeamError(
            f"The job of run {run.id} has not ended. "
            "If it failed, was cancelled or was a stream, add --abandon."
        )
    report = conclude(
        Worker(run, workspace), request, record.started_at, complete=done or bool(request.subscription)
    )
    runs.end(workspace.catalog, run.id, "finished" if done else "stopped")
    return report


def remove(workspace: Workspace, names: Sequence[str]) -> list[Outcome]:
    """Take documents out of the index that is being served."""
    refs = [find_job(workspace, name).ref for name in names]
    run = session.new_run(workspace, workspace.serving())
    with session.running(workspace, run, {"remove": [ref.document_id for ref in refs]}) as worker:
        outcomes = write.remove(worker, refs)
        session.wind_down(worker)
    for ref in refs:
        upload_files.delete_unused(workspace, ref.document_id)
    return outcomes


def _prune(worker: Worker, request: Request) -> tuple[int, str | None]:
    """How many documents are gone yet stay in the index, and why, if pruning was asked for."""
    run, catalog = worker.run, worker.catalog
    # A rebuild must also know what the old generation serves, or promotion would carry it over.
    found = {
        job.document_id: job
        for generation in dict.fromkeys([run.generation.id, worker.workspace.serving().id])
        for job in prune.find_gone(catalog, generation, request.sources, run.settings.root, run.id)
    }
    gone = list(found.values())
    refusal = request.prune and prune.objection(
        gone, request.sources, runs.counters(catalog, run.id), request.confirmed
    )
    removing = request.prune and not refusal
    # The record of a file that never was indexed goes with the file.
    for page in in_pages([job for job in gone if removing or not job.served_token], 500):
        for job, outcome in zip(page, write.remove(worker, [job.ref for job in page]), strict=True):
            if job.served_token and run.generation.state == "building":
                runs.record(catalog, run.id, outcome)
    return 0 if removing else sum(1 for job in gone if job.served_token), refusal or None


def _promote(workspace: Workspace, run: Run, report: Report) -> None:
    report.promoted = False
    if report.errors:
        return
    try:
        result = promotion.promote(workspace, run.generation.id)
    except promotion.NotPromoted as refusal:
        report.errors.append(str(refusal))
        return
    report.promoted = True
    report.embedded += result.embedded
    report.warnings += _alias_warnings(result.warnings)


def _alias_warnings(messages: list[str]) -> list[ReportWarning]:
    return [ReportWarning("ALIAS_NOT_MOVED", message) for message in messages]
