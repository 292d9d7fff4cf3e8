"""The files that came over HTTP. They lie in the output folder for as long as a document needs them."""

from contextlib import suppress

from docbeam.backends.catalog import documents, generations, jobs, uploads
from docbeam.backends.files.uploaded import UPLOADS, upload_id
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import Unavailable


def delete_unused(workspace: Workspace, document_id: str) -> None:
    """Those of a document's ended uploads that are neither served nor the latest attempt."""
    with workspace.catalog.reading() as db:
        ended = [job for job in uploads.of_document(db, document_id) if job.state not in uploads.OPEN]
        serving = generations.serving(db)
        served = documents.load(db, serving.id, [document_id]).values() if serving else []
        latest = jobs.load(db, serving.id, [document_id]).values() if serving else []
    needed = {each.source for each in served} | {job.ref.source for job in latest if job.state != "removed"}
    for job in ended:
        if job.kind == "upload" and job.id not in map(upload_id, needed):
            with suppress(OSError, Unavailable):  # the document's next job tries again
                workspace.files.delete(f"{workspace.output}/{UPLOADS}/{job.id}")
