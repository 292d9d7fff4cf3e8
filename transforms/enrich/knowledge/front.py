"""What the metadata adds to the graph: authors and keywords, with their names in the other language."""

from collections.abc import Iterable, Iterator

from docbeam.schemas.document import Metadata, ParsedDocument
from docbeam.schemas.graph import EntityType, name_key
from docbeam.transforms.enrich.knowledge.authors import paired_names
from docbeam.transforms.enrich.knowledge.findings import Definition, Findings, Name
from docbeam.transforms.enrich.wording import occurrences
from docbeam.transforms.parse.wording import HANGUL, KEYWORDS_LABEL

_OPENING = 15_000  # characters
_MAX_OF_A_KIND = 50


def from_metadata(document: ParsedDocument) -> Findings:
    metadata, opening, found = document.metadata, document.text[:_OPENING], Findings()
    for keyword in keywords_of(metadata):
        found.names += [Name(*span, "concept") for span in occurrences(keyword, document.text)]
    found.names += filter(None, (_first(name, opening, "person") for name in authors_of(metadata)))
    korean, latin = (
        names[:_MAX_OF_A_KIND] for names in (metadata.authors_ko or [], metadata.authors_en or [])
    )
    found.definitions += _located(paired_names(korean, latin), opening, "person")
    found.definitions += _located(_paired_keywords(metadata), _keyword_lists(document), "concept")
    return found


def authors_of(metadata: Metadata) -> list[str]:
    return [*(metadata.authors_ko or [])[:_MAX_OF_A_KIND], *(metadata.authors_en or [])[:_MAX_OF_A_KIND]]


def keywords_of(metadata: Metadata) -> list[str]:
    """Return the keywords. One such as `Dementia(치매)` counts as two."""
    listed = [*(metadata.keywords_ko or []), *(metadata.keywords_en or [])][:_MAX_OF_A_KIND]
    return [part.strip() for each in listed for part in each.replace(")", "").split("(") if part.strip()]


def _paired_keywords(metadata: Metadata) -> list[tuple[str, str]]:
    """Pair two lists of one length, unless a keyword that both have shows that their orders differ."""
    korean, english = metadata.keywords_ko or [], metadata.keywords_en or []
    if len(korean) != len(english) or len(korean) > _MAX_OF_A_KIND:
        return []
    keys = list(map(name_key, english))
    if any(name_key(each) in keys and name_key(each) != key for each, key in zip(korean, keys, strict=True)):
        return []
    pairs = zip(korean, english, strict=True)
    return [
        (ko, en) for ko, en in pairs if HANGUL.search(ko) and not HANGUL.search(en) and "(" not in ko + en
    ]


def _keyword_lists(document: ParsedDocument) -> str:
    """Return the opening with all blanked but its keywords, so that a pair is traced to the lists."""
    blocks = [block for segment in document.segments for block in segment.blocks if block.start < _OPENING]
    text = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if (label := KEYWORDS_LABEL.match(document.text, block.start, block.end)) and block.start >= len(
            text
        ):
            end = following.end if following and label.end() >= block.end else block.end
            text = text.ljust(block.start, "|") + document.text[block.start : end]
    return text


def _located(pairs: Iterable[tuple[str, str]], text: str, kind: EntityType) -> Iterator[Definition]:
    for pair in pairs:
        name, alias = (_first(each, text, kind) for each in pair)
        if name and alias:
            yield Definition(name, alias)


def _first(quote: str, text: str, kind: EntityType) -> Name | None:
    return next((Name(*span, kind) for span in occurrences(quote, text)), None)
