"""Pass 6: drawings become figures, and each caption is tied to its figure or table."""

import re

from docbeam.schemas.document import AssetType
from docbeam.transforms.parse.pdf.geometry import Rect, around, clusters
from docbeam.transforms.parse.pdf.ink import WHITE
from docbeam.transforms.parse.pdf.model import Drawing, Grid, Page, Passage, Shape
from docbeam.transforms.parse.pdf.numbering import section_number

_TICKS = re.compile(r"[-−–+$]?[\d.,]+[%kKM]?")
_CHART_WORDS = re.compile(
    r"(?i)\b(?:plots?|curves?|charts?|histograms?|boxplots?|distributions?|versus|vs|as a function of|trends?)\b"
    r"|그래프|추이|분포|차트"
)
_SUBCAPTION = re.compile(r"\([a-z]\)")
_REACH = 4.5  # the widest gap inside a figure, or between it and its caption, in body type sizes


def find_drawings(shapes: list[Shape], grids: list[Grid], page_area: float) -> list[Drawing]:
    inked = [
        shape
        for shape in shapes
        if shape.colour != WHITE
        and shape.area < 0.7 * page_area  # a background or a frame
        and not any(grid.holds(shape, 3) for grid in grids)
    ]
    drawings = []
    for group in clusters(inked, 4):
        kinds = [shape.kind for shape in group]
        drawings.append(Drawing(*around(group).edges, kinds.count("image"), kinds.count("curve"), len(kinds)))
    return [drawing for drawing in drawings if max(drawing.width, drawing.height) > 12]


def place_figures(page: Page, body_size: float) -> None:
    """Adds the page's tables and figures to its passages. A figure takes in the labels inside it."""
    tables = [Passage(*grid.edges, [], "table", grid=grid, shows="table") for grid in page.grids]
    captions = [passage for passage in page.passages if passage.kind == "caption"]
    page.passages += tables
    _tie_tables([caption for caption in captions if caption.shows == "table"], tables, body_size)
    free = list(page.drawings)
    for caption in sorted(captions, key=lambda caption: caption.top):
        if not any(table.caption is caption for table in tables):
            _tie_figure(caption, page, free, body_size)
    _tie_tables(
        [c for c in captions if not any(other.caption is c for other in page.passages)], tables, body_size
    )
    for drawing in free:
        if _stands_alone(drawing, page, body_size):
            _add_figure(page, [drawing], None, body_size)
    for caption in captions:
        if not any(passage.caption is caption for passage in page.passages) and not _is_set_off(caption):
            caption.kind = "paragraph"
    page.grids, page.drawings = [], []


def _is_set_off(caption: Passage) -> bool:
    """Whether it reads as a caption even with nothing found beside it."""
    return bool(re.match(r"\D{0,9}\d+\s?[:.>\]]\s*\S", caption.text)) and ". . ." not in caption.text


def _tie_tables(captions: list[Passage], tables: list[Passage], body_size: float) -> None:
    pairs = [
        # Captions stand over tables more often than under them.
        (-caption.overlap_y(table) + (body_size / 2 if caption.y > table.y else 0), row, column)
        for row, caption in enumerate(captions)
        for column, table in enumerate(tables)
        if caption.overlap_x(table) > -3 * body_size and caption.overlap_y(table) > -_REACH * body_size
    ]
    tied: set[int] = set()
    for _, row, column in sorted(pairs):
        if row not in tied and not tables[column].caption:
            tied.add(row)
            tables[column].caption = captions[row]


def _is_text(passage: Passage, body_size: float) -> bool:
    """Whether it belongs to the running text, and not to a figure."""
    if passage.kind in ("caption", "figure") or (passage.kind == "table" and passage.caption):
        return True
    if passage.kind == "table" or passage.size < 0.85 * body_size or _SUBCAPTION.match(passage.text):
        return False
    first = passage.lines[0]
    is_prose = first.width > 14 * first.size and first.text.count(" ") >= 4 and "\t" not in first.text
    return is_prose or (first.bold and passage.size >= body_size - 0.5 and bool(section_number(first.text)))


def _tie_figure(caption: Passage, page: Page, free: list[Drawing], body_size: float) -> None:
    above, below = (_reach(caption, page, free, body_size, side) for side in (-1, 1))
    if above and below:
        gap_above, gap_below = caption.top - around(above).bottom, around(below).top - caption.bottom
        claimed = any(
            other.kind == "caption"
            and other.overlap_x(around(below)) > 0
            and 0 < other.y - around(below).bottom < _REACH * body_size
            for other in page.passages
        )
        if not claimed and gap_below < gap_above - body_size / 2:
            above = []
    parts = above or below
    if parts:
        parts += _beside(around(parts), caption, page, [d for d in free if d not in parts], body_size)
        free[:] = [drawing for drawing in free if not around(parts).holds(drawing)]
        _add_figure(page, parts, caption, body_size)


