"""What a listing needs from the catalog: each folder's exclusions, and the files that a run passed over."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import Connection, delete, exists, insert, select

from docbeam.backends.catalog.database import reads, writes
from docbeam.backends.files.paths import path_key, real_path
from docbeam.schemas.sql import catalog_state, document_sources, exclusions, jobs, run_passed_over


@reads
def load_exclusions(db: Connection) -> dict[str, list[str]]:
    """Return the patterns by the folder that they are relative to."""
    found = defaultdict(set)
    for folder, pattern in db.execute(select(exclusions)):
        found[folder].add(pattern)
    return {folder: sorted(patterns) for folder, patterns in found.items()}


@writes
def change_exclusions(db: Connection, cleared: Collection[str], added: Mapping[str, Sequence[str]]) -> None:
    db.execute(delete(exclusions).where(exclusions.c.folder.in_(cleared)))
    known = load_exclusions(db)
    if rows := [
        {"folder": folder, "pattern": pattern}
        for folder, patterns in added.items()
        for pattern in set(patterns).difference(known.get(folder, ()))
    ]:
        db.execute(insert(exclusions), rows)


@reads
def served_files(db: Connection, locations: Collection[str]) -> set[str]:
    """Return those of a page of files that the serving generation has a document for."""
    folders: dict[str, str] = {}
    keys = {location: path_key(real_path(location, folders)) for location in locations}
    is_served = exists().where(
        jobs.c.generation == select(catalog_state.c.serving).scalar_subquery(),
        jobs.c.document_id == document_sources.c.document_id,
        jobs.c.served_token.is_not(None),
    )
    key = document_sources.c.real_key
    served = set(db.scalars(select(key).where(key.in_(keys.values()), is_served)))
    return {location for location in locations if keys[location] in served}


@writes
def add_passed_over(db: Connection, run_id: str, files: Sequence[tuple[str, str]]) -> None:
    rows = [{"run_id": run_id, "source": source, "reason": reason} for source, reason in files]
    db.execute(insert(run_passed_over), rows)


def passed_over(db: Connection, run_id: str) -> Iterable[Sequence[str]]:
    """Give each file with its reason, in the order of their names."""
    columns = run_passed_over.c
    query = select(columns.source, columns.reason).where(columns.run_id == run_id).distinct()
    return db.execute(query.order_by(columns.source).execution_options(yield_per=1000))
