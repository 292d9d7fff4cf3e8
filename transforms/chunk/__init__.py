"""Cuts segments into chunks. No chunk crosses a segment, and each is a slice of the canonical text."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, islice

from msgspec.structs import replace

from docbeam.schemas.document import Block, Chunk, ParsedDocument, Segment, open_heading
from docbeam.schemas.settings import ChunkSettings
from docbeam.schemas.text import sha256
from docbeam.transforms.chunk.cuts import Span, split
from docbeam.transforms.chunk.headings import without_bare_headings
from docbeam.transforms.step import Step

# Raise it whenever the same segment would be cut differently.
CHUNKER_VERSION = 3

_ABSTRACT_SIZES = 3  # an abstract stays whole up to this many times the chunk size
_LONGEST_CONTEXT = 500


Chunker = Step[Callable[[Segment], Iterable[Span]]]  # gives the spans of a segment's chunks, in their order


def built_in_chunker(settings: ChunkSettings) -> Chunker:
    cut = _fixed_spans if settings.strategy == "fixed" else _section_spans
    return Step(settings.strategy, CHUNKER_VERSION, partial(cut, settings=settings))


def chunk_document(document: ParsedDocument, chunker: Chunker | ChunkSettings) -> list[Chunk]:
    chunker = built_in_chunker(chunker) if isinstance(chunker, ChunkSettings) else chunker
    chunks = [chunk for segment in document.segments for chunk in chunk_segment(segment, chunker)]
    return number_chunks(document, chunks, chunker)


def chunk_segment(segment: Segment, chunker: Chunker) -> list[Chunk]:
    """Cut a segment. Its chunks are numbered within it, until `number_chunks` has seen the whole document."""
    blocks = segment.blocks
    starts, ends = [block.start for block in blocks], [block.end for block in blocks]
    headings = list(accumulate(blocks, open_heading, initial=segment.open_headings))
    chunks: list[Chunk] = []
    for start, end in chunker.function(segment):
        text = segment.text[start - segment.start : end - segment.start]
        if not text.strip():
            continue
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        # A chunk that opens with headings belongs under the last of them.
        body = next((at for at in range(first, last) if blocks[at].kind != "heading"), last)
        path = [title for _, title in headings[body]]
        touching = blocks[bisect_left(ends, start) : bisect_right(starts, end)]
        chunks.append(
            Chunk(
                index=len(chunks),
                text=text,
                start=start,
                end=end,
                page_no=segment.page_no,
                section_title=path[-1] if path else None,
                section_path=path,
                sha256=sha256(text),
                segment_index=segment.index,
                context=_table_header(segment, blocks[first], start) if first < last else "",
                assets=_assets(touching, start, end),
            )
        )
    return chunks


def number_chunks(document: ParsedDocument, chunks: Sequence[Chunk], chunker: Chunker) -> list[Chunk]:
    """In reading order, but for the section chunker a paper's abstract goes first."""
    blocks = (block for segment in document.segments for block in segment.blocks)
    abstract = [block for block in blocks if block.role == "abstract" and chunker.name == "section"]
    starts = [block.start for block in abstract]

    def is_body(chunk: Chunk) -> bool:
        last = bisect_left(starts, chunk.end) - 1
        return last < 0 or abstract[last].end <= chunk.start

    if chunker.name == "section":
        chunks = without_bare_headings(document, chunks)
    ordered = sorted(chunks, key=lambda chunk: (is_body(chunk), chunk.start))
    return [replace(chunk, index=index) for index, chunk in enumerate(ordered)]


def _fixed_spans(segment: Segment, settings: ChunkSettings) -> Iterator[Span]:
    last_start = max(segment.start + 1, segment.end - settings.overlap)
    for start in range(segment.start, last_start, settings.size - settings.overlap):
        yield start, min(start + settings.size, segment.end)


def _section_spans(segment: Segment, settings: ChunkSettings) -> Iterator[Span]:
    sections = _sections(segment.blocks)
    bounds = [segment.start, *(section[0].start for section in sections[1:]), segment.end]
    for section, start, end in zip(sections, bounds, bounds[1:], strict=False):
        is_abstract = bool(section) and section[0].role == "abstract"
        size = settings.size * _ABSTRACT_SIZES if is_abstract else settings.size
        yield from split(segment, section, (start, end), size)


def _sections(blocks: Sequence[Block]) -> list[list[Block]]:
    """A heading starts a section, unless only headings came before it. An abstract is its own section."""
    sections: list[list[Block]] = [[]]
    for block in blocks:
        if block.start == block.end:
            continue
        if sections[-1]:
            before = sections[-1][-1]
            after_body = block.kind == "heading" and before.kind != "heading"
            if after_body or (block.role == "abstract") != (before.role == "abstract"):
                sections.append([])
        sections[-1].append(block)
    return sections


def _table_header(segment: Segment, block: Block, chunk_start: int) -> str:
    if not block.table or not block.table.header_rows:
        return ""
    offset = block.start - segment.start
    lines = segment.text[offset : offset + _LONGEST_CONTEXT].split("\n")
    header = "\n".join(islice(lines, block.table.header_rows))
    return header if chunk_start >= block.start + len(header) else ""


def _assets(blocks: Sequence[Block], start: int, end: int) -> list[str]:
    """A figure has no text, so it counts for the chunk that it touches."""
    within = (
        block for block in blocks if block.start == block.end or (block.start < end and block.end > start)
    )
    return list(dict.fromkeys(block.asset for block in within if block.asset))
