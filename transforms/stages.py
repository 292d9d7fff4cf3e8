"""The stages as Beam transforms, for docbeam's own graph and for yours.

They form one chain. A document that has ended, well or badly, travels on as an `Outcome`, which
later stages pass along: some runners drop a second leaf or mix tagged outputs up, and say nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any, ClassVar

import apache_beam as beam
from msgspec.structs import replace

from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import ChunkSet, DocumentRef, DocumentSegment, Outcome, Run, Source
from docbeam.transforms import chunk, embed, enrich
from docbeam.transforms.batching import Stage, unwindowed
from docbeam.transforms.chunk import group
from docbeam.transforms.chunk.streaming import ReleaseWhenComplete
from docbeam.transforms.commit import write
from docbeam.transforms.parse import read
from docbeam.transforms.sources import events, plan
from docbeam.transforms.sources import listing as sources
from docbeam.transforms.worker import Worker


class ListDocuments(Stage):
    """Paths, URIs, globs or `Source`s to the `DocumentRef` of each document in them."""

    @staticmethod
    def step(worker: Worker, batch: list[str | Source]) -> Iterator[DocumentRef]:
        counts: Counter[str] = Counter()
        for named in batch:
            source = named if isinstance(named, Source) else sources.as_source(named)
            yield from sources.list_source(source, worker.run.settings.root, counts, worker.run.output)
        worker.count(counts)


class ReadEvents(Stage):
    """`PubsubMessage`s to `DocumentRef`s. With `sources`, only those within them."""

    room = 100

    def __init__(self, run: Run, sources: Sequence[Source] = ()) -> None:
        super().__init__(run)
        self._sources = sources

    def expand(self, elements: Any) -> Any:
        return self._in_batches(elements, partial(events.read_events, self._sources))


class SkipUnchanged(Stage):
    """Keeps the `DocumentRef`s that need work, without opening a file."""

    room = 1000
    step = staticmethod(plan.plan)


class _OptionalStage(Stage):
    """Its code is imported only where it runs."""

    room = 64
    function: ClassVar[str]  # in docbeam.transforms.enrich

    def expand(self, elements: Any) -> Any:
        return self._in_batches(elements, partial(_each_document, self.function))


class ReadDocuments(Stage):
    """`DocumentRef`s to `WholeDocument`s. Claims each document, and parses it in a child process.

    A scan, or a PDF that is meant for Upstage, comes out as an `UnreadDocument`.
    """

    room = 256 * 2**20
    step = staticmethod(read.read_documents)

    @staticmethod
    def weigh(element: DocumentRef) -> int:
        return max(element.size, 2**19)


class ReadWithUpstage(_OptionalStage):
    """Has Upstage read each `UnreadDocument`. Where that fails, our own parser does."""

    function = "pages:read_with_upstage"


class ReadScans(_OptionalStage):
    """Has Tesseract read the pages that have no usable text."""

    function = "pages:read_scans"


class RepairDocuments(_OptionalStage):
    """Has the chat model mend each `WholeDocument`'s text and heading levels."""

    function = "repair:repair_document"


class SplitDocuments(Stage):
    """`WholeDocument`s to `DocumentSegment`s. A document that is still unread fails here."""

    @staticmethod
    def step(worker: Worker, batch: list[Any]) -> Iterator[DocumentSegment | Outcome]:
        for document in batch:
            yield from read.split_document(worker, document)


class ParseDocuments(Stage):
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


class ChunkSegments(Stage):
    """Fills in the `chunks` of each `DocumentSegment`."""

    @staticmethod
    def step(worker: Worker, batch: list[DocumentSegment]) -> list[DocumentSegment]:
        settings = worker.run.settings.chunk
        with worker.timed("chunk"):
            return [replace(part, chunks=chunk.chunk_segment(part.segment, settings)) for part in batch]


class GroupChunks(Stage):
    """Chunked `DocumentSegment`s to one checked `ChunkSet` a document."""

    def expand(self, elements: Any) -> Any:
        keyed = unwindowed(elements) | beam.Map(_keyed).with_output_types(tuple[str, Any])
        grouping = beam.GroupByKey() if elements.is_bounded else beam.ParDo(ReleaseWhenComplete())
        return super().expand(keyed | grouping)

    @staticmethod
    def step(worker: Worker, batch: list[tuple[str, Iterable[Any]]]) -> Iterator[ChunkSet | Outcome]:
        for _, members in batch:
            parts = list(members)
            if isinstance(parts[0], Outcome):
                yield parts[0]
                continue
            try:
                yield group.assemble_chunk_set(parts, worker.run.settings.chunk)
            except DocumentError as error:
                yield write.fail(worker, parts[0].claim, error)


class ReadMetadata(_OptionalStage):
    """Has the chat model read each `ChunkSet`'s metadata, and sum it up."""

    function = "summary:read_metadata"


class LookUpDois(_OptionalStage):
    """Fills the gaps in each `ChunkSet`'s metadata from Crossref and the publisher's page."""

    function = "lookup:look_up_doi"


class DescribeFigures(_OptionalStage):
    """Has the chat model describe each `ChunkSet`'s figures and tables, and makes that searchable."""

    function = "figures:describe_figures"


class ExtractKnowledge(_OptionalStage):
    """Fills in the `graph` of each `ChunkSet`, and adds its search expressions."""

    function = "knowledge:extract_knowledge"


_ON_CHUNK_SETS = {
    "metadata": ReadMetadata,
    "doi": LookUpDois,
    "figures": DescribeFigures,
    "knowledge": ExtractKnowledge,
}


class EnrichDocuments(Stage):
    """Adds to each `ChunkSet` the searchable units that are no chunks."""

    @staticmethod
    def step(worker: Worker, batch: list[ChunkSet]) -> Iterable[ChunkSet]:
        return map(enrich.enrich, batch)


class EmbedChunks(Stage):
    """Fills in the `vectors` of each `ChunkSet`."""

    room = 5000
    step = staticmethod(embed.embed_documents)

    @staticmethod
    def weigh(element: ChunkSet) -> int:
        return len(element.chunks)


class CommitDocuments(Stage):
    """Stores each `ChunkSet` whole, and gives its `Outcome`."""

    room = 2000
    seconds = 1
    step = staticmethod(write.commit_documents)
    weigh = staticmethod(EmbedChunks.weigh)


class IndexDocuments(Stage):
    """The whole chain, from `DocumentRef`s to `Outcome`s."""

    def expand(self, elements: Any) -> Any:
        are_on = enrich.optional_stages(self.run.settings)
        for stage in (
            ParseDocuments,
            ChunkSegments,
            GroupChunks,
            *(stage for name, stage in _ON_CHUNK_SETS.items() if name in are_on),
            EnrichDocuments,
            EmbedChunks,
            CommitDocuments,
        ):
            elements |= stage(self.run)
        return elements


def _each_document(function: str, worker: Worker, batch: list[Any]) -> Iterator[Any]:
    from docbeam.transforms.enrich.calls import each_document

    return each_document(resolve_name(f"{enrich.__name__}.{function}"), worker, batch)


def _keyed(element: DocumentSegment | Outcome) -> tuple[str, DocumentSegment | Outcome]:
    if isinstance(element, Outcome):
        return f"ended {element.document_id}", element
    return str(element.claim.attempt), element
