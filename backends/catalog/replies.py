"""What models and services have answered, so that no call is paid for twice. The first answer stands."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, exists, select

from docbeam.backends.catalog.database import in_pages, reads, upsert, writes
from docbeam.schemas.jobs import Run
from docbeam.schemas.sql import documents, generations, replies


@reads
def load(db: Connection, keys: Sequence[str]) -> dict[str, bytes]:
    return {
        row.key: row.reply
        for page in in_pages(keys)
        for row in db.execute(select(replies.c.key, replies.c.reply).where(replies.c.key.in_(page)))
    }


@writes
def offer(
    db: Connection, run: Run, key: str, reply: bytes, document_id: str, token: int | None = None
) -> bytes:
    """Store a reply, and return the one that stands. With a token, it concerns that version alone."""
    row = {"key": key, "reply": reply, "document_id": document_id, "token": token, "rewrite": run.rewrite}
    db.execute(upsert(db, replies).on_conflict_do_nothing(), row)
    return load(db, [key])[key]


def drop_not_rewritten(db: Connection, document_ids: Sequence[str], rewrite: str) -> None:
    """Delete the replies about these documents that were made from text which this rewrite has not seen."""
    db.execute(
        delete(replies).where(
            replies.c.document_id.in_(document_ids), replies.c.rewrite.is_distinct_from(rewrite)
        )
    )


@writes
def drop_unused(db: Connection) -> None:
    """Only while no run is in progress."""
    held = exists().where(
        documents.c.generation.in_(select(generations.c.id)), documents.c.document_id == replies.c.document_id
    )
    db.execute(delete(replies).where(replies.c.token.is_not(None) | ~held))
