"""Reads a PDF with Upstage Document Parse. The calls are made here, and all work on the file in a child."""

import hashlib
from functools import partial
from pathlib import Path

import msgspec

from docbeam.backends.models.upstage import Element, Layout, read_layout
from docbeam.schemas.index import fingerprint
from docbeam.schemas.settings import Settings
from docbeam.transforms.parse import Remember
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.formats import PDF, check_content, check_size
from docbeam.transforms.parse.upstage.drafting import count_pages, cut_pages, draft_elements
from docbeam.transforms.sandbox import run_isolated

_PAGES_A_CALL = 50


def read_with_upstage(path: Path, settings: Settings, assets_dir: Path | None, remember: Remember) -> Draft:
    limits = settings.limits
    check_size(path.stat().st_size, limits)
    check_content(path, PDF)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    count = run_isolated(limits, count_pages, path, limits)
    elements: list[Element] = []
    for first in range(0, count, _PAGES_A_CALL):
        pages = range(first, min(first + _PAGES_A_CALL, count))
        key = fingerprint("upstage", settings.upstage.model, digest, first)
        layout = msgspec.json.decode(remember(key, partial(_ask, path, pages, settings)), type=Layout)
        elements += [msgspec.structs.replace(each, page=each.page + first) for each in layout.elements]
    return run_isolated(
        limits, draft_elements, path, elements, limits, assets_dir if settings.parse.pictures else None
    )


def _ask(path: Path, pages: range, settings: Settings) -> bytes:
    pdf = run_isolated(settings.limits, cut_pages, path, pages, settings.limits)
    return msgspec.json.encode(read_layout(pdf, len(pages), settings.upstage))
