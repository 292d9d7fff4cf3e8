"""Each stage's files in the output folder.

A file is named after the generation and token that wrote it, so a losing attempt cannot replace a
winner's. The sweep that clears dead versions from the stores clears them here too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from docbeam.backends.workspace import Workspace
from docbeam.schemas.document import Chunk
from docbeam.schemas.index import Generation, Sweep, fingerprint
from docbeam.schemas.jobs import ChunkSet

if TYPE_CHECKING:
    import pyarrow as pa

ARTIFACT_FORMAT = 1

CANONICAL, CHUNKS, METADATA = "canonical/documents", "chunks/documents", "metadata/documents"
RECORDS = "documents"
OPTIONAL = ("upstage", "ocr", "repairs", "summaries", "doi", "descriptions")
KNOWLEDGE = ("bundles", "entities", "triples", "kg", "expressions")
ENRICHMENTS = "enrichments"  # for the results of any enricher that has no folder above
FOLDERS = (CANONICAL, CHUNKS, METADATA, RECORDS, *OPTIONAL, *KNOWLEDGE, ENRICHMENTS)

_VERSIONED = re.compile(r"g(\d+)-t(\d+)\.")
_SOURCE = re.compile(rb'("source": ?)"(?:[^"\\]|\\.)*"')
# Ids are users' text. Readers of Parquet datasets skip folders that begin with `.` or `_`.
_UNSAFE = re.compile(r'^[._]|[\x00-\x1f%/\\:*?"<>|#\[\]=]')


def folder_of(document_id: str) -> str:
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", document_id)


def version_of(name: str) -> tuple[int, int] | None:
    """The generation and the token in a file's name."""
    match = _VERSIONED.match(name)
    return (int(match[1]), int(match[2])) if match else None


def asset_folder(document_id: str, content_hash: str, parse_fingerprint: str) -> str:
    """Named after what was parsed, so generations that share a parse share its pictures."""
    return f"{CANONICAL}/{folder_of(document_id)}/assets-{fingerprint(content_hash, parse_fingerprint)[:16]}"


def write_assets(workspace: Workspace, folder: str, made_in: Path) -> None:
    for file in made_in.rglob("*.*"):
        workspace.write(f"{folder}/{file.relative_to(made_in).as_posix()}", file)


def read_asset(workspace: Workspace, chunk_set: ChunkSet, path: str) -> bytes | None:
    claim = chunk_set.claim
    folder = asset_folder(claim.ref.document_id, claim.content_hash, chunk_set.parse_fingerprint)
    try:
        return workspace.files.read(f"{workspace.output}/{folder}/{path}")
    except FileNotFoundError:
        return None


def chunk_tables(generation: Generation, chunk_sets: Sequence[ChunkSet]) -> list["pa.Table"]:
    """Return each document's table. They are slices of one, since making a table costs more than its rows."""
    rows = [
        row
        for each in chunk_sets
        # Extra units follow the chunks.
        for row in chunk_rows(
            each.claim.ref.document_id, each.claim.ref.source, zip(each.chunks, each.vectors, strict=False)
        )
    ]
    whole, ends = chunk_table(generation, rows), accumulate(len(each.chunks) for each in chunk_sets)
    return [whole[start:end] for start, end in pairwise([0, *ends])]


def write_stages(
    workspace: Workspace, generation: Generation, chunk_set: ChunkSet, chunks: "pa.Table"
) -> None:
    claim, document = chunk_set.claim, chunk_set.document
    ref = claim.ref
    name = _name(generation, ref.document_id, claim.token)
    about = {"format": ARTIFACT_FORMAT, "document_id": ref.document_id, "source": ref.source}
    assets = asset_folder(ref.document_id, claim.content_hash, chunk_set.parse_fingerprint).rpartition("/")[2]
    canonical = about | msgspec.structs.asdict(document) | {"asset_folder": assets}
    workspace.write(f"{CANONICAL}/{name}.json", msgspec.json.encode(canonical))
    metadata = about | msgspec.structs.asdict(document.metadata) | {"extra": ref.extra}
    workspace.write_json(f"{METADATA}/{name}.json", metadata)
    for kind, result in chunk_set.results.items():
        content = about | {"fingerprint": result.fingerprint, kind: result.value}
        path = f"{kind}/{name}.json" if kind in FOLDERS else f"{ENRICHMENTS}/{name}.{kind}.json"
        workspace.write(path, msgspec.json.encode(content))
    workspace.write(f"{CHUNKS}/{name}.parquet", _parquet(chunks))


