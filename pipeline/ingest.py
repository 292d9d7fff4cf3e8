"""An ingest from start to end: plan, index, prune, promote, report."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

from msgspec import convert
from msgspec.structs import asdict, replace

from docbeam.backends.catalog import generations, listing_rules, runs, sources
from docbeam.backends.catalog.database import in_batches
from docbeam.backends.catalog.history import add_to_summary
from docbeam.backends.row_updates import try_to_update_rows
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations import promotion, queries
from docbeam.pipeline.run import history, lifecycle, prune
from docbeam.pipeline.run.passed_over import write_passed_over
from docbeam.pipeline.run.progress import Progress
from docbeam.pipeline.run.report import FINAL_REPORT, Report, ReportWarning, gather
from docbeam.pipeline.run.request import Request, find_job
from docbeam.pipeline.runners import waves
from docbeam.pipeline.runners.engines import open_engine
from docbeam.pipeline.server import upload_files
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.jobs import Mode, Outcome, Plugin, Run
from docbeam.transforms.counters import EMBEDDED, FINISHED, GRAPH_DONE
from docbeam.transforms.plugins import chosen_plugins
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.sources.exclusions import folder_of
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.steps import formats_with

_PLANNED_AT_ONCE = 32_000_000  # characters of rows


def ingest(
    workspace: Workspace,
    request: Request,
    beam_arguments: Sequence[str] = (),
    progress: Progress | None = None,
) -> Report:
    started_at = time.time()
    request.validate(workspace)
    run = begin(workspace, request, "driver")
    with running(workspace, run, request) as runtime:
        counts: Counter[str] = Counter()
        listed = request.refs(workspace, runtime.listing, counts)
        batches = in_batches(listed, 1000, _PLANNED_AT_ONCE, lambda ref: len(ref.text or ""))
        pending = sum(len(runtime.planner.plan(refs)) for refs in batches)
        runtime.counters.add(counts)
        add_to_summary(workspace.catalog, run.id, {"working_since": time.time()})
        bar, seen = progress or Progress(), runtime.counters.seen
        if pending:
            with open_engine(runtime, beam_arguments) as engine, bar:
                rows = partial(request.rows, runtime.listing)
                waves.run_until_done(
                    runtime, engine, rows, lambda: bar.show(seen[FINISHED], pending, seen[EMBEDDED])
                )
        return conclude(runtime, request, started_at, beam_arguments=beam_arguments)


def begin(workspace: Workspace, request: Request, mode: Mode) -> Run:
    """Check the plug-ins, the stores and the model, choose the generation, and save the run's settings."""
    is_partial = request.only or request.retry_failed
    if is_partial and workspace.has_catalog() and not workspace.serving().has_stores_of(workspace.settings):
        raise UsageError("--only and --retry-failed cannot change the stores. Run a whole ingest first.")
    if request.rebuild and workspace.settings.rebuild.queries_path:
        # Fail now, not after hours of work.
        queries.read_labelled_queries(workspace.settings.rebuild.queries_path)
    formats_with(chosen_plugins(workspace.choices, workspace.settings.plugins))  # and before anything is made
    Listing(workspace.settings)  # which refuses a format that there is not
    generation = lifecycle.target_generation(workspace, rebuild=request.rebuild)
    if generation.state == "building" and (request.watch or request.subscription):
        raise UsageError("The stores changed. Run one plain ingest with them before you follow changes.")
    run = lifecycle.new_run(workspace, generation, mode, request.force)
    lifecycle.write_run_config(workspace, run, asdict(request))
    # Settings for single documents are not remembered, but a plug-in always is.
    spec = replace(generation.settings, plugins=run.settings.plugins) if request.only else run.settings.spec
    generations.save_settings(workspace.catalog, generation.id, spec)
    if request.exclude or request.clear_excludes:
        listing_rules.change_exclusions(workspace.catalog, *request.exclusion_changes())
    return run


def running(workspace: Workspace, run: Run, request: Request) -> AbstractContextManager[Runtime]:
    return lifecycle.running(workspace, run, asdict(request), history.of_request(workspace, request))


