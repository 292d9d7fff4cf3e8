"""One generation's files in the embedded index, replayed from the catalog.

Whoever holds the lock brings it up to date, a search included. A batch counts once its line is in
the journal, which is written last; after a crash the batch is replayed over whatever it left.
"""

import os
import shutil
import threading
import uuid
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
import tantivy
from filelock import FileLock
from numpy.typing import NDArray

from docbeam.backends.catalog import checkpoints, units
from docbeam.backends.catalog.checkpoints import Checkpoint
from docbeam.backends.catalog.database import Catalog
from docbeam.backends.stores.nearest import BLOCK_ROWS, Rows, Vectors, load_block
from docbeam.backends.stores.term_ids import hex_terms, term_ids, without_language
from docbeam.backends.stores.terms import name_text
from docbeam.schemas.errors import DocbeamError
from docbeam.schemas.index import Generation, Match, SearchUnit, TagFilter, UnitKey

if TYPE_CHECKING:
    import faiss

_FORMAT = 4  # an index of another format is replayed anew
_DEAD_ROWS_TOLERATED = 2000
FIRST_UNIT = "<first"  # a tag that no key gives
SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("document_id", tokenizer_name="raw", index_option="basic")
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("tags", tokenizer_name="raw", index_option="basic")
    .add_unsigned_field("row", fast=True)
    .build()
)


class _Version(NamedTuple):
    document_id: str
    token: int | None
    first_row: int
    rows: int


class _Batch(NamedTuple):
    checkpoint: Checkpoint  # the last change's revision, and the id of its transaction
    versions: list[_Version]


class View(NamedTuple):
    """What a search reads. Catching up makes a new one, so searches need no lock."""

    checkpoint: Checkpoint
    searcher: tantivy.Searcher
    vectors: Vectors
    blocks: "list[faiss.Index]"  # the codes of the earlier vectors
    live: NDArray[np.bool_]
    history: list[_Version]  # in row order
    current: dict[str, _Version]
    first_rows: NDArray[np.int64]  # of the history
    passing: dict[TagFilter, NDArray[np.bool_]]  # the rows that recent filters let through

    def matches(self, rows: Rows, scores: list[float]) -> list[Match]:
        versions = map(self.history.__getitem__, (self.first_rows.searchsorted(rows, "right") - 1).tolist())
        return [
            Match(UnitKey(version.document_id, version.token or 0, row - version.first_row), score)
            for version, row, score in zip(versions, rows.tolist(), scores, strict=True)
        ]


