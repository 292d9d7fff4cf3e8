"""The stages as plain calls, so that a test can stop an attempt at any step and interleave others."""

from docbeam.backends.catalog import runs
from docbeam.pipeline.run import lifecycle
from docbeam.schemas.jobs import Outcome
from docbeam.transforms import chain
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.sources.listing import Listing


def start_worker(workspace, mode="plain", force=None):
    run = lifecycle.new_run(workspace, workspace.serving(), mode, force)
    runs.start(workspace.catalog, run.id, {})
    return Runtime(run, workspace)


def ref_to(path):
    return Listing().ref(str(path))


def prepare_all(worker, paths):
    """Claim, parse, chunk and embed. Gives the chunk sets to commit, or the outcomes that came instead."""
    prepared = []
    for whole in chain.read_documents(worker, [ref_to(path) for path in paths]):
        if isinstance(whole, Outcome):
            prepared.append(whole)
            continue
        parts = chain.chunk_segments(worker, list(chain.split_documents(worker, [whole])))
        prepared += chain.embed_chunks(
            worker, chain.enrich_documents(worker, chain.group_chunks(worker, [parts]))
        )
    return prepared


def prepare(worker, path):
    [prepared] = prepare_all(worker, [path])
    return prepared