def set_extra(workspace: Workspace, document_id: str, extra: dict[str, Any]) -> None:
    """Put the user's new metadata into the document's metadata file of each generation."""
    folder = f"{METADATA}/{folder_of(document_id)}"
    for name in workspace.files.names(f"{workspace.output}/{folder}"):
        with suppress(FileNotFoundError, msgspec.DecodeError):  # swept meanwhile, or not ours
            content = msgspec.json.decode(workspace.files.read(f"{workspace.output}/{folder}/{name}"))
            workspace.write_json(f"{folder}/{name}", content | {"extra": extra})


def folders_in_use(workspace: Workspace) -> list[str]:
    """Return the stages' folders that the output has, so that the others need not be searched."""
    return [stage for stage in FOLDERS if workspace.files.is_folder(f"{workspace.output}/{stage}")]


def set_source(workspace: Workspace, stages: Sequence[str], document_id: str, source: str) -> None:
    """Put the document's new source into its stage files."""
    for name in files_of(workspace, document_id, stages):
        if version_of(name.rpartition("/")[2]):
            with suppress(FileNotFoundError):
                workspace.write(
                    name, with_source(name, workspace.files.read(f"{workspace.output}/{name}"), source)
                )


def with_source(name: str, content: bytes, source: str) -> bytes:
    """Return a stage file's content, with another source."""
    if not name.endswith(".parquet"):
        # The first is the document's own. Decoding the whole file would cost more, and lose its layout.
        return _SOURCE.sub(lambda found: found[1] + msgspec.json.encode(source), content, count=1)
    import pyarrow as pa
    import pyarrow.parquet as pq

    with suppress(pa.ArrowInvalid):  # not ours
        table = pq.ParquetFile(pa.BufferReader(content)).read()
        at = table.schema.get_field_index("source")
        return _parquet(table.set_column(at, table.schema.field(at), pa.repeat(source, len(table))))
    return content


def _parquet(table: "pa.Table") -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    stream = pa.BufferOutputStream()
    pq.write_table(table, stream, use_dictionary=False, write_statistics=False)
    return bytes(stream.getvalue().to_pybytes())


def write_record(
    workspace: Workspace,
    generation: Generation,
    document_id: str,
    token: int,
    state: str,
    details: dict[str, Any],
) -> str:
    name = f"{RECORDS}/{_name(generation, document_id, token)}.{state}.json"
    workspace.write_json(
        name, {"format": ARTIFACT_FORMAT, "document_id": document_id, "state": state, **details}
    )
    return name


def sweep(workspace: Workspace, generation: Generation, dead: Sweep, record: str | None) -> None:
    """Delete the files of dead versions, but not `record`, which tells how the last one ended."""
    for name in files_of(workspace, dead.document_id):
        version = version_of(name.rpartition("/")[2])
        if version and version[0] == generation.id and dead.covers(version[1]) and name != record:
            workspace.files.delete(f"{workspace.output}/{name}")


def chunk_rows(
    document_id: str, source: str, embedded: Iterable[tuple[Chunk, bytes]]
) -> Iterator[dict[str, Any]]:
    import numpy as np

    for chunk, vector in embedded:
        own = {"document_id": document_id, "source": source, "embedding": np.frombuffer(vector, "<f4")}
        yield msgspec.structs.asdict(chunk) | own


def chunk_table(generation: Generation, rows: Iterable[dict[str, Any]]) -> "pa.Table":
    import pyarrow as pa

    from docbeam.schemas.arrow import chunk_schema

    return pa.Table.from_pylist(list(rows), chunk_schema(generation.model.name))


def _name(generation: Generation, document_id: str, token: int) -> str:
    return f"{folder_of(document_id)}/g{generation.id}-t{token}"


def files_of(workspace: Workspace, document_id: str, stages: Sequence[str] = FOLDERS) -> Iterator[str]:
    """Give what stands in the document's folder of each stage, relative to the output."""
    for stage in stages:
        folder = f"{stage}/{folder_of(document_id)}"
        yield from (f"{folder}/{name}" for name in workspace.files.names(f"{workspace.output}/{folder}"))
