"""HWP, HWPX, PPTX, XLSX and HTML files that are large in one direction each."""

from docbeam.transforms.parse.xlsx.sheet import column_name
from tests.parse import office_builder as office
from tests.parse.hwp_builder import Hwp, Hwpx, Run
from tests.parse.large_files import each, text
from tests.parse.pdf_builder import PROSE
from tests.parse.rich_files import KOREAN_PROSE, ROWS


def written(make):
    return lambda path, count: path.write_bytes(make(count))


def hangul_files(b):
    shapes = {
        "paragraphs": (100_000, lambda count: [f"{number} {KOREAN_PROSE}" for number in range(count)]),
        "runs": (100_000, lambda count: [b.p(*[Run("10"), Run("6", "raised")] * (count // 2))]),
        "headings": (20_000, lambda count: ["1. 현황", "□ 과제", KOREAN_PROSE] * count),
        "footnotes": (20_000, lambda count: [b.p("본문", b.holder("footNote", KOREAN_PROSE))] * count),
        "tables": (2000, lambda count: [b.grid(*ROWS)] * count),
        "table-rows": (20_000, lambda count: [b.grid(*[ROWS[1]] * count)]),
    }
    return {
        f"{name}.{b.suffix}": (largest, written(lambda count, make=make: b.file(*make(count))))
        for name, (largest, make) in shapes.items()
    }


def sheet_rows(count):
    heading = ["Day", "Port", "Ship", *(f"Tide {number}" for number in range(7))]
    rows = (
        [office.cell(45000 + n % 900, 's="2"'), office.cell(n % 50, 't="s"'), f"Ship {n}"]
        + [office.cell(n * 1.37 + column, f's="{3 * (column % 2)}"') for column in range(7)]
        for n in range(count)
    )
    ports = [f"<t>항구 {number}</t>" for number in range(50)]
    return office.xlsx(office.sheet(heading, *rows), formats=[14, "#,##0.0"], strings=ports)


def merged_rows(count):
    merged = [f"A{row}:A{row + 1}" for row in range(1, count, 2)]
    return office.xlsx(office.sheet(*[["부산", 1, 2]] * count, merged=merged))


def scattered_shapes(count):
    return office.pptx("".join(office.shape(f"Pier {n}", at=(n % 997, n % 991, 3, 3)) for n in range(count)))


def sheet_of(rows):
    return written(lambda count: office.xlsx(office.sheet(*rows(count))))


SLIDE = office.title("Tides") + office.shape(PROSE, KOREAN_PROSE, holds="body", index=1) + office.table(*ROWS)
RULE = "p b.c{0} {{ display: none }}"
EMPTY_ROW = '<row s="1"><c s="1"/></row>'

LARGE_OFFICE_FILES = {
    **hangul_files(Hwp()),
    **hangul_files(Hwpx()),
    "slides.pptx": (4000, written(lambda count: office.pptx(*[SLIDE] * count))),
    "shapes.pptx": (20_000, written(scattered_shapes)),
    "rows.xlsx": (100_000, written(sheet_rows)),
    "columns.xlsx": (16_000, sheet_of(lambda count: [["Tide"] * count] + [[1] * count] * 9)),
    "merged-rows.xlsx": (100_000, written(merged_rows)),
    "tables.xlsx": (10_000, sheet_of(lambda count: [ROWS[0], ["부산", 1, 2], []] * count)),
    "diagonal.xlsx": (
        16_000,
        sheet_of(
            lambda count: [[office.cell(1, f'r="{column_name(n + 1)}{n + 1}"'), 2] for n in range(count)]
        ),
    ),
    "empty-rows.xlsx": (
        1_000_000,
        written(lambda count: office.xlsx(f"<sheetData>{EMPTY_ROW * count}</sheetData>{office.sheet([1])}")),
    ),
    "sheets.xlsx": (
        2000,
        written(lambda count: office.xlsx({f"S{n}": office.sheet(*ROWS) for n in range(count)})),
    ),
    "sections.html": (50_000, text(lambda count: each(f"<h2>Part {{0}}</h2><p>{PROSE}", count))),
    "table-rows.html": (50_000, text(lambda count: "<table>" + each("<tr><th>{0}<td>부산<td>88", count))),
    "links.html": (50_000, text(lambda count: "<div>" * 400 + each('<p>{0} <a href="/">tide</a>', count))),
    "styled.html": (
        50_000,
        text(lambda count: f"<style>{each(RULE, 1000)}</style>{each('<p><b class=c{0}>a</b>b', count)}"),
    ),
}
