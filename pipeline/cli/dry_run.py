"""`docbeam ingest --dry-run`: the plan, and an estimate."""

from collections import Counter
from typing import TYPE_CHECKING

from docbeam.pipeline.cli.common import Options, duration, plural, show, show_json, tally

if TYPE_CHECKING:
    from docbeam.backends.workspace import Workspace
    from docbeam.pipeline.estimate import Estimate
    from docbeam.pipeline.run.request import Request


def dry_run(workspace: "Workspace", request: "Request", options: Options) -> int:
    from docbeam.pipeline.estimate.population import Population
    from docbeam.pipeline.run.dry_run import NEEDS_WORK, estimate_run, plan_dry_run
    from docbeam.transforms.sources.listing import PASSED_OVER

    # A program that reads the JSON lines expects a document in each, unless it asks for more.
    wants_estimate = not options.json if options.estimate is None else options.estimate
    totals, counts, population = Counter[str](), Counter[str](), Population()
    for verdict, ref in plan_dry_run(workspace, request, counts):
        totals["known to fail" if verdict == "failed" else verdict] += 1
        if wants_estimate and verdict in NEEDS_WORK:
            population.add(ref)
        if options.json:
            show_json({"action": verdict, "document_id": ref.document_id, "source": ref.source})
        elif verdict not in ("unchanged", "failed"):
            show(f"{verdict:9} {ref.source}")
    if not options.json:
        others = {key.removeprefix(PASSED_OVER): counts[key] for key in counts if key.startswith(PASSED_OVER)}
        if others:
            show(f"It would pass over {plural(sum(others.values()), 'other file')}: {tally(others)}.")
        show(f"Plan: {tally(totals) or 'no documents'}. Nothing was written.")
    if population.documents:
        estimate = estimate_run(workspace, request, population)
        show_json({"estimate": estimate}) if options.json else show(
            _describe(estimate, workspace.settings.cores)
        )
    return 0


def _describe(estimate: "Estimate", cores: int) -> str:
    failing = f", of which about {estimate.failing:,} would fail" if estimate.failing else ""
    rows = {
        "documents": f"{estimate.documents:,}{failing}",
        "pages": f"{estimate.pages:,}, of PDFs and slides",
        "chunks": f"{estimate.chunks:,}",
        "to embed": f"{estimate.tokens_to_embed:,} tokens in {plural(estimate.texts_to_embed, 'text')}",
        "time": f"{duration(estimate.seconds)} on this machine, with {plural(cores, 'core')}",
        "storage": _size(estimate.storage_bytes),
    }
    lines = [f"Estimate, from a sample of {plural(estimate.sampled, 'document')}:"]
    lines += [f"  {name:10} {value}" for name, value in rows.items()]
    if estimate.not_included:
        lines.append(f"  The time and fees of these come on top: {', '.join(estimate.not_included)}.")
    return "\n".join(lines)


def _size(size: int) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:,.1f} MB"
