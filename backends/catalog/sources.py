"""What holds for a document in every generation: its source, its encoding and the user's own metadata."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, select, update

from docbeam.backends.catalog import attributes
from docbeam.backends.catalog.database import columns_of, in_pages, reads, upsert, writes
from docbeam.backends.files.paths import path_key, real_path
from docbeam.schemas.attributes import own_attributes
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.sql import document_metadata, document_sources, generations, jobs

_columns = document_sources.c
_CHANGE = update(document_sources).where(_columns.document_id == bindparam("d"))
_SET_SERVED_METADATA = (
    update(document_metadata)
    .where(
        document_metadata.c.generation.in_(select(generations.c.id)),
        document_metadata.c.document_id == bindparam("d"),
    )
    .values(rows_outdated=True)
)


class StoredSource(msgspec.Struct, frozen=True):
    ref: DocumentRef
    real_key: bytes
    extra: dict[str, Any] = {}
    encoding: str | None = None
    removed: bool = False
    first_seen: float = float("inf")
    moved: bool = False


@reads
def load(db: Connection, document_ids: Collection[str], *, lock: bool = False) -> dict[str, StoredSource]:
    """With `lock`, their metadata cannot change until the transaction ends."""
    query = select(document_sources).order_by(_columns.document_id)
    return _by_id(db, query.with_for_update() if lock else query, _columns.document_id, document_ids)


def of_files(db: Connection, real_keys: Collection[bytes]) -> dict[str, StoredSource]:
    return _by_id(db, select(document_sources), _columns.real_key, real_keys)


def save(db: Connection, sources: Sequence[StoredSource]) -> None:
    """Record where these documents lie. Their metadata and encodings stay as they are."""
    if not sources:
        return
    rows = {
        each.ref.document_id: {
            "document_id": each.ref.document_id,
            "ref": each.ref,
            "path_key": path_key(each.ref.source),
            "real_key": each.real_key,
            "extra": {},
            "removed": False,
            "first_seen": time.time(),
        }
        for each in sources
    }
    statement = upsert(db, document_sources)
    changes = {name: statement.excluded[name] for name in ("ref", "path_key", "real_key", "removed")}
    saving = statement.on_conflict_do_update(index_elements=["document_id"], set_=changes)
    db.execute(saving, [rows[name] for name in sorted(rows)])


def set_metadata(db: Connection, by_document: Mapping[str, dict[str, Any]]) -> None:
    """Replace the user's metadata, also on whatever version each generation serves."""
    if rows := [{"d": name, "extra": by_document[name]} for name in sorted(by_document)]:
        db.execute(_CHANGE, rows)
        db.execute(_SET_SERVED_METADATA, rows)
        attributes.replace_own(db, {name: own_attributes(extra) for name, extra in by_document.items()})


def set_encodings(db: Connection, by_document: Mapping[str, str | None]) -> None:
    if by_document:
        db.execute(_CHANGE, [{"d": name, "encoding": by_document[name]} for name in sorted(by_document)])


def mark_removed(db: Connection, document_ids: Collection[str]) -> None:
    """The metadata stays until the document is erased, so that it cannot come back unrestricted."""
    db.execute(_CHANGE, [{"d": name, "removed": True} for name in sorted(document_ids)])


@writes
def record_from_jobs(db: Connection, generation: int, run_id: str) -> None:
    """Record the sources and metadata that a run of catalog 0001 wrote to its jobs after the upgrade."""
    served = document_metadata.c
    same = (served.generation == generation) & (served.document_id == jobs.c.document_id)
    query = (
        select(jobs.c.ref, served.extra)
        .outerjoin(document_metadata, same)
        .where(jobs.c.generation == generation, jobs.c.run_id == run_id, jobs.c.state != "removed")
    )
    folders: dict[str, str] = {}
    for page in in_pages(db.execute(query.execution_options(yield_per=1000))):
        found = [(msgspec.convert(row.ref, DocumentRef), row.extra) for row in page]
        known = load(db, [ref.document_id for ref, _ in found])
        new = [ref for ref, _ in found if ref.document_id not in known]
        save(db, [StoredSource(ref.stored(), path_key(real_path(ref.source, folders))) for ref in new])
        # Since the upgrade, only that run can have made the served metadata differ from the recorded.
        as_served = {ref.document_id: extra for ref, extra in found if extra is not None}
        set_metadata(db, as_served | {ref.document_id: ref.extra for ref in new})


def _by_id(db: Connection, query: Any, column: Any, values: Collection[Any]) -> dict[str, StoredSource]:
    return {
        row.document_id: msgspec.convert(columns_of(row), StoredSource)
        for page in in_pages(sorted(values))
        for row in db.execute(query.where(column.in_(page)))
    }
