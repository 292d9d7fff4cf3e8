"""The explicit clean-up. Nothing else deletes a generation, a cached vector or an old picture."""

from urllib.parse import unquote

from msgspec import Struct

from docbeam.backends import artifacts
from docbeam.backends.catalog import documents, erasure, generations, graphs, replies, runs, vectors
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.generations.erasure import erase_removed, remove_from_other_generations
from docbeam.pipeline.run import lifecycle
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.index import Generation

_READERS_SECONDS = 30


class Cleaned(Struct):
    generations: list[int]
    artifacts: int
    vectors: int
    erased: int  # removed documents


def drop(workspace: Workspace, name: str | int) -> Generation:
    """Delete a generation that does not serve, from the stores, the output folder and the catalog."""
    generation = workspace.generation(name)
    generations.begin_drop(workspace.catalog, generation.id)
    for index in workspace.indexes(generation).values():
        index.drop(generation)
    for stage in artifacts.FOLDERS:
        for file in workspace.files.walk(f"{workspace.output}/{stage}", depth=2):
            version = artifacts.version_of(file.location.rpartition("/")[2])
            if version and version[0] == generation.id:
                workspace.files.delete(file.location)
    generations.finish_drop(workspace.catalog, generation.id)
    return generation


def clean(workspace: Workspace, *, keep: int = 1) -> Cleaned:
    """Drop all but the last `keep` retired generations, then erase removed documents and unused data."""
    catalog, run = workspace.catalog, lifecycle.run_on(workspace, workspace.serving())
    with lifecycle.running(workspace, run, {}, {"command": "index clean"}, exclusive=True):
        dropped = _drop_retired(workspace, keep)
        remove_from_other_generations(workspace, run)
        erased = erase_removed(workspace)
        graphs.drop_old_versions(catalog)
        replies.drop_unused(catalog)
        cleaned = Cleaned(dropped, _drop_unused_artifacts(workspace), vectors.drop_unused(catalog), erased)
        runs.clear_documents(catalog, run.id)
        erasure.vacuum(catalog)
    if not catalog.empty_log(_READERS_SECONDS):
        raise DocbeamError(
            "A long read keeps deleted data in the catalog's log. Run `docbeam index clean` again."
        )
    return cleaned


def _drop_retired(workspace: Workspace, keep: int) -> list[int]:
    previous = generations.previous(workspace.catalog)
    every = generations.every(workspace.catalog)
    retired = sorted(
        (each for each in every if each.state == "retired"), key=lambda each: (each == previous, each.id)
    )
    doomed = [*retired[: max(0, len(retired) - keep)], *(each for each in every if each.state == "dropping")]
    return [drop(workspace, generation.id).id for generation in doomed]


def _drop_unused_artifacts(workspace: Workspace) -> int:
    files, output, dropped = workspace.files, workspace.output, 0
    for folder in files.names(f"{output}/{artifacts.CANONICAL}"):
        document_id = unquote(folder)
        used = {
            artifacts.asset_folder(document_id, *parse)
            for parse in documents.parses(workspace.catalog, document_id)
        }
        for name in files.names(f"{output}/{artifacts.CANONICAL}/{folder}"):
            path = f"{artifacts.CANONICAL}/{folder}/{name}"
            if name.startswith("assets-") and path not in used:
                files.delete(f"{output}/{path}")
                dropped += 1
    for stage in artifacts.FOLDERS:
        for folder in files.names(f"{output}/{stage}"):
            if not files.names(f"{output}/{stage}/{folder}"):
                files.delete(f"{output}/{stage}/{folder}")
    return dropped
