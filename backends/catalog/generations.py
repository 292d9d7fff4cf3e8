"""Generations, and the pointer that says which one serves."""

import time
from contextlib import suppress

import msgspec
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from docbeam.backends.catalog.database import columns_of, lock_catalog, reads, writes
from docbeam.schemas.errors import DocbeamError, UsageError
from docbeam.schemas.index import Generation, ModelIdentity
from docbeam.schemas.settings import SPEC_VERSION, IndexSpec
from docbeam.schemas.sql import catalog_state, generations, revision_counts


class GenerationClosed(DocbeamError):
    def __init__(
        self,
        message: str = "The index moved to another generation during this run. Run the same command again.",
    ) -> None:
        super().__init__(message)


# Built once, since every search asks several times.
_REVISION = select(func.sum(revision_counts.c.changes)).where(revision_counts.c.generation == bindparam("g"))
_SERVING = select(generations).join(catalog_state, catalog_state.c.serving == generations.c.id)


@reads
def uid(db: Connection) -> str:
    value: str = db.execute(select(catalog_state.c.uid)).scalar_one()
    return value


@reads
def revision(db: Connection, generation: int) -> int:
    """Count the commits to the generation and the removals from it."""
    return int(db.scalar(_REVISION, {"g": generation}) or 0)


@reads
def every(db: Connection) -> list[Generation]:
    return [_generation(row) for row in db.execute(select(generations).order_by(generations.c.id))]


@reads
def serving(db: Connection) -> Generation | None:
    row = db.execute(_SERVING).first()
    return _generation(row) if row else None


@reads
def previous(db: Connection) -> Generation | None:
    row = db.execute(
        select(generations).join(catalog_state, catalog_state.c.previous == generations.c.id)
    ).first()
    return _generation(row) if row else None


@writes
def ensure_serving(db: Connection, model: ModelIdentity, settings: IndexSpec) -> Generation:
    """The first generation serves from the start, since there is nothing better to serve."""
    lock_catalog(db)
    if serving(db) is None:
        switch(db, ensure_building(db, model, settings).id)
    current = serving(db)
    assert current is not None
    return current


@writes
def ensure_building(db: Connection, model: ModelIdentity, settings: IndexSpec) -> Generation:
    """An unfinished rebuild for the same model and stores is resumed."""
    lock_catalog(db)
    for generation in every(db):
        same = generation.model.key == model.key and generation.has_stores_of(settings)
        if generation.state == "building" and same:
            return generation
    number = db.execute(
        insert(generations)
        .values(
            name="",
            state="building",
            model=model,
            settings=_stored(settings),
            created_at=time.time(),
        )
        .returning(generations.c.id)
    ).scalar_one()
    name = f"{settings.index}-{uid(db)}-g{number}"
    named = update(generations).where(generations.c.id == number).values(name=name).returning(generations)
    return _generation(db.execute(named).one())


@writes
def save_settings(db: Connection, generation: int, settings: IndexSpec) -> None:
    db.execute(update(generations).where(generations.c.id == generation).values(settings=_stored(settings)))


def switch(db: Connection, generation: int) -> None:
    """Make the generation serve. The caller holds the catalog's lock."""
    target = (generations.c.id == generation) & (generations.c.state != "dropping")
    db.execute(update(generations).where(generations.c.state == "serving").values(state="retired"))
    if not db.execute(update(generations).where(target).values(state="serving")).rowcount:
        raise GenerationClosed
    db.execute(update(catalog_state).values(previous=catalog_state.c.serving, serving=generation))


@writes
def begin_drop(db: Connection, generation: int) -> None:
    """From here on nothing commits to it and it cannot be promoted, so its stores can go."""
    lock_catalog(db)
    idle = (generations.c.id == generation) & (generations.c.state != "serving")
    if not db.execute(update(generations).where(idle).values(state="dropping")).rowcount:
        raise UsageError(f"Generation {generation} is serving. Promote another one first.")
    db.execute(update(catalog_state).where(catalog_state.c.previous == generation).values(previous=None))


@writes
def finish_drop(db: Connection, generation: int) -> None:
    db.execute(delete(generations).where(generations.c.id == generation))


def _stored(settings: IndexSpec) -> dict[str, object]:
    return {"version": SPEC_VERSION} | {name: getattr(settings, name) for name in IndexSpec.__struct_fields__}


def _generation(row: Row[*tuple[object, ...]]) -> Generation:
    with suppress(msgspec.ValidationError):
        if row.settings.get("version", 1) <= SPEC_VERSION:
            return msgspec.convert(columns_of(row), Generation)
    raise DocbeamError("A newer release of docbeam saved this index's settings. Upgrade docbeam.")
