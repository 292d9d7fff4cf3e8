"""Reads a PDF into a draft, a segment a page. docs/pdf.md describes the passes."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from docbeam.schemas.document import Asset, ParseWarning, page_ranges
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.draft import Draft, DraftSegment
from docbeam.transforms.parse.formats.pdf import PDF
from docbeam.transforms.parse.pdf.content import GAP
from docbeam.transforms.parse.pdf.drafting import draft_page
from docbeam.transforms.parse.pdf.figures import place_figures
from docbeam.transforms.parse.pdf.file import Bookmark, open_pdf, read_outline, read_properties
from docbeam.transforms.parse.pdf.front_matter import (
    front_page,
    gather_byline,
    mark_abstracts,
    read_front_matter,
)
from docbeam.transforms.parse.pdf.headings import mark_headings
from docbeam.transforms.parse.pdf.joining import Joiner, finish_broken_words
from docbeam.transforms.parse.pdf.margins import remove_margins
from docbeam.transforms.parse.pdf.model import Line, Page
from docbeam.transforms.parse.pdf.pages import Recognised as Recognised
from docbeam.transforms.parse.pdf.pages import has_unread_text, read_pages
from docbeam.transforms.parse.pdf.paragraphs import build_paragraphs
from docbeam.transforms.parse.pdf.patterns import is_prose_line
from docbeam.transforms.parse.pdf.pictures import write_pictures
from docbeam.transforms.parse.pdf.reading_order import in_reading_order, with_paragraphs_unbroken
from docbeam.transforms.parse.pdf.sources.choice import read_contents
from docbeam.transforms.parse.pdf.tables.continued import repeat_headers
from docbeam.transforms.parse.pdf.titles import mark_titles
from docbeam.transforms.parse.pdf.watermarks import keep_watermarks_once, remove_repeated_faint_lines

_PROSE_SHARE = 0.1  # of a document's lines


def read_pdf(
    path: Path,
    settings: ParseSettings,
    limits: Limits,
    assets_dir: Path | None,
    recognised: Recognised | None = None,
) -> Draft:
    with closing(open_pdf(path, limits)) as document:
        pages = read_pages(read_contents(path, document, settings), limits, recognised or {})
        _require_text(pages, after_ocr=recognised is not None)
        draft = _lay_out(pages, read_outline(document))
        draft.properties = read_properties(document)
        if assets_dir and settings.pictures:
            draft.assets = write_pictures(document, draft.assets, assets_dir)
    return draft


def _require_text(pages: list[Page], after_ocr: bool) -> None:
    if all(page.unread or not (page.lines or page.grids) for page in pages):
        if after_ocr:
            message = "OCR found no text in the PDF. Check parse.ocr_languages."
            raise DocumentError(ErrorCode.EMPTY_DOCUMENT, message)
        raise DocumentError(
            ErrorCode.OCR_REQUIRED,
            "The PDF has no searchable text: it is scanned or blank, or its fonts name no characters. "
            "Add --ocr to read it.",
        )


def _lay_out(pages: list[Page], outline: list[Bookmark]) -> Draft:
    """Run the passes that compare a page with the rest of its document."""
    body = _body_line(pages)
    remove_margins(pages, body.size)
    remove_repeated_faint_lines(pages)
    for page in pages:
        page.passages = build_paragraphs(page.lines, body.size)
        place_figures(page, body.size)
        page.passages = with_paragraphs_unbroken(in_reading_order(page.passages), page.height, body.size)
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
    keep_watermarks_once(pages, segments)
    unread = [page.number for page in pages if has_unread_text(page)]
    front_matter = read_front_matter(pages, front, joiner, body.size)
    return Draft(PDF.media_type, segments, {}, assets, unread, front_matter, _gap_warnings(segments))


def _gap_warnings(segments: list[DraftSegment]) -> list[ParseWarning]:
    pages = [
        number
        for number, segment in enumerate(segments, 1)
        for block in segment.blocks
        if GAP in block.text or (block.table and any(GAP in cell.text for cell in block.table.cells))
    ]
    message = f"The fonts do not say what some characters are, so {GAP} stands for them on these pages: "
    return (
        [ParseWarning("CHARACTERS_UNREAD", f"{message}{page_ranges(sorted(set(pages)))}.")] if pages else []
    )


def _body_line(pages: list[Page]) -> Line:
    """Return a line in the type that most of the text has."""
    cells = (cell for page in pages for grid in page.grids for cell in grid.cells)
    lines = [line for page in pages for line in page.lines] or [line for cell in cells for line in cell.lines]
    # The figures of a table that was not found may outnumber the letters of the text.
    prose = [line for line in lines if is_prose_line(line) and "\t" not in line.text]
    lines = prose if len(prose) > _PROSE_SHARE * len(lines) else lines
    letters: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        letters[line.size, line.bold] += len(line.text)
    commonest = letters.most_common(1)[0][0]
    return next(line for line in lines if (line.size, line.bold) == commonest)
