import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader

import docbeam
from tests.parse.pdf_builder import HEIGHT, WIDTH, Pdf

FONT = Path("/usr/share/fonts/truetype/nanum/NanumGothic.ttf")
KOREAN = ["도서관은 매주 월요일에 문을 닫습니다.", "빌린 책은 이십 일 안에 돌려주어야 합니다."]
ENGLISH = ["The harbour lighthouse was painted in spring.", "Its keeper counted seventeen ships."]


@pytest.fixture
def tesseract():
    if not (shutil.which("tesseract") and FONT.exists()):
        missing = "needs Debian's tesseract-ocr, tesseract-ocr-kor and fonts-nanum"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing)


def scan(pdf, lines):
    picture = Image.new("L", (round(WIDTH * 3), round(HEIGHT * 3)), "white")
    font = ImageFont.truetype(FONT, 36)
    ImageDraw.Draw(picture).multiline_text((216, 600), "\n".join(lines), font=font, spacing=18)
    pdf.canvas.drawImage(ImageReader(picture), 0, 0, WIDTH, HEIGHT)
    pdf.new_page()


def test_adding_ocr_later_picks_up_scans_and_unread_pages(project, tesseract):
    korean, mixed = Pdf(project.docs / "korean.pdf"), Pdf(project.docs / "mixed.pdf")
    scan(korean, KOREAN)
    mixed.paragraph(200)
    mixed.new_page()
    scan(mixed, ENGLISH)
    korean.save(), mixed.save()
    project.write("note.txt", "A note that OCR has nothing to do with.")

    before = project.ingest()
    assert [each.code for each in before.failures] == ["OCR_REQUIRED"]
    assert [(each.code, each.pages) for each in before.warnings] == [("PAGES_UNREAD", [2])]

    after = project.json("ingest", project.docs, "--ocr")
    assert (after["documents"]["indexed"], after["documents"]["unchanged"], after["warnings"]) == (2, 1, [])
    assert project.served()["korean.pdf"].split() == " ".join(KOREAN).split()
    for query, name, page in (("월요일 도서관", "korean.pdf", 1), ("lighthouse keeper", "mixed.pdf", 2)):
        hit = docbeam.search(query, output=project.output).hits[0]
        assert (Path(hit.source).name, hit.page_no) == (name, page)
    assert project.ingest().documents.unchanged == 3


def test_parse_places_recognised_text_on_the_page(project, tesseract):
    pdf = Pdf(project.docs / "scan.pdf")
    scan(pdf, ENGLISH)
    [segment] = project.json("parse", pdf.save(), "--ocr")["segments"]
    box = segment["blocks"][0]["box"]
    assert (box["left"], box["top"]) == (pytest.approx(72, abs=3), pytest.approx(200, abs=6))


def test_a_blank_scan_is_empty_and_a_missing_language_is_named(project, tesseract):
    pdf = Pdf(project.docs / "blank.pdf")
    scan(pdf, [])
    pdf.save()
    assert project.ingest(settings={"parse.ocr": True}).failures[0].code == "EMPTY_DOCUMENT"
    [failure] = project.ingest(settings={"parse.ocr_languages": "eng+xyz", "jobs.attempts": 1}).failures
    assert (failure.code, "eng+xyz" in failure.message) == ("MODEL_UNAVAILABLE", True)


def test_without_the_program_the_error_says_what_to_install(project):
    pdf = Pdf(project.docs / "scan.pdf")
    pdf.image(0, 0, WIDTH, HEIGHT)
    done = project.cli("parse", pdf.save(), "--ocr", "--json", PATH=str(project.folder))
    assert "apt install tesseract-ocr" in json.loads(done.stdout)["error"]["message"]
