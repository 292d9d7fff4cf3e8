"""Word documents, Transitional or Strict, read as they look with every tracked change accepted."""

import zipfile
from pathlib import Path

from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.blocks.assets import assets_of
from docbeam.transforms.parse.docx.body import Body
from docbeam.transforms.parse.docx.markup import WORD_FILE
from docbeam.transforms.parse.docx.sections import segments_of
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.formats.docx import DOCX
from docbeam.transforms.parse.office.package import Package


def read_docx(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    with zipfile.ZipFile(path) as archive:
        package = Package(archive, limits, WORD_FILE)
        items = list(Body(package, limits).items())
        if not any(item.block.text or item.block.table for item in items):
            raise no_text()
        assets = assets_of(items, assets_dir if settings.pictures else None)
        return Draft(DOCX.media_type, segments_of(items), package.properties(), assets)
