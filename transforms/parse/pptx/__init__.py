"""PowerPoint presentations. Each slide that is shown is a segment, with its number as the page."""

import zipfile
from pathlib import Path

from docbeam.schemas.document import ParseWarning, page_ranges
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.blocks.assets import assets_of
from docbeam.transforms.parse.blocks.front import without_byline
from docbeam.transforms.parse.blocks.items import BlockItem
from docbeam.transforms.parse.blocks.segments import one_segment
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.errors import no_text
from docbeam.transforms.parse.formats.pptx import PPTX
from docbeam.transforms.parse.office.archive import FileType
from docbeam.transforms.parse.office.markup import Element, R, number
from docbeam.transforms.parse.office.package import Package
from docbeam.transforms.parse.pptx.layouts import P
from docbeam.transforms.parse.pptx.slides import Slides

_POWERPOINT_FILE = FileType("PPTX", "PowerPoint", "ppt/presentation.xml")


def read_pptx(path: Path, settings: ParseSettings, limits: Limits, assets_dir: Path | None) -> Draft:
    with zipfile.ZipFile(path) as archive:
        package = Package(archive, limits, _POWERPOINT_FILE)
        presentation = package.xml(package.main)
        reader = Slides(package, limits, _slide_size(presentation))
        slides: dict[int, list[BlockItem]] = {}
        hidden = []
        for page_no, part in enumerate(_slide_parts(package, presentation, limits), 1):
            root = package.xml(part)
            if root.get("show") in ("0", "false"):
                hidden.append(page_no)
            else:
                slides[page_no] = reader.items(part, root, page_no)
        items = [item for slide in slides.values() for item in slide]
        if not any(item.block.text or item.block.table for item in items):
            raise no_text()
        if (
            (first := next(iter(slides.values())))
            and first[0].block.kind == "heading"
            and first[0].block.text
        ):
            first[0].block.role = "title"
        assets = assets_of(items, assets_dir if settings.pictures else None)
        segments = [one_segment((item.block for item in slide), page_no) for page_no, slide in slides.items()]
        warnings = [
            ParseWarning("HIDDEN_CONTENT", message.format(page_ranges(pages)))
            for pages, message in (
                (hidden, "Hidden slides were left out: {}."),
                (reader.outside, "Text that lies off the slide was left out, on slides: {}."),
            )
            if pages
        ]
        return without_byline(
            Draft(PPTX.media_type, segments, package.properties(), assets, warnings=warnings)
        )


def _slide_parts(package: Package, presentation: Element, limits: Limits) -> list[str]:
    listed = presentation.findall(f"{P}sldIdLst/{P}sldId")
    if len(listed) > limits.pages:
        raise DocumentError(
            ErrorCode.LIMIT_EXCEEDED,
            f"The presentation has more than {limits.pages:,} slides. Split it, or raise limits.pages.",
        )
    parts = [part for slide in listed if (part := package.target(package.main, slide.get(R + "id")))]
    if presentation.tag != P + "presentation" or len(set(parts)) < len(listed):
        raise _POWERPOINT_FILE.damaged()
    return parts


def _slide_size(presentation: Element) -> tuple[int, int] | None:
    size = presentation.find(P + "sldSz")
    width, height = (0, 0) if size is None else (number(size.get("cx")), number(size.get("cy")))
    return (width, height) if width and height else None
