"""What filters see of a document: pairs of a key and a value, and the same as tags for the search stores."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgspec

from docbeam.schemas.document import Metadata
from docbeam.schemas.index import DocumentFields
from docbeam.schemas.jobs import ROW
from docbeam.schemas.text import canonical, file_name, language_of, unspaced_name
from docbeam.schemas.values import AMBIGUOUS, read_value, shortened

# What comes from a document's content has a prefix, so that its text can never pass for the user's metadata.
READ, DERIVED, OWN = "doc.", "derived.", "own."
YEAR, AUTHOR, FORMAT, LANGUAGE = READ_KEYS = [READ + key for key in ("year", "author", "format", "language")]
LANGUAGE_SAMPLE = 20_000  # characters from a document's start

_OPERATOR = re.compile("[=<>]")
_SAME_FORMAT = {"markdown": "md", "plain": "txt", "htm": "html", "xhtml": "html"}


class Attribute(NamedTuple):
    key: str
    value: str  # empty for a list with nothing in it
    order: str


@lru_cache(4096)
def normalize_key(key: str) -> str:
    return shortened(canonical(canonical(key).strip().casefold()))


def is_read(key: str) -> bool:
    return key.startswith((READ, DERIVED))


def is_same_metadata(one: object, other: object) -> bool:
    """Compare as JSON, in which 1 is not true."""
    return msgspec.json.encode(one) == msgspec.json.encode(other)


def shown_title(source: str, metadata: Metadata) -> str:
    return metadata.title_ko or metadata.title_en or file_name(source)


def own_attributes(metadata: Mapping[str, Any]) -> list[Attribute]:
    """Return those of the user's metadata. A key that starts like one of ours gets the prefix `own.`."""
    return _distinct(
        each._replace(key=normalize_key(OWN + each.key)) if is_read(each.key) else each
        for key, value in metadata.items()
        for each in _flattened(key, value)
    )


def read_attributes(source: str, media_type: str, metadata: Metadata, text: str) -> list[Attribute]:
    """Return those that the readers and the enricher plug-ins found."""
    authors = [*(metadata.authors_ko or ()), *(metadata.authors_en or ())]
    found = {
        YEAR: metadata.publication_year,
        AUTHOR: list(map(unspaced_name, authors)) or None,
        FORMAT: _format(source, media_type),
        LANGUAGE: language_of(text[:LANGUAGE_SAMPLE]),
    } | {DERIVED + key: value for key, value in metadata.derived.items()}
    return _distinct(each for key, value in found.items() for each in _flattened(key, value))


def document_fields(
    source: str, metadata: Metadata, own: dict[str, Any], read: list[Attribute]
) -> DocumentFields:
    return DocumentFields(source, shown_title(source, metadata), own, tags_of([*own_attributes(own), *read]))


def tags_of(attributes: list[Attribute]) -> tuple[str, ...]:
    """Return a tag for each key, for each value, and for each start of an order key.

    So a store needs one field and one test, "has any of these tags", for all keys and all conditions.
    """
    tags = set()
    for key, value, order in attributes:
        tags |= {key, value_tag(key, value)} if value else {key}
        if order != AMBIGUOUS:
            tags.update(order_tag(key, order[:length]) for length in range(2, len(order) + 1))
    return tuple(sorted(tags))


def value_tag(key: str, value: str) -> str:
    return f"{key}={value}"


def order_tag(key: str, start: str) -> str:
    return f"{key}<{start}"


def _flattened(name: str, value: Any) -> Iterator[Attribute]:
    """Nested objects give dotted keys. A key that no condition could name is left out."""
    waiting = [(name, value)]
    while waiting:
        name, value = waiting.pop()
        if value is None or _OPERATOR.search(name) or not (key := normalize_key(name)):
            continue
        if isinstance(value, dict):
            waiting += [(f"{name.strip()}.{inner.strip()}", item) for inner, item in value.items()]
        elif isinstance(value, list | tuple):
            waiting += [(name, item) for item in value]
            yield from () if value else [Attribute(key, "", "")]
        elif (read := read_value(value)).text:
            yield Attribute(key, read.text, read.order)


def _distinct(attributes: Iterator[Attribute]) -> list[Attribute]:
    return list({each[:2]: each for each in sorted(attributes)}.values())


def _format(source: str, media_type: str) -> str:
    suffix = "" if source.startswith(ROW) else PurePosixPath(source).suffix[1:].lower()
    name = suffix if suffix[:1].isalpha() else media_type.rpartition("/")[2]
    return _SAME_FORMAT.get(name, name)
