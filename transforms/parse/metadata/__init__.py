"""A document's metadata, from its first pages, its own properties and its name. Nothing is guessed."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from docbeam.schemas.document import Metadata, Segment, TocEntry
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.metadata.imprint import (
    doi_in,
    doi_in_name,
    venue_in,
    year_in,
    year_in_name,
    year_of_date,
)
from docbeam.transforms.parse.metadata.opening import front_matter_of, opening_blocks, titles_of
from docbeam.transforms.parse.metadata.people import names_in, read_byline
from docbeam.transforms.parse.wording import ABSTRACT_LABEL, HANGUL, KEYWORDS_LABEL, squash

Finding = tuple[str, Any]  # a field's name and its value

_LONGEST_PROPERTY, _LONGEST_KEYWORDS = 2000, 1000  # characters
_MAX_KEYWORD_WORDS = 8
_PLACEHOLDER = re.compile(
    r"(?i)\W*(?:untitled.*|title|unknown|anonymous|unspecified|none|제목\s?없음"
    r"|(?:word )?document\s?\d*|slide \d+|.*presentation)?\W*$"
    r"|microsoft \w+ - |.*\.(?:docx?|hwpx?|pdf|pptx?|xlsx?|tex|dvi|indd|qxd|rtf|txt|eps|ps|fm)$|[\d\W_]+$"
)


def read_metadata(draft: Draft, name: str) -> Metadata:
    opening, stem = opening_blocks(draft), PurePosixPath(name).stem
    metadata = Metadata(toc=table_of_contents(draft.segments))
    for origin, findings in (
        ("text", _from_text(draft, opening)),
        ("properties", _from_properties(draft, opening)),
        ("file name", [("doi", doi_in_name(stem)), ("publication_year", year_in_name(stem))]),
    ):
        for field, value in findings:
            if value and getattr(metadata, field) is None:
                setattr(metadata, field, value)
                metadata.origins[field] = origin
    if metadata.toc:
        metadata.origins["toc"] = "text"
    return metadata


def _in_language(field: str, text: str) -> str:
    return f"{field}_ko" if HANGUL.search(text) else f"{field}_en"


def _from_text(draft: Draft, opening: list[DraftBlock]) -> Iterator[Finding]:
    front = draft.front or front_matter_of(opening)
    for title in titles_of(draft, opening):
        yield _in_language("title", title), re.sub(r"^\((.*)\)$", r"\1", title).rstrip("*∗†‡§ ")
    authors, affiliations = read_byline(front, is_paper=any(block.role == "abstract" for block in opening))
    yield from _authors(authors)
    yield "affiliations", affiliations
    for block, following in zip(opening, [*opening[1:], None], strict=False):
        if label := KEYWORDS_LABEL.match(block.text):
            yield from _keywords(block.text[label.end() :] or (following.text if following else ""), label[0])
    yield "summary", _abstract(opening)
    yield "doi", doi_in(front.imprint)
    yield "journal_or_conference", venue_in(front.imprint)
    yield (
        "publication_year",
        year_in(front.imprint) or (year_of_date(front.imprint) if front.is_cover else None),
    )


def _from_properties(draft: Draft, opening: list[DraftBlock]) -> Iterator[Finding]:
    stated = {key: " ".join(value[:_LONGEST_PROPERTY].split()) for key, value in draft.properties.items()}
    stated = {key: value for key, value in stated.items() if not _PLACEHOLDER.match(value)}
    if not stated:
        return
    # A paper prints all of this on its first page, and any PDF with a title there prints its own
    # title and authors. What they do not print is left over from a template, or names the typist.
    is_paper = any(block.role == "abstract" for block in opening)
    has_title_page = draft.media_type == PDF.media_type and any(block.role == "title" for block in opening)
    texts = [block.text for block in opening] + (draft.front.imprint if draft.front else [])
    printed = squash(" ".join(texts)) if is_paper or has_title_page else ""

    def holds(value: str) -> bool:
        return not is_paper or squash(value) in printed

    def is_credited(value: str) -> bool:
        return not printed or squash(value) in printed

    title = stated.get("title", "")
    if (" " in title or HANGUL.search(title)) and is_credited(title):  # one word is the name of a file
        yield _in_language("title", title), title
    yield from _authors([name for name in names_in(stated.get("author", "")) if is_credited(name)])
    yield from _keywords(stated.get("keywords", ""), "", holds)
    yield "doi", doi_in([stated[key] for key in ("subject", "keywords", "title") if key in stated])
    if holds(subject := stated.get("subject", "")):
        yield "journal_or_conference", venue_in([subject])
        yield "publication_year", venue_in([subject]) and year_in([subject])


def _authors(names: list[str]) -> Iterator[Finding]:
    for field in ("authors_ko", "authors_en"):
        yield field, [name for name in names if _in_language("authors", name) == field]


def _keywords(text: str, label: str, holds: Callable[[str], bool] = bool) -> Iterator[Finding]:
    words = [word.strip(" .") for word in re.split(r"[,;，、·•∙⋅|\n]", text[:_LONGEST_KEYWORDS])]
    if all(len(word.split()) <= _MAX_KEYWORD_WORDS for word in words):  # or it is a sentence about keywords
        yield _in_language("keywords", label + text), [word for word in words if word and holds(word)]


def _abstract(opening: list[DraftBlock]) -> str:
    """Return the abstract; the first, where there is one in each language."""
    paragraphs: list[str] = []
    for block in opening:
        label = ABSTRACT_LABEL.match(block.title or block.text)
        if paragraphs and (label or block.role != "abstract") and block.kind in ("heading", "paragraph"):
            break
        if block.role == "abstract" and block.kind != "heading":
            paragraphs.append(block.text[label.end() if label else 0 :])
    return "\n".join(paragraphs).strip()


def table_of_contents(segments: Sequence[DraftSegment] | Sequence[Segment]) -> list[TocEntry]:
    root = TocEntry(0, "", None, [])
    path = [root]
    for segment in segments:
        for block in segment.blocks:
            if block.kind == "heading" and block.role != "title" and block.title:
                entry = TocEntry(block.level or 1, block.title, segment.page_no, [])
                while path[-1].level >= entry.level:
                    path.pop()
                path[-1].subsections.append(entry)
                path.append(entry)
    return root.subsections
