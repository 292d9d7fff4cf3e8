"""Reads a PDF into a draft, a segment a page. docs/pdf.md describes the passes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from docbeam.schemas.document import Asset
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.draft import Draft
from docbeam.transforms.parse.errors import too_much_text
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.pdf.content import WHITE, PageContent
from docbeam.transforms.parse.pdf.drafting import draft_page
from docbeam.transforms.parse.pdf.figures import find_drawings, place_figures
from docbeam.transforms.parse.pdf.file import Bookmark, open_pdf, read_outline, read_properties
from docbeam.transforms.parse.pdf.front_matter import (
    front_page,
    gather_byline,
    mark_abstracts,
    read_front_matter,
)
from docbeam.transforms.parse.pdf.geometry import rotate_boxes, rotated_size
from docbeam.transforms.parse.pdf.glyphs import read_runs
from docbeam.transforms.parse.pdf.headings import mark_headings
from docbeam.transforms.parse.pdf.joining import Joiner, finish_broken_words
from docbeam.transforms.parse.pdf.lines import build_lines
from docbeam.transforms.parse.pdf.margins import is_at_edge, remove_margins
from docbeam.transforms.parse.pdf.model import Line, Page
from docbeam.transforms.parse.pdf.paragraphs import build_paragraphs
from docbeam.transforms.parse.pdf.pictures import write_pictures
from docbeam.transforms.parse.pdf.reading_order import in_reading_order
from docbeam.transforms.parse.pdf.sources.choice import read_contents
from docbeam.transforms.parse.pdf.tables import find_tables
from docbeam.transforms.parse.pdf.tables.continued import repeat_headers
from docbeam.transforms.parse.pdf.titles import mark_titles

Recognised = dict[int, list[Line]]  # what OCR read, by page number


def read_pdf(
    path: Path,
    settings: ParseSettings,
    limits: Limits,
    assets_dir: Path | None,
    recognised: Recognised | None = None,
) -> Draft:
    with closing(open_pdf(path, limits)) as document:
        pages = _read_pages(read_contents(path, document, settings), limits)
        scans = {page.number: _scan(page, recognised) for page in pages if page.unread and recognised}
        pages = [scans.get(page.number) or page for page in pages]
        _require_text(pages, after_ocr=recognised is not None)
        draft = _lay_out(pages, read_outline(document))
        for number in filter(scans.get, scans):
            draft.segments[number - 1].read_by = "ocr"
        draft.properties = read_properties(document)
        if assets_dir and settings.pictures:
            draft.assets = write_pictures(document, draft.assets, assets_dir)
    return draft


def _read_pages(source: Iterator[PageContent], limits: Limits) -> list[Page]:
    """The passes that need glyphs and shapes, which are let go page by page."""
    pages = []
    characters = 0
    for number, content in enumerate(source, 1):
        runs, turns = read_runs(content)
        characters += sum([len(run.text) for run in runs])
        if characters > limits.characters:
            raise too_much_text(limits)
        _turn_shapes(content, turns)
        width, height = rotated_size(turns, content.width, content.height)
        grids, rest = find_tables(runs, content.shapes)
        page = Page(number, width, height, (content.rotation - turns) % 4, build_lines(rest), grids)
        page.drawings = find_drawings(content.shapes, grids, width * height)
        page.unread = content.incomplete or _is_unread(page, content)
        pages.append(page)
    return pages


def _scan(page: Page, recognised: Recognised) -> Page | None:
    grids, rest = find_tables(recognised.get(page.number, []), [])
    width, height = rotated_size(page.turns_to_view, page.width, page.height)
    return Page(page.number, width, height, 0, build_lines(rest), grids) if grids or rest else None


def _require_text(pages: list[Page], after_ocr: bool) -> None:
    if all(page.unread or not (page.lines or page.grids) for page in pages):
        if after_ocr:
            message = "OCR found no text in the PDF. Check that it is upright, and parse.ocr_languages."
            raise DocumentError(ErrorCode.EMPTY_DOCUMENT, message)
        raise DocumentError(
            ErrorCode.OCR_REQUIRED,
            "The PDF has no searchable text: it is scanned or blank, or its fonts name no characters. "
            "Add --ocr to read it.",
        )


def _turn_shapes(content: PageContent, turns: int) -> None:
    if turns and content.shapes:
        boxes = rotate_boxes(
            np.array([shape.edges for shape in content.shapes]), turns, content.width, content.height
        )
        for shape, box in zip(content.shapes, boxes.tolist(), strict=True):
            shape.left, shape.top, shape.right, shape.bottom = box


def _is_unread(page: Page, content: PageContent) -> bool:
    if page.grids:
        return False
    if page.lines:  # a scan may carry a stamp or a page number as text
        is_scan = any(
            shape.kind == "image" and shape.area > 0.8 * content.width * content.height
            for shape in content.shapes
        )
        return is_scan and all(is_at_edge(line, page) for line in page.lines)
    has_glyphs = bool(content.unmapped.any() or (content.codes >= 0xE000).any())
    return has_glyphs or any(shape.colour != WHITE for shape in content.shapes)


def _lay_out(pages: list[Page], outline: list[Bookmark]) -> Draft:
    """The passes that compare a page with the rest of its document."""
    body = _body_line(pages)
    remove_margins(pages, body.size)
    for page in pages:
        page.passages = build_paragraphs(page.lines, body.size)
        place_figures(page, body.size)
        page.passages = in_reading_order(page.passages)
    front = front_page(pages)
    gather_byline(front)
    mark_titles(front, pages, body.size)
    mark_headings(pages, front, outline, body)
    mark_abstracts(pages[front.number - 1 : front.number + 1])

    joiner = Joiner(pages)
    finish_broken_words(pages, joiner, body.size)
    repeat_headers(pages, body.size)
    segments, assets = [], list[Asset]()
    for page in pages:
        segment, found = draft_page(page, joiner)
        segments.append(segment)
        assets += found
    unread = [page.number for page in pages if page.unread]
    return Draft(
        PDF.media_type, segments, {}, assets, unread, read_front_matter(pages, front, joiner, body.size)
    )


def _body_line(pages: list[Page]) -> Line:
    """A line in the type that most of the text has."""
    cells = (cell for page in pages for grid in page.grids for cell in grid.cells)
    lines = [line for page in pages for line in page.lines] or [line for cell in cells for line in cell.lines]
    letters: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        letters[line.size, line.bold] += len(line.text)
    commonest = letters.most_common(1)[0][0]
    return next(line for line in lines if (line.size, line.bold) == commonest)
