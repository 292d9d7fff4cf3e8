"""How an optional stage puts its results on a document."""

from typing import Any, TypeVar

from msgspec.structs import replace

from docbeam.schemas.index import fingerprint
from docbeam.schemas.jobs import StageResult, WholeDocument
from docbeam.schemas.settings import Settings
from docbeam.transforms.enrich import optional_stages

Whole = TypeVar("Whole", bound=WholeDocument)


def amend(whole: Whole, **fields: Any) -> Whole:
    """Change the document, and keep what the parser gave, from which a later run starts again."""
    document = whole.document
    before = {name: getattr(document, name) for name in fields if getattr(document, name) != fields[name]}
    return replace(whole, document=replace(document, **fields), as_parsed=before | whole.as_parsed)


def leave(settings: Settings, whole: Whole, stage: str, **folders: object) -> Whole:
    """Have the stage's results written to these artifact folders when the document commits."""
    shaped_by = fingerprint(optional_stages(settings).get(stage, whole.parse_fingerprint))
    results = {folder: StageResult(shaped_by, value) for folder, value in folders.items() if value}
    return replace(whole, results=whole.results | results)
