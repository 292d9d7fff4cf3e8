"""What one call of `ingest` asks for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from docbeam.backends.catalog import jobs, surveys
from docbeam.backends.catalog.database import read_pages
from docbeam.backends.files import files_at, is_remote, locate
from docbeam.backends.files.uploaded import relocated
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import ErrorCode, UsageError
from docbeam.schemas.index import Generation
from docbeam.schemas.jobs import ROW, DocumentRef, Source
from docbeam.schemas.settings import Stage
from docbeam.schemas.text import canonical
from docbeam.transforms.sources.exclusions import folder_of, relative_pattern
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.source_file import may_exist
from docbeam.transforms.sources.spellings import as_on_disk


class Request(Struct, frozen=True):
    sources: list[Source] = []
    only: list[str] = []
    prune: bool = False
    confirmed: bool = False  # a mass deletion
    rebuild: bool = False
    force: Stage | None = None
    watch: bool = False
    subscription: str | None = None
    detach: bool = False
    documents: list[DocumentRef] = []  # ready-made, as uploads are; nothing else is then touched
    exclude: list[str] = []  # patterns to add to those that each folder or glob remembers
    clear_excludes: bool = False  # and whether to forget those first
    no_promote: bool = False
    retry_failed: bool = False
    codes: list[ErrorCode] = []  # to retry; none for all

    @property
    def lists_sources(self) -> bool:
        """Whether it takes all that its sources hold, and not only some documents."""
        return bool(self.sources) and not (self.only or self.retry_failed)

    @property
    def folders(self) -> list[Source]:
        """The sources that are listed."""
        return [source for source in self.sources if source.kind in ("folder", "glob")]

    def exclusion_changes(self) -> tuple[list[str], dict[str, list[str]]]:
        """Return the folders whose patterns are forgotten, and the patterns that each folder gains."""
        added = {
            folder_of(source): [relative_pattern(pattern, source) for pattern in self.exclude]
            for source in self.folders
        }
        return list(added) if self.clear_excludes else [], added

    def validate(self, workspace: Workspace) -> None:
        if self.documents:
            return
        if (self.exclude or self.clear_excludes) and (
            self.only or not self.sources or self._has_only_manifests
        ):
            raise UsageError(
                "--exclude and --clear-excludes need a folder or a glob, and do not go with --only."
            )
        self.exclusion_changes()
        self._validate_flags()
        if self.only and (self.prune or self.rebuild):
            raise UsageError(
                "--only touches single documents, so it goes with neither --prune nor --rebuild."
            )
        if self.watch or self.subscription:
            self._validate_endless()
        elif not (self.sources or self.only or self.rebuild or self.retry_failed):
            raise UsageError("Name what to ingest: files, folders, patterns, --manifest FILE or --only ID.")
        elif not self.sources:
            workspace.serving()  # the documents must then come from the index

    @property
    def _has_only_manifests(self) -> bool:
        return all(source.kind == "manifest" for source in self.sources)

    def _validate_flags(self) -> None:
        if self.no_promote and not self.rebuild:
            raise UsageError("--no-promote goes with --rebuild.")
        if self.codes and not self.retry_failed:
            raise UsageError("--code goes with --retry-failed.")
        if self.retry_failed and (self.only or self.prune or self.rebuild or self.watch or self.subscription):
            raise UsageError(
                "--retry-failed goes with none of --only, --prune, --rebuild, --watch and --subscription."
            )

    def _validate_endless(self) -> None:
        if self.only or self.rebuild or self.force or (self.watch and self.subscription):
            raise UsageError(
                "--watch and --subscription go neither together, nor with --only, --rebuild or --force."
            )
        if any(source.kind == "manifest" for source in self.sources) or not (
            self.sources or self.subscription
        ):
            raise UsageError(
                "--watch and --subscription follow folders, prefixes, files or globs, and no manifest."
            )

    def refs(self, workspace: Workspace, listing: Listing, counts: Counter[str]) -> Iterator[DocumentRef]:
        """Give the documents to work on. With no source, a rebuild takes those that the index knows."""
        listed = (ref for source in self.sources for ref in listing.documents(source, counts))
        if self.documents:
            yield from self.documents
        elif self.only:
            yield from _chosen(workspace, self.only, listed)
        elif self.retry_failed:
            yield from self._failed(workspace, listing)
        elif self.sources:
            yield from listed
        else:
            yield from _still_there(workspace)

    def rows(self, listing: Listing) -> Iterator[DocumentRef]:
        """Read the manifests' rows again, for their text, which the catalog does not keep."""
        for source in self.sources:
            if source.kind == "manifest":
                yield from (ref for ref in listing.documents(source, Counter()) if ref.is_row)

    def _failed(self, workspace: Workspace, listing: Listing) -> Iterator[DocumentRef]:
        """Give the failed documents that are still there. With sources, only theirs."""
        rows = set()
        for job in surveys.in_state(workspace.catalog, workspace.serving().id, "failed"):
            if self.codes and job.error_code not in self.codes:
                continue
            ref = relocated(job.ref, workspace.output)
            if ref.is_row:
                rows.add(ref.document_id)
            elif self._is_in_scope(listing, ref) and may_exist(ref.source):
                yield replace(ref, retry=True)
        if rows:
            yield from (replace(ref, retry=True) for ref in self.rows(listing) if ref.document_id in rows)

    def _is_in_scope(self, listing: Listing, ref: DocumentRef) -> bool:
        if self.sources:
            return any(listing.gives(source, ref) for source in self.sources)
        top = "/".join(ref.source.split("/")[:3]) if is_remote(ref.source) else "/"
        return bool(ref.manifest) or not listing.excludes(Source("folder", top), ref.source)


def again(workspace: Workspace, job: jobs.Job) -> DocumentRef:
    """Return the reference that indexes a known document again. A row's text comes from its stored parse."""
    if job.ref.is_row and not job.served_token:
        raise UsageError(
            f"The catalog has no text of the row {job.document_id}. Ingest it from where it came."
        )
    return replace(job.ref, retry=True, copy_from=workspace.serving().id if job.ref.is_row else None)


def find_job(workspace: Workspace, name: str, within: Generation | None = None) -> jobs.Job:
    """Find a document by its id or by its source, in the serving generation unless another is given."""
    generation, wanted = (within or workspace.serving()).id, canonical(name)
    job = jobs.load(workspace.catalog, generation, [wanted]).get(wanted)
    if job is None or job.state == "removed":
        location = wanted if wanted.startswith(ROW) else locate(name)
        spellings = dict.fromkeys([location, as_on_disk(location)])
        found = (each for path in spellings for each in surveys.of_file(workspace.catalog, generation, path))
        job = next(found, job)
    if job is None:
        raise UsageError(f"The index has no document {wanted}. `docbeam status --documents` lists their ids.")
    return job


def _chosen(
    workspace: Workspace, names: Sequence[str], listed: Iterator[DocumentRef]
) -> Iterator[DocumentRef]:
    wanted = {canonical(name) for name in names}
    found = {ref.document_id: ref for ref in listed if ref.document_id in wanted}
    for name in names:
        ref = found.get(canonical(name))
        yield replace(ref, retry=True) if ref else again(workspace, find_job(workspace, name))


def _still_there(workspace: Workspace) -> Iterator[DocumentRef]:
    """Promotion carries the others over from the catalog."""
    for job in read_pages(partial(jobs.page, workspace.catalog, workspace.serving().id)):
        if job.state != "removed" and not job.ref.is_row:
            ref = relocated(job.ref, workspace.output)
            if files_at(ref.source).stat(ref.source):
                yield ref
