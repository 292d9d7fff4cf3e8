"""The part of `index clean` that erases removed documents from every file of the output."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from docbeam.backends import artifacts
from docbeam.backends.catalog import erasure, generations, uploads
from docbeam.backends.catalog.database import in_pages, read_pages
from docbeam.backends.files.uploaded import UPLOADS
from docbeam.backends.run_config import RUN_CONFIG
from docbeam.backends.workspace import STAGING, Workspace
from docbeam.pipeline.run import lifecycle
from docbeam.pipeline.run.passed_over import PASSED_OVER_FILE
from docbeam.pipeline.run.report import FINAL_REPORT
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.jobs import Run
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.sources.listing import LISTED


def remove_from_other_generations(workspace: Workspace, run: Run) -> None:
    """Apply the serving generation's removals everywhere, since their tombstones are about to go."""
    catalog = workspace.catalog
    for generation in generations.every(catalog):
        own = msgspec.structs.replace(lifecycle.run_on(workspace, generation), id=run.id)
        committer = Runtime(own, workspace).committer
        committer.recover()
        outlived = read_pages(partial(erasure.outlived, catalog, run.generation.id, generation.id))
        committer.remove([job.ref for job in outlived])


def erase_removed(workspace: Workspace) -> int:
    """Erase the documents that no generation holds, and return their number.

    Their records go last, so that a run which was cut short finds them again.
    """
    catalog, erased = workspace.catalog, erasure.erasable(workspace.catalog)
    if not erased:
        return 0
    if any(erasure.has_pending_cleanups(catalog, page) for page in in_pages(erased)):
        raise DocbeamError(
            "A store still holds removed documents, and cannot be reached. Run again when it can."
        )
    for name in erased:
        folders = [f"{stage}/{artifacts.folder_of(name)}" for stage in artifacts.FOLDERS]
        folders += [
            f"{UPLOADS}/{job.id}"
            for job in uploads.of_document(catalog, name)
            if job.state not in uploads.OPEN
        ]
        for folder in folders:
            workspace.files.delete(f"{workspace.output}/{folder}")
    for left in workspace.files.names(f"{workspace.output}/{STAGING}"):
        workspace.files.delete(f"{workspace.output}/{STAGING}/{left}")
    for generation in generations.every(catalog):
        for index in workspace.indexes(generation).values():
            index.purge(generation)
    _drop_from_reports(workspace, set(erased))
    workspace.files.delete(f"{workspace.output}/{PASSED_OVER_FILE}")  # it names a file that was excluded
    erasure.forget_scopes(catalog, LISTED)
    for page in in_pages(erased):
        erasure.erase(catalog, page)
    return len(erased)


def _drop_from_reports(workspace: Workspace, erased: Collection[str]) -> None:
    def read(name: str) -> dict[str, Any]:
        return msgspec.json.decode(workspace.files.read(f"{workspace.output}/{name}"), type=dict[str, Any])

    with suppress(FileNotFoundError):
        workspace.write_json(RUN_CONFIG, read(RUN_CONFIG) | {"scope": {}})
    with suppress(FileNotFoundError):
        report = read(FINAL_REPORT)
        for key in ("failures", "warnings"):
            # A duplicate's id is its holder's, with a suffix.
            report[key] = [
                each
                for each in report[key]
                if not {each["document_id"], (each["document_id"] or "").rpartition("#")[0]}.intersection(
                    erased
                )
            ]
        workspace.write_json(
            FINAL_REPORT,
            report | {"errors": []}
            if any(name in error for error in report["errors"] for name in erased)
            else report,
        )
