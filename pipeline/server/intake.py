"""What the HTTP API needs from the indexing side: it accepts files, and deletes and draws documents."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from msgspec.structs import replace

from docbeam.backends.catalog import uploads
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.catalog.uploads import Upload
from docbeam.backends.files.uploaded import UPLOADS, relocated
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.run.request import again
from docbeam.pipeline.server.upload_worker import UploadWorker
from docbeam.retrieval.reader import NotFound, Replaced
from docbeam.schemas.errors import DocumentError, ErrorCode, UsageError
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.text import canonical
from docbeam.transforms import identity
from docbeam.transforms.parse.errors import check_size
from docbeam.transforms.parse.page_picture import draw_page
from docbeam.transforms.parse.sandbox import run_isolated
from docbeam.transforms.sources.encodings import charset_of, require_known
from docbeam.transforms.sources.source_file import SourceFile

_LONGEST_NAME = 200  # bytes


class Intake:
    def __init__(self, workspace: Workspace, worker: UploadWorker) -> None:
        self._workspace, self._worker = workspace, worker

    def upload(
        self,
        file: Path,
        name: str,
        content_type: str | None,
        document_id: str | None,
        metadata: dict[str, Any] | None,
    ) -> Upload:
        """Without an id, two files are one document only if both name and content agree."""
        name = _plain_name(name)
        formats = self._worker.formats()
        chosen = formats.choose(name)  # the extension must say what it is
        check_size(file.stat().st_size, self._workspace.settings.limits)
        try:
            formats.choose(name, content_type).check_content(file)
        except DocumentError as error:
            if error.code == ErrorCode.PARSE_FAILED:
                raise DocumentError(ErrorCode.UNSUPPORTED_FORMAT, error.message) from None
            raise
        charset = charset_of(content_type) if "encoding" in chosen.settings else None
        declared = f"{chosen.media_type}; charset={require_known(charset)}" if charset else None
        if document_id:
            document_id = identity.given_id(document_id)
        else:
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            document_id = identity.document_id(f"{UPLOADS}/{digest}/{name}", None)
        job_id = uploads.new_id()
        stored = f"{UPLOADS}/{job_id}/{name}"
        self._workspace.write(stored, file)
        ref = DocumentRef(document_id, f"{self._workspace.output}/{stored}", declared, given_id=True)
        return self._queue(
            job_id, "upload", replace(ref, extra=metadata or {}, sets_extra=metadata is not None)
        )

    def reindex(self, document_id: str, encoding: str | None, ocr: bool) -> Upload:
        if (job := self._worker.job_of(document_id)) is None:
            raise NotFound
        self._worker.formats()
        if ocr and not self.has_ocr():
            raise UsageError("This server has no Tesseract, which OCR needs.")
        ref = replace(again(self._workspace, job), encoding=encoding and require_known(encoding))
        return self._queue(uploads.new_id(), "ocr" if ocr else "reindex", ref)

    def has_ocr(self) -> bool:
        return shutil.which("tesseract") is not None

    def delete(self, document_id: str) -> None:
        waiting = uploads.cancel(self._workspace.catalog, document_id)
        if not self._worker.remove(document_id) and not waiting:
            raise NotFound

    def draw_page(self, document: StoredDocument, page_no: int, pixels: int) -> bytes:
        with self._source(document) as path:
            return run_isolated(self._workspace.settings.limits, draw_page, path, page_no, pixels)

    def open_source(self, document: StoredDocument) -> BinaryIO:
        with self._source(document) as path:
            return path.open("rb")  # which outlives the temporary copy of an object

    @contextmanager
    def _source(self, document: StoredDocument) -> Iterator[Path]:
        """Give the document's file, but only while that is still the content that was indexed."""
        job = self._worker.job_of(document.document_id)
        ref = DocumentRef(document.document_id, document.source)
        if job and job.ref.source == ref.source:
            ref = replace(ref, stamp=job.stamp, content_hash=job.content_hash)
        with SourceFile(relocated(ref, self._workspace.output), self._workspace.settings.limits) as source:
            source.look()
            if source.content_hash() != document.content_hash:
                raise Replaced("The file has changed since it was indexed. Index it again to see it.")
            yield source.readable_path()

    def _queue(self, job_id: str, kind: uploads.Kind, ref: DocumentRef) -> Upload:
        job = uploads.add(self._workspace.catalog, job_id, kind, ref)
        self._worker.wake()
        return job


def _plain_name(name: str) -> str:
    """The last part of what the client sent, cut to a length that file systems take."""
    name = re.split(r"[/\\]", canonical(name))[-1]
    path = PurePosixPath("".join(filter(str.isprintable, name)).strip())
    if not path.stem:
        raise UsageError("The file needs a name, such as report.pdf.")
    return path.stem.encode()[:_LONGEST_NAME].decode(errors="ignore") + path.suffix[:20]
