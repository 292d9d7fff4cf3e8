"""`docbeam ingest`, `finish` and `remove`."""

import logging
from argparse import BooleanOptionalAction
from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from docbeam.pipeline import logs
from docbeam.pipeline.cli.common import (
    Commands,
    Options,
    choices,
    open_workspace,
    plural,
    say,
    show,
    show_json,
    tally,
)
from docbeam.pipeline.cli.dry_run import dry_run
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.settings import Stage, StoreName

if TYPE_CHECKING:
    from docbeam.backends.catalog.runs import Failure
    from docbeam.pipeline.run.report import Report, ReportWarning

_LINES_A_KIND = 10


def register(commands: Commands) -> None:
    parser = commands.add("ingest", "index documents, doing only what changed", _ingest)
    parser.epilog = "Apache Beam's own options, such as --runner, pass through."
    add = parser.add_argument
    add("sources", nargs="*", metavar="SOURCE", help="a file, folder or glob, local or gs://")
    add(
        "--manifest",
        action="append",
        default=[],
        metavar="FILE",
        help="a JSON Lines or CSV list of documents",
    )
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="GLOB",
        help="leave out what matches, relative to the source; the source remembers it",
    )
    add("--clear-excludes", action="store_true", help="forget the patterns that these sources remember")
    add("--only", action="append", default=[], metavar="ID", help="touch this document alone")
    add("--retry-failed", action="store_true", help="touch only the documents that have failed")
    add(
        "--code",
        action="append",
        default=[],
        type=str.upper,
        choices=[code.value for code in ErrorCode],
        metavar="CODE",
        help="retry only the failures with this code",
    )
    add("--prune", action="store_true", help="remove documents that are gone from these sources")
    add("--yes", dest="confirmed", action="store_true", help="confirm that --prune may remove a large share")
    add("--dry-run", action="store_true", help="print the plan and an estimate, and write nothing")
    add(
        "--estimate", action=BooleanOptionalAction, help="of a dry run (default: yes, unless --json is given)"
    )
    add("--rebuild", action="store_true", help="fill a new generation, check it, then switch to it")
    add("--no-promote", action="store_true", help="leave the rebuilt generation waiting, checked")
    add("--force", choices=get_args(Stage), help="redo this stage and those after it")
    add("--watch", action="store_true", help="keep following the sources until Ctrl-C")
    add("--subscription", metavar="NAME", help="follow projects/P/subscriptions/S on Pub/Sub")
    add("--detach", action="store_true", help="return once a cluster has the job")
    add("--knowledge", action=BooleanOptionalAction, help="build a knowledge graph of each document")
    add("--ocr", action=BooleanOptionalAction, help="read PDF pages that have no text, with Tesseract")
    add("--workers", type=int, metavar="N", help="how many cores to use (default: all)")
    add("--catalog", choices=["sqlite", "postgresql"])
    add("--store", action="append", choices=get_args(StoreName), help="repeat it to write to several")

    parser = commands.add("finish", "end a detached run: prune, promote and report", _finish)
    parser.add_argument("run_id", nargs="?", metavar="RUN", help="default: the latest")
    parser.add_argument(
        "--abandon", action="store_true", help="its job failed, was cancelled or was a stream"
    )

    parser = commands.add("remove", "take documents out of the index", _remove)
    parser.add_argument("ids", nargs="+", metavar="ID", help="a document's id, or its source")

    parser = commands.add("move", "record that documents now lie in another folder or bucket", _move)
    parser.add_argument("old", metavar="OLD", help="where they were; it may be gone")
    parser.add_argument("new", metavar="NEW", help="where they are; no file is moved")


def _ingest(options: Options) -> int:
    from docbeam.pipeline import launch
    from docbeam.pipeline.run.report import Report
    from docbeam.pipeline.run.request import Request

    flags = ("only", "prune", "confirmed", "rebuild", "force", "watch", "subscription", "detach")
    more = ("exclude", "clear_excludes", "no_promote", "retry_failed")
    given = {flag: getattr(options, flag) for flag in (*flags, *more)}
    request = Request(**given, codes=[ErrorCode(code) for code in options.code])
    switches = {"parse.ocr": options.ocr, "knowledge.enabled": options.knowledge}
    chosen = choices(
        options, workers=options.workers, catalog=options.catalog, stores=options.store, **switches
    )
    call = launch.Call(
        options.sources, options.manifest, options.output, chosen, request, options.beam_arguments
    )
    if options.dry_run or options.estimate:
        with call.open() as (workspace, request):
            return dry_run(workspace, request, options)
    result = launch.launch(call, progress=True)
    if isinstance(result, Report):
        return print_report(result, options.output, options.json)
    if options.json:
        show_json(result)
    elif result is None:
        show("The job was built. Nothing was submitted or contacted.")
    else:
        show(f"Run {result.run_id} is submitted. `docbeam status` follows it, and `docbeam finish` ends it.")
    return 0


def _finish(options: Options) -> int:
    from docbeam.pipeline.ingest import finish

    with open_workspace(options) as workspace:
        report = finish(workspace, options.run_id, abandon=options.abandon)
    return print_report(report, options.output, options.json)


