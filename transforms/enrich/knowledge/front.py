"""What the metadata adds to the graph: authors and keywords, wherever the text has them."""

from docbeam.schemas.document import ParsedDocument
from docbeam.transforms.enrich.knowledge.findings import Findings, Name, Statement
from docbeam.transforms.enrich.wording import occurrences

_OPENING = 10_000
_LONGEST_EVIDENCE = 1500
_MOST_OF_A_KIND = 50


def from_metadata(document: ParsedDocument) -> Findings:
    metadata, text, found = document.metadata, document.text, Findings()
    for keyword in [*(metadata.keywords_ko or []), *(metadata.keywords_en or [])][:_MOST_OF_A_KIND]:
        found.names += [Name(*span, "concept") for span in occurrences(keyword, text)]
    opening = text[:_OPENING]
    for title, authors, verb in (
        (metadata.title_ko, metadata.authors_ko, "저술하다"),
        (metadata.title_en, metadata.authors_en, "wrote"),
    ):
        work = next((Name(*span, "concept") for span in occurrences(title or "", opening)), None)
        for author in (authors or [])[:_MOST_OF_A_KIND]:
            if span := next(occurrences(author, opening), None):
                found.names.append(person := Name(*span, "person"))
                if work and 0 < person.end - work.start <= _LONGEST_EVIDENCE:
                    found.statements.append(
                        Statement(person, verb, work, work.start, max(person.end, work.end))
                    )
    return found
