"""Pass 6: drawings become figures, and each caption is tied to its figure or table."""

import re

from docbeam.schemas.document import AssetType
from docbeam.transforms.parse.pdf.captions import Surroundings, is_body, is_set_off, tie_tables
from docbeam.transforms.parse.pdf.content import WHITE
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, clusters
from docbeam.transforms.parse.pdf.model import Drawing, Grid, Page, Passage, Shape
from docbeam.transforms.parse.wording import CHART_WORDS

_TICKS = re.compile(r"[-−–+$]?[\d.,]+[%kKM]?")
_LEAST_WIDTH, _LEAST_HEIGHT = 60, 45  # points, of a figure with no caption


def find_drawings(shapes: list[Shape], grids: list[Grid], page_area: float) -> list[Drawing]:
    inked = [
        shape
        for shape in shapes
        if shape.colour != WHITE
        and shape.area < (0.9 if shape.kind == "image" else 0.7) * page_area  # a background or a frame
        and not (grids and any(grid.contains_centre(shape, 3) for grid in grids))
    ]
    drawings = []
    for group in clusters(inked, 4):
        kinds = [shape.kind for shape in group]
        drawings.append(
            Drawing(*bounding_box(group).edges, kinds.count("image"), kinds.count("curve"), len(kinds))
        )
    return [drawing for drawing in drawings if max(drawing.width, drawing.height) > 12]


def place_figures(page: Page, body_size: float) -> None:
    """Adds the page's tables and figures to its passages. A figure takes in the labels inside it."""

    def loose_captions() -> list[Passage]:
        tied = {id(passage.caption) for passage in page.passages}
        captions = [p for p in page.passages if p.kind == "caption" and id(p) not in tied]
        return sorted(captions, key=lambda caption: caption.top)

    def surroundings(caption: Passage) -> Surroundings:
        return Surroundings(caption, page.passages, page.drawings, body_size)

    page.passages += [Passage(*grid.edges, [], "table", grid=grid, shows="table") for grid in page.grids]
    tie_tables(
        [caption for caption in loose_captions() if caption.shows == "table"], _tables(page), body_size
    )
    for caption in loose_captions():
        _add_figure(page, surroundings(caption).drawn_parts(), caption, body_size)
    tie_tables(loose_captions(), _tables(page), body_size)
    for caption in loose_captions():
        if is_set_off(caption):
            _add_figure(page, surroundings(caption).typed_parts(), caption, body_size)
        else:
            caption.kind = "paragraph"
    for drawing in page.drawings:
        if _stands_alone(drawing, page, body_size):
            _add_figure(page, [drawing], None, body_size)
    page.grids, page.drawings = [], []


def _tables(page: Page) -> list[Passage]:
    return [passage for passage in page.passages if passage.grid]


def _stands_alone(drawing: Drawing, page: Page, body_size: float) -> bool:
    """Whether a drawing with no caption is a figure, and not an ornament or the ground under some text."""
    if drawing.width < _LEAST_WIDTH or drawing.height < _LEAST_HEIGHT:
        return False
    if not (drawing.images or drawing.curves > 4 or drawing.shapes > 25):
        return False
    texts = (p for p in page.passages if p.grid or is_body(p, body_size) or p.size > 1.3 * body_size)
    return sum(map(drawing.shared_area, texts)) < 0.05 * drawing.area


def _add_figure(page: Page, parts: list[Rect], caption: Passage | None, body_size: float) -> None:
    if not parts:
        return
    box = bounding_box(parts)

    def is_label(passage: Passage) -> bool:
        if passage.kind in ("caption", "figure") or passage.caption:
            return False
        if box.contains_centre(passage):
            return bool(caption) or not is_body(passage, body_size)
        if passage.grid or not box.contains_centre(passage, 1.8 * body_size):
            return False
        return not passage.lines[0].upright or (passage.size < 0.9 * body_size and len(passage.text) < 60)

    labels = list(filter(is_label, page.passages))
    lines = sorted((line for label in labels for line in label.all_lines), key=lambda line: line.order)
    figure = Passage(*bounding_box([box, *labels]).edges, lines, "figure", caption=caption)
    figure.shows = _type_of(figure)
    taken = set(map(id, labels))
    page.passages = [*(passage for passage in page.passages if id(passage) not in taken), figure]
    page.drawings = [drawing for drawing in page.drawings if not box.contains_centre(drawing)]


def _type_of(figure: Passage) -> AssetType:
    caption = figure.caption
    if caption and caption.shows in ("table", "chart"):
        return caption.shows
    words = figure.text.split()
    ticks = {word for word in words if _TICKS.fullmatch(word)}
    has_axes = len(ticks) >= 5 and sum(word in ticks for word in words) > 0.2 * len(words)
    return "chart" if has_axes or (caption and CHART_WORDS.search(caption.text)) else "figure"
