"""The catalog's tables, the same on SQLite and PostgreSQL. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

REVISION = "0002"
VERSION_TABLE = "docbeam_version"

metadata = MetaData()

Serial = BigInteger().with_variant(Integer(), "sqlite")
_Searchable = JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
_Bytewise = Text().with_variant(Text(collation="C"), "postgresql")


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def keyed_by(parent: str) -> list[Any]:
    """The key of a table whose rows belong to one document, and go when its row in `parent` goes."""
    key = ["generation", "document_id"]
    return [
        Column("generation", Integer, primary_key=True),
        Column("document_id", Text, primary_key=True),
        ForeignKeyConstraint(key, [f"{parent}.{name}" for name in key], ondelete="CASCADE"),
    ]


# One row, which says which generation serves.
catalog_state = Table(
    "catalog_state",
    metadata,
    Column("uid", Text, primary_key=True),
    required("revision", BigInteger),  # only workers of release 0.1.0 that still run count here
    Column("serving", Integer),
    Column("previous", Integer),
)

generations = Table(
    "generations",
    metadata,
    Column("id", Integer, primary_key=True),
    required("name", Text),
    required("state", Text),
    required("model", JSON),
    required("settings", JSON),
    required("created_at", Double),
    sqlite_autoincrement=True,
)


def generation_key(**options: Any) -> Column[Any]:
    return Column("generation", Integer, ForeignKey("generations.id", ondelete="CASCADE"), **options)


# A generation's revision is the sum of its rows. Each connection adds to its own, so none waits for another.
revision_counts = Table(
    "revision_counts",
    metadata,
    generation_key(primary_key=True),
    Column("slot", Integer, primary_key=True),
    required("changes", BigInteger),
)

# A random id for each transaction that changed a generation. A search store notes the last that it has seen,
# so one that this table lacks shows that the catalog has gone back in time.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("id", Text, primary_key=True),
    generation_key(nullable=False),
    required("revision", BigInteger),
    Index("checkpoints_by_revision", "generation", "revision"),
)

# What holds for a document in every generation: where it lies, and the user's own metadata.
document_sources = Table(
    "document_sources",
    metadata,
    Column("document_id", Text, primary_key=True),
    required("ref", JSON),
    # The start of its path as spelled, and with links resolved. Bytes, since a name need not be text.
    Column("path_key", LargeBinary, nullable=False, index=True),
    Column("real_key", LargeBinary, nullable=False, index=True),
    required("extra", JSON),
    Column("encoding", Text),
    required("removed", Boolean),
    required("first_seen", Double),
    Column("moved", Boolean, nullable=False, server_default=false()),  # its id is from where it once lay
)

# The patterns of `ingest --exclude`. They belong to no generation, so that a rollback publishes nothing.
exclusions = Table("exclusions", metadata, required("folder", Text), required("pattern", Text))

# One row a document: its latest attempt, and in the served_* columns its last commit.
jobs = Table(
    "jobs",
    metadata,
    generation_key(primary_key=True),
    Column("document_id", Text, primary_key=True),
    required("source", Text),
    Column("manifest", Text),
    required("ref", JSON),
    required("state", Text),  # running, done, failed or removed
    required("token", BigInteger),
    required("attempts", Integer),
    required("stamp", Text),
    required("content_hash", Text),
    required("fingerprint", Text),
    required("run_id", Text),
    required("worker", Text),
    required("lease_until", Double),
    required("updated_at", Double),
    Column("error_code", Text),
    Column("error_message", Text),
    Column("reported_failure", Text),  # the code and content that a finished run last reported
    Column("served_token", BigInteger),
    Column("served_hash", Text),
    Column("served_fingerprint", Text),
    Column("as_of", BigInteger),
    Column("revision", BigInteger),
    Column("has_artifacts", Boolean, nullable=False, server_default=true()),
    Index("jobs_by_revision", "generation", "revision"),
    Index("jobs_by_manifest", "manifest", postgresql_using="hash"),
)

# A row stands for a pending clean-up. Ids never repeat, and tokens are drawn from them.
attempts = Table(
    "attempts",
    metadata,
    Column("id", Serial, primary_key=True),
    generation_key(nullable=False),
    required("document_id", Text),
    required("run_id", Text),
    required("worker", Text),
    required("lease_until", Double),
    sqlite_autoincrement=True,
)

documents = Table(
    "documents",
    metadata,
    *keyed_by("jobs"),
    required("token", BigInteger),
    required("source", Text),
    required("media_type", Text),
    required("content_hash", Text),
    required("parse_fingerprint", Text),
    required("segment_count", Integer),
    required("chunk_count", Integer),
    required("unit_count", Integer),
    required("indexed_at", Double),
    required("format", Integer),
    Column("unread_pages", JSON(none_as_null=True)),
    Column("skipped", JSON(none_as_null=True)),  # the optional stages that failed, and why
    Column("as_parsed", JSON(none_as_null=True)),  # the fields that enrichment changed, as they were
    required("assets", JSON),
    required("segments", JSON),  # without their text, which is text[start:end]
    required("text", Text),
    Column("warnings", JSON(none_as_null=True)),
    Column("rewrite", Text),  # the fingerprint of the plug-in that rewrote its text
)

document_metadata = Table(
    "document_metadata",
    metadata,
    *keyed_by("documents"),
    Column("title_ko", Text),
    Column("title_en", Text),
    Column("authors_ko", _Searchable),
    Column("authors_en", _Searchable),
    Column("affiliations", _Searchable),
    Column("keywords_ko", _Searchable),
    Column("keywords_en", _Searchable),
    Column("publication_year", Integer),
    Column("journal_or_conference", Text),
    Column("doi", Text),
    Column("summary", Text),
    required("toc", JSON),
    required("origins", JSON),
    required("extra", _Searchable),  # a copy of the one in document_sources
    Column("derived", _Searchable, nullable=False, server_default="{}"),
    # Whether its rows in the search stores lack a change, or are in an earlier layout.
    Column("rows_outdated", Boolean, nullable=False, server_default=true()),
    Index(
        "metadata_with_outdated_rows",
        "generation",
        "document_id",
        sqlite_where=text("rows_outdated = 1"),
        postgresql_where=text("rows_outdated"),
    ),
    Index("metadata_by_year", "publication_year"),
    # Hash indexes, since a B-tree refuses a long value.
    *(Index(f"metadata_by_{key}", key, postgresql_using="hash") for key in ("title_ko", "title_en", "doi")),
    *(Index(f"metadata_by_{key}", key, postgresql_using="gin") for key in ("authors_ko", "authors_en")),
)


def _attribute_columns() -> list[Column[Any]]:
    return [
        Column("key", _Bytewise, primary_key=True),
        Column("value", _Bytewise, primary_key=True),
        required("order_key", _Bytewise),
    ]


# What filters see, a row for each value: of the user's own metadata, and of what was read from the document.
own_attributes = Table(
    "own_attributes",
    metadata,
    Column(
        "document_id", Text, ForeignKey("document_sources.document_id", ondelete="CASCADE"), primary_key=True
    ),
    *_attribute_columns(),
    Index("own_attributes_by_key", "key", "order_key"),
    sqlite_with_rowid=False,
)
read_attributes = Table(
    "read_attributes",
    metadata,
    *keyed_by("documents"),
    *_attribute_columns(),
    Index("read_attributes_by_key", "key", "order_key"),
    sqlite_with_rowid=False,
)

# The vector cache, which is also where each chunk's vector lives. The key hashes model and text.
vectors = Table("vectors", metadata, Column("key", Text, primary_key=True), required("vector", LargeBinary))

document_chunks = Table(
    "document_chunks",
    metadata,
    *keyed_by("documents"),
    Column("chunk_index", Integer, primary_key=True),
    required("segment_index", Integer),
    required("start_offset", Integer),
    required("end_offset", Integer),
    Column("page_no", Integer),
    Column("section_title", Text),
    required("section_path", JSON),
    required("sha256", Text),
    Column("vector_key", Text, ForeignKey("vectors.key"), nullable=False, index=True),
    required("assets", JSON),
    required("context", Text),
    required("text", Text),
    Column("term_ids", LargeBinary),  # of its context and text; null in rows that 0.1.0 wrote
)

document_units = Table(
    "document_units",
    metadata,
    *keyed_by("documents"),
    Column("position", Integer, primary_key=True),
    required("kind", Text),
    required("chunk_index", Integer),
    Column("vector_key", Text, ForeignKey("vectors.key"), nullable=False, index=True),
    required("text", Text),
    Column("term_ids", LargeBinary),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    required("state", Text),  # running, detached, finished or stopped
    required("worker", Text),
    required("config", JSON),
    required("started_at", Double),
    Column("finished_at", Double),
    Column("summary", JSON(none_as_null=True)),  # what the history shows of its report
)

# A run's list of documents. It lives here so that the driver's memory does not grow with the corpus.
run_documents = Table(
    "run_documents",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("document_id", Text, primary_key=True),
    required("source", Text),
    required("status", Text),
    Column("ref", JSON(none_as_null=True)),
    Column("error_code", Text),
    Column("error_message", Text),
)

# The files that a run's listing did not take, until its report names them.
run_passed_over = Table(
    "run_passed_over",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    required("source", Text),
    required("reason", Text),
)

# Jobs that came over HTTP. They belong to no generation: each goes to the one that serves by then.
uploads = Table(
    "uploads",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    required("kind", Text),
    Column("document_id", Text, nullable=False, index=True),
    required("ref", JSON),
    Column("state", Text, nullable=False, index=True),
    required("attempts", Integer),
    required("worker", Text),
    required("lease_until", Double),
    Column("error_code", Text),
    Column("error_message", Text),
    required("created_at", Double),
    required("updated_at", Double),
)

# A name ends in a tab and the worker that counts it, so that workers do not wait for each other.
run_counters = Table(
    "run_counters",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    required("value", Double),
)

# The reply cache of models and services. The key hashes the request.
replies = Table(
    "replies",
    metadata,
    Column("key", Text, primary_key=True),
    Column("document_id", Text, nullable=False, index=True),
    Column("token", BigInteger),
    required("reply", LargeBinary),
    Column("rewrite", Text),  # the one that was in force
)
