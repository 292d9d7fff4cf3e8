"""The first catalog."""

import secrets

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    searchable = sa.JSON().with_variant(postgresql.JSONB(), "postgresql")
    op.create_table(
        "catalog_state",
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("serving", sa.Integer()),
        sa.Column("previous", sa.Integer()),
        sa.PrimaryKeyConstraint("uid"),
    )
    op.create_table(
        "generations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("model", sa.JSON(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "vectors",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["generation"], ["generations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "jobs",
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("manifest", sa.Text()),
        sa.Column("ref", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("token", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("error_code", sa.Text()),
        sa.Column("error_message", sa.Text()),
        sa.Column("reported_failure", sa.Text()),
        sa.Column("served_token", sa.BigInteger()),
        sa.Column("served_hash", sa.Text()),
        sa.Column("served_fingerprint", sa.Text()),
        sa.Column("as_of", sa.BigInteger()),
        sa.Column("revision", sa.BigInteger()),
        sa.ForeignKeyConstraint(["generation"], ["generations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("generation", "document_id"),
    )
    op.create_index("jobs_by_revision", "jobs", ["generation", "revision"])
    op.create_table(
        "run_counters",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "name"),
    )
    op.create_table(
        "run_documents",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("ref", sa.JSON()),
        sa.Column("error_code", sa.Text()),
        sa.Column("error_message", sa.Text()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "document_id"),
    )
    op.create_table(
        "documents",
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("token", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("parse_fingerprint", sa.Text(), nullable=False),
        sa.Column("segment_count", sa.Integer(), nullable=False),
        sa.Column("chunk_count", sa.Integer(), nullable=False),
        sa.Column("unit_count", sa.Integer(), nullable=False),
        sa.Column("indexed_at", sa.Double(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("unread_pages", sa.JSON()),
        sa.Column("skipped", sa.JSON()),
        sa.Column("as_parsed", sa.JSON()),
        sa.Column("assets", sa.JSON(), nullable=False),
        sa.Column("segments", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["generation", "document_id"], ["jobs.generation", "jobs.document_id"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("generation", "document_id"),
    )
    op.create_table(
        "document_chunks",
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("chunk_index", sa.Integer(), nullable=False),
        sa.Column("segment_index", sa.Integer(), nullable=False),
        sa.Column("start_offset", sa.Integer(), nullable=False),
        sa.Column("end_offset", sa.Integer(), nullable=False),
        sa.Column("page_no", sa.Integer()),
        sa.Column("section_title", sa.Text()),
        sa.Column("section_path", sa.JSON(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("vector_key", sa.Text(), nullable=False),
        sa.Column("assets", sa.JSON(), nullable=False),
        sa.Column("context", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["generation", "document_id"],
            ["documents.generation", "documents.document_id"],
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["vector_key"],
            ["vectors.key"],
        ),
        sa.PrimaryKeyConstraint("generation", "document_id", "chunk_index"),
    )
    op.create_index(op.f("ix_document_chunks_vector_key"), "document_chunks", ["vector_key"])
    op.create_table(
        "document_metadata",
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("title_ko", sa.Text()),
        sa.Column("title_en", sa.Text()),
        sa.Column("authors_ko", searchable),
        sa.Column("authors_en", searchable),
        sa.Column("affiliations", searchable),
        sa.Column("keywords_ko", searchable),
        sa.Column("keywords_en", searchable),
        sa.Column("publication_year", sa.Integer()),
        sa.Column("journal_or_conference", sa.Text()),
        sa.Column("doi", sa.Text()),
        sa.Column("summary", sa.Text()),
        sa.Column("toc", sa.JSON(), nullable=False),
        sa.Column("origins", sa.JSON(), nullable=False),
        sa.Column("extra", searchable, nullable=False),
        sa.ForeignKeyConstraint(
            ["generation", "document_id"],
            ["documents.generation", "documents.document_id"],
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("generation", "document_id"),
    )
    op.create_index("metadata_by_authors_en", "document_metadata", ["authors_en"], postgresql_using="gin")
    op.create_index("metadata_by_authors_ko", "document_metadata", ["authors_ko"], postgresql_using="gin")
    op.create_index("metadata_by_doi", "document_metadata", ["doi"], postgresql_using="hash")
    op.create_index("metadata_by_title_en", "document_metadata", ["title_en"], postgresql_using="hash")
    op.create_index("metadata_by_title_ko", "document_metadata", ["title_ko"], postgresql_using="hash")
    op.create_index("metadata_by_year", "document_metadata", ["publication_year"])
    op.create_table(
        "document_units",
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("chunk_index", sa.Integer(), nullable=False),
        sa.Column("vector_key", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["generation", "document_id"],
            ["documents.generation", "documents.document_id"],
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["vector_key"],
            ["vectors.key"],
        ),
        sa.PrimaryKeyConstraint("generation", "document_id", "position"),
    )
    op.create_index(op.f("ix_document_units_vector_key"), "document_units", ["vector_key"])
    op.create_table(
        "uploads",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("ref", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.Column("error_code", sa.Text()),
        sa.Column("error_message", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(op.f("ix_uploads_document_id"), "uploads", ["document_id"])
    op.create_index(op.f("ix_uploads_state"), "uploads", ["state"])
    op.create_table(
        "replies",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("token", sa.BigInteger()),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
    )
    _create_graph_tables(context.config.attributes["graph_schema"])
    state = sa.table("catalog_state", sa.column("uid"), sa.column("revision"))
    op.execute(state.insert().values(uid=secrets.token_hex(4), revision=0))


def _create_graph_tables(schema: str | None) -> None:
    versions = f"{schema}.kg_graph_versions.id" if schema else "kg_graph_versions.id"
    op.create_table(
        "kg_graph_versions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column(
            "generation", sa.Integer(), sa.ForeignKey("generations.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("extractor", sa.Text(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Index("kg_versions_by_document", "generation", "document_id", "version", unique=True),
        schema=schema,
    )
    op.create_table(
        "kg_document_heads",
        sa.Column("generation", sa.Integer(), primary_key=True),
        sa.Column("document_id", sa.Text(), primary_key=True),
        sa.Column("graph_id", sa.BigInteger(), sa.ForeignKey(versions), nullable=False),
        sa.ForeignKeyConstraint(
            ["generation", "document_id"],
            ["documents.generation", "documents.document_id"],
            ondelete="CASCADE",
        ),
        sa.Index("ix_kg_document_heads_graph_id", "graph_id"),
        schema=schema,
    )
    for name, text_columns, json_columns in (
        ("kg_entities", ["name", "type"], ["aliases", "mentions"]),
        ("kg_triples", ["subject", "predicate", "object"], ["evidence"]),
        ("kg_references", ["doi"], ["evidence"]),
        ("kg_names", ["key"], []),
    ):
        op.create_table(
            name,
            sa.Column(
                "graph_id", sa.BigInteger(), sa.ForeignKey(versions, ondelete="CASCADE"), primary_key=True
            ),
            sa.Column("position", sa.Integer(), primary_key=True),
            *(sa.Column(each, sa.Text(), nullable=False, primary_key=each == "key") for each in text_columns),
            *(sa.Column(each, sa.JSON(), nullable=False) for each in json_columns),
            schema=schema,
        )
    op.create_index("kg_references_by_doi", "kg_references", ["doi"], schema=schema)
    op.create_index("kg_names_by_key", "kg_names", ["key"], schema=schema)
