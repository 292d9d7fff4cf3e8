from hypothesis import given
from hypothesis import strategies as st
from pdfplumber.table import edges_to_intersections, intersections_to_cells, merge_edges

from docbeam.transforms.parse.pdf.geometry import Rect
from docbeam.transforms.parse.pdf.tables.ruled import _cell_boxes
from docbeam.transforms.parse.pdf.tables.rules import Rules

STEP, SIDE = 20, 100
# A side of one square of the grid: the line that it lies on, and where it starts.
sides = st.sets(
    st.sampled_from([(at, start) for at in range(0, SIDE, STEP) for start in range(0, SIDE, STEP)])
)


@given(sides, sides)
def test_a_search_in_bands_finds_the_cells_of_the_whole_table(across, down):
    horizontal = [Rect(x, y, x + STEP, y) for y, x in across] + [Rect(0, y, SIDE, y) for y in (0, SIDE)]
    vertical = [Rect(x, y, x, y + STEP) for x, y in down] + [Rect(x, 0, x, SIDE) for x in (0, SIDE)]
    edges = [
        dict(zip(("x0", "top", "x1", "bottom"), rule.edges, strict=True), orientation=orientation)
        | {"width": rule.width, "height": rule.height}
        for orientation, rules in (("h", horizontal), ("v", vertical))
        for rule in rules
    ]
    expected = intersections_to_cells(edges_to_intersections(merge_edges(edges, 0, 0, 1, 1)))
    assert [box.edges for box in _cell_boxes(Rules(horizontal, vertical))] == expected
