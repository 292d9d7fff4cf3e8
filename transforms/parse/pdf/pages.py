"""Runs the passes that need a page's glyphs and shapes, which are then let go."""

from collections.abc import Iterable

from docbeam.schemas.settings import Limits
from docbeam.transforms.parse.errors import too_much_text
from docbeam.transforms.parse.pdf.content import GAP, WHITE, PageContent
from docbeam.transforms.parse.pdf.fields import with_fields
from docbeam.transforms.parse.pdf.figures import find_drawings
from docbeam.transforms.parse.pdf.geometry import Rect, VerticalIndex, rotate_rects, rotated_size
from docbeam.transforms.parse.pdf.line_numbers import LineNumbers
from docbeam.transforms.parse.pdf.lines import build_lines
from docbeam.transforms.parse.pdf.margins import is_at_edge
from docbeam.transforms.parse.pdf.model import Line, Page
from docbeam.transforms.parse.pdf.ocr_merge import with_recognised_text
from docbeam.transforms.parse.pdf.runs import read_runs
from docbeam.transforms.parse.pdf.tables import find_tables
from docbeam.transforms.parse.pdf.watermarks import Watermarks

Recognised = dict[int, list[Line]]  # what OCR read, by page number

_SCAN_AREA = 0.8  # of the page, in one picture
_GAPPED_SHARE = 0.6  # of a run's words; with more unknown, OCR is asked for it
_GAPPED_WORDS = 3  # fewer are a formula or a sign, which OCR would not read either
_LOGO_LENGTH = 24  # times their height; a page's outlines that are shorter in all may be a logo
_MIN_HOLES = 2  # outlines within lines of type; one may be an icon


def read_pages(source: Iterable[PageContent], limits: Limits, recognised: Recognised) -> list[Page]:
    pages = []
    characters = 0
    watermarks, line_numbers = Watermarks(), LineNumbers()
    for number, content in enumerate(source, 1):
        taken = watermarks.take_from(content)
        runs, turns = read_runs(content)
        runs = with_fields(line_numbers.remove_from(runs), content.fields)
        characters += sum([len(run.text) for run in runs])
        if characters > limits.characters:
            raise too_much_text(limits)
        page = Page(
            number, *rotated_size(turns, content.width, content.height), (content.rotation - turns) % 4, []
        )
        page.watermarks, page.outlines = taken, content.outlines + [run for run in runs if _is_gapped(run)]
        page.unread = content.incomplete or _is_unread(page, runs, content)
        if scanned := recognised.get(number):
            runs = _with_ocr(page, runs, scanned, content)
        elif number in recognised:
            page.outlines = []  # OCR has looked at them, and they are no text
        page.grids, rest = find_tables(runs, content.shapes)
        page.lines = build_lines(rest)
        page.drawings = find_drawings(content.shapes, page.grids, page.width * page.height)
        pages.append(page)
    return pages


def has_unread_text(page: Page) -> bool:
    """Whether OCR could add to a page that is laid out. The lettering of figures and logos does not count."""
    figures = [passage for passage in page.passages if passage.kind == "figure"]
    outlines = [box for box in page.outlines if not any(figure.contains_centre(box) for figure in figures)]
    lines = VerticalIndex(
        [line for passage in page.passages for line in passage.all_lines] if outlines else []
    )
    in_text = sum(
        any(box.overlap_x(line) > -line.size for line in lines.between(box.top, box.bottom))
        for box in outlines
    )
    length = sum(box.width / max(box.height, 1) for box in outlines)
    return page.unread or in_text >= _MIN_HOLES or length > _LOGO_LENGTH


def _is_gapped(run: Line) -> bool:
    if GAP not in run.text:
        return False
    words = run.text.split()
    return sum(GAP in word for word in words) >= max(_GAPPED_WORDS, _GAPPED_SHARE * len(words))


def _is_unread(page: Page, runs: list[Line], content: PageContent) -> bool:
    if runs:  # a scan may carry a stamp or a page number as text
        least = _SCAN_AREA * content.width * content.height
        is_scan = any(shape.kind == "image" and shape.area > least for shape in content.shapes)
        return is_scan and all(is_at_edge(run, page) for run in runs)
    has_glyphs = bool((content.codes == ord(GAP)).any())
    return has_glyphs or bool(content.outlines) or any(shape.colour != WHITE for shape in content.shapes)


def _with_ocr(page: Page, runs: list[Line], scanned: list[Line], content: PageContent) -> list[Line]:
    """Return the page's runs with what OCR read: all of it for a scan, or else what they lack."""
    viewed = rotated_size(page.turns_to_view, page.width, page.height)
    turns, missing = scanned[0].turns, page.outlines
    page.read_by_ocr, page.outlines = True, []
    if page.unread:
        page.unread, content.shapes = False, []
        page.width, page.height = rotated_size(turns, *viewed)
        page.turns_to_view = -turns % 4
        return scanned
    boxes: list[Rect] = list(scanned)
    rotate_rects(boxes, -turns - page.turns_to_view, *rotated_size(turns, *viewed))
    return with_recognised_text(runs, scanned, missing)
