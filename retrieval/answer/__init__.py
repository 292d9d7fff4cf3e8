"""Has a chat model write an answer from the hits alone, citing document and page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import Struct

from docbeam.backends.files import files_at
from docbeam.backends.models.chat import Picture, load_chat
from docbeam.backends.models.endpoint import ModelError
from docbeam.retrieval.results import Answer, Citation, Hit, SearchResult
from docbeam.schemas.document import picture_type
from docbeam.schemas.errors import Unavailable
from docbeam.schemas.settings import ChatSettings

NO_ANSWER = "The documents found hold no answer to this question."
NO_MODEL = (
    "No chat model is set, so here are the best passages. For a written answer, give "
    "--set chat.model=NAME, with OPENAI_API_KEY or with --set chat.url=http://localhost:11434/v1 "
    "for a server of your own."
)
MODEL_DOWN = "The chat model failed, so here are the best passages."

_MOST_PICTURES = 4
_MOST_CHARACTERS = 40_000
_LONGEST_TABLE = 4000
_BRACKETS = re.compile(r"\[P\d[P\d, ]*\]")
_INSTRUCTIONS = (
    "Answer the question from the passages and pictures alone, in the language of the question. Use nothing "
    "else that you know. After each statement put the id of the passage that supports it in square brackets, "
    "such as [P1], and list those ids in `citations`. If the passages hold no answer, `answered` is false."
)


class Draft(Struct):
    answered: bool
    answer: str | None = None
    citations: list[str] = []

    def cited(self) -> list[str]:
        marks = [*_BRACKETS.findall(self.answer or ""), *self.citations]
        return list(dict.fromkeys(re.findall(r"P\d+", " ".join(marks))))


def answer(found: SearchResult, settings: ChatSettings) -> Answer:
    skipped = list(found.skipped)

    def without_answer(reason: str) -> Answer:
        return Answer(found.query, False, reason, [], found.hits, skipped)

    if not found.hits:
        return without_answer(NO_ANSWER)
    if not settings.model:
        return without_answer(NO_MODEL)
    passages = dict(_passages(found.hits))
    try:
        draft = _draft_from_what_fits(found, passages, settings, skipped)
    except ModelError as error:
        skipped.append(f"No answer was written. {error}")
        return without_answer(MODEL_DOWN)
    if not draft.answered:
        return without_answer(NO_ANSWER)
    by_label = {citation.label: citation for citation in passages}
    cited = [by_label[label] for label in draft.cited()]
    return Answer(found.query, True, (draft.answer or "").strip(), cited, found.hits, skipped)


def _draft_from_what_fits(
    found: SearchResult, passages: dict[Citation, dict[str, Any]], settings: ChatSettings, skipped: list[str]
) -> Draft:
    """Halve the passages, keeping the best, until the model can read them all."""
    count = len(passages)
    while True:
        try:
            draft = _draft(found, dict(islice(passages.items(), count)), settings, skipped)
        except ModelError as error:
            if not error.too_long or count == 1:
                raise
            count, reason = count // 2, error
        else:
            if count < len(passages):
                skipped.append(f"Only the best {count} of {len(passages)} passages were read. {reason}")
            return draft


def _draft(
    found: SearchResult, passages: dict[Citation, dict[str, Any]], settings: ChatSettings, skipped: list[str]
) -> Draft:
    labels = {citation.label for citation in passages}

    def check(draft: Draft) -> str | None:
        if draft.answered and not ((draft.answer or "").strip() and draft.cited()):
            return "an answer needs text and at least one citation"
        return (
            "it cites an id that no passage has" if draft.answered and set(draft.cited()) - labels else None
        )

    chat, data = load_chat(settings), {"passages": list(passages.values()), "question": found.query}
    pictures = list(islice(_pictures(found.hits, list(passages)), _MOST_PICTURES * settings.vision))
    try:
        return chat.ask(_INSTRUCTIONS, data, Draft, pictures=pictures, check=check).value
    except ModelError as error:
        # Servers whose model cannot see also answer 404 or 500.
        if not (pictures and (error.blames_the_request or error.status in (404, 500))):
            raise
    draft = chat.ask(_INSTRUCTIONS, data, Draft, check=check).value
    skipped.append("The chat model refused the pictures. If it cannot see, set chat.vision=false.")
    return draft


def _passages(hits: list[Hit]) -> Iterator[tuple[Citation, dict[str, Any]]]:
    """Yield a passage for each page of each hit, so that a citation names the right page."""
    count = characters = 0
    for place, hit in enumerate(hits):
        if characters > _MOST_CHARACTERS:
            return
        title = hit.paper_metadata.title
        starts: list[tuple[int | None, int]] = [
            (each.page_no, each.start - hit.content_start) for each in hit.content_pages
        ] or [(None, 0)]
        ends = [*(start for _, start in starts[1:]), len(hit.section_content)]
        for (page_no, start), end in zip(starts, ends, strict=True):
            count += 1
            text = hit.section_content[start:end].strip()
            tables = [
                {"caption": table.description, "rows": table.table_data[:_LONGEST_TABLE]}
                for table in hit.related_tables
                if table.page_no == page_no
            ]
            characters += len(text) + sum(len(table["rows"] or "") for table in tables)
            section = " > ".join(hit.section_metadata.section_path)
            passage = {"id": f"P{count}", "document": title, "page": page_no, "section": section}
            citation = Citation(f"P{count}", hit.document_id, hit.source, title, page_no, place)
            yield citation, passage | {"text": text, "tables": tables}


def _pictures(hits: list[Hit], citations: list[Citation]) -> Iterator[Picture]:
    seen = set()
    for citation in citations:
        hit = hits[citation.hit]
        images = [(each.image_path, each.page_no) for each in hit.related_images]
        tables = [(each.table_image, each.page_no) for each in hit.related_tables if each.table_image]
        for location, page_no in images + tables:
            media_type = picture_type(location)
            if media_type and page_no == citation.page_no and location not in seen:
                seen.add(location)
                with suppress(OSError, Unavailable):  # its version may have been replaced since
                    content = files_at(location).read(location)
                    yield Picture(f"A picture from passage {citation.label}:", content, media_type)
