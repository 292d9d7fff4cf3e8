"""Documents that are gone from the sources of a run, and the guards on removing them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from docbeam.backends.catalog import surveys
from docbeam.backends.catalog.database import Catalog, read_pages
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.files import files_at
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.jobs import Source
from docbeam.transforms.sources.listing import LISTED, UNLISTED_FOLDERS, Listing
from docbeam.transforms.sources.resolve import resolve

_FEW = 2


def find_gone(
    catalog: Catalog,
    generation: int,
    listing: Listing,
    sources: Sequence[Source],
    run_id: str | None,
    was_listed: Callable[[str], bool] = lambda _: False,
) -> list[Job]:
    """What counts as listed comes from the run's records or, in a dry run, from `was_listed`."""
    gone = {
        job.document_id: job
        for source in sources
        if source.kind != "file"
        for job in read_pages(partial(surveys.unlisted, catalog, generation, run_id, source))
        if not was_listed(job.document_id)
        and (source.kind == "manifest" or _has_left(catalog, listing, source, job))
    }
    return list(gone.values())


def objection(
    gone: Sequence[Job],
    listing: Listing,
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
        if (
            not count
            and not (watched and served <= _FEW)
            and any(listing.gives(source, job.ref) for job in gone)
        ):
            return f"{source} lists no document at all. If that is right, use `docbeam remove`"
    before = served + sum(listed)
    if not confirmed and (served > max(_FEW, before / 2) or served > max(100, before / 10)):
        return f"that would remove {served:,} of {before:,} documents. If that is right, add --yes"
    return None


def _has_left(catalog: Catalog, listing: Listing, source: Source, job: Job) -> bool:
    """Not being listed is not enough: another run may have added the file since."""
    ref = job.ref
    files = files_at(ref.source)
    if listing.is_output(source, ref.source):
        return not ref.given_id  # one of the output's own files, which a link once made part of the source
    if listing.excludes(source, ref.source):
        return not (ref.manifest and files.stat(ref.source))  # a manifest's line asks for it by name
    if not listing.covers(source, ref.source):
        # A folder that could not be listed once and now can, or a tool's file that was never indexed.
        never_served = not job.served_token and job.state == "failed"
        return never_served and (files.is_folder(ref.source) or listing.skips(source, ref.source))
    try:
        if files.stat(ref.source) is None:
            return True
    except (OSError, Unavailable):
        return False
    # The file is indexed under another id if it has an older document too, or if the root has changed.
    return (
        not ref.given_id
        and resolve(catalog, [listing.ref(ref.source)], listing.root, "")[0].ref.document_id
        != ref.document_id
    )
