"""A document's knowledge graph. Everything in it points at a passage of the canonical text."""

import re
import unicodedata
from typing import Literal

from msgspec import Struct

GRAPH_FORMAT = 2

EntityType = Literal["person", "organization", "place", "concept"]
Relation = Literal["is-a", "part-of", "uses", "compared-with", "measured-on"]  # other predicates are verbs

_AROUND_A_NAME = re.compile(r"^the\s+|,?\s+(?:inc|ltd|corp|co|gmbh|llc)\.?$|\(주\)|주식회사")


class Passage(Struct, frozen=True):
    start: int
    end: int
    text: str
    page_no: int | None
    chunk_index: int


class Entity(Struct, frozen=True):
    name: str
    type: EntityType
    aliases: list[str]  # its other spellings
    mentions: list[Passage]
    score: float = 0.0  # how central it is to the document, up to 1


class Alias(Struct, frozen=True):
    """Two names that the document gives to one thing."""

    name: str
    alias: str
    type: EntityType
    evidence: Passage


class Triple(Struct, frozen=True):
    subject: str
    predicate: str
    object: str
    evidence: Passage


class Reference(Struct, frozen=True):
    doi: str  # in lower case
    evidence: Passage


class Graph(Struct, frozen=True):
    extractor: str
    entities: list[Entity]
    triples: list[Triple]
    references: list[Reference]
    format: int = GRAPH_FORMAT
    aliases: list[Alias] = []
    authors: list[str] = []  # names of entities
    titles: list[str] = []  # by which other documents may cite this one
    bibliography: list[Passage] = []  # the entries of its references


class Bundle(Struct, frozen=True):
    """Neighbouring chunks that are read together, and the text around them that serves as context."""

    chunks: list[int]
    start: int
    end: int
    context_start: int
    context_end: int


def is_short_form(name: str) -> bool:
    """Whether it is an abbreviation, which may stand for something else in another document."""
    return name.isascii() and " " not in name and 2 * sum(map(str.isupper, name)) > len(name)


def name_key(name: str) -> str:
    """Equal for spellings that differ in case, spacing, punctuation, a plural or a company's legal form."""
    bare = _AROUND_A_NAME.sub("", unicodedata.normalize("NFKC", name).casefold().strip())
    return re.sub(r"(?<=[a-z]{3})(?<![isu])s$", "", re.sub(r"[^\w+#]|_", "", bare))
