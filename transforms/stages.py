"""The stages as Beam transforms, for docbeam's own graph and for yours.

They form one chain. A document that has ended, well or badly, travels on as an `Outcome`, which
later stages pass along: some runners drop a second leaf or mix tagged outputs up, and say nothing.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import apache_beam as beam

from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import (
    ChunkSet,
    DocumentRef,
    DocumentSegment,
    Outcome,
    Run,
    Source,
    UnreadDocument,
    WholeDocument,
)
from docbeam.schemas.settings import MEGABYTE
from docbeam.transforms import chain, enrich
from docbeam.transforms.batching import BatchFunction, Batching, BatchStage, unwindowed
from docbeam.transforms.chunk import streaming
from docbeam.transforms.coders import one_of

_REFS = one_of(DocumentRef, Outcome)
_DOCUMENTS = one_of(WholeDocument, UnreadDocument, Outcome)
_SEGMENTS = one_of(DocumentSegment, Outcome)
_CHUNK_SETS = one_of(ChunkSet, Outcome)

_SPLIT_LEVELS = 2  # of a bucket's folders, each listed by whichever workers are free
_CHARACTERS = 4_000_000  # of documents in a batch, which bounds a stage's memory


def _by_text(documents: int, seconds: float = 60) -> Batching:
    """Batch up to this many documents, and fewer if they are long."""
    return Batching(_CHARACTERS, partial(_text_size, _CHARACTERS // documents), seconds)


def _text_size(least: int, document: WholeDocument | UnreadDocument) -> int:
    return max(least, len(document.document.text) if isinstance(document, WholeDocument) else 0)


def _ref_size(ref: DocumentRef) -> int:
    return max(64 * 1024, len(ref.text or ""))


class _Stage(BatchStage):
    def if_closed(self) -> BatchFunction | None:
        return chain.index_in_serving if self.run.mode == "stream" else None


class ListDocuments(_Stage):
    """Paths, URIs, globs or `Source`s to the `DocumentRef` of each document in them.

    With `spread`, a bucket's subfolders are listed on many workers.
    """

    saves_counts = True

    def __init__(self, run: Run, *, spread: bool = False) -> None:
        super().__init__(run)
        self._levels = _SPLIT_LEVELS * spread

    def expand(self, elements: Any) -> Any:
        for level in range(self._levels):
            elements = self.in_batches(
                elements, partial(chain.list_documents, True), Any, Any, f"Level {level}"
            )
            elements |= f"Spread level {level}" >> beam.Reshuffle()
        return self.in_batches(elements, partial(chain.list_documents, False), Any, DocumentRef)


class ReadRows(_Stage):
    """Dicts or named tuples with `id` and `text` to `DocumentRef`s. Their other keys are metadata.

    `collection` names these rows, so that `open_run(prune=...)` can remove the ones that have left it.
    """

    gives, saves_counts = DocumentRef, True

    def __init__(self, run: Run, collection: str = "rows") -> None:
        super().__init__(run)
        self._collection = collection

    def function(self) -> BatchFunction:
        return partial(chain.read_rows, self._collection)


class ReadEvents(_Stage):
    """`PubsubMessage`s to `DocumentRef`s. With `sources`, only those within them.

    With `prune`, a document whose file is gone is removed.
    """

    gives, batching = DocumentRef, Batching(100)

    def __init__(self, run: Run, sources: Sequence[Source] = (), *, prune: bool = False) -> None:
        super().__init__(run)
        self._sources, self._prune = sources, prune

    def function(self) -> BatchFunction:
        return partial(chain.read_events, self._sources, self._prune)


class SkipUnchanged(_Stage):
    """Applies each `DocumentRef`'s metadata, and keeps those that need work, without opening a file."""

    takes, gives, saves_counts = _REFS, DocumentRef, True
    batching = Batching(64 * MEGABYTE, _ref_size)
    process_batch = staticmethod(chain.skip_unchanged)


class ReadDocuments(_Stage):
    """`DocumentRef`s to `WholeDocument`s. Claims each document, and parses it in a child process.

    A scan, or a PDF that is meant for Upstage, comes out as an `UnreadDocument`.
    """

    takes, gives = _REFS, _DOCUMENTS
    batching = Batching(32 * MEGABYTE, _ref_size)
    process_batch = staticmethod(chain.read_documents)


class ReadWithUpstage(_Stage):
    """Has Upstage read each `UnreadDocument`. Where that fails, our own parser does."""

    takes, gives, batching = _DOCUMENTS, _DOCUMENTS, _by_text(64)
    process_batch = staticmethod(chain.read_with_upstage)


class ReadScans(_Stage):
    """Has Tesseract read the pages that have no usable text."""

    takes, gives, batching = _DOCUMENTS, _DOCUMENTS, _by_text(64)
    process_batch = staticmethod(chain.read_scans)


class _Enricher(_Stage):
    takes, gives, batching = _CHUNK_SETS, _CHUNK_SETS, _by_text(64)
    name: ClassVar[str]  # in `enrich.ENRICHERS`

    def __init__(self, run: Run, name: str | None = None) -> None:
        super().__init__(run)
        self._name = name or self.name

    def function(self) -> BatchFunction:
        return partial(chain.run_enricher, self._name)


