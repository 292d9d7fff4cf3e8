"""What an ingest would do. It writes nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from docbeam.backends.catalog import generations, jobs
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.files import is_remote
from docbeam.backends.models.embedding import identify
from docbeam.backends.workspace import Workspace, require_same_model
from docbeam.pipeline.run import prune, session
from docbeam.pipeline.run.request import Request
from docbeam.schemas.errors import DocbeamError, DocumentError
from docbeam.schemas.jobs import DocumentRef, Run
from docbeam.transforms.sources import plan
from docbeam.transforms.sources.source_file import SourceFile


def plan_dry_run(workspace: Workspace, request: Request) -> Iterator[tuple[str, DocumentRef]]:
    """Each document with its verdict: one of `plan.Verdict`, or rebuild, remove or gone."""
    request.validate(workspace)
    counts: Counter[str] = Counter()
    refs = request.refs(workspace, counts)
    serving = generations.serving(workspace.catalog) if workspace.has_catalog() else None
    if serving is None:
        yield from (("new", ref) for ref in refs)
        return
    rebuild = request.rebuild or not serving.has_stores_of(workspace.settings)
    if not request.rebuild:
        require_same_model(serving, identify(workspace.settings.embed))
    run = session.new_run(workspace, serving, force=request.force, retry_failures=bool(request.only))
    listed: set[str] = set()
    for batch in in_pages(refs):
        known = jobs.load(workspace.catalog, serving.id, [ref.document_id for ref in batch])
        for ref in plan.with_stamps(batch):
            if ref.document_id not in listed:
                listed.add(ref.document_id)
                yield "rebuild" if rebuild else _verdict(run, ref, known.get(ref.document_id)), ref
    if request.only:
        return
    root = workspace.settings.root
    gone = prune.find_gone(workspace.catalog, serving.id, request.sources, root, None, listed.__contains__)
    refusal = request.prune and prune.objection(gone, request.sources, counts, request.confirmed)
    yield from (
        ("remove" if request.prune and not refusal else "gone", job.ref) for job in gone if job.served_token
    )
    if refusal:
        raise DocbeamError(f"Nothing would be pruned: {refusal}.")


def _verdict(run: Run, ref: DocumentRef, job: jobs.Job | None) -> str:
    verdict = plan.judge(run, ref, job)
    if job and verdict == "changed" and not is_remote(ref.source):
        with suppress(DocumentError), SourceFile(ref, run.settings.limits) as file:
            file.look()
            if file.content_hash() == job.content_hash:  # only touched, or moved along with the root
                return plan.judge(run, ref, replace(job, stamp=ref.stamp, ref=ref))
    return verdict
