"""Pages of a generation's documents, failed ones included, filtered and sorted."""

from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from docbeam.backends.catalog import attributes
from docbeam.schemas.errors import UsageError
from docbeam.schemas.sql import document_metadata, documents, jobs
from docbeam.schemas.text import file_name, folded
from docbeam.schemas.where import Where

Sort = Literal["id", "name", "title", "updated", "chunks"]


class Page(NamedTuple):
    document_ids: list[str]
    next: str | None  # the `after` of the next page
    total: int


class _Entry(NamedTuple):
    id: str
    name: str
    title: str
    updated: float
    chunks: int


def page(
    db: Connection,
    generation: int,
    *,
    where: Where,
    state: str | None,
    name: str,
    sort: Sort = "id",
    descending: bool = False,
    after: str,
    limit: int,
) -> Page:
    """`name` is part of a title or of a file's name. The state `served` means those that can be searched."""
    by_state = {None: jobs.c.state != "removed", "served": jobs.c.served_token.is_not(None)}
    wanted = (jobs.c.generation == generation) & by_state.get(state, jobs.c.state == state)
    wanted &= attributes.passes(jobs.c.document_id, generation, where)
    if sort == "id" and not (name or descending):
        return _page_by_id(db, wanted, after, limit)
    if after and not (after.isdecimal() and len(after) < 20):
        raise UsageError("`after` must be the `next` of a reply with the same filter and order.")
    part, start = folded(name).strip(), int(after or 0)
    found = [each for each in _entries(db, wanted) if part in each.name or part in each.title]
    found.sort(key=lambda each: (getattr(each, sort), each.id), reverse=descending)
    end = start + limit
    return Page([each.id for each in found[start:end]], str(end) if end < len(found) else None, len(found))


def _page_by_id(db: Connection, wanted: ColumnElement[bool], after: str, limit: int) -> Page:
    query = select(jobs.c.document_id).where(wanted, jobs.c.document_id > after).order_by(jobs.c.document_id)
    found = list(db.scalars(query.limit(limit + 1)))
    total = db.scalar(select(func.count()).where(wanted)) or 0
    return Page(found[:limit], found[limit - 1] if len(found) > limit else None, total)


def _entries(db: Connection, wanted: ColumnElement[bool]) -> list[_Entry]:
    """Names are compared in Python, since the databases disagree on case and order beyond ASCII."""
    columns: list[Any] = [*jobs.c["document_id", "source", "updated_at"], documents.c.chunk_count]
    query = select(*columns, *document_metadata.c["title_ko", "title_en"])
    joined = query.select_from(jobs.outerjoin(documents).outerjoin(document_metadata))
    entries = []
    for document_id, source, updated_at, chunks, title_ko, title_en in db.execute(joined.where(wanted)):
        name = folded(file_name(source))
        title = folded(" ".join(filter(None, (title_ko, title_en)))) or name
        entries.append(_Entry(document_id, name, title, updated_at, chunks or 0))
    return entries
