"""Hangul documents: HWP 5 and HWPX, which share one model once they are decoded."""

import re
import zipfile
from itertools import pairwise
from pathlib import Path

from docbeam.schemas.document import ParseWarning
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.blocks.assets import assets_of
from docbeam.transforms.parse.blocks.front import with_byline_if_paper
from docbeam.transforms.parse.blocks.garbage import collection_paused
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.segments import split_at_headings
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.formats.hwp import HWP, HWPX
from docbeam.transforms.parse.hwp.binary import decode_hwp
from docbeam.transforms.parse.hwp.body import Body
from docbeam.transforms.parse.hwp.compound import HwpFile
from docbeam.transforms.parse.hwp.headings import with_headings
from docbeam.transforms.parse.hwp.model import Document
from docbeam.transforms.parse.hwp.owpml import HWPX_FILE, decode_hwpx
from docbeam.transforms.parse.office.archive import Archive
from docbeam.transforms.parse.wording import squash

_OPENING_ITEMS, _OPENING_CELLS = 20, 40
_SUBJECT = re.compile(r"(?m)^제\s*목[\s:：|]+([^|\n]{4,150})")


@collection_paused()
def read_hangul(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    """Either format, by the file's bytes: each is often saved under the other's suffix."""
    pictures_dir = assets_dir if settings.pictures else None
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return _draft(HWP.media_type, decode_hwp(HwpFile(file, limits)), limits, pictures_dir)
        with zipfile.ZipFile(file) as archive:
            return _draft(
                HWPX.media_type, decode_hwpx(Archive(archive, limits, HWPX_FILE)), limits, pictures_dir
            )


def _draft(media_type: str, document: Document, limits: Limits, pictures_dir: Path | None) -> Draft:
    body = Body(document, limits)
    items = with_headings(body.items())
    if not body.margin_lines and not any(item.block.text or item.block.table for item in items):
        raise no_text()
    assets = assets_of(items, pictures_dir)
    segments = split_at_headings(item.block for item in items)
    if body.margin_lines:  # first, where they belong to no section
        margins = DraftBlock("paragraph", "\n".join(body.margin_lines), is_margin=True)
        segments = [DraftSegment([margins]), *(segment for segment in segments if segment.blocks)]
    message = f"{body.unknown_characters} old Hangul or private-use characters read as \ufffd."
    warnings = [ParseWarning("CHARACTERS_UNREAD", message)] if body.unknown_characters else []
    properties = dict(document.properties)
    # Hangul takes the title from the first line when a file is first saved, and a template's stays.
    if squash(properties.get("title", "")) not in {
        squash(item.block.text) for item in items[:_OPENING_ITEMS]
    }:
        properties.pop("title", None)
    if subject := _letter_subject(items[:_OPENING_ITEMS]):
        properties["title"] = subject
    return with_byline_if_paper(Draft(media_type, segments, properties, assets, warnings=warnings))


def _letter_subject(opening: list[BlockItem]) -> str | None:
    """Return what follows `제목` in an official letter (공문), which is mostly laid out as a table."""
    lines = []
    for item in opening:
        cells = item.block.table.cells[:_OPENING_CELLS] if item.block.table else ()
        lines += [item.block.text, *(f"{cell.text} | {after.text}" for cell, after in pairwise(cells))]
    text = "\n".join(lines)
    found = _SUBJECT.search(text) if re.search(r"(?m)^수\s*신", text) else None
    return found[1].strip() if found else None
