"""From ranked chunks to hits: each with its section, its document, and its figures and tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict
from sqlalchemy import Connection

from docbeam.backends.artifacts import asset_folder
from docbeam.backends.catalog import documents, lookup
from docbeam.backends.catalog.database import in_pages
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.catalog.lookup import Place
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.contents import toc_tree
from docbeam.retrieval.duplicates import Wording
from docbeam.retrieval.fusion import Ranked
from docbeam.retrieval.results import (
    Hit,
    PageStart,
    PaperMetadata,
    RelatedImage,
    RelatedTable,
    SectionMetadata,
)
from docbeam.schemas.document import Asset, Chunk, Table
from docbeam.schemas.text import file_name

# What browsers and chat models both take. A DOCX may hold other kinds, which are never served.
PICTURE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
}

_NEIGHBOURS = 3  # chunks on either side that may join a hit's section text
_MOST_RELATED = 6
_MOST_CELLS = 600


class _Chosen(NamedTuple):
    ranked: Ranked
    chunk: Chunk
    section: list[Chunk]
    wording: Wording
    also_in: list[str]


def title_of(document: StoredDocument) -> str:
    return document.metadata.title_ko or document.metadata.title_en or file_name(document.source)


def asset_location(output: str, document: StoredDocument, path: str) -> str:
    folder = asset_folder(document.document_id, document.content_hash, document.parse_fingerprint)
    return f"{output}/{folder}/{path}"


def joined(chunks: Sequence[Chunk]) -> str:
    """The text from the first to the last. Chunks may overlap, and only white space lies between them."""
    parts, covered = [], chunks[0].start
    for chunk in chunks:
        parts += ["\n" * (chunk.start - covered), chunk.text[max(0, covered - chunk.start) :]]
        covered = max(covered, chunk.end)
    return "".join(parts)


class HitBuilder:
    def __init__(self, workspace: Workspace, db: Connection, generation: int) -> None:
        self._output, self._settings = workspace.output, workspace.settings.search
        self._db, self._generation = db, generation

    def build(self, ranking: Sequence[Ranked], count: int, query: str) -> list[Hit]:
        chosen = self._choose(ranking, count, query)
        stored = documents.load(self._db, self._generation, list({each.ranked.place[0] for each in chosen}))
        return [self._hit(each, stored[each.ranked.place[0]]) for each in chosen]

    def _choose(self, ranking: Sequence[Ranked], count: int, query: str) -> list[_Chosen]:
        """The best chunks that are neither within a better hit's text nor a copy of it."""
        chosen: list[_Chosen] = []
        shown: set[Place] = set()
        for page in in_pages(ranking, count + 2):
            around = range(-_NEIGHBOURS, _NEIGHBOURS + 1)
            places = {(each.place[0], each.place[1] + step) for each in page for step in around}
            chunks = lookup.chunks(self._db, self._generation, places)
            for ranked in page:
                if ranked.place in shown:
                    continue
                document_id, wording = ranked.place[0], Wording(chunks[ranked.place].text)
                threshold = self._settings.near_duplicate
                original = next(
                    (each for each in chosen if wording.repeats(each.wording, query, threshold)), None
                )
                if original:
                    if document_id not in (original.ranked.place[0], *original.also_in):
                        original.also_in.append(document_id)
                elif len(chosen) < count:
                    section = self._section(chunks, ranked.place, shown)
                    shown.update((document_id, chunk.index) for chunk in section)
                    chosen.append(_Chosen(ranked, chunks[ranked.place], section, wording, []))
            if len(chosen) == count:
                break
        return chosen

    def _section(self, chunks: dict[Place, Chunk], place: Place, shown: set[Place]) -> list[Chunk]:
        """The chunk, and its neighbours under the same heading for as long as there is room."""
        section = [chunks[place]]
        for _ in range(_NEIGHBOURS):
            for step in (1, -1):
                edge = section[-1 if step > 0 else 0]
                beside = (place[0], edge.index + step)
                chunk = chunks.get(beside)
                if chunk and beside not in shown and _continues(*(edge, chunk)[::step]):
                    grown = [*section, chunk] if step > 0 else [chunk, *section]
                    if grown[-1].end - grown[0].start <= self._settings.section_characters:
                        section = grown
        return section

    def _hit(self, chosen: _Chosen, document: StoredDocument) -> Hit:
        ranked, chunk, section, _, also_in = chosen
        path, metadata = chunk.section_path, asdict(document.metadata)
        del metadata["origins"]
        tree = toc_tree(metadata.pop("toc"), path, chunk.page_no)
        related = list(_related(document, sorted(section, key=lambda each: abs(each.index - chunk.index))))
        images = [
            RelatedImage(
                asset.id,
                self._locate(document, asset.image_path),
                asset.description or asset.caption,
                asset.type,
                asset.page_no,
            )
            for asset, _ in related
            if asset.type != "table" and asset.image_path
        ]
        tables = [self._table(document, asset, near) for asset, near in related if asset.type == "table"]
        starts = {each.page_no: each.start for each in reversed(section) if each.page_no}
        return Hit(
            document_id=document.document_id,
            source=document.source,
            page_no=chunk.page_no,
            relevance_score=round(ranked.score, 5),
            source_query=ranked.query,
            section_content=joined(section),
            section_metadata=SectionMetadata(path[0] if path else None, path[-1] if path[1:] else None, path),
            paper_metadata=PaperMetadata(title_of(document), **metadata, toc_tree=tree, extra=document.extra),
            related_images=images,
            related_tables=tables,
            token=document.token,
            chunk_index=chunk.index,
            start=chunk.start,
            end=chunk.end,
            content_start=section[0].start,
            content_pages=[PageStart(*each) for each in sorted(starts.items())],
            also_in=also_in,
        )

    def _table(self, document: StoredDocument, asset: Asset, near: Chunk) -> RelatedTable:
        segment = lookup.segment(self._db, self._generation, document.document_id, near.segment_index)
        blocks = segment.blocks if segment else []
        table = next((block.table for block in blocks if block.asset == asset.id and block.table), Table([]))
        cells = sorted(table.cells, key=lambda cell: (cell.row, cell.column))
        if len(cells) > _MOST_CELLS:
            cells = [cell for cell in cells[:_MOST_CELLS] if cell.row < max(1, cells[_MOST_CELLS].row)]
        rows: dict[int, list[str]] = {}
        for cell in cells:
            row = rows.setdefault(cell.row, [])
            row += [*[""] * (cell.column - len(row)), " ".join(cell.text.split())]
        return RelatedTable(
            asset_id=asset.id,
            table_image=asset.image_path and self._locate(document, asset.image_path),
            table_data="\n".join(" | ".join(row) for row in rows.values()),
            description=asset.description or asset.caption,
            page_no=asset.page_no,
            cells=cells,
            header_rows=table.header_rows,
            truncated=len(cells) < len(table.cells),
        )

    def _locate(self, document: StoredDocument, path: str) -> str:
        return asset_location(self._output, document, path)


def _continues(before: Chunk, after: Chunk) -> bool:
    """An abstract is numbered first wherever it stands, so neighbours by number may lie far apart."""
    return before.section_path == after.section_path and before.start < after.start <= before.end + 8


def _related(document: StoredDocument, nearest_first: list[Chunk]) -> Iterator[tuple[Asset, Chunk]]:
    near: dict[str, Chunk] = {}
    for chunk in nearest_first:
        for asset_id in chunk.assets:
            near.setdefault(asset_id, chunk)
    assets = {asset.id: asset for asset in document.assets}
    return ((assets[name], near[name]) for name in list(near)[:_MOST_RELATED] if name in assets)
