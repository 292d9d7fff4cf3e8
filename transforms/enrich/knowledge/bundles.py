"""Groups chunks with their neighbours, so that an extractor sees whole thoughts."""

from collections.abc import Sequence

from docbeam.schemas.document import Chunk
from docbeam.schemas.graph import Bundle

_SIZE, _CONTEXT = 3000, 500


def bundle(chunks: Sequence[Chunk]) -> list[Bundle]:
    """They do not overlap, even where the chunks do. Only their contexts overlap."""
    groups: list[list[Chunk]] = []
    for chunk in sorted(chunks, key=lambda chunk: chunk.start):
        if not groups or chunk.end - groups[-1][0].start > _SIZE:
            groups.append([])
        groups[-1].append(chunk)
    bundles: list[Bundle] = []
    for group in groups:
        start, end = max(group[0].start, bundles[-1].end if bundles else 0), group[-1].end
        around = max(start - _CONTEXT, 0), min(end + _CONTEXT, groups[-1][-1].end)
        bundles.append(Bundle([chunk.index for chunk in group], start, end, *around))
    return bundles