def _reach(caption: Passage, page: Page, free: list[Drawing], body_size: float, side: int) -> list[Rect]:
    """What lies on one side of a caption, up to the first running text; nothing, if none of it is drawn."""

    def distance(item: Rect) -> float:
        return caption.top - item.bottom if side < 0 else item.top - caption.bottom

    items: list[Rect] = [*free, *page.passages]
    found: list[Rect] = []
    extent: Rect = caption
    for item in sorted(
        (item for item in items if (item.y - caption.y) * side > caption.height / 2), key=distance
    ):
        if (
            item.overlap_x(caption) < (-2 * body_size if isinstance(item, Drawing) else 0)
            and item.overlap_x(extent) <= 0
        ):
            continue
        if -item.overlap_y(extent) > _REACH * body_size:
            break
        if isinstance(item, Passage) and _is_text(item, body_size):
            if item.kind != "caption" and any(
                isinstance(part, Drawing) and part.holds(item) for part in found
            ):
                continue
            if item.overlap_x(caption) > 0:
                break
        else:
            found.append(item)
            extent = around([extent, item])
    drawn = [item for item in found if isinstance(item, Drawing)]
    frames_table = any(isinstance(item, Passage) and item.grid for item in found) and not any(
        drawing.images or drawing.curves for drawing in drawn
    )
    if not drawn or frames_table or (len(drawn) == 1 and drawn[0].height < body_size):
        return []
    # Text beyond the last drawing belongs to the figure only where it is close, like the title of a chart.
    solid = around([drawing for drawing in drawn if drawing.height >= body_size] or drawn)
    return [item for item in found if distance(item) < distance(solid) + solid.height + body_size]


def _beside(box: Rect, caption: Passage, page: Page, free: list[Drawing], body_size: float) -> list[Rect]:
    """The other panels of a figure that is wider than its caption."""
    panels: list[Rect] = []
    others = [p for p in page.passages if p is not caption and _is_text(p, body_size) and not box.holds(p)]
    for drawing in sorted(free, key=lambda drawing: -drawing.overlap_x(box)):
        wider = around([box, drawing])
        if (
            drawing.overlap_y(box) > 0.5 * drawing.height
            and drawing.overlap_x(box) > -2 * _REACH * body_size
            and not any(other.shared_area(around([wider, caption])) > 0 for other in others)
            and not any(
                other.kind == "caption"
                and other.overlap_x(drawing) > 0
                and other.overlap_y(drawing) > -_REACH * body_size
                and other.overlap_x(caption) < 0
                for other in others
            )
        ):
            panels.append(drawing)
            box = wider
    return panels


def _stands_alone(drawing: Drawing, page: Page, body_size: float) -> bool:
    """Whether a drawing with no caption is a figure, and not an ornament or the ground under some text."""
    if (
        drawing.width < 60
        or drawing.height < 45
        or not (drawing.images or drawing.curves > 4 or drawing.shapes > 25)
    ):
        return False
    texts = (
        p for p in page.passages if _is_text(p, body_size) or p.kind == "table" or p.size > 1.3 * body_size
    )
    return sum(passage.shared_area(drawing) for passage in texts) < 0.05 * drawing.area


def _add_figure(page: Page, parts: list[Rect], caption: Passage | None, body_size: float) -> None:
    box = around(parts)
    labels = [
        passage
        for passage in page.passages
        if passage.kind not in ("caption", "figure")
        and not passage.caption
        and (
            (box.holds(passage) and (caption or not _is_text(passage, body_size)))
            or (box.holds(passage, 1.8 * body_size) and _is_label(passage, body_size))
        )
    ]
    lines = [line for label in labels for line in label.lines]
    lines += [line for label in labels if label.grid for cell in label.grid.cells for line in cell.lines]
    figure = Passage(
        *around([box, *labels]).edges, sorted(lines, key=lambda line: line.order), "figure", caption=caption
    )
    figure.shows = _type_of(figure)
    page.passages = [*(passage for passage in page.passages if passage not in labels), figure]


def _is_label(passage: Passage, body_size: float) -> bool:
    return bool(passage.lines) and (
        not passage.lines[0].upright or (passage.size < 0.9 * body_size and len(passage.text) < 60)
    )


def _type_of(figure: Passage) -> AssetType:
    caption = figure.caption
    if caption and caption.shows in ("table", "chart"):
        return caption.shows
    words = figure.text.split()
    ticks = {word for word in words if _TICKS.fullmatch(word)}
    has_axes = len(ticks) >= 5 and sum(word in ticks for word in words) > 0.2 * len(words)
    return "chart" if has_axes or (caption and _CHART_WORDS.search(caption.text)) else "figure"
