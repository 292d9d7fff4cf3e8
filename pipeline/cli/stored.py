"""`docbeam status`, `show` and `export`."""

from typing import Any

from docbeam.pipeline.cli.common import (
    Commands,
    Options,
    common_options,
    open_workspace,
    plural,
    show,
    show_json,
)
from docbeam.pipeline.cli.runs import live_run

_FAILURES_SHOWN = 5  # of each code


def register(commands: Commands) -> None:
    parser = commands.add("status", "say what the index holds, and what failed", _status)
    parser.add_argument("--documents", action="store_true", help="also list every document, with its id")
    parser = commands.add("show", "print one document's state, metadata and chunks", _show)
    parser.add_argument("id", metavar="ID", help="the document's id, or its source")
    parser = commands.add("export", "write the current chunks as a Parquet dataset", _export)
    parser.add_argument("--to", required=True, metavar="DIR", help="the dataset goes to DIR/chunks")


def _status(options: Options) -> int:
    from docbeam.pipeline.stored import overview

    with open_workspace(options) as workspace:
        status = overview.status(workspace, common_options(options))
        listing = overview.every_document(workspace) if options.documents else iter(())
        if options.json:
            show_json(status | {"listing": list(listing)} if options.documents else status)
            return 0
        index, counts = status["index"], status["documents"]
        show(
            f"{index['alias']} is {index['name']}, in {' and '.join(index['stores'])}, with {index['model']}."
        )
        show(
            f"{plural(counts['indexed'], 'document')} in {plural(status['chunks'], 'chunk')}; "
            f"{counts['failed']:,} failed."
        )
        if counts["not_rewritten"]:
            show(f"{plural(counts['not_rewritten'], 'document')} with text that the rewrite has not seen.")
        for run in status["runs"]:
            show(live_run(run))
        for number in status["building"] if not status["runs"] else ():
            show(
                f"Generation {number} does not serve yet. `docbeam index promote {number}` checks it and "
                "switches; `docbeam ingest --rebuild` resumes it."
            )
        for job in listing:
            show(_job_line(job))
        for group in status["failure_groups"]:
            named = [] if options.documents else status["failures"]
            show(_failure_group(group, [job for job in named if job["code"] == group["code"]]))
    return 0


def _failure_group(group: dict[str, Any], failures: list[dict[str, Any]]) -> str:
    lines = [f"\n{group['code']}: {plural(group['count'], 'document')}. {group['advice']}"]
    for job in failures[:_FAILURES_SHOWN]:
        served = " The older version is still served." * job["searchable"]
        lines.append(f"  {job['source']} ({job['document_id']})\n    {job['message']}{served}")
    if rest := failures[_FAILURES_SHOWN:]:
        lines.append(f"  and {len(rest):,} more, which --documents lists")
    return "\n".join(lines + [f"  To retry them: {group['command']}"] * bool(group["command"]))


def _show(options: Options) -> int:
    from docbeam.pipeline.stored import overview

    with open_workspace(options) as workspace:
        document = overview.show(workspace, options.id)
    if options.json:
        show_json(document)
        return 0
    show(_job_line(document))
    for key, value in (document.get("metadata", {}) | document["extra"]).items():
        if value and key not in ("toc", "origins"):
            show(f"{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}")
    for chunk in document["chunks"]:
        place = [
            f"chunk {chunk['index']}",
            chunk["page_no"] and f"page {chunk['page_no']}",
            " > ".join(chunk["section_path"]),
        ]
        show(f"\n[{', '.join(filter(None, place))}]\n{chunk['text']}")
    return 0


def _export(options: Options) -> int:
    from docbeam.pipeline.stored.export import export

    with open_workspace(options) as workspace:
        rows = export(workspace, options.to)
    folder = f"{options.to.rstrip('/')}/chunks"
    show_json({"chunks": rows, "folder": folder}) if options.json else show(
        f"Wrote {plural(rows, 'chunk')} to {folder}."
    )
    return 0


def _job_line(job: dict[str, Any]) -> str:
    line = f"{job['state']:8} {job['document_id']}  {job['source']}"
    if job["code"]:
        line += f"\n         {job['code']}: {job['message']}"
        line += " The older version is still served." * job["searchable"]
    return line
