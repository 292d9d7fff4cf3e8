"""The embed stage: vectors from the cache where it has them, and from the model for the rest."""

import time
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import reduce
from itertools import chain

from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.catalog import vectors
from docbeam.backends.catalog.database import Catalog, in_pages
from docbeam.backends.models.embedding import Embedder, identify, load_embedder
from docbeam.backends.workspace import require_same_model
from docbeam.schemas.errors import DocumentError, Unavailable
from docbeam.schemas.jobs import ChunkSet, Claim, Run
from docbeam.transforms.counters import EMBEDDED, Counters
from docbeam.transforms.failures import blaming_docbeam
from docbeam.transforms.pools import compute_pool, service_pool

# Short documents share a transaction, and a kill within a long one loses little.
_SAVED_AT_ONCE, _SAVE_SECONDS = 2000, 1.0

Vectors = dict[str, bytes]


def checksum(chunk_set: ChunkSet) -> int:
    """Sum up the texts and their vectors, so that the commit can tell whether either was changed since."""
    parts = chain((text.encode(errors="replace") for text in chunk_set.texts), chunk_set.vectors)
    return reduce(lambda total, part: zlib.crc32(part, total + 1), parts, 0)


class ChunkEmbedder:
    def __init__(self, run: Run, catalog: Catalog, counters: Counters) -> None:
        self._run, self._catalog, self._counters = run, catalog, counters

    def embed(self, chunk_sets: Sequence[ChunkSet]) -> Iterator[ChunkSet | tuple[Claim, DocumentError]]:
        """Give each chunk set with its vectors as soon as it has them, or else its claim and its error.

        All texts are queued at once, whatever their document. So every core stays busy on uneven
        documents, also while this thread commits the earlier ones.
        """
        keys = [[vectors.key(self._run.generation.model, text) for text in each.texts] for each in chunk_sets]
        texts = dict(zip(chain(*keys), (text for each in chunk_sets for text in each.texts), strict=True))
        found = {} if self._run.force == "embed" else vectors.load(self._catalog, list(texts))
        coming = self._submit({key: text for key, text in texts.items() if key not in found})
        saving, ended = self._save_as_they_come(coming), set[str]()
        outages: dict[DocumentError, bool] = {}

        def vector(key: str) -> bytes:
            if key in found:
                return found[key]
            while key not in ended:
                ended.update(next(saving))
            return coming[key].result()[key]

        try:
            for chunk_set, own in zip(chunk_sets, keys, strict=True):
                try:
                    embedded = replace(chunk_set, vectors=[vector(key) for key in own])
                except DocumentError as error:
                    if error not in outages:
                        outages[error] = self._is_outage(error)
                    if outages[error]:
                        error.__cause__ = Unavailable(error.message)
                    if outages[error] or len(chunk_sets) == 1:
                        yield chunk_set.claim, error
                    else:  # the text at fault may have been another document's
                        yield from self.embed([chunk_set])
                else:
                    yield replace(embedded, checksum=checksum(embedded))
        finally:
            for future in coming.values():
                future.cancel()

    def _is_outage(self, error: DocumentError) -> bool:
        """Tell a model that fails for every text from one that fails for some, by trying a harmless one."""
        if error.is_outage:
            return True
        try:
            load_embedder(self._run.settings.embed).embed_documents(["docbeam"])
        except DocumentError:
            return True
        return False

    def _save_as_they_come(self, coming: dict[str, Future[Vectors]]) -> Iterator[list[str]]:
        """Give the keys in groups, once their vectors are in the cache or their calls have failed."""
        waiting = list(reversed(coming))
        while waiting:
            page, fresh, deadline = list[str](), {}, time.monotonic() + _SAVE_SECONDS
            while waiting and len(page) < _SAVED_AT_ONCE and (not page or time.monotonic() < deadline):
                page.append(key := waiting.pop())
                if not coming[key].exception():
                    fresh[key] = coming[key].result()[key]
            if fresh:
                vectors.save(self._catalog, fresh, overwrite=self._run.force == "embed")
            yield page

    def _submit(self, texts: dict[str, str]) -> dict[str, Future[Vectors]]:
        if not texts:
            return {}
        settings = self._run.settings
        # This machine may have another revision.
        require_same_model(self._run.generation, identify(settings.embed))
        embedder = load_embedder(settings.embed)
        pool = service_pool("embed", embedder.concurrency) if embedder.concurrency else compute_pool(settings)
        coming: dict[str, Future[Vectors]] = {}
        for keys in in_pages(texts, embedder.batch_size):
            coming |= dict.fromkeys(
                keys, pool.submit(self._call, embedder, {key: texts[key] for key in keys})
            )
        return coming

    def _call(self, embedder: Embedder, texts: dict[str, str]) -> Vectors:
        interrupt.check()
        with self._counters.timed("embed"), blaming_docbeam():
            embedded = embedder.embed_documents(list(texts.values()))
        self._counters.add({EMBEDDED: len(texts)})
        return {key: vector.astype("<f4").tobytes() for key, vector in zip(texts, embedded, strict=True)}
