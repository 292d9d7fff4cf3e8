"""Builds a hit from each selected chunk, with its section, document, figures and tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import asdict
from sqlalchemy import Connection

from docbeam.backends.artifacts import asset_folder
from docbeam.backends.catalog import documents, lookup
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.retrieval.results import (
    Hit,
    PageStart,
    PaperMetadata,
    RelatedImage,
    RelatedTable,
    SectionMetadata,
)
from docbeam.retrieval.search.contents import Contents
from docbeam.retrieval.search.selection import Selected
from docbeam.schemas.attributes import shown_title
from docbeam.schemas.document import Asset, Chunk, Table
from docbeam.schemas.tables import table_text

_MOST_RELATED = 6
_MOST_CELLS = 600


def title_of(document: StoredDocument) -> str:
    return shown_title(document.source, document.metadata)


def asset_location(output: str, document: StoredDocument, path: str) -> str:
    folder = asset_folder(document.document_id, document.content_hash, document.parse_fingerprint)
    return f"{output}/{folder}/{path}"


def join_chunks(chunks: Sequence[Chunk]) -> str:
    """Return the text that consecutive chunks cover. They may overlap, or have white space between them."""
    parts, covered = [], chunks[0].start
    for chunk in chunks:
        parts += ["\n" * (chunk.start - covered), chunk.text[max(0, covered - chunk.start) :]]
        covered = max(covered, chunk.end)
    return "".join(parts)


def build_hits(
    db: Connection,
    generation: int,
    output: str,
    selected: Sequence[Selected],
    versions: Mapping[str, lookup.Version],
) -> list[Hit]:
    by_document: dict[str, list[Selected]] = defaultdict(list)
    for each in selected:
        by_document[each.ranked.place[0]].append(each)
    sources = {
        document_id: _DocumentHits(db, generation, output, stored, by_document[document_id])
        for document_id, stored in documents.load(db, generation, list(by_document)).items()
    }
    return [
        sources[each.ranked.place[0]].hit(each, versions[each.ranked.place[0]].outdated) for each in selected
    ]


class _DocumentHits:
    """Builds the hits of one document. What they share is read once, since it grows with the document."""

    def __init__(
        self, db: Connection, generation: int, output: str, document: StoredDocument, selected: list[Selected]
    ) -> None:
        self._output, self._document = output, document
        self._contents = Contents(document.metadata.toc)
        self._assets = {asset.id: asset for asset in document.assets}
        with_tables = {
            near.segment_index
            for each in selected
            for asset, near in self._related(each)
            if asset.type == "table"
        }
        self._tables = {
            (segment.index, block.asset): block.table
            for segment in lookup.segments(db, generation, document.document_id, with_tables)
            for block in reversed(segment.blocks)
            if block.table
        }
        for table in self._tables.values():
            table.cells.sort(key=lambda cell: (cell.row, cell.column))

    def hit(self, selected: Selected, outdated: bool) -> Hit:
        (ranked, chunk, section, also_in), document = selected, self._document
        path, metadata, related = chunk.section_path, asdict(document.metadata), self._related(selected)
        del metadata["origins"], metadata["toc"]
        tree = self._contents.tree(path, chunk.page_no)
        images = [
            RelatedImage(
                asset.id,
                asset_location(self._output, document, asset.image_path),
                asset.description or asset.caption,
                asset.type,
                asset.page_no,
            )
            for asset, _ in related
            if asset.type != "table" and asset.image_path
        ]
        starts = {each.page_no: each.start for each in reversed(section) if each.page_no}
        return Hit(
            document_id=document.document_id,
            source=document.source,
            page_no=chunk.page_no,
            relevance_score=round(ranked.score, 5),
            source_query=ranked.query,
            section_content=join_chunks(section),
            section_metadata=SectionMetadata(path[0] if path else None, path[-1] if path[1:] else None, path),
            paper_metadata=PaperMetadata(title_of(document), **metadata, toc_tree=tree, extra=document.extra),
            related_images=images,
            related_tables=[self._table(asset, near) for asset, near in related if asset.type == "table"],
            token=document.token,
            chunk_index=chunk.index,
            start=chunk.start,
            end=chunk.end,
            content_start=section[0].start,
            content_pages=[PageStart(*each) for each in sorted(starts.items())],
            also_in=list(also_in),
            outdated=outdated,
        )

    def _related(self, selected: Selected) -> list[tuple[Asset, Chunk]]:
        """Return the section's figures and tables, nearest first, each with the chunk that holds it."""
        near: dict[str, Chunk] = {}
        for chunk in sorted(selected.section, key=lambda each: abs(each.index - selected.chunk.index)):
            for asset_id in chunk.assets:
                near.setdefault(asset_id, chunk)
        return [
            (self._assets[name], near[name]) for name in list(near)[:_MOST_RELATED] if name in self._assets
        ]

    def _table(self, asset: Asset, near: Chunk) -> RelatedTable:
        table = self._tables.get((near.segment_index, asset.id), Table([]))
        cells = table.cells[:_MOST_CELLS]
        if len(table.cells) > _MOST_CELLS:
            cells = [cell for cell in cells if cell.row < max(1, table.cells[_MOST_CELLS].row)]
        return RelatedTable(
            asset_id=asset.id,
            table_image=asset.image_path and asset_location(self._output, self._document, asset.image_path),
            table_data=table_text(cells),
            description=asset.description or asset.caption,
            page_no=asset.page_no,
            cells=cells,
            header_rows=table.header_rows,
            truncated=len(cells) < len(table.cells),
        )