class Replica:
    def __init__(self, folder: Path, generation: Generation) -> None:
        self._folder = folder
        self._generation = generation
        self._journal, self._vectors, self._codes, self._keywords = (
            folder / name for name in ("journal", "vectors", "codes", "keywords")
        )
        self._turn = threading.Lock()
        self.view: View | None = None
        self._forget(b"")

    def catch_up(self, catalog: Catalog, compact: bool) -> View:
        if (
            self.view
            and self.view.checkpoint == checkpoints.latest(catalog, self._generation.id)
            and not compact
        ):
            return self.view
        return self._update(
            catalog, lambda: compact and self._live.count(0) > max(_DEAD_ROWS_TOLERATED, self._rows // 2)
        )

    def rebuild(self, catalog: Catalog) -> None:
        """Replay it into new files, which then hold nothing of a replaced or removed version."""
        self._update(catalog, lambda: True)

    def _update(self, catalog: Catalog, is_wasteful: Callable[[], bool]) -> View:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._turn, FileLock(self._folder / "lock"):
            try:
                index = self._open()
                with catalog.reading() as db:
                    known = checkpoints.covering(db, self._generation.id, self._checkpoint.revision)
                # Where the ids differ, the catalog was restored from a backup and has gone another way.
                if is_wasteful() or (self._checkpoint.revision and known != self._checkpoint.id):
                    index = self._start_over()
            except (FileNotFoundError, ValueError, msgspec.DecodeError):
                index = self._start_over()
            if self._checkpoint.revision < (
                wanted := checkpoints.latest(catalog, self._generation.id).revision
            ):
                self._replay(catalog, index, wanted)
            self.view = self._snapshot(index)
            return self.view

    def _forget(self, header: bytes) -> None:
        self._header = header
        self._journal_size = len(header)
        self._checkpoint, self._rows = Checkpoint(), 0
        self._blocks: list[faiss.Index] = []
        self._history: list[_Version] = []
        self._current: dict[str, _Version] = {}
        self._live, self._first_rows = bytearray(), array("q")

    def _open(self) -> tantivy.Index:
        """Read what other processes have added to the journal."""
        with self._journal.open("rb") as journal:
            header = journal.readline()
            if not header.startswith(b"%d " % _FORMAT) or not header.endswith(b"\n"):
                raise ValueError("another format")
            if header != self._header:
                self._forget(header)
            journal.seek(self._journal_size)
            for line in journal:
                if line.endswith(b"\n"):
                    self._apply(msgspec.json.decode(line, type=_Batch), len(line))
        if self._vectors.stat().st_size < self._rows * self._generation.model.dimension * 4:
            raise ValueError("vectors are missing")
        index = tantivy.Index.open(str(self._keywords))
        index.config_reader("manual")
        return index

    def _start_over(self) -> tantivy.Index:
        """Files are unlinked, never rewritten, so views that other processes hold stay good."""
        self._journal.unlink(missing_ok=True)
        self._vectors.unlink(missing_ok=True)
        for folder in (self._codes, self._keywords):
            shutil.rmtree(folder, ignore_errors=True)
        self._keywords.mkdir()
        self._vectors.touch()
        with _write_faults():
            tantivy.Index(SCHEMA, str(self._keywords))
        _append(self._journal, 0, b"%d %s\n" % (_FORMAT, uuid.uuid4().hex.encode()))
        return self._open()

    def _replay(self, catalog: Catalog, index: tantivy.Index, wanted: int) -> None:
        with _write_faults():
            writer = index.writer(heap_size=32_000_000, num_threads=1)
            try:
                while self._checkpoint.revision < wanted:
                    with catalog.reading() as db:
                        changes = units.changes(db, self._generation.id, self._checkpoint.revision)
                        # The last changes may have been removals whose records are erased since.
                        revision = changes[-1].revision if changes else wanted
                        reached = Checkpoint(
                            revision, checkpoints.covering(db, self._generation.id, revision)
                        )
                    self._write(writer, changes, reached)
            finally:
                writer.wait_merging_threads()  # which also gives up Tantivy's own lock

    def _write(self, writer: tantivy.IndexWriter, changes: list[units.Change], reached: Checkpoint) -> None:
        versions, row = [], self._rows
        for change in changes:
            if change.units or change.document_id in self._current:  # or an erased id would be written again
                versions.append(_Version(change.document_id, change.token, row, len(change.units)))
            writer.delete_documents_by_term("document_id", change.document_id)
            for unit in change.units:
                entry = tantivy.Document(document_id=change.document_id, terms=_terms(unit))
                for tag in unit.document.tags + (FIRST_UNIT,) * (unit.key.position == 0):
                    entry.add_text("tags", tag)
                entry.add_unsigned("row", row)
                writer.add_document(entry)
                row += 1
        vectors = b"".join(unit.vector for change in changes for unit in change.units)
        _append(self._vectors, self._rows * self._generation.model.dimension * 4, vectors)
        writer.commit()
        batch = _Batch(reached, versions)
        line = msgspec.json.encode(batch) + b"\n"
        _append(self._journal, self._journal_size, line)
        self._apply(batch, len(line))

    def _apply(self, batch: _Batch, journal_bytes: int) -> None:
        for version in batch.versions:
            if old := self._current.pop(version.document_id, None):
                self._live[old.first_row : old.first_row + old.rows] = bytes(old.rows)
            if version.rows:
                self._current[version.document_id] = version
                self._history.append(version)
                self._first_rows.append(version.first_row)
                self._live += b"\1" * version.rows
                self._rows += version.rows
        self._checkpoint = batch.checkpoint
        self._journal_size += journal_bytes

    def _snapshot(self, index: tantivy.Index) -> View:
        index.reload()
        shape = (self._rows, self._generation.model.dimension)
        vectors = np.memmap(self._vectors, "<f4", "r", shape=shape) if self._rows else np.empty(shape, "<f4")
        for number in range(len(self._blocks), self._rows // BLOCK_ROWS):
            self._blocks.append(load_block(vectors, number, self._codes))
        live = np.frombuffer(bytes(self._live), np.bool_)
        return View(
            self._checkpoint,
            index.searcher(),
            np.asarray(vectors),
            list(self._blocks),
            live,
            self._history,
            dict(self._current),
            np.array(self._first_rows),
            {},
        )


def _terms(unit: SearchUnit) -> str:
    """The same terms as `unit_terms` gives the other stores, but from the stored ids."""
    own = hex_terms(unit.term_ids or term_ids(unit.text))
    if unit.key.position:
        return own
    return f"{own} {hex_terms(without_language(term_ids(name_text(unit.document.source))))}"


@contextmanager
def _write_faults() -> Iterator[None]:
    """Tantivy reports every fault as a ValueError."""
    try:
        yield
    except ValueError as error:
        raise DocbeamError(
            "The embedded index could not be written. Check that the output folder is writable and its "
            "disk has room, then run the same command again."
        ) from error


def _append(path: Path, valid_size: int, content: bytes) -> None:
    with path.open("ab") as file:
        file.truncate(valid_size)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
