"""Reads what lies around a hit: the neighbouring sections, and the whole document."""

from itertools import groupby

from sqlalchemy import Connection

from docbeam.backends.catalog import attributes, documents, generations, lookup
from docbeam.backends.catalog.documents import StoredDocument
from docbeam.backends.workspace import Workspace
from docbeam.retrieval.results import Document, Section
from docbeam.retrieval.search.hits import join_chunks, title_of
from docbeam.schemas.errors import UsageError
from docbeam.schemas.text import canonical
from docbeam.schemas.where import Where


class NotFound(UsageError):
    def __init__(self, message: str = "The index holds no such document.") -> None:
        super().__init__(message)


class Replaced(UsageError):
    """The caller holds offsets into a version that is no longer served."""


def served(
    db: Connection, scope: Where, document_id: str, token: int | None = None
) -> tuple[int, StoredDocument]:
    """Return the serving generation's number, and its version of the document."""
    generation, document_id = generations.serving(db), canonical(document_id)
    stored = documents.load(db, generation.id, [document_id]).get(document_id) if generation else None
    if not (generation and stored and attributes.is_passing(db, generation.id, document_id, scope)):
        raise NotFound
    if token is not None and token != stored.token:
        raise Replaced("The document has changed since that search. Search again.")
    return generation.id, stored


def whole_document(
    workspace: Workspace, scope: Where, document_id: str, token: int | None = None
) -> Document:
    with workspace.catalog.reading() as db:
        generation, stored = served(db, scope, document_id, token)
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
    workspace: Workspace,
    scope: Where,
    document_id: str,
    chunk_index: int,
    step: int = 0,
    token: int | None = None,
) -> Section:
    """Return the section that holds the chunk, or the one `step` sections after it."""
    with workspace.catalog.reading() as db:
        generation, stored = served(db, scope, document_id, token)
        outline = lookup.outline(db, generation, stored.document_id)
        sections = [[each.chunk_index for each in members] for _, members in groupby(outline, _section_of)]
        holding = next((at for at, members in enumerate(sections) if chunk_index in members), None)
        if holding is None or not 0 <= (at := holding + step) < len(sections):
            raise NotFound("The document has no such section.")
        places = [(stored.document_id, index) for index in sections[at]]
        found = lookup.chunks(db, generation, places)
    chunks = [found[place] for place in places]
    first, last = chunks[0], chunks[-1]
    return Section(
        document_id=stored.document_id,
        token=stored.token,
        section_path=first.section_path,
        chunk_index=first.index,
        page_no=first.page_no,
        start=first.start,
        end=last.end,
        text=join_chunks(chunks),
        has_previous=at > 0,
        has_next=at < len(sections) - 1,
    )


def _section_of(chunk: lookup.Outline) -> str | int:
    """Under no heading, each page is a section."""
    return chunk.segment_index if chunk.section_path == "[]" else chunk.section_path
