"""From a hit to what lies around it: the neighbouring sections, and the whole document."""

from itertools import groupby

from sqlalchemy import Connection

from docbeam.backends.catalog import documents, generations, lookup
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.hits import joined, title_of
from docbeam.retrieval.results import Document, Section
from docbeam.schemas.document import Chunk
from docbeam.schemas.errors import UsageError
from docbeam.schemas.text import canonical


class NotFound(UsageError):
    def __init__(self, message: str = "The index holds no such document.") -> None:
        super().__init__(message)


class Replaced(UsageError):
    """The caller holds offsets into a version that is no longer served."""


def served(db: Connection, document_id: str, token: int | None = None) -> tuple[int, StoredDocument]:
    """The serving generation's number, and its version of the document."""
    generation, document_id = generations.serving(db), canonical(document_id)
    stored = documents.load(db, generation.id, [document_id]).get(document_id) if generation else None
    if not generation or not stored:
        raise NotFound
    if token is not None and token != stored.token:
        raise Replaced("The document has changed since that search. Search again.")
    return generation.id, stored


def whole_document(workspace: Workspace, document_id: str, token: int | None = None) -> Document:
    with workspace.catalog.reading() as db:
        generation, stored = served(db, document_id, token)
        text = lookup.text(db, generation, stored.document_id) or ""
    return Document(
        document_id=stored.document_id,
        token=stored.token,
        source=stored.source,
        title=title_of(stored),
        media_type=stored.media_type,
        metadata=stored.metadata,
        extra=stored.extra,
        text=text,
    )


def section(
    workspace: Workspace, document_id: str, chunk_index: int, step: int = 0, token: int | None = None
) -> Section:
    """The section that holds the chunk, or the one `step` sections after it."""
    with workspace.catalog.reading() as db:
        generation, stored = served(db, document_id, token)
        chunks = sorted(documents.chunks(db, generation, stored.document_id), key=lambda chunk: chunk.start)
    sections = [list(members) for _, members in groupby(chunks, _section_of)]
    holding = [
        at for at, members in enumerate(sections) if any(each.index == chunk_index for each in members)
    ]
    if not holding or not 0 <= (at := holding[0] + step) < len(sections):
        raise NotFound("The document has no such section.")
    first, last = sections[at][0], sections[at][-1]
    return Section(
        document_id=stored.document_id,
        token=stored.token,
        section_path=first.section_path,
        chunk_index=first.index,
        page_no=first.page_no,
        start=first.start,
        end=last.end,
        text=joined(sections[at]),
        has_previous=at > 0,
        has_next=at < len(sections) - 1,
    )


def _section_of(chunk: Chunk) -> list[str] | int:
    """Under no heading, each page is a section."""
    return chunk.section_path or chunk.segment_index
