"""Copies the files that belong to documents: stage files, pictures and uploads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from docbeam.backends import artifacts
from docbeam.backends.catalog.transfer import Record
from docbeam.backends.files import FileInfo, is_remote
from docbeam.backends.files.uploaded import UPLOADS, upload_id
from docbeam.backends.workspace import Workspace
from docbeam.transforms.pools import io_map


class FileCopier:
    def __init__(self, origin: Workspace, target: Workspace, generation: int) -> None:
        self._origin, self._target, self._generation = origin, target, generation
        self._stages = artifacts.folders_in_use(origin) if target.settings.artifacts == "all" else []
        self._remote = is_remote(origin.output) or is_remote(target.output)

    def relocate(self, source: str) -> str:
        """Return an upload's place in the copy, and any other source as it is."""
        name = _upload_name(source)
        return f"{self._target.output}/{name}" if name and self._is_own(name, source) else source

    def copy_documents(self, batch: Iterable[Record], asset_folders: Iterable[str]) -> None:
        io_map(self._copy_document, batch, remote=self._remote)
        io_map(
            self._copy, (name for folder in asset_folders for name in self._walk(folder)), remote=self._remote
        )

    def copy_upload(self, source: str) -> None:
        if (name := _upload_name(source)) and not self._target.files.stat(f"{self._target.output}/{name}"):
            self._copy(name)

    def _is_own(self, name: str, source: str) -> bool:
        """A source may also be an upload to another output, or to this one before it was moved."""
        here = f"{self._origin.output}/{name}"
        return source == here or bool(self._origin.files.stat(here))

    def _copy_document(self, record: Record) -> None:
        if (job := record.job) is None:
            return
        is_upload = job.ref.source.startswith(f"{self._target.output}/{UPLOADS}/")
        if is_upload:
            self.copy_upload(job.ref.source)
        versions = {(self._generation, job.token), (self._generation, job.served_token)}
        for name in artifacts.files_of(self._origin, job.document_id, self._stages):
            if artifacts.version_of(name.rpartition("/")[2]) in versions:
                self._copy(name, job.ref.source if is_upload else None)

    def _walk(self, folder: str) -> Iterator[str]:
        for found in self._origin.files.walk(f"{self._origin.output}/{folder}"):
            if isinstance(found, FileInfo):
                yield found.location.removeprefix(f"{self._origin.output}/")

    def _copy(self, name: str, source: str | None = None) -> None:
        """An ingest may have replaced the document meanwhile. The next pass then copies its new files."""
        with (
            suppress(FileNotFoundError),
            self._origin.files.local_copy(f"{self._origin.output}/{name}") as path,
        ):
            self._target.write(
                name, artifacts.with_source(name, path.read_bytes(), source) if source else path
            )


def _upload_name(source: str) -> str | None:
    """Return an upload's path within its output."""
    job = upload_id(source)
    return job and f"{UPLOADS}/{job}/{source.rpartition('/')[2]}"
