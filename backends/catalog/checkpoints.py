"""Revisions and checkpoints, by which a search store knows how far it has followed the catalog."""

import uuid
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select

from docbeam.backends.catalog import generations
from docbeam.backends.catalog.database import lock_catalog, reads, upsert
from docbeam.schemas.index import Generation
from docbeam.schemas.sql import checkpoints, revision_counts

_SLOTS = 64

_OF_GENERATION = select(checkpoints.c.revision, checkpoints.c.id).where(
    checkpoints.c.generation == bindparam("g")
)
_LATEST = _OF_GENERATION.order_by(checkpoints.c.revision.desc()).limit(1)


class Checkpoint(NamedTuple):
    revision: int = 0
    id: str = ""


def lock_for_changes(db: Connection, generation: Generation) -> None:
    """Keep a promotion out until the transaction ends."""
    # The embedded index replays revisions in order, so its writers take turns. It serves one machine.
    lock_catalog(db, shared="local" not in generation.settings.stores)


def add(db: Connection, generation: int, changes: int) -> range:
    """Count this transaction's changes, and return a revision for each.

    Revisions are unique, and become visible in their order, only while writers take turns.
    """
    before = generations.revision(db, generation)
    slot: Any = 0 if db.dialect.name == "sqlite" else func.pg_backend_pid() % _SLOTS
    counted = upsert(db, revision_counts).values(generation=generation, slot=slot, changes=changes)
    db.execute(
        counted.on_conflict_do_update(
            index_elements=["generation", "slot"], set_={"changes": revision_counts.c.changes + changes}
        )
    )
    db.execute(
        insert(checkpoints), {"id": uuid.uuid4().hex, "generation": generation, "revision": before + changes}
    )
    return range(before + 1, before + changes + 1)


@reads
def latest(db: Connection, generation: int) -> Checkpoint:
    return Checkpoint(*db.execute(_LATEST, {"g": generation}).first() or ())


def covering(db: Connection, generation: int, revision: int) -> str:
    """Return the id of the transaction that made this revision."""
    query = _OF_GENERATION.where(checkpoints.c.revision >= revision).order_by(checkpoints.c.revision)
    return Checkpoint(*db.execute(query.limit(1), {"g": generation}).first() or ()).id


@reads
def is_known(db: Connection, checkpoint_id: str) -> bool:
    return db.scalar(select(checkpoints.c.id).where(checkpoints.c.id == checkpoint_id)) is not None
