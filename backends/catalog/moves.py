"""Records that files lie somewhere else, in every generation at once."""

from collections.abc import Callable, Sequence

import msgspec
from sqlalchemy import Connection, bindparam, select, update

from docbeam.backends.catalog import generations
from docbeam.backends.catalog.database import reads
from docbeam.backends.catalog.documents import set_rows_outdated
from docbeam.backends.catalog.jobs import UPDATE_JOB
from docbeam.backends.files.paths import path_key, real_path
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.sql import document_sources, documents, jobs

_SET_SOURCE = update(document_sources).where(document_sources.c.document_id == bindparam("d"))
_SET_SERVED = update(documents).where(
    documents.c.generation == bindparam("g"), documents.c.document_id == bindparam("d")
)


class Place(msgspec.Struct, frozen=True):
    document_id: str
    ref: DocumentRef
    real_key: bytes
    removed: bool


@reads
def places(db: Connection, after: str) -> list[Place]:
    """Return a page of all documents, each with where it was last seen."""
    columns = document_sources.c
    query = select(*columns["document_id", "ref", "real_key", "removed"]).where(columns.document_id > after)
    rows = db.execute(query.order_by(columns.document_id).limit(1000))
    return [Place(name, msgspec.convert(ref, DocumentRef), *rest) for name, ref, *rest in rows]


def save(db: Connection, page: Sequence[Place], move: Callable[[DocumentRef, bytes], DocumentRef]) -> None:
    """Apply `move` to each reference to these documents. It is also given their real path."""
    folders: dict[str, str] = {}
    sources = []
    for place in page:
        ref = move(place.ref, place.real_key)
        keys = {"path_key": path_key(ref.source), "real_key": path_key(real_path(ref.source, folders))}
        sources.append({"d": place.document_id, "ref": ref, "moved": True, **keys})
    db.execute(_SET_SOURCE, sources)
    real_keys = {place.document_id: place.real_key for place in page}
    for generation in generations.every(db):
        query = select(jobs.c.ref).where(
            jobs.c.generation == generation.id, jobs.c.document_id.in_(real_keys)
        )
        known = [msgspec.convert(ref, DocumentRef) for ref in db.scalars(query)]
        if refs := [move(ref, real_keys[ref.document_id]) for ref in known]:
            _move_jobs(db, generation.id, refs)
            _move_served(db, generation.id, {ref.document_id: ref.source for ref in refs})


def _move_jobs(db: Connection, generation: int, refs: list[DocumentRef]) -> None:
    rows = [
        {"g": generation, "d": ref.document_id, "ref": ref, "source": ref.source, "manifest": ref.manifest}
        for ref in refs
    ]
    db.execute(UPDATE_JOB, rows)


def _move_served(db: Connection, generation: int, sources: dict[str, str]) -> None:
    query = select(*documents.c["document_id", "source"]).where(
        documents.c.generation == generation, documents.c.document_id.in_(sources)
    )
    if moved := [name for name, source in db.execute(query) if source != sources[name]]:
        db.execute(_SET_SERVED, [{"g": generation, "d": name, "source": sources[name]} for name in moved])
        set_rows_outdated(db, generation, moved, True)
