"""What an ingest would do. It writes nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from docbeam.backends.catalog import generations, jobs
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.files import is_remote
from docbeam.backends.models.embedding import identify
from docbeam.backends.workspace import Workspace, require_same_model
from docbeam.pipeline.run import lifecycle, prune
from docbeam.pipeline.run.request import Request
from docbeam.schemas.errors import DocbeamError, DocumentError
from docbeam.schemas.index import Generation, ModelIdentity
from docbeam.schemas.jobs import DocumentRef, Run
from docbeam.schemas.settings import OPENAI_DIMENSIONS
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.plan import judge
from docbeam.transforms.sources.records import DryRunRecords
from docbeam.transforms.sources.resolve import Resolved, resolve, with_source_version
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.steps import Steps

if TYPE_CHECKING:
    from docbeam.pipeline.estimate import Estimate
    from docbeam.pipeline.estimate.population import Population

NEEDS_WORK = ("new", "changed", "retry", "settings", "rebuild")

_USUAL_DIMENSION = 1024


def plan_dry_run(
    workspace: Workspace, request: Request, counts: Counter[str] | None = None
) -> Iterator[tuple[str, DocumentRef]]:
    """Give each document with its verdict: one of `plan.Verdict`, or metadata, rebuild, remove or gone.

    `counts` gets those of the listing.
    """
    request.validate(workspace)
    counts = Counter() if counts is None else counts
    catalog = workspace.catalog if workspace.has_catalog() else None
    listing = Listing(
        workspace.settings, workspace.output, DryRunRecords(catalog, *request.exclusion_changes())
    )
    refs = request.refs(workspace, listing, counts)
    serving = generations.serving(catalog) if catalog else None
    if serving is None:
        yield from (("new", with_source_version(ref, workspace.output)) for ref in refs)
        return
    rebuild = request.rebuild or not serving.has_stores_of(workspace.settings)
    if not request.rebuild:
        require_same_model(serving, _model(workspace))
    run = lifecycle.new_run(workspace, serving, force=request.force)
    steps, listed = Steps(run.settings, run.plugins), set[str]()
    for batch in in_pages(refs):
        resolved = resolve(workspace.catalog, batch, listing.root, workspace.output)
        known = jobs.load(workspace.catalog, serving.id, [each.ref.document_id for each in resolved])
        for each in resolved:
            if (name := each.ref.document_id) not in listed:
                listed.add(name)
                yield "rebuild" if rebuild else _verdict(run, steps, each, known.get(name)), each.ref
    if request.only or request.retry_failed:
        return
    gone = prune.find_gone(workspace.catalog, serving.id, listing, request.sources, None, listed.__contains__)
    refusal = request.prune and prune.objection(gone, listing, request.sources, counts, request.confirmed)
    yield from (
        ("remove" if request.prune and not refusal else "gone", job.ref) for job in gone if job.served_token
    )
    if refusal:
        raise DocbeamError(f"Nothing would be pruned: {refusal}.")


def estimate_run(workspace: Workspace, request: Request, population: "Population") -> "Estimate":
    from docbeam.pipeline.estimate import estimate

    serving = workspace.opened_on
    target = Generation(
        0, "", "building", _model(workspace), serving.settings if serving else workspace.settings, 0
    )
    run = lifecycle.new_run(workspace, target, force=request.force)
    return estimate(population, run, workspace.catalog if serving else None)


def _model(workspace: Workspace) -> ModelIdentity:
    """Identify the model without asking an endpoint for its vectors' length, which may cost money."""
    embed, serving = workspace.settings.embed, workspace.opened_on
    if embed.is_remote and not embed.dimensions and embed.model not in OPENAI_DIMENSIONS:
        known = serving.model.dimension if serving and serving.model.name == embed.model else _USUAL_DIMENSION
        embed = replace(embed, dimensions=known)
    return identify(embed)


def _verdict(run: Run, steps: Steps, resolved: Resolved, job: jobs.Job | None) -> str:
    ref = resolved.ref
    verdict = judge(run, steps, ref, job)
    if job and verdict == "changed" and not is_remote(ref.source):
        with suppress(DocumentError), SourceFile(ref, run.settings.limits) as file:
            file.look()
            if file.content_hash() == job.content_hash:  # only touched, or moved along with the root
                verdict = judge(run, steps, ref, replace(job, stamp=ref.stamp, ref=ref))
    return "metadata" if resolved.changes_metadata and verdict in ("unchanged", "failed") else verdict
