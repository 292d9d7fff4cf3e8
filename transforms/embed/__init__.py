"""The embed stage: vectors from the cache where it has them, and from the model for the rest."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future

from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.catalog import vectors
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.models.embedding import Embedder, identify, load_embedder
from docbeam.backends.models.endpoint import ModelError
from docbeam.backends.workspace import require_same_model
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import ChunkSet, Outcome
from docbeam.transforms.commit import write
from docbeam.transforms.worker import EMBEDDED, Worker, service_pool

_SAVED_AT_ONCE = 50  # short documents share a transaction, and a kill within a long one loses little

Vectors = dict[str, bytes]


def embed_documents(worker: Worker, chunk_sets: Sequence[ChunkSet]) -> Iterator[ChunkSet | Outcome]:
    """All texts are queued at once, whatever their document, and each document leaves when it is done.

    So every core stays busy on uneven documents, also while this thread commits the earlier ones.
    """
    run = worker.run
    keys = [[vectors.key(run.generation.model, text) for text in each.texts] for each in chunk_sets]
    texts = {
        key: text
        for each, own in zip(chunk_sets, keys, strict=True)
        for key, text in zip(own, each.texts, strict=True)
    }
    found = {} if run.force == "embed" else vectors.load(worker.catalog, list(texts))
    coming = _submit(worker, {key: text for key, text in texts.items() if key not in found})
    saving, ended = _save_in_pages(worker, coming), set[str]()

    def vector(key: str) -> bytes:
        if key in found:
            return found[key]
        while key not in ended:
            ended.update(next(saving))
        return coming[key].result()[key]

    try:
        for chunk_set, own in zip(chunk_sets, keys, strict=True):
            try:
                embedded = [vector(key) for key in own]
            except DocumentError as error:
                if len(chunk_sets) > 1 and isinstance(error, ModelError) and error.blames_the_request:
                    yield from embed_documents(worker, [chunk_set])  # the text may have been another's
                else:
                    yield write.fail(worker, chunk_set.claim, error)
            else:
                yield replace(chunk_set, vectors=embedded)
    finally:
        for future in coming.values():
            future.cancel()


def _save_in_pages(worker: Worker, coming: dict[str, Future[Vectors]]) -> Iterator[list[str]]:
    """Gives each page's keys once their vectors are in the cache, or their calls have failed."""
    for page in in_pages(coming, _SAVED_AT_ONCE):
        if fresh := {key: coming[key].result()[key] for key in page if not coming[key].exception()}:
            vectors.save(worker.catalog, fresh, overwrite=worker.run.force == "embed")
        yield page


def _submit(worker: Worker, texts: dict[str, str]) -> dict[str, Future[Vectors]]:
    if not texts:
        return {}
    settings = worker.run.settings.embed
    require_same_model(worker.run.generation, identify(settings))  # this machine may have another revision
    embedder = load_embedder(settings)
    pool = service_pool("embed", embedder.concurrency) if embedder.concurrency else worker.pool
    coming: dict[str, Future[Vectors]] = {}
    for keys in in_pages(texts, embedder.batch_size):
        future = pool.submit(_embed, worker, embedder, {key: texts[key] for key in keys})
        coming |= dict.fromkeys(keys, future)
    return coming


def _embed(worker: Worker, embedder: Embedder, texts: dict[str, str]) -> Vectors:
    interrupt.check()
    with worker.timed("embed"):
        embedded = embedder.embed_documents(list(texts.values()))
    worker.count({EMBEDDED: len(texts)})
    return {key: vector.astype("<f4").tobytes() for key, vector in zip(texts, embedded, strict=True)}
