"""Changes the metadata of a document that is named by its id or its source."""

from collections.abc import Mapping
from typing import Any

from docbeam.backends import own_metadata
from docbeam.backends.catalog import sources
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.run.request import find_job
from docbeam.schemas.errors import UsageError


def change_metadata(
    workspace: Workspace, name: str, metadata: Mapping[str, Any], *, merge: bool
) -> dict[str, Any]:
    job = find_job(workspace, name)
    if job.state == "removed":
        raise UsageError(f"The document {job.document_id} was removed. Ingest it again first.")
    if merge and not metadata:  # which then needs no right to write
        source = sources.load(workspace.catalog, [job.document_id]).get(job.document_id)
        return source.extra if source else {}
    return own_metadata.change(workspace, job.document_id, metadata, merge=merge)
