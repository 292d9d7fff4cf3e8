"""Makes figures of drawings, and ties each caption to its figure or table."""

import re

from docbeam.schemas.document import AssetType
from docbeam.transforms.parse.pdf.captions import Surroundings, is_body, is_set_off, tie_tables
from docbeam.transforms.parse.pdf.content import WHITE
from docbeam.transforms.parse.pdf.geometry import Rect, bounding_box, clusters
from docbeam.transforms.parse.pdf.model import Drawing, Grid, Page, Passage, Shape
from docbeam.transforms.parse.wording import CHART_WORDS

_TICKS = re.compile(r"[-−–+$]?[\d.,]+[%kKM]?")
# Points.
_GRID_MARGIN, _SHAPE_GAP, _MIN_DRAWING = 3, 4, 12
_MIN_WIDTH, _MIN_HEIGHT = 60, 45  # of a figure with no caption
# Shares.
_BACKGROUND_AREA, _FRAME_AREA = 0.9, 0.7  # of the page, for an image and for any other shape
_MAX_TEXT_AREA = 0.05  # of a drawing with no caption
_TICK_SHARE = 0.2  # of a chart's words
# Times the size of the body.
_DISPLAY_SIZE, _LABEL_SIZE, _LABEL_REACH = 1.3, 0.9, 1.8
_LONGEST_LABEL = 59  # characters
_MIN_CURVES, _MIN_SHAPES, _MIN_TICKS = 5, 26, 5


def find_drawings(shapes: list[Shape], grids: list[Grid], page_area: float) -> list[Drawing]:
    largest_image, largest_shape = _BACKGROUND_AREA * page_area, _FRAME_AREA * page_area
    inked = [
        shape
        for shape in shapes
        if shape.colour != WHITE and shape.area < (largest_image if shape.kind == "image" else largest_shape)
    ]
    for grid in grids:
        inked = [shape for shape in inked if not grid.contains_centre(shape, _GRID_MARGIN)]
    drawings = []
    for group in clusters(inked, _SHAPE_GAP):
        kinds = [shape.kind for shape in group]
        drawings.append(
            Drawing(*bounding_box(group).edges, kinds.count("image"), kinds.count("curve"), len(kinds))
        )
    return [drawing for drawing in drawings if max(drawing.width, drawing.height) > _MIN_DRAWING]


def place_figures(page: Page, body_size: float) -> None:
    """Add the page's tables and figures to its passages. A figure takes in the labels inside it."""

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
    if drawing.width < _MIN_WIDTH or drawing.height < _MIN_HEIGHT:
        return False
    if not (drawing.images or drawing.curves >= _MIN_CURVES or drawing.shapes >= _MIN_SHAPES):
        return False
    texts = (
        p for p in page.passages if p.grid or is_body(p, body_size) or p.size > _DISPLAY_SIZE * body_size
    )
    return sum(map(drawing.shared_area, texts)) < _MAX_TEXT_AREA * drawing.area


def _add_figure(page: Page, parts: list[Rect], caption: Passage | None, body_size: float) -> None:
    if not parts:
        return
    box = bounding_box(parts)

    def is_label(passage: Passage) -> bool:
        if passage.kind in ("caption", "figure") or passage.caption:
            return False
        if box.contains_centre(passage):
            return bool(caption) or not is_body(passage, body_size)
        if passage.grid or not box.contains_centre(passage, _LABEL_REACH * body_size):
            return False
        is_small = passage.size < _LABEL_SIZE * body_size and len(passage.text) <= _LONGEST_LABEL
        return is_small or not passage.lines[0].upright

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
    has_axes = len(ticks) >= _MIN_TICKS and sum(word in ticks for word in words) > _TICK_SHARE * len(words)
    return "chart" if has_axes or (caption and CHART_WORDS.search(caption.text)) else "figure"
