"""Sources and metadata apart from generations; checkpoints, plug-ins, listings, filters and aliases.

It only adds, so that a job which the previous release left running can finish.
"""

import uuid
from collections.abc import Callable, Iterator
from itertools import groupby, product
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import postgresql

from docbeam.backends.catalog import attributes
from docbeam.backends.catalog.database import columns_of, in_pages
from docbeam.backends.files.paths import path_key, real_path
from docbeam.schemas.attributes import LANGUAGE_SAMPLE, own_attributes, read_attributes
from docbeam.schemas.document import Metadata
from docbeam.schemas.index import fingerprint
from docbeam.schemas.text import file_name

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    db = op.get_bind()
    _add_columns()
    sources = _create_tables()
    tables = sa.MetaData()
    jobs, metadata = (sa.Table(name, tables, autoload_with=db) for name in ("jobs", "document_metadata"))
    _start_revisions(db, jobs)
    _keep_to_released_formats(db)
    for page in in_pages(_source_rows(db, jobs)):
        db.execute(sources.insert(), page)
    # A failed attempt could leave the served version with outdated metadata.
    newest = sa.select(sa.cast(sources.c.extra, _searchable(sa.Text()))).where(
        sources.c.document_id == metadata.c.document_id
    )
    wanted = newest.scalar_subquery()
    db.execute(metadata.update().where(metadata.c.extra != wanted).values(extra=wanted))
    _add_attributes(db)
    _extend_graphs(context.config.attributes["graph_schema"])
    # Bugs of ours and a bucket's wrong Content-Type failed documents for good. Each gets another try.
    blamed = jobs.c.error_code.in_(["PARSE_FAILED", "UNSUPPORTED_FORMAT"])
    db.execute(jobs.update().where(jobs.c.state == "failed", blamed).values(fingerprint=""))


def _searchable(on_sqlite: Any) -> Any:
    return on_sqlite.with_variant(postgresql.JSONB(), "postgresql")


