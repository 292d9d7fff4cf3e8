"""The vector cache, by model and text. It is per catalog, so a cluster shares it."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, delete, exists, select

from docbeam.backends.catalog.database import in_pages, reads, upsert, writes
from docbeam.schemas.index import ModelIdentity
from docbeam.schemas.sql import document_chunks, document_units, vectors
from docbeam.schemas.text import sha256


def key(model: ModelIdentity, text: str) -> str:
    return sha256(f"{model.key}\n{text}")[:32]


@reads
def load(db: Connection, keys: Sequence[str]) -> dict[str, bytes]:
    return {
        row.key: row.vector
        for page in in_pages(keys)
        for row in db.execute(select(vectors).where(vectors.c.key.in_(page)))
    }


@writes
def save(db: Connection, by_key: Mapping[str, bytes], *, overwrite: bool = False) -> None:
    statement = upsert(db, vectors)
    if overwrite:
        statement = statement.on_conflict_do_update(
            index_elements=["key"], set_={"vector": statement.excluded.vector}
        )
    else:
        statement = statement.on_conflict_do_nothing()
    # In key order, so that two workers with texts in common cannot deadlock.
    db.execute(statement, [{"key": key, "vector": by_key[key]} for key in sorted(by_key)])


@writes
def drop_unused(db: Connection) -> int:
    unused = [
        ~exists().where(user.c.vector_key == vectors.c.key) for user in (document_chunks, document_units)
    ]
    return db.execute(delete(vectors).where(*unused)).rowcount
