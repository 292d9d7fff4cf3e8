"""Word documents, Transitional or Strict, read as they look with every tracked change accepted."""

from pathlib import Path

from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.blocks.assets import assets_of
from docbeam.transforms.parse.docx.body import Body
from docbeam.transforms.parse.docx.markup import WORD_FILE, open_zip
from docbeam.transforms.parse.docx.sections import segments_of
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.formats.docx import DOCX
from docbeam.transforms.parse.office.package import Package


def read_docx(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    with open_zip(path) as archive:
        package = Package(archive, limits, WORD_FILE)
        body = Body(package, limits)
        header, footer = body.margin_text("header"), body.margin_text("footer")
        items = list(body.items())
        if not (header or footer or any(item.block.text or item.block.table for item in items)):
            raise no_text()
        assets = assets_of(items, assets_dir if settings.pictures else None)
        segments = segments_of(items)
        # Both go first, where they belong to no section.
        if margins := [DraftBlock("paragraph", text, is_margin=True) for text in (header, footer) if text]:
            segments = [DraftSegment(margins), *(segment for segment in segments if segment.blocks)]
        return Draft(DOCX.media_type, segments, package.properties(), assets)
