"""What models and services have answered, so that no call is paid for twice. The first answer stands."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, exists, select

from docbeam.backends.catalog.database import in_pages, reads, upsert, writes
from docbeam.schemas.sql import documents, generations, replies


@reads
def load(db: Connection, keys: Sequence[str]) -> dict[str, bytes]:
    return {
        row.key: row.reply
        for page in in_pages(keys)
        for row in db.execute(select(replies.c.key, replies.c.reply).where(replies.c.key.in_(page)))
    }


@writes
def offer(db: Connection, key: str, reply: bytes, document_id: str, token: int | None = None) -> bytes:
    """Gives the reply that stands. One with a token concerns that version's attempts alone."""
    row = {"key": key, "reply": reply, "document_id": document_id, "token": token}
    db.execute(upsert(db, replies).on_conflict_do_nothing(), row)
    return load(db, [key])[key]


@writes
def drop_unused(db: Connection) -> None:
    """Only while no run is in progress."""
    held = exists().where(
        documents.c.generation.in_(select(generations.c.id)), documents.c.document_id == replies.c.document_id
    )
    db.execute(delete(replies).where(replies.c.token.is_not(None) | ~held))