def _add_columns() -> None:
    op.add_column("jobs", sa.Column("has_artifacts", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.create_index("jobs_by_manifest", "jobs", ["manifest"], postgresql_using="hash")
    op.add_column("documents", sa.Column("warnings", sa.JSON()))
    op.add_column("documents", sa.Column("rewrite", sa.Text()))
    for table in ("document_chunks", "document_units"):
        op.add_column(table, sa.Column("term_ids", sa.LargeBinary()))
    op.create_index("ix_replies_document_id", "replies", ["document_id"])
    op.add_column("runs", sa.Column("summary", sa.JSON()))
    op.add_column("replies", sa.Column("rewrite", sa.Text()))
    op.add_column(
        "document_metadata", sa.Column("derived", _searchable(sa.JSON()), nullable=False, server_default="{}")
    )


def _create_tables() -> sa.Table:
    def generation(**options: Any) -> sa.Column[int]:
        return sa.Column(
            "generation", sa.Integer(), sa.ForeignKey("generations.id", ondelete="CASCADE"), **options
        )

    op.create_table(
        "revision_counts",
        generation(primary_key=True),
        sa.Column("slot", sa.Integer(), primary_key=True),
        sa.Column("changes", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "checkpoints",
        sa.Column("id", sa.Text(), primary_key=True),
        generation(nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Index("checkpoints_by_revision", "generation", "revision"),
    )
    op.create_table(
        "exclusions",
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("pattern", sa.Text(), nullable=False),
    )
    op.create_table(
        "run_passed_over",
        sa.Column(
            "run_id", sa.Text(), sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
    )
    return op.create_table(
        "document_sources",
        sa.Column("document_id", sa.Text(), primary_key=True),
        sa.Column("ref", sa.JSON(), nullable=False),
        sa.Column("path_key", sa.LargeBinary(), nullable=False, index=True),
        sa.Column("real_key", sa.LargeBinary(), nullable=False, index=True),
        sa.Column("extra", sa.JSON(), nullable=False),
        sa.Column("encoding", sa.Text()),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.Column("moved", sa.Boolean(), nullable=False, server_default=sa.false()),
    )


def _keep_to_released_formats(db: sa.Connection) -> None:
    """A scheduled job must not start to publish spreadsheets and speaker notes unasked."""
    generations = sa.table("generations", sa.column("id"), sa.column("settings", sa.JSON()))
    for number, settings in db.execute(sa.select(generations)).all():
        kept = settings | {"listing": {"formats": ["pdf", "docx", "txt", "md"]}}
        db.execute(generations.update().where(generations.c.id == number).values(settings=kept))


def _add_attributes(db: sa.Connection) -> None:
    """Fill the tables that filters read. All rows of server stores count as outdated, by the default."""
    op.add_column(
        "document_metadata",
        sa.Column("rows_outdated", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
    op.create_index(
        "metadata_with_outdated_rows",
        "document_metadata",
        ["generation", "document_id"],
        sqlite_where=sa.text("rows_outdated = 1"),
        postgresql_where=sa.text("rows_outdated"),
    )
    own = _attribute_table("own_attributes", "document_sources", document_id=sa.Text())
    read = _attribute_table("read_attributes", "documents", generation=sa.Integer(), document_id=sa.Text())
    tables = sa.MetaData()
    sources, documents, metadata, generations = (
        sa.Table(name, tables, autoload_with=db)
        for name in ("document_sources", "documents", "document_metadata", "generations")
    )

    def fill(table: sa.Table, query: Any, rows_of: Callable[[Any], list[dict[str, Any]]]) -> None:
        found = db.execute(query.execution_options(yield_per=500))
        for page in in_pages(each for row in found for each in rows_of(row)):
            db.execute(table.insert(), page)

    def read_rows(row: Any) -> list[dict[str, Any]]:
        about = msgspec.convert(columns_of(row), Metadata)
        found = read_attributes(row.source, row.media_type, about, row.start)
        return attributes.rows({row.document_id: found}, generation=row.generation)

    fill(own, sa.select(sources), lambda row: attributes.rows({row.document_id: own_attributes(row.extra)}))
    start = sa.func.substr(documents.c.text, 1, LANGUAGE_SAMPLE).label("start")
    fill(read, sa.select(metadata, *documents.c["source", "media_type"], start).join(documents), read_rows)
    # The embedded index is replayed from the catalog anyway.
    embedded = [row.id for row in db.execute(sa.select(generations)) if row.settings["stores"] == ["local"]]
    db.execute(metadata.update().where(metadata.c.generation.in_(embedded)).values(rows_outdated=False))


def _attribute_table(name: str, parent: str, **key: Any) -> sa.Table:
    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    return op.create_table(
        name,
        *(sa.Column(column, kind, primary_key=True) for column, kind in key.items()),
        sa.Column("key", bytewise, primary_key=True),
        sa.Column("value", bytewise, primary_key=True),
        sa.Column("order_key", bytewise, nullable=False),
        sa.ForeignKeyConstraint(list(key), [f"{parent}.{column}" for column in key], ondelete="CASCADE"),
        sa.Index(f"{name}_by_key", "key", "order_key"),
        sqlite_with_rowid=False,
    )


def _extend_graphs(schema: str | None) -> None:
    op.add_column("kg_graph_versions", sa.Column("authors", sa.JSON()), schema=schema)
    op.add_column(
        "kg_entities", sa.Column("score", sa.Double(), nullable=False, server_default="0"), schema=schema
    )
    versions = f"{schema}.kg_graph_versions.id" if schema else "kg_graph_versions.id"
    for name, columns in {
        "kg_aliases": ["name", "alias", "type", "evidence"],
        "kg_alias_keys": ["key"],
        "kg_titles": ["title", "key"],
        "kg_bibliography": ["evidence"],
        "kg_bibliography_keys": ["key"],
    }.items():
        op.create_table(
            name,
            sa.Column(
                "graph_id", sa.BigInteger(), sa.ForeignKey(versions, ondelete="CASCADE"), primary_key=True
            ),
            sa.Column("position", sa.Integer(), primary_key=True),
            *(
                sa.Column(
                    each,
                    sa.JSON() if each == "evidence" else sa.Text(),
                    nullable=False,
                    primary_key=columns == ["key"],
                )
                for each in columns
            ),
            schema=schema,
        )
        if "key" in columns:
            op.create_index(f"{name}_by_key", name, ["key"], schema=schema)


def _start_revisions(db: sa.Connection, jobs: sa.Table) -> None:
    latest = sa.select(jobs.c.generation, sa.func.max(jobs.c.revision)).where(jobs.c.revision.is_not(None))
    for generation, number in db.execute(latest.group_by(jobs.c.generation)).all():
        values = {"generation": generation, "revision": number, "id": uuid.uuid4().hex}
        db.execute(sa.text("INSERT INTO revision_counts VALUES (:generation, 0, :revision)"), values)
        db.execute(sa.text("INSERT INTO checkpoints VALUES (:id, :generation, :revision)"), values)


def _source_rows(db: sa.Connection, jobs: sa.Table) -> Iterator[dict[str, Any]]:
    """Give each document's source and metadata, as the last attempt in any generation saw them."""
    documents = sa.table("documents", *map(sa.column, ("generation", "document_id", "parse_fingerprint")))
    served = (documents.c.generation == jobs.c.generation) & (documents.c.document_id == jobs.c.document_id)
    # Only SQLite knows the order in which rows came. Elsewhere, the oldest token stands in for it.
    age = sa.literal_column("jobs.rowid") if db.dialect.name == "sqlite" else jobs.c.token
    columns = (*jobs.c["document_id", "ref", "state", "updated_at"], documents.c.parse_fingerprint)
    query = sa.select(*columns, age.label("age")).outerjoin(documents, served).order_by(jobs.c.document_id)
    encodings, folders = _encodings_used(db), dict[str, str]()
    found = db.execute(query.execution_options(yield_per=1000))
    for document_id, group in groupby(found, lambda row: row.document_id):
        rows = sorted(group, key=lambda row: row.updated_at)
        ref = dict(rows[-1].ref)
        yield {
            "document_id": document_id,
            "extra": ref.pop("extra", {}),
            "ref": ref,
            "path_key": path_key(ref["source"]),
            "real_key": path_key(real_path(ref["source"], folders)),
            "encoding": _encoding(ref, {row.parse_fingerprint for row in rows}, encodings),
            "removed": rows[-1].state == "removed",
            "first_seen": min(row.age for row in rows),
        }


def _encodings_used(db: sa.Connection) -> set[str]:
    configs = db.scalars(sa.select(sa.table("runs", sa.column("config", sa.JSON()))))
    named = {config["run"]["settings"]["parse"]["encoding"] for config in configs if "run" in config}
    return (named | {"cp949", "euc-kr", "utf-16"}) - {"utf-8"}  # the oldest runs are forgotten


def _encoding(ref: dict[str, Any], parsed_as: set[str], encodings: set[str]) -> str | None:
    """Find the encoding that a text was read with, which only its fingerprint recorded."""
    name = file_name(ref["source"])
    if name.lower().endswith((".txt", ".md", ".markdown")):
        for encoding, pictures in product(encodings, (True, False)):
            used = {"pictures": pictures, "encoding": encoding}
            if fingerprint(2, used, name, ref.get("content_type")) in parsed_as:
                return encoding
    return None
