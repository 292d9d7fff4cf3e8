"""Each stage as a function over a batch. `stages.py` wraps them as Beam transforms; this imports no Beam."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pkgutil import resolve_name
from typing import Any

from msgspec.structs import replace

from docbeam.backends.catalog.generations import GenerationClosed
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import (
    ROW,
    ChunkSet,
    DocumentRef,
    DocumentSegment,
    Outcome,
    Source,
    UnreadDocument,
    WholeDocument,
)
from docbeam.transforms import enrich
from docbeam.transforms.chunk import group
from docbeam.transforms.commit.committer import Committer
from docbeam.transforms.enrich import notes
from docbeam.transforms.failures import blaming_docbeam
from docbeam.transforms.parse.read import Read
from docbeam.transforms.parse.split import split_document, why_unread
from docbeam.transforms.pools import dask_threads
from docbeam.transforms.runtime import Runtime
from docbeam.transforms.sources.events import EventReader, Message
from docbeam.transforms.sources.listing import LISTED, Subfolder
from docbeam.transforms.sources.manifest import row_ref

_DOCUMENTS_AT_ONCE = 16  # in a stage that waits for a service
_CHARACTERS_ON_DASK = 20_000_000


def list_documents(split: bool, runtime: Runtime, batch: list[Any]) -> Iterator[DocumentRef | Subfolder]:
    listing, counts = runtime.listing, Counter[str]()
    for named in batch:
        if isinstance(named, DocumentRef):
            yield named
        else:
            source = named if isinstance(named, Source | Subfolder) else listing.source(str(named))
            yield from listing.split(source, counts) if split else listing.documents(source, counts)
    runtime.counters.add(counts)


def read_rows(collection: str, runtime: Runtime, rows: list[Any]) -> list[DocumentRef]:
    runtime.counters.add({f"{LISTED}{ROW}{collection}": len(rows)})
    return [row_ref(row, runtime.listing.root, collection) for row in rows]


def read_events(
    sources: Sequence[Source], prune: bool, runtime: Runtime, messages: list[Message]
) -> list[DocumentRef]:
    (runtime.successor or runtime).committer.recover_if_due()  # a stream has no next run to do it
    allow_text = runtime.run.settings.cluster.text_in_messages
    return EventReader(runtime.listing, sources, prune=prune, allow_text=allow_text).read(messages)


def skip_unchanged(runtime: Runtime, refs: list[DocumentRef]) -> list[DocumentRef]:
    return runtime.planner.plan(refs)


def read_documents(runtime: Runtime, refs: list[DocumentRef]) -> Iterator[Read]:
    if runtime.successor:
        raise GenerationClosed  # known already, so no file is fetched twice
    # Dask holds all of a stage's output at once. What does not fit stays pending, for the driver's next wave.
    room = _CHARACTERS_ON_DASK if runtime.run.mode == "driver" and dask_threads() else float("inf")
    for read in runtime.reader.read(runtime.planner.register(refs)):
        yield read
        if (room := room - (len(read.document.text) if isinstance(read, WholeDocument) else 0)) < 0:
            return


def read_with_upstage(runtime: Runtime, documents: list[Any]) -> Iterator[Read]:
    return _side_by_side(runtime.committer, runtime.page_stages.read_with_upstage, documents)


def read_scans(runtime: Runtime, documents: list[Any]) -> Iterator[Read]:
    return _side_by_side(runtime.committer, runtime.page_stages.read_scans, documents)


def run_enricher(name: str, runtime: Runtime, documents: list[Any]) -> Iterator[Any]:
    function = resolve_name(f"{enrich.__name__}.{enrich.ENRICHERS[name].function}")
    return _side_by_side(runtime.committer, partial(function, runtime.enriching), documents)


def split_documents(
    runtime: Runtime, documents: list[WholeDocument | UnreadDocument]
) -> Iterator[DocumentSegment | Outcome]:
    for document in documents:
        if isinstance(document, UnreadDocument):
            yield from runtime.committer.fail([(document.claim, why_unread(document))])
        else:
            yield from split_document(document)


def chunk_segments(runtime: Runtime, parts: list[DocumentSegment]) -> list[DocumentSegment]:
    with runtime.counters.timed("chunk"):
        return [group.with_chunks(part, runtime.steps.chunker) for part in parts]


def group_chunks(runtime: Runtime, groups: list[list[DocumentSegment]]) -> list[ChunkSet | Outcome]:
    assemble = partial(group.assemble_chunk_set, chunker=runtime.steps.chunker)
    return [_or_failure(runtime.committer, assemble, parts) for parts in groups]


def enrich_documents(runtime: Runtime, chunk_sets: list[ChunkSet]) -> list[ChunkSet | Outcome]:
    def enriched(chunk_set: ChunkSet) -> ChunkSet:
        for step in runtime.steps.enrichers:
            chunk_set = notes.amend(chunk_set, metadata=step.function(chunk_set.document))
        return enrich.add_parent_unit(chunk_set)

    return [_or_failure(runtime.committer, enriched, each) for each in chunk_sets]


def embed_chunks(runtime: Runtime, chunk_sets: list[ChunkSet]) -> Iterator[ChunkSet | Outcome]:
    failures = []
    for result in runtime.embedder.embed(chunk_sets):
        if isinstance(result, ChunkSet):
            yield result
        else:
            runtime.committer.raise_if_outage(result[1])
            failures.append(result)
    yield from runtime.committer.fail(failures)


def commit_documents(runtime: Runtime, chunk_sets: list[ChunkSet]) -> list[Outcome]:
    return runtime.committer.commit(chunk_sets)


def index_documents(runtime: Runtime, refs: list[DocumentRef]) -> Iterator[Outcome]:
    """Run the whole chain here, one document after another."""
    settings = runtime.run.settings
    ahead_of_chunking: list[tuple[Callable[..., Iterable[Any]], bool]] = [
        (read_with_upstage, settings.parse.pdf_parser == "upstage"),
        (read_scans, settings.parse.ocr),
        (partial(run_enricher, "repair"), settings.enrich.repair),
    ]
    stages: list[Callable[..., Iterable[Any]]] = [
        *(stage for stage, is_on in ahead_of_chunking if is_on),
        split_documents,
        lambda runtime, parts: group_chunks(runtime, [chunk_segments(runtime, parts)]),
        *(partial(run_enricher, name) for name in enrich.on_chunk_sets(settings)),
        enrich_documents,
        embed_chunks,
        commit_documents,
    ]
    for read in read_documents(runtime, refs):
        elements: list[Any] = [read]
        for stage in stages:
            if not isinstance(elements[0], Outcome):
                elements = list(stage(runtime, elements))
        yield from elements


def index_in_serving(runtime: Runtime, batch: list[Any]) -> Iterator[Outcome]:
    """Index a stream's documents anew in the generation that serves now, whose stages may be other ones."""
    firsts = (each[0] if isinstance(each, list) else each for each in batch)
    refs = [each if isinstance(each, DocumentRef) else replace(each.claim.ref, extra={}) for each in firsts]
    while True:
        successor = runtime.follow_serving()
        try:
            with successor.leases.working():
                yield from list(index_documents(successor, refs))
            return
        except GenerationClosed:
            if runtime.follow_serving() is successor:
                raise


def _side_by_side(
    committer: Committer, step: Callable[[Any], Any], documents: Sequence[Any]
) -> Iterator[Any]:
    """Apply a step that waits for a service. These threads only wait: the calls run on bounded pools."""
    threads = ThreadPoolExecutor(_DOCUMENTS_AT_ONCE, thread_name_prefix="docbeam-enrich")
    try:
        yield from threads.map(partial(_or_failure, committer, step), documents)
    finally:
        threads.shutdown(cancel_futures=True)


def _or_failure(committer: Committer, step: Callable[[Any], Any], document: Any) -> Any:
    """Return what the step makes of a document or of its segments, or else the outcome of its failure."""
    try:
        with blaming_docbeam():
            return step(document)
    except DocumentError as error:
        claim = (document[0] if isinstance(document, list) else document).claim
        return committer.fail([(claim, error)])[0]
