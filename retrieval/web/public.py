"""Turns our records into what a caller over HTTP may see: names and links, never a storage path."""

import re
from urllib.parse import quote

from msgspec.structs import replace

from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.catalog.jobs import Job
from docbeam.backends.catalog.uploads import Upload
from docbeam.backends.files.uploaded import upload_id
from docbeam.retrieval.results import Answer, Hit, SearchResult
from docbeam.retrieval.search.hits import title_of
from docbeam.retrieval.web.messages import DocumentStatus, JobStatus
from docbeam.schemas.text import canonical, file_name

_PATH = re.compile(r"(?<![\w:/.])(?:gs://|file://|/)[^\s/]+/[^\s]*[^\s.,;:)]")


def without_paths(message: str, output: str) -> str:
    """Remove the paths from a message that was written for the command line."""
    return _PATH.sub(
        "(a path)", re.sub(rf"{re.escape(output)}(/\S*)?", "the output folder", canonical(message))
    )


def search_result(result: SearchResult) -> SearchResult:
    return replace(result, hits=[_hit(hit) for hit in result.hits])


def answer(private: Answer) -> Answer:
    citations = [replace(each, source=file_name(each.source)) for each in private.citations]
    return replace(private, citations=citations, hits=[_hit(hit) for hit in private.hits])


def job_status(job: Upload, output: str) -> JobStatus:
    return JobStatus(
        job_id=job.id,
        kind=job.kind,
        document_id=job.ref.document_id,
        source=file_name(job.ref.source),
        state=job.state,
        code=job.error_code,
        message=job.error_message and without_paths(job.error_message, output),
        retryable=job.error_code.retryable if job.error_code else None,
        attempts=job.attempts,
        created_at=job.created_at,
        updated_at=job.updated_at,
    )


def document_status(job: Job, stored: StoredDocument | None, output: str) -> DocumentStatus:
    failed, name = job.state == "failed", file_name(job.ref.source)
    return DocumentStatus(
        document_id=job.document_id,
        source=name,
        title=title_of(stored) if stored else name,
        state=job.state,
        searchable=stored is not None,
        code=job.error_code if failed else None,
        message=without_paths(job.error_message or "", output) if failed else None,
        chunks=stored.chunk_count if stored else 0,
        unread_pages=(stored.unread_pages or []) if stored else [],
        updated_at=job.updated_at,
        uploaded=upload_id(job.ref.source) is not None,
    )


def _hit(hit: Hit) -> Hit:
    images = f"/documents/{quote(hit.document_id, safe='')}/images"

    def link(asset_id: str) -> str:
        return f"{images}/{quote(asset_id, safe='')}?token={hit.token}"

    return replace(
        hit,
        source=file_name(hit.source),
        related_images=[replace(each, image_path=link(each.asset_id)) for each in hit.related_images],
        related_tables=[
            replace(each, table_image=each.table_image and link(each.asset_id)) for each in hit.related_tables
        ],
    )
