"""The metadata stage: what the chat model reads from a document outranks what the parser found."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from docbeam.schemas.document import ParsedDocument
from docbeam.schemas.doi import find_dois
from docbeam.schemas.jobs import ChunkSet
from docbeam.schemas.text import canonical
from docbeam.transforms.enrich import chatting, notes
from docbeam.transforms.enrich.context import EnrichContext
from docbeam.transforms.enrich.wording import is_in

_AT_ONCE, _OPENING = 30_000, 8000
_PART = "Summarise this part of a document in at most five sentences, in its own language."
_WHOLE = (
    "Give the bibliographic data of this document, with null for what it does not state. Fields that end in "
    "_ko are for what it prints in Korean, and those in _en for English: translate nothing. `summary` sums "
    "up the whole document in one paragraph, in its own language. If there are `parts`, `text` is only the "
    "opening, and they are summaries of the whole in order."
)

_Line = Annotated[str, Meta(max_length=500)]
_Lines = Annotated[list[_Line], Meta(max_length=200)]


class Summary(Struct):
    summary: Annotated[str, Meta(pattern=r"\w", max_length=5000)]


class Reading(Summary):
    title_ko: _Line | None = None
    title_en: _Line | None = None
    authors_ko: _Lines | None = None
    authors_en: _Lines | None = None
    affiliations: _Lines | None = None
    keywords_ko: _Lines | None = None
    keywords_en: _Lines | None = None
    publication_year: Annotated[int, Meta(ge=1000, le=2200)] | None = None
    journal_or_conference: _Line | None = None
    doi: _Line | None = None


def read_metadata(context: EnrichContext, chunk_set: ChunkSet) -> ChunkSet:
    document, pool = chunk_set.document, chatting.pool(context)
    text = document.text
    data: dict[str, object] = {"text": text}
    if len(text) > _AT_ONCE:
        pieces = (text[at : at + _AT_ONCE] for at in range(0, len(text), _AT_ONCE))
        asked = [chatting.ask(context, _PART, {"text": piece}, Summary) for piece in pieces]
        chunk_set, parts = context.calls.gather(chunk_set, "metadata", asked, Summary, pool)
        if not all(parts):
            return chunk_set
        room = (_AT_ONCE - _OPENING) // len(parts)
        data = {"text": text[:_OPENING], "parts": [part.summary[:room] for part in parts if part]}
    whole = chatting.ask(context, _WHOLE, data, Reading)
    chunk_set, [reading] = context.calls.gather(chunk_set, "metadata", [whole], Reading, pool)
    if reading is None:
        return chunk_set
    fields = _accepted(reading, document)
    origins = document.metadata.origins | dict.fromkeys(fields, "model")
    chunk_set = notes.leave(context.settings, chunk_set, "metadata", summaries=fields)
    return notes.amend(chunk_set, metadata=replace(document.metadata, **fields, origins=origins))


def _accepted(reading: Reading, document: ParsedDocument) -> dict[str, Any]:
    fields = {name: _tidy(value) for name, value in asdict(reading).items()}
    for name in ("authors_ko", "authors_en"):
        known = getattr(document.metadata, name) or []
        fields[name] = [each for each in fields[name] or [] if each in known or is_in(each, document.text)]
    # Further on, a DOI is that of a cited work.
    printed = {doi.lower() for _, doi in find_dois(f"{document.metadata.doi} {document.text[:_OPENING]}")}
    fields["doi"] = next((doi for _, doi in find_dois(fields["doi"] or "") if doi.lower() in printed), None)
    return {name: value for name, value in fields.items() if value}


def _tidy(value: Any) -> Any:
    if isinstance(value, list):
        return list(filter(None, map(_tidy, value)))
    return canonical(value).strip() if isinstance(value, str) else value
