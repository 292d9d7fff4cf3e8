"""Parsing and chunking alone, with no index, no embedding model and no Beam."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from docbeam.backends import interrupt
from docbeam.schemas.document import Chunk, ParsedDocument
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import DocumentRef, Source
from docbeam.schemas.settings import Settings
from docbeam.schemas.text import file_name
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.identity import document_id
from docbeam.transforms.sources.listing import list_source
from docbeam.transforms.sources.source_file import SourceFile

_AHEAD = 8  # documents a core may be ahead of the one being given out


class Parsed(Struct):
    source: str
    document: ParsedDocument | None = None
    chunks: list[Chunk] = []
    folder: Path | None = None
    error: DocumentError | None = None


def parse_sources(sources: Sequence[Source], settings: Settings, to: Path | None = None) -> Iterator[Parsed]:
    """In the order of the sources, and within each by name. `to` gets a paper folder for each."""
    listings = (
        sorted(list_source(source, None, Counter()), key=lambda ref: ref.source) for source in sources
    )
    refs = list({ref.source: ref for listing in listings for ref in listing}.values())
    stems = Counter(_stem(ref).casefold() for ref in refs)
    coming: deque[Future[Parsed]] = deque()
    with ThreadPoolExecutor(settings.cores) as threads:
        try:
            for ref in refs:
                name = _stem(ref) if stems[_stem(ref).casefold()] == 1 else document_id(ref.source, None)
                coming.append(threads.submit(_parse, ref, settings, to and to / name))
                if len(coming) > _AHEAD * settings.cores:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()
        except KeyboardInterrupt:
            with interrupt.stopping():
                threads.shutdown(cancel_futures=True)
            raise
        finally:
            threads.shutdown(cancel_futures=True)


def _stem(ref: DocumentRef) -> str:
    stem = file_name(ref.source).rsplit(".", 1)[0].encode()[:200].decode(errors="ignore")
    return stem.strip(". ") or "document"


def _parse(ref: DocumentRef, settings: Settings, folder: Path | None) -> Parsed:
    try:
        with SourceFile(ref, settings.limits) as file:
            file.look()
            document = file.local().parse(settings, folder)
    except DocumentError as error:
        return Parsed(ref.source, error=error)
    if folder:
        from docbeam.transforms.parse.paper_folder import write_paper_folder

        write_paper_folder(document, folder)
    return Parsed(ref.source, document, chunk_document(document, settings.chunk), folder)