class RepairDocuments(_Enricher):
    """Has the chat model mend each `WholeDocument`'s text and heading levels."""

    takes, gives, name = _DOCUMENTS, _DOCUMENTS, "repair"


class SplitDocuments(_Stage):
    """`WholeDocument`s to `DocumentSegment`s. A document that is still unread fails here."""

    takes, gives = _DOCUMENTS, _SEGMENTS
    process_batch = staticmethod(chain.split_documents)


class ParseDocuments(_Stage):
    """`DocumentRef`s to `DocumentSegment`s: reading, the optional stages ahead of chunking, and splitting."""

    def expand(self, elements: Any) -> Any:
        settings = self.run.settings
        for stage, is_on in (
            (ReadDocuments, True),
            (ReadWithUpstage, settings.parse.pdf_parser == "upstage"),
            (ReadScans, settings.parse.ocr),
            (RepairDocuments, settings.enrich.repair),
            (SplitDocuments, True),
        ):
            if is_on:
                elements |= stage(self.run)
        return elements


class ChunkSegments(_Stage):
    """Fills in the `chunks` of each `DocumentSegment`."""

    takes, gives = _SEGMENTS, _SEGMENTS
    process_batch = staticmethod(chain.chunk_segments)


class GroupChunks(_Stage):
    """Chunked `DocumentSegment`s to one checked `ChunkSet` a document.

    It shuffles, which in batch waits for every document. `adjacent` says that no step since
    `SplitDocuments` has shuffled; then nothing waits.
    """

    gives = _CHUNK_SETS
    process_batch = staticmethod(chain.group_chunks)

    def __init__(self, run: Run, *, adjacent: bool = False) -> None:
        super().__init__(run)
        self._adjacent = adjacent

    def expand(self, elements: Any) -> Any:
        elements = unwindowed(elements)
        if self._adjacent:
            return super().expand(elements | beam.ParDo(streaming.GroupAdjacent()))
        by_key = beam.Map(streaming.keyed).with_output_types(beam.typehints.Tuple[str, _SEGMENTS])
        if elements.is_bounded:
            return super().expand(elements | by_key | beam.GroupByKey() | beam.Map(streaming.unkeyed))
        elements |= beam.Map(streaming.within_stream_limit)
        return super().expand(elements | by_key | beam.ParDo(streaming.ReleaseWhenComplete()))


class ReadMetadata(_Enricher):
    """Has the chat model read each `ChunkSet`'s metadata, and sum it up."""

    name = "metadata"


class LookUpDois(_Enricher):
    """Fills the gaps in each `ChunkSet`'s metadata from Crossref and the publisher's page."""

    name = "doi"


class DescribeFigures(_Enricher):
    """Has the chat model describe each `ChunkSet`'s figures and tables, and makes that searchable."""

    name = "figures"


class ExtractKnowledge(_Enricher):
    """Fills in the `graph` of each `ChunkSet`, and adds its search expressions."""

    name = "knowledge"


class EnrichDocuments(_Stage):
    """Runs the plug-in enrichers on each `ChunkSet`, and adds the searchable units that are no chunks."""

    takes, gives = _CHUNK_SETS, _CHUNK_SETS
    process_batch = staticmethod(chain.enrich_documents)


class EmbedChunks(_Stage):
    """Fills in the `vectors` of each `ChunkSet`."""

    takes, gives, batching = _CHUNK_SETS, _CHUNK_SETS, _by_text(1000, seconds=20)
    process_batch = staticmethod(chain.embed_chunks)


class CommitDocuments(_Stage):
    """Stores each `ChunkSet` whole, and gives its `Outcome`."""

    takes, gives, saves_counts = _CHUNK_SETS, Outcome, True
    batching = _by_text(1000, seconds=1)
    process_batch = staticmethod(chain.commit_documents)


class IndexDocuments(_Stage):
    """The whole chain, from `DocumentRef`s to `Outcome`s. Documents commit as they finish."""

    def expand(self, elements: Any) -> Any:
        run = self.run
        elements = elements | ParseDocuments(run) | ChunkSegments(run) | GroupChunks(run, adjacent=True)
        for name in enrich.on_chunk_sets(run.settings):
            elements |= f"Enrich with {name}" >> _Enricher(run, name)
        return elements | EnrichDocuments(run) | EmbedChunks(run) | CommitDocuments(run)


class Split(NamedTuple):
    passed: Any
    failed: Any


class SplitFailures(beam.PTransform):
    """Any stage's output to two collections: `failed`, with the failures' `Outcome`s, and `passed`."""

    def expand(self, elements: Any) -> Split:
        if "Dask" in type(elements.pipeline.runner).__name__:
            raise UsageError("The DaskRunner runs only one branch. Take the failures from FINAL_REPORT.json.")
        failed = elements | "Failed" >> beam.Filter(_is_failure)
        return Split(elements | "Passed" >> beam.Filter(lambda each: not _is_failure(each)), failed)


def _is_failure(element: Any) -> bool:
    return isinstance(element, Outcome) and element.status == "failed"
