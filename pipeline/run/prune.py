"""Documents that are gone from the sources of a run, and the guards on removing them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from docbeam.backends.catalog import surveys
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.files import files_at
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.transforms.identity import document_id
from docbeam.transforms.sources.listing import LISTED, UNLISTED_FOLDERS, covers

_FEW = 2


def find_gone(
    catalog: Catalog,
    generation: int,
    sources: Sequence[Source],
    root: str | None,
    run_id: str | None,
    was_listed: Callable[[str], bool] = lambda _: False,
) -> list[Job]:
    """What counts as listed comes from the run's books or, in a dry run, from `was_listed`."""
    gone = {
        job.document_id: job
        for source in sources
        if source.kind != "file"
        for job in _unlisted(catalog, generation, source, run_id)
        if not was_listed(job.document_id) and (source.kind == "manifest" or _has_left(source, job, root))
    }
    return list(gone.values())


def objection(
    gone: Sequence[Job],
    sources: Sequence[Source],
    counts: Mapping[str, float],
    confirmed: bool,
    *,
    watched: bool = False,
) -> str | None:
    """Why these documents should not be removed. An unmounted disk looks just like a deletion.

    `watched` says that they were seen to go, so the last few files of a folder may leave it empty.
    """
    served = sum(1 for job in gone if job.served_token)
    if not served:
        return None
    if counts.get(UNLISTED_FOLDERS):
        return "a folder could not be listed"
    listed = [int(counts.get(f"{LISTED}{source}", 0)) for source in sources]
    for source, count in zip(sources, listed, strict=True):
        if not count and not (watched and served <= _FEW) and any(_belongs(source, job.ref) for job in gone):
            return f"{source} lists no document at all. If that is right, use `docbeam remove`"
    before = served + sum(listed)
    if not confirmed and (served > max(_FEW, before / 2) or served > max(100, before / 10)):
        return f"that would remove {served:,} of {before:,} documents. If that is right, add --yes"
    return None


def _unlisted(catalog: Catalog, generation: int, source: Source, run_id: str | None) -> Iterator[Job]:
    manifest, after = source.kind == "manifest", ""
    prefix = source.location if manifest else f"{source.location}/"
    while page := surveys.unlisted(catalog, generation, run_id, prefix, manifest, after):
        yield from page
        after = page[-1].document_id


def _belongs(source: Source, ref: DocumentRef) -> bool:
    return ref.manifest == source.location if source.kind == "manifest" else covers(source, ref.source)


def _has_left(source: Source, job: Job, root: str | None) -> bool:
    """Not being listed is not enough: another run may have added the file since."""
    ref = job.ref
    files = files_at(ref.source)
    if not covers(source, ref.source):
        # A folder that could not be listed once, and now can.
        return not job.served_token and job.state == "failed" and files.is_folder(ref.source)
    if not ref.given_id and ref.document_id != document_id(ref.source, root):
        return True  # the root changed, and the file is now indexed under another id
    try:
        return files.stat(ref.source) is None
    except (OSError, Unavailable):
        return False
