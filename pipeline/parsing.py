"""Parsing and chunking alone, with no index, no embedding model and no Beam."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from docbeam.backends import interrupt
from docbeam.backends.files.paths import real_path
from docbeam.backends.profile import Choices
from docbeam.schemas.document import Chunk, ParsedDocument
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.text import file_name
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.failures import log_traceback
from docbeam.transforms.identity import document_id
from docbeam.transforms.parse import pages
from docbeam.transforms.plugins import chosen_plugins
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.source_file import SourceFile
from docbeam.transforms.steps import Steps

_AHEAD = 16  # documents a core may be ahead of the one being given out


class Parsed(Struct):
    source: str
    document: ParsedDocument | None = None
    chunks: list[Chunk] = []
    folder: Path | None = None
    error: DocumentError | None = None


def parse_sources(
    locations: Sequence[str | Path], choices: Choices, to: Path | None = None, *, chunked: bool = True
) -> Iterator[Parsed]:
    """In the order of the sources, and within each by name. `to` gets a paper folder for each."""
    settings = choices.over({})
    listing, steps = Listing(settings), Steps(settings, chosen_plugins(choices))
    by_file: dict[str, DocumentRef] = {}
    for source in listing.sources(locations):
        firsts = {real_path(ref.source): ref for ref in reversed(list(listing.documents(source, Counter())))}
        by_file |= {
            path: firsts[path]
            for path in sorted(firsts, key=lambda path: firsts[path].source)
            if path not in by_file
        }
    return _parse_all(list(by_file.values()), steps, to, chunked)


def _parse_all(refs: Sequence[DocumentRef], steps: Steps, to: Path | None, chunked: bool) -> Iterator[Parsed]:
    cores = steps.settings.cores
    stems = Counter(_stem(ref).casefold() for ref in refs)
    coming: deque[Future[Parsed]] = deque()
    threads = ThreadPoolExecutor(cores)
    try:
        for ref in refs:
            name = _stem(ref) if stems[_stem(ref).casefold()] == 1 else document_id(ref.source, None)
            coming.append(threads.submit(_parse, ref, steps, to and to / name, chunked))
            if len(coming) > _AHEAD * cores:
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


def _parse(ref: DocumentRef, steps: Steps, folder: Path | None, chunked: bool) -> Parsed:
    try:
        with SourceFile(ref, steps.settings.limits) as source:
            source.look()
            file = steps.local_file(source)
            document = file.assembled(pages.read(file, steps.settings, folder), folder)
        for enricher in steps.enrichers:
            document = replace(document, metadata=enricher.function(document))
        chunks = chunk_document(document, steps.chunker) if chunked else []
    except DocumentError as error:
        log_traceback(ref.source, error)
        return Parsed(ref.source, error=error)
    if folder:
        from docbeam.transforms.parse.paper_folder import write_paper_folder

        write_paper_folder(document, folder)
    return Parsed(ref.source, document, chunks, folder)