def conclude(
    runtime: Runtime,
    request: Request,
    started_at: float,
    *,
    complete: bool = True,
    beam_arguments: Sequence[str] = (),
) -> Report:
    """Prune, promote and report. It needs only the catalog, so it may come long after a detached job."""
    run, workspace = runtime.run, runtime.workspace
    runtime.counters.save()
    # A stream or a watch removes documents as they go, and lists no whole source to compare with.
    listed_all = complete and not (
        request.only or request.retry_failed or request.subscription or request.watch
    )
    gone, refusal = _prune(runtime, request) if listed_all else (0, None)
    try_to_update_rows(workspace, run.generation, _named(request))
    lifecycle.wind_down(runtime)
    report = gather(workspace.catalog, run, started_at)
    report.documents.gone = gone
    if request.folders and request.lists_sources and not request.subscription:
        write_passed_over(workspace, run.id)
        report.excluded = _patterns_in_force(workspace, request) | report.excluded
    if request.retry_failed:  # whoever asked for another try is waiting to hear how it went
        report.failures = [replace(failure, known=False) for failure in report.failures]
    if not complete:
        report.errors.append("The job was abandoned. The same `docbeam ingest` command resumes it.")
    if refusal:
        report.errors.append(f"Nothing was pruned: {refusal}.")
    if run.generation.state == "building":
        _promote(workspace, run, report, beam_arguments, switch=not request.no_promote)
    elif not request.only:
        report.warnings += _alias_warnings(promotion.point_aliases(workspace))
    report.seconds = round(time.time() - started_at, 2)
    workspace.write_json(FINAL_REPORT, report)
    runs.mark_reported(workspace.catalog, run.id, run.generation.id)
    add_to_summary(workspace.catalog, run.id, history.of_report(report))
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
    stored, request = record.config["run"], convert(record.config["scope"], Request)
    # It indexes nothing more, so of its plug-ins only the rewrite's fingerprint is needed, for the report.
    rewrite = {"rewrite": Plugin("", record.config["rewrite"])} if record.config.get("rewrite") else {}
    run = replace(convert(stored | {"plugins": {}}, Run), plugins=rewrite)
    done = record.state == "detached" and GRAPH_DONE in runs.counters(workspace.catalog, run.id)
    if not (done or abandon):
        raise DocbeamError(
            f"The job of run {run.id} has not ended. "
            "If it failed, was cancelled or was a stream, add --abandon."
        )
    if "rewrite" not in record.config:  # 0.1.0 began it
        sources.record_from_jobs(workspace.catalog, run.generation.id, run.id)
    if done and run.generation.state == "building":
        chosen_plugins(workspace.choices, run.settings.plugins)  # the promotion will need them
    report = conclude(
        Runtime(run, workspace), request, record.started_at, complete=done or bool(request.subscription)
    )
    runs.end(workspace.catalog, run.id, "finished" if done else "stopped")
    return report


def remove(workspace: Workspace, names: Sequence[str]) -> list[Outcome]:
    """Take documents out of the index that is being served."""
    refs = [find_job(workspace, name).ref for name in names]
    run, ids = lifecycle.run_on(workspace, workspace.serving()), [ref.document_id for ref in refs]
    with lifecycle.running(
        workspace, run, {"remove": ids}, {"command": "remove", **history.named_documents(ids)}
    ) as runtime:
        outcomes = runtime.committer.remove(refs)
        lifecycle.wind_down(runtime)
    for ref in refs:
        upload_files.delete_unused(workspace, ref.document_id)
    return outcomes


def _patterns_in_force(workspace: Workspace, request: Request) -> dict[str, int]:
    """Each with a count of 0, so that one which matches nothing shows in the report."""
    by_folder = listing_rules.load_exclusions(workspace.catalog)
    return {pattern: 0 for source in request.folders for pattern in by_folder.get(folder_of(source), ())}


def _named(request: Request) -> list[str] | None:
    """Return the ids to which a run on single documents keeps, so that it never waits for a migration."""
    return [*request.only, *(ref.document_id for ref in request.documents)] or None


def _prune(runtime: Runtime, request: Request) -> tuple[int, str | None]:
    """Return how many documents are gone yet stay in the index, and why, if pruning was asked for."""
    run, catalog, listing = runtime.run, runtime.workspace.catalog, runtime.listing
    # A rebuild must also know what the old generation serves, or promotion would carry it over.
    found = {
        job.document_id: job
        for generation in dict.fromkeys([run.generation.id, runtime.workspace.serving().id])
        for job in prune.find_gone(catalog, generation, listing, request.sources, run.id)
    }
    gone = list(found.values())
    refusal = request.prune and prune.objection(
        gone, listing, request.sources, runs.counters(catalog, run.id), request.confirmed
    )
    removing = request.prune and not refusal
    # The record of a file that never was indexed goes with the file.
    leaving = [job for job in gone if removing or not job.served_token]
    outcomes = runtime.committer.remove([job.ref for job in leaving])
    if run.generation.state == "building":
        runs.record(catalog, run.id, [each for each in outcomes if found[each.document_id].served_token])
    return 0 if removing else sum(1 for job in gone if job.served_token), refusal or None


def _promote(
    workspace: Workspace, run: Run, report: Report, beam_arguments: Sequence[str], *, switch: bool
) -> None:
    report.promoted = False
    if report.errors:
        return
    try:
        result = promotion.promote(workspace, run.generation.id, beam_arguments=beam_arguments, switch=switch)
    except promotion.NotPromoted as refusal:
        report.errors.append(str(refusal))
        return
    report.promoted, report.waiting = switch, None if switch else run.generation.id
    report.embedded += result.embedded
    report.warnings += _alias_warnings(result.warnings)


def _alias_warnings(messages: list[str]) -> list[ReportWarning]:
    return [ReportWarning("ALIAS_NOT_MOVED", message) for message in messages]
