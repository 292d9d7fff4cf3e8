"""The stages as plain calls, so that a test can stop an attempt at any step and interleave others."""

from msgspec.structs import replace

from docbeam.backends.catalog import runs
from docbeam.pipeline.run import session
from docbeam.schemas.jobs import DocumentRef, Outcome
from docbeam.transforms import chunk, embed, enrich
from docbeam.transforms.chunk import group
from docbeam.transforms.identity import document_id
from docbeam.transforms.parse import read
from docbeam.transforms.worker import Worker


def start_worker(workspace, **flags):
    run = session.new_run(workspace, workspace.serving(), **flags)
    runs.start(workspace.catalog, run.id, {})
    return Worker(run, workspace)


def ref_to(path):
    return DocumentRef(document_id(str(path), None), str(path))


def prepare(worker, path):
    """Claim, parse, chunk and embed. Gives the chunk set to commit, or the outcome that came instead."""
    whole = read.read_document(worker, ref_to(path))
    if isinstance(whole, Outcome):
        return whole
    parts = read.split_document(worker, whole)
    settings = worker.run.settings.chunk
    chunked = [replace(part, chunks=chunk.chunk_segment(part.segment, settings)) for part in parts]
    [chunk_set] = embed.embed_documents(worker, [enrich.enrich(group.assemble_chunk_set(chunked, settings))])
    return chunk_set
