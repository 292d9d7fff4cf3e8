"""Exports the served chunks as one compact Parquet dataset."""

import ctypes
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from docbeam.backends.artifacts import chunk_rows, chunk_table
from docbeam.backends.catalog import documents, units
from docbeam.backends.catalog.database import read_pages
from docbeam.backends.files import files_at, is_remote, locate
from docbeam.backends.files.local import path_of
from docbeam.backends.workspace import Workspace
from docbeam.schemas.errors import UsageError
from docbeam.schemas.index import Generation

_ROWS_A_FILE = 25_000
_MARKER = "_SUCCESS"  # Hadoop's name, which Parquet readers skip
_OWN_FILE = re.compile(rf"part-\d{{5,}}\.parquet|{_MARKER}")
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # of Linux's renameat2


def export(workspace: Workspace, to: str | Path) -> int:
    """Write `to/chunks` from one snapshot of the catalog, in place of an earlier export. Return its rows."""
    base = locate(str(to)).rstrip("/")
    folder = f"{base}/chunks"
    earlier = [name for name in files_at(base).names(folder) if not name.startswith(".")]
    if base == workspace.output or not all(map(_OWN_FILE.fullmatch, earlier)):
        raise UsageError(f"{folder} is for something other than an export. Choose another folder.")
    if is_remote(folder):
        return _export_to_bucket(workspace, folder, earlier)
    return _export_to_disk(workspace, path_of(folder).resolve())


def _export_to_disk(workspace: Workspace, folder: Path) -> int:
    """Write the parts beside the folder, then replace it whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".docbeam-export-", dir=folder.parent) as staging:
        new = Path(staging, "new")
        if folder.exists():  # keep its permissions and its hidden files
            shutil.copytree(folder, new, ignore=lambda _, names: list(filter(_OWN_FILE.fullmatch, names)))
        new.mkdir(exist_ok=True)
        rows = _write_parts(workspace, new)
        if not folder.exists():
            new.rename(folder)
        elif not _exchange(new, folder):
            old = folder.rename(Path(staging, "old"))
            try:
                new.rename(folder)
            except BaseException:
                old.rename(folder)
                raise
    return rows


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step. Return False where the file system cannot, as NFS."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second))
    return rename is not None and bool(rename(*paths, _RENAME_EXCHANGE) == 0)


def _export_to_bucket(workspace: Workspace, folder: str, earlier: list[str]) -> int:
    """A bucket cannot rename a folder, so the marker is absent for as long as the parts may be mixed."""
    files = files_at(folder)
    with tempfile.TemporaryDirectory(prefix="docbeam-") as staging:
        rows = _write_parts(workspace, Path(staging))
        parts = sorted(part.name for part in Path(staging).iterdir())
        files.delete(f"{folder}/{_MARKER}")
        for name in parts:
            files.write(f"{folder}/{name}", Path(staging, name), folder)
    for name in set(earlier) - {*parts, _MARKER}:
        files.delete(f"{folder}/{name}")
    files.write(f"{folder}/{_MARKER}", msgspec.json.encode({"parts": parts, "rows": rows}), folder)
    return rows


def _write_parts(workspace: Workspace, folder: Path) -> int:
    rows = 0
    for number, table in enumerate(_tables(workspace, workspace.serving())):
        pq.write_table(table, folder / f"part-{number:05}.parquet", compression="zstd")
        rows += len(table)
    return rows


def _tables(workspace: Workspace, generation: Generation) -> Iterator[pa.Table]:
    """Yield a table for each part: at least one, so that an empty index still has a schema."""
    held, rows = [chunk_table(generation, [])], 0
    with workspace.catalog.reading() as db:
        for document in read_pages(partial(documents.page, db, generation.id)):
            if rows >= _ROWS_A_FILE:
                yield pa.concat_tables(held)
                held, rows = [], 0
            embedded = units.embedded_chunks(db, generation.id, document.document_id)
            held.append(chunk_table(generation, chunk_rows(document.document_id, document.source, embedded)))
            rows += len(embedded)
    yield pa.concat_tables(held)
