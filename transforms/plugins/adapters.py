"""Fits users' plain functions to the steps' interfaces, and checks what they return."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from docbeam.schemas.document import Metadata, ParsedDocument, Segment
from docbeam.schemas.jobs import Plugin
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.schemas.text import canonical, canonical_values
from docbeam.transforms import plugins
from docbeam.transforms.failures import blaming_plugin
from docbeam.transforms.parse.draft import WRAP, Draft
from docbeam.transforms.parse.errors import too_much_text
from docbeam.transforms.parse.formats.markdown import markdown_draft

_FIELDS = set(Metadata.__struct_fields__) - {"toc", "origins", "derived"}


def rewrite(plugin: Plugin, text: str) -> str:
    with blaming_plugin(plugin.name):
        return canonical(_text(plugins.load(plugin)(text)))


def read_format(
    plugin: Plugin, path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None
) -> Draft:
    content = path.read_bytes()
    with blaming_plugin(plugin.name):
        markdown = _text(plugins.load(plugin)(content))
    if len(markdown) > limits.characters:
        raise too_much_text(limits)
    return markdown_draft(canonical(markdown).replace(WRAP, "\ufffd"))


def cut_segment(plugin: Plugin, segment: Segment) -> list[tuple[int, int]]:
    with blaming_plugin(plugin.name):
        spans = list(_spans(plugins.load(plugin), segment.text)) if segment.text.strip() else []
    return [(segment.start + start, segment.start + end) for start, end in spans]


def add_metadata(plugin: Plugin, document: ParsedDocument) -> Metadata:
    """Return the metadata with the plug-in's standard fields set, and its other keys under `derived`."""
    metadata = document.metadata
    with blaming_plugin(plugin.name):
        found = plugins.load(plugin)(document) or {}
        if not isinstance(found, Mapping):
            raise TypeError(f"An enricher must return a dict, not {type(found).__name__}.")
        values = canonical_values(msgspec.json.decode(msgspec.json.encode(dict(found))))
        fields = {name: values.pop(name) for name in sorted(_FIELDS.intersection(values))}
        msgspec.convert(fields, Metadata)  # checks their types
    origins = metadata.origins | dict.fromkeys(fields, "plug-in")
    return replace(metadata, **fields, origins=origins, derived=metadata.derived | values)


def _text(result: object) -> str:
    if not isinstance(result, str):
        raise TypeError(f"It must return a str, not {type(result).__name__}.")
    return result


def _spans(cut: Callable[[str], Any], text: str) -> Iterator[tuple[int, int]]:
    start, covered = -1, 0
    for piece in cut(text):
        if isinstance(piece, str) and not piece.strip():
            continue
        previous = start
        start, end = _locate(piece, text, start + 1, covered) if isinstance(piece, str) else map(int, piece)
        if not previous < start < end <= len(text):
            raise ValueError("A chunker must give pieces of the text, unchanged and in their order.")
        if text[covered:start].strip():
            raise ValueError(f"A chunker must leave out no text, but skipped {covered} to {start}.")
        covered = max(covered, end)
        yield start, end
    if text[covered:].strip():
        raise ValueError(f"A chunker must leave out no text, but stopped at {covered}.")


def _locate(piece: str, text: str, earliest: int, covered: int) -> tuple[int, int]:
    """Find the last place for the piece that skips no text, since pieces may overlap and text may repeat."""
    latest = covered
    while latest < len(text) and text[latest].isspace():
        latest += 1
    start = text.rfind(piece, earliest, latest + len(piece))
    start = text.find(piece, earliest) if start < 0 else start
    return start, start + len(piece)
