"""Writes outdated rows of the search stores again, from the catalog. Nothing is parsed or embedded.

Rows become outdated when a document's metadata or place changes, and all do when the layout is new.
Searches stay right meanwhile, since they then filter through the catalog.
"""

import logging
from collections.abc import Collection, Iterator

from docbeam.backends import interrupt
from docbeam.backends.catalog import cleanups, documents, outdated_rows, units
from docbeam.backends.catalog.database import in_batches, in_pages
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.index import Generation

_DOCUMENTS_AT_ONCE, _UNITS_AT_ONCE = 500, 2000
_ROUNDS = 3  # for a document whose metadata changes while its rows are written

log = logging.getLogger(__name__)


def update_rows(workspace: Workspace, generation: Generation, among: Collection[str] | None = None) -> int:
    """Return how many documents' rows were written. Anyone may call it at any time, and stop at any point."""
    count = 0
    for _ in range(_ROUNDS):
        before = count
        for ids in _outdated(workspace, generation, among):
            interrupt.check()
            _write(workspace, generation, ids)
            count += len(ids)
        if count == before:
            break
    return count


def try_to_update_rows(
    workspace: Workspace, generation: Generation, among: Collection[str] | None = None
) -> None:
    try:
        update_rows(workspace, generation, among)
    except DocbeamError as error:
        log.warning("Some rows in the stores stay outdated until `docbeam index sync`. %s", error)


def _outdated(
    workspace: Workspace, generation: Generation, among: Collection[str] | None
) -> Iterator[list[str]]:
    for page in [None] if among is None else in_pages(among):
        after = ""
        while ids := outdated_rows.find(workspace.catalog, generation.id, page, after, _DOCUMENTS_AT_ONCE):
            stored, after = documents.load(workspace.catalog, generation.id, ids).values(), ids[-1]
            for batch in in_batches(stored, _DOCUMENTS_AT_ONCE, _UNITS_AT_ONCE, lambda each: each.unit_count):
                yield [each.document_id for each in batch]


def _write(workspace: Workspace, generation: Generation, ids: list[str]) -> None:
    catalog, stores = workspace.catalog, workspace.server_stores(generation.settings).values()
    lease_seconds = workspace.settings.jobs.lease_seconds
    pending = outdated_rows.add_cleanups(catalog, generation.id, ids, lease_seconds) if stores else []
    try:
        with catalog.reading() as db:
            tokens = {name: each.token for name, each in documents.load(db, generation.id, ids).items()}
            fields = documents.filter_fields(db, generation.id, ids)
            rows = units.of_documents(db, generation.id, ids).values() if stores else []
        for store in stores:
            store.write(generation, [unit for own in rows for unit in own])
        written = {name: (token, fields[name][0]) for name, token in tokens.items()}
        if replaced := outdated_rows.mark_written(catalog, generation, written):
            for store in stores:
                store.sweep(generation, [job.sweep for job in replaced])
    except BaseException:
        cleanups.defer(catalog, pending)
        raise
    if pending:
        cleanups.complete(catalog, pending)
