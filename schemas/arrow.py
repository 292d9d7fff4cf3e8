"""The Parquet schemas of the chunk artifacts and of `export`."""

import pyarrow as pa

PARQUET_FORMAT = 1

_CHUNK_FIELDS = [
    pa.field("document_id", pa.string(), nullable=False),
    pa.field("source", pa.string(), nullable=False),
    pa.field("index", pa.int32(), nullable=False),
    pa.field("text", pa.string(), nullable=False),
    pa.field("start", pa.int64(), nullable=False),
    pa.field("end", pa.int64(), nullable=False),
    pa.field("page_no", pa.int32()),
    pa.field("section_title", pa.string()),
    pa.field("section_path", pa.list_(pa.string()), nullable=False),
    pa.field("sha256", pa.string(), nullable=False),
    pa.field("segment_index", pa.int32(), nullable=False),
    pa.field("context", pa.string(), nullable=False),
    pa.field("assets", pa.list_(pa.string()), nullable=False),
]


def chunk_schema(model: str) -> pa.Schema:
    embedding = pa.field("embedding", pa.list_(pa.float32()), nullable=False)
    return pa.schema(
        [*_CHUNK_FIELDS, embedding], {"docbeam.format": str(PARQUET_FORMAT), "docbeam.model": model}
    )