def print_report(report: "Report", output: str, as_json: bool) -> int:
    if as_json:
        show_json(report)
    else:
        show("\n".join(_summary(report, output)))
    for error in report.errors:
        say(f"docbeam: {error}", logging.ERROR, run_id=report.run_id)
    if logs.is_json():
        _log_events(report)
    return report.exit_status


def _log_events(report: "Report") -> None:
    from docbeam.pipeline.run.history import of_report

    for name, level, entries in (
        ("document_failed", logging.ERROR, [each for each in report.failures if not each.known]),
        ("warning", logging.WARNING, report.warnings),
    ):
        for each in entries:
            about = {"code": each.code, "document_id": each.document_id, "source": each.source}
            logs.event(name, each.message, level, run_id=report.run_id, **about)
    ended = {"run_id": report.run_id, "seconds": report.seconds, **of_report(report)}
    logs.event("run_finished", _summary(report, "")[0], logging.INFO, **ended)


def _summary(report: "Report", output: str) -> list[str]:
    counts = report.documents
    lines = [
        f"{counts.indexed:,} indexed, {counts.unchanged:,} unchanged, {counts.removed:,} removed, "
        f"{counts.failed:,} failed; {plural(report.chunks, 'chunk')} written and "
        f"{plural(report.embedded, 'text')} embedded in {report.seconds:,.1f} s."
    ]
    known = [each.code for each in report.failures if each.known]
    lines += _listed([each for each in report.failures if not each.known])
    if known:
        lines.append(f"  {len(known):,} failed before too, and `docbeam status` lists them: {tally(known)}")
    if len(known) < len(report.failures):
        lines.append("  `docbeam status` groups the failures by code, each with the command that mends it.")
    lines += _listed(report.warnings)
    if report.usage:
        used = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in report.usage.items())
        lines.append(f"Models and services: {used}.")
    lines += _not_taken(report, output)
    if counts.metadata_changed:
        lines.append(f"The metadata of {plural(counts.metadata_changed, 'document')} changed.")
    if counts.gone:
        gone = f"{plural(counts.gone, 'document')} {'excluded or ' * bool(report.excluded)}gone"
        lines.append(f"{gone} from these sources; --prune removes them from the index.")
    if report.promoted:
        lines.append(f"{report.index} now serves. `docbeam index rollback` goes back.")
    if report.waiting:
        lines.append(
            f"Generation {report.waiting} passed its checks and waits. Try it with `docbeam search "
            f"--generation {report.waiting}` or `docbeam index compare`. "
            "`docbeam index promote` switches to it."
        )
    return [*lines, f"Report: {output}/FINAL_REPORT.json"]


def _not_taken(report: "Report", output: str) -> list[str]:
    from docbeam.pipeline.run.passed_over import PASSED_OVER_FILE
    from docbeam.transforms.parse.formats import Formats

    lines, kinds = [], report.passed_over
    if kinds:
        others = plural(sum(kinds.values()), "other file")
        lines.append(f"Passed over {others}: {tally(kinds)}. {output}/{PASSED_OVER_FILE} names them.")
    if readable := {kind: kinds[kind] for kind in Formats().by_suffix if kind in kinds}:
        lines.append(
            f"This index keeps to some formats, though docbeam can read {tally(readable)}. To take them in, "
            "add --set listing.formats=all, or list the formats that you want."
        )
    if report.excluded:
        matched = (f"{pattern} ({plural(count, 'file')})" for pattern, count in report.excluded.items())
        lines.append(f"Excluded: {', '.join(matched)}.")
    return lines


def _listed(entries: "Sequence[Failure | ReportWarning]") -> list[str]:
    shown, rest = entries[:_LINES_A_KIND], entries[_LINES_A_KIND:]
    lines = [f"  {each.code} {each.source + ': ' if each.source else ''}{each.message}" for each in shown]
    return lines + [f"  and {len(rest):,} more: {tally(each.code for each in rest)}"] * bool(rest)


def _remove(options: Options) -> int:
    from docbeam.pipeline.ingest import remove

    with open_workspace(options) as workspace:
        removed = [outcome.document_id for outcome in remove(workspace, options.ids)]
    if options.json:
        show_json({"removed": removed})
    else:
        show("\n".join(f"Removed {document_id}." for document_id in removed))
    return 0


def _move(options: Options) -> int:
    from docbeam.pipeline.stored.move import move

    with open_workspace(options) as workspace:
        moved = move(workspace, options.old, options.new)
    if options.json:
        show_json(moved)
    else:
        show(f"{plural(moved.documents, 'document')} moved to {options.new}. Ingest from there from now on.")
    if missing := moved.looked_for - moved.found:
        say(
            f"docbeam: {missing:,} of the {moved.looked_for:,} files that were looked for are not there. "
            "Copy them before you prune; if the path is wrong, move on from it to the right one.",
            logging.WARNING,
        )
    if moved.duplicates:
        say(
            f"docbeam: {plural(moved.duplicates, 'file')} had been indexed there a second time. "
            "The next ingest with --prune removes the newer documents.",
            logging.WARNING,
        )
    return 0
