"""Questions about many jobs at once: for pruning, for promotion and for `status`."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, cast, exists, func, or_, select

from docbeam.backends.catalog import attributes, generations
from docbeam.backends.catalog.database import lock_catalog, reads, upsert, writes
from docbeam.backends.catalog.jobs import Job, as_job
from docbeam.backends.files.paths import path_key, real_path
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.jobs import Source
from docbeam.schemas.sql import document_sources, jobs, run_documents, runs
from docbeam.schemas.where import Where

_other = jobs.alias("other")


@reads
def states(db: Connection, generation: int, scope: Where = ()) -> dict[str, int]:
    query = select(jobs.c.state, func.count()).where(jobs.c.generation == generation).group_by(jobs.c.state)
    return dict(db.execute(query.where(attributes.passes(jobs.c.document_id, generation, scope))).all())


def failure_counts(db: Connection, generation: int) -> dict[str, int]:
    query = select(jobs.c.error_code, func.count()).where(
        jobs.c.generation == generation, jobs.c.state == "failed"
    )
    return dict(db.execute(query.group_by(jobs.c.error_code)).all())


@reads
def in_state(db: Connection, generation: int, state: str, limit: int | None = None) -> list[Job]:
    query = select(jobs).where(jobs.c.generation == generation, jobs.c.state == state)
    return _jobs(db, query.order_by(jobs.c.source).limit(limit))


@reads
def of_file(db: Connection, generation: int, location: str) -> list[Job]:
    """Return the documents of a file, however its path was spelled."""
    found = select(document_sources.c.document_id).where(
        (document_sources.c.path_key == path_key(location))
        | (document_sources.c.real_key == path_key(real_path(location)))
    )
    candidates = _jobs(db, select(jobs).where(_present(generation), jobs.c.document_id.in_(found)))
    same = [job for job in candidates if real_path(job.ref.source) == real_path(location)]
    return sorted(same, key=lambda job: job.ref.source != location)


@reads
def unlisted(db: Connection, generation: int, run_id: str | None, source: Source, after: str) -> list[Job]:
    """Return a page of the jobs from a manifest, or perhaps under a folder, that the run did not list."""
    listed = exists().where(
        run_documents.c.run_id == run_id, run_documents.c.document_id == jobs.c.document_id
    )
    query = select(jobs).where(_present(generation), _within(source), ~listed, jobs.c.document_id > after)
    return _jobs(db, query.order_by(jobs.c.document_id).limit(1000))


@reads
def never_given(db: Connection, serving: int, target: int, after: str) -> list[Job]:
    """Return a page of the served documents of which the target has no record."""
    query = _paired(serving, target).where(
        jobs.c.served_token.is_not(None), _other.c.document_id.is_(None), jobs.c.document_id > after
    )
    return _jobs(db, query.order_by(jobs.c.document_id).limit(1000))


@reads
def ahead(db: Connection, serving: int, target: int, after: str = "", limit: int = 1000) -> list[Job]:
    """The serving generation's jobs whose last edit or removal the target has not seen."""
    same_version = (_other.c.served_hash == jobs.c.served_hash) & (
        cast(_other.c.ref, Text) == cast(jobs.c.ref, Text)
    )
    later = func.coalesce(_other.c.as_of, 0) < jobs.c.as_of
    edited = jobs.c.served_token.is_not(None) & later & (_other.c.served_token.is_(None) | ~same_version)
    # A rebuild reads a file long after listing it, and must not undo a removal made in between.
    listed_before = exists().where(runs.c.id == _other.c.run_id, runs.c.started_at < jobs.c.updated_at)
    removed = (
        jobs.c.served_token.is_(None)
        & _other.c.served_token.is_not(None)
        & (later | ((jobs.c.state == "removed") & listed_before))
    )
    query = _paired(serving, target).where(edited | removed, jobs.c.document_id > after)
    return _jobs(db, query.order_by(jobs.c.document_id).limit(limit))


@reads
def newly_failing(db: Connection, serving: int, target: int) -> list[Job]:
    """The target's failures for documents that are served now, and never failed that way there."""
    known = (_other.c.state == "failed") & (_other.c.content_hash == jobs.c.content_hash)
    query = _paired(target, serving).where(
        jobs.c.state == "failed",
        jobs.c.error_code != ErrorCode.INTERRUPTED,
        jobs.c.served_token.is_(None),
        _other.c.served_token.is_not(None),
        ~known,
    )
    return _jobs(db, query)


@writes
def switch_if_caught_up(db: Connection, serving: int, target: int) -> bool:
    """Move the pointer, unless a commit got in since the target caught up."""
    lock_catalog(db)
    current = generations.serving(db)
    if current and current.id == target:
        return True
    if not current or current.id != serving:
        raise generations.GenerationClosed
    if ahead(db, serving, target, limit=1):
        return False
    _carry_failures(db, serving, target)
    generations.switch(db, target)
    return True


def _paired(generation: int, other: int) -> Any:
    twin = (_other.c.generation == other) & (_other.c.document_id == jobs.c.document_id)
    return select(jobs).outerjoin(_other, twin).where(jobs.c.generation == generation)


def _present(generation: int) -> ColumnElement[bool]:
    return (jobs.c.generation == generation) & (jobs.c.state != "removed")


def _within(source: Source) -> ColumnElement[bool]:
    if source.kind == "manifest":
        return jobs.c.manifest == source.location
    columns, folder = document_sources.c, source.location or "/"
    prefixes = (
        (columns.path_key, path_key(f"{source.location}/")),
        (columns.real_key, path_key(f"{real_path(folder).rstrip('/')}/")),
    )
    # No file name is this long, so the bound is above every key with the prefix.
    under = or_(*(column.between(prefix, prefix + b"\xff" * 300) for column, prefix in prefixes))
    return jobs.c.document_id.in_(select(columns.document_id).where(under))


def _carry_failures(db: Connection, serving: int, target: int) -> None:
    """Show as failed in the target too each document whose failing version it has not seen."""
    unseen = _other.c.document_id.is_(None) | (
        (_other.c.state == "done")
        & (_other.c.as_of < jobs.c.token)
        & (_other.c.served_hash != jobs.c.content_hash)
    )
    failed = _jobs(db, _paired(serving, target).where(jobs.c.state == "failed", unseen))
    if failed:
        statement = upsert(db, jobs)
        columns = (
            "state",
            "stamp",
            "content_hash",
            "fingerprint",
            "error_code",
            "error_message",
            "reported_failure",
        )
        carrying = statement.on_conflict_do_update(
            index_elements=["generation", "document_id"],
            set_={name: statement.excluded[name] for name in columns},
        )
        db.execute(carrying, [job.row(target) for job in failed])


def _jobs(db: Connection, query: Any) -> list[Job]:
    return [as_job(row) for row in db.execute(query)]
