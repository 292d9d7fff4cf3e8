"""The read stage: claim a version of each document, and parse it or take its stored parse."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.catalog import claims, documents, jobs, sources
from docbeam.backends.catalog.claims import Version
from docbeam.backends.catalog.database import Catalog, in_batches
from docbeam.backends.catalog.documents import StoredDocument, StoredParse
from docbeam.backends.files import is_remote
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.jobs import Claim, DocumentRef, Outcome, Run, UnreadDocument, WholeDocument
from docbeam.schemas.settings import MEGABYTE
from docbeam.transforms.commit.committer import Committer
from docbeam.transforms.counters import Counters
from docbeam.transforms.failures import blaming_docbeam
from docbeam.transforms.parse.parser import Parser
from docbeam.transforms.pools import compute_pool, compute_threads, io_pool, map_unordered
from docbeam.transforms.sources.encodings import is_utf8
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.steps import Steps

T = TypeVar("T")

_SMALL_AT_ONCE, _SMALL_BYTES = 32, 4096
_READS = 3  # of a file that keeps changing
_CLAIMED_AT_ONCE, _FETCHED_AT_ONCE = 500, 256 * MEGABYTE

Read = WholeDocument | UnreadDocument | Outcome


class _Item(NamedTuple):
    """A document on its way to being read, from its source or from another generation."""

    version: Version
    parsed_as: str  # the fingerprint of the stored parse that would do
    file: SourceFile | None = None
    original: StoredDocument | None = None
    error: DocumentError | None = None  # which came before there was any content

    @property
    def parse_key(self) -> tuple[str, str, str]:
        return self.version.ref.document_id, self.version.content_hash, self.parsed_as


class _Claimed(NamedTuple):
    item: _Item
    claim: Claim
    result: Read | DocumentError | StoredParse | None


class DocumentReader:
    def __init__(
        self,
        run: Run,
        steps: Steps,
        catalog: Catalog,
        parser: Parser,
        committer: Committer,
        counters: Counters,
    ) -> None:
        self._run, self._steps, self._catalog = run, steps, catalog
        self._parser, self._committer, self._counters = parser, committer, counters

    def read(self, refs: Sequence[DocumentRef]) -> Iterator[Read]:
        """Read resolved references, the largest first, so that none is left to finish alone."""
        largest_first = sorted(refs, key=lambda ref: -ref.size)
        for batch in in_batches(largest_first, _CLAIMED_AT_ONCE, _FETCHED_AT_ONCE, lambda ref: ref.size):
            for tries_left in reversed(range(_READS + 1)):
                changed: list[DocumentRef] = []
                with ExitStack() as opened:
                    files = [
                        opened.enter_context(SourceFile(ref, self._run.settings.limits))
                        for ref in batch
                        if not ref.copy_from
                    ]
                    items = self._look(files) if tries_left else [self._give_up(file) for file in files]
                    copies, removals = self._originals([ref for ref in batch if ref.copy_from])
                    yield from removals
                    yield from self._read_items([*items, *copies], changed)
                if not (batch := changed):
                    break

    def _look(self, files: Sequence[SourceFile]) -> list[_Item]:
        if any(is_remote(file.ref.source) for file in files):
            return list(io_pool().map(self._look_at, files))
        groups = _small_together(files, lambda file: file.ref)
        looked = compute_pool(self._run.settings).map(lambda group: list(map(self._look_at, group)), groups)
        return list(chain.from_iterable(looked))

    def _look_at(self, file: SourceFile) -> _Item:
        interrupt.check()
        try:
            with self._counters.timed("parse"):
                file.look()
                content_hash, encoding = file.content_hash(), self._steps.encoding(file.ref)
                is_settled = file.ref.content_hash and encoding == file.ref.encoding
                if encoding not in (None, "utf-8") and not is_settled:
                    # A file that was saved again as UTF-8 must not be read in the encoding that it had.
                    file.ref = replace(file.ref, encoding=None if is_utf8(file.readable_path()) else encoding)
        except DocumentError as error:
            return self._item(file, f"unread:{error.code}", error)
        return self._item(file, content_hash)

    def _give_up(self, file: SourceFile) -> _Item:
        message = "The file kept changing while it was read. Run again once it is complete."
        error = DocumentError(ErrorCode.SOURCE_UNREADABLE, message)
        return self._item(file, f"unread:{error.code}", error)

    def _item(self, file: SourceFile, content_hash: str, error: DocumentError | None = None) -> _Item:
        parsed_as = self._steps.parse_fingerprint(file.ref)
        # Only a stream may have to read a row again, after a promotion.
        ref = file.ref if self._run.mode == "stream" else replace(file.ref, text=None)
        version = Version(ref, content_hash, self._result_of(parsed_as))
        return _Item(version, parsed_as, file, error=error)

    def _originals(self, refs: Sequence[DocumentRef]) -> tuple[list[_Item], list[Outcome]]:
        """Find the versions that other generations serve. Where they serve none, remove the document."""
        items, removals = [], []
        for generation in {ref.copy_from for ref in refs if ref.copy_from}:
            ids = [ref.document_id for ref in refs if ref.copy_from == generation]
            with self._catalog.reading() as db:
                known, served = jobs.load(db, generation, ids), documents.load(db, generation, ids)
                encodings = {name: source.encoding for name, source in sources.load(db, ids).items()}
            for name, job in known.items():
                if name not in served:
                    removals += self._committer.remove([job.ref], job.as_of)
                    continue
                stamp = job.stamp if job.state == "done" else ""
                ref = replace(job.ref, stamp=stamp, copy_from=generation, encoding=encodings.get(name))
                original = served[name]
                result = self._result_of(self._parser.copy_fingerprint(ref, original))
                version = Version(ref, original.content_hash, result, job.as_of)
                items.append(_Item(version, original.parse_fingerprint, original=original))
        return items, removals

    def _result_of(self, parsed_as: str) -> str:
        return self._steps.result_fingerprint(parsed_as, self._run.generation.model)

    def _read_items(self, items: Sequence[_Item], changed: list[DocumentRef]) -> Iterator[Read]:
        """Claim the items and parse them. Those whose source changed meanwhile go to `changed` instead."""
        deleted = [item for item in items if _is_deleted(item)]
        for item, outcome in zip(
            deleted, self._committer.remove([each.version.ref for each in deleted]), strict=True
        ):
            if item.file and item.file.has_changed():
                changed.append(item.file.ref)
            else:
                yield outcome
        settings, ended, failures = self._run.settings, [], []
        claimed = self._claim([item for item in items if not _is_deleted(item)])
        parsed = map_unordered(
            compute_pool(settings),
            lambda group: list(map(self._parse, group)),
            _small_together(claimed, lambda each: each.claim.ref),
            2 * compute_threads(settings),
        )
        for item, claim, result in chain.from_iterable(parsed):
            if isinstance(result, DocumentError):
                failures.append((claim, result))
                continue
            if result is None or isinstance(result, Outcome):
                ended.append(claim)
            if result is None:
                changed.append(item.file.ref if item.file else claim.ref)
            elif not isinstance(result, StoredParse):
                yield result
        self._committer.run_cleanups({claim.attempt: claim.ref.document_id for claim in ended})
        yield from self._committer.fail(failures)

    def _claim(self, items: Sequence[_Item]) -> Iterator[_Claimed]:
        if not items:
            return
        for item in items:
            if item.error:
                self._committer.raise_if_outage(item.error)
        opened = claims.claim(self._catalog, self._run, [item.version for item in items])
        wanted = {
            item.parse_key
            for item, (_, outcome) in zip(items, opened, strict=True)
            if not outcome and (item.original or self._run.force != "parse")
        }
        stored = documents.stored_parses(self._catalog, wanted) if wanted else {}
        for item, (claim, outcome) in zip(items, opened, strict=True):
            yield _Claimed(item, claim, outcome or item.error or stored.pop(item.parse_key, None))

    def _parse(self, claimed: _Claimed) -> _Claimed:
        """Its result is None if the source has changed: whoever claims last must have seen the latest."""
        interrupt.check()
        item, claim, result = claimed
        try:
            with self._counters.timed("parse"), blaming_docbeam():
                if result is None or isinstance(result, StoredParse):
                    result = self._first_reading(item, claim, result)
        except DocumentError as error:
            result = error
        if item.file:
            with item.file:  # deletes a downloaded copy
                is_missing = item.error and item.error.code == ErrorCode.SOURCE_MISSING
                if (is_missing or not item.error) and item.file.has_changed():
                    result = None
        return _Claimed(item, claim, result)

    def _first_reading(self, item: _Item, claim: Claim, stored: StoredParse | None) -> Read | None:
        whole = stored and self._parser.load(claim, item.parsed_as, stored)
        if item.original:
            return whole and self._parser.copy(whole, item.original)
        return self._parser.first_reading(item.file, claim) if item.file and not whole else whole


def _small_together(items: Iterable[T], ref_of: Callable[[T], DocumentRef]) -> Iterator[list[T]]:
    """Group very small documents, which cost less to read than to hand to a thread."""
    return in_batches(items, _SMALL_AT_ONCE, _SMALL_BYTES, lambda item: ref_of(item).size or _SMALL_BYTES)


def _is_deleted(item: _Item) -> bool:
    return bool(
        item.error and item.error.code == ErrorCode.SOURCE_MISSING and item.version.ref.remove_if_missing
    )
