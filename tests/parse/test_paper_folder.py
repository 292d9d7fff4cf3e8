import csv
import json

import lxml.html
import pytest

from docbeam.transforms.parse.paper_folder import write_paper_folder
from tests.parse.docx_builder import docx, image_bytes, paragraph, parse_bytes, picture, row, table

REPORT = docx(
    paragraph("개요", style="Heading1")
    + paragraph(picture("a.png"))
    + paragraph("그림 1. 등대")
    + paragraph("표 1. 높이")
    + table(row("이름", "높이"), row("팔미도", "26")),
    files={"a.png": image_bytes()},
)


def write(tmp_path, data, name="a.docx"):
    folder = tmp_path / "보고서 [1]"
    write_paper_folder(parse_bytes(tmp_path, data, name, assets_dir=folder), folder)
    return folder


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_the_folder_and_its_links(tmp_path):
    folder = write(tmp_path, REPORT)
    image, sheet = "images/figure/figure_1.png", "tables/table_1.csv"
    assert listing(folder) == [image, sheet, "보고서 [1].html", "보고서 [1].md", "보고서 [1]_metadata.json"]

    markdown = (folder / "보고서 [1].md").read_text("utf-8")
    assert f"![figure]({image})\n\n그림 1. 등대" in markdown
    assert f"| 팔미도 | 26 |\n\n[Table as CSV]({sheet})" in markdown
    page = lxml.html.document_fromstring((folder / "보고서 [1].html").read_bytes())
    assert page.xpath("//@src | //@href") == [image, sheet]
    record = json.loads((folder / "보고서 [1]_metadata.json").read_bytes())
    assert (record["doi"], record["format"]) == (None, 1)
    assert [(asset["caption"], asset["image_path"], asset["csv_path"]) for asset in record["assets"]] == [
        ("그림 1. 등대", image, None),
        ("표 1. 높이", None, sheet),
    ]
    assert (folder / sheet).read_bytes() == '\ufeff"이름","높이"\r\n"팔미도","26"\r\n'.encode()


def test_a_markdown_table_links_its_csv(tmp_path):
    folder = write(tmp_path, "| a |\n|---|\n| 1 |\n", "a.md")
    page = lxml.html.document_fromstring((folder / "보고서 [1].html").read_bytes())
    assert page.xpath("//figure[table]//@href") == ["tables/table_1.csv"]


def test_writing_again_removes_only_our_stale_files(tmp_path):
    folder = write(tmp_path, REPORT)
    (folder / "tables/mine.csv").write_text("kept")
    write(tmp_path, docx(paragraph("no assets")))
    assert [name for name in listing(folder) if "/" in name] == ["tables/mine.csv"]


@pytest.mark.parametrize(
    ("text", "is_defused"),
    [
        *((text, True) for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1+1", "-1e3+cmd|'x'!A0")),
        *((text, False) for text in ("-3.5", "-1,200", "+4%", "-.5e-3", "-", "a=b", 'x",=1;=2')),
    ],
)
def test_a_csv_runs_no_formula(tmp_path, text, is_defused):
    with (write(tmp_path, docx(table(row(text, "x")))) / "tables/table_1.csv").open(
        encoding="utf-8-sig"
    ) as file:
        assert list(csv.reader(file)) == [[f"'{text}" if is_defused else text, "x"]]
