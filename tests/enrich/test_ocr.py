import json
from pathlib import Path

import pytest

import docbeam
from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.transforms.parse import ocr
from tests.enrich.scans import scan
from tests.enrich.stored import artifact
from tests.parse.pdf_builder import HEIGHT, WIDTH, Pdf
from tests.project import files_holding

KOREAN = ["도서관은 매주 월요일에 문을 닫습니다.", "빌린 책은 이십 일 안에 돌려주어야 합니다."]
ENGLISH = ["The harbour lighthouse was painted in spring.", "Its keeper counted seventeen ships."]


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
    assert [page["page_no"] for page in artifact(project, "ocr", "mixed.pdf")] == [2]

    assert project.ingest(force="parse").usage == {}
    assert project.ingest(rebuild=True).usage == {}
    docbeam.remove(project.id_of("mixed.pdf"), output=project.output)
    assert len(list(project.output.glob("ocr/*/g2-*"))) == 1


def test_a_page_that_fails_costs_no_other_and_is_tried_again_alone(project, tesseract, monkeypatch):
    pdf = Pdf(project.docs / "scan.pdf")
    for line in ENGLISH:
        scan(pdf, [line])
    pdf.save()
    ask = ocr.ask

    def faulty(file, page, settings):
        if page == 2:
            raise DocumentError(ErrorCode.PARSER_KILLED, "Tesseract broke off.")
        return ask(file, page, settings)

    monkeypatch.setattr(ocr, "ask", faulty)
    report = project.ingest(settings={"parse.ocr": True})
    assert sorted(each.code for each in report.warnings) == ["PAGES_UNREAD", "STAGE_SKIPPED"]
    assert project.served() == {"scan.pdf": ENGLISH[0]}

    monkeypatch.undo()
    report = project.ingest()
    assert (report.warnings, report.usage) == ([], {"ocr_pages": 1})
    assert project.served() == {"scan.pdf": "\n\n".join(ENGLISH)}


def test_without_its_language_data_a_document_keeps_the_text_that_it_has(project, tesseract):
    pdf = Pdf(project.docs / "mixed.pdf")
    pdf.text(72, 200, "Typed words.")
    pdf.new_page()
    scan(pdf, ENGLISH)
    pdf.save()
    report = project.ingest(settings={"parse.ocr": True, "parse.ocr_languages": "xyz"})
    assert (project.served(), report.exit_status) == ({"mixed.pdf": "Typed words."}, 0)
    assert any("apt install" in each.message for each in report.warnings)


def test_parse_places_recognised_text_on_the_page(project, tesseract):
    pdf = Pdf(project.docs / "scan.pdf")
    scan(pdf, ENGLISH)
    [segment] = project.json("parse", pdf.save(), "--ocr")["segments"]
    box = segment["blocks"][0]["box"]
    assert (box["left"], box["top"]) == (pytest.approx(72, abs=3), pytest.approx(200, abs=6))


def test_a_scan_that_lies_on_its_side_is_turned_upright(project, tesseract):
    pdf = Pdf(project.docs / "scan.pdf")
    pdf.canvas.translate(WIDTH, 0)
    pdf.canvas.rotate(90)
    pdf.canvas.scale(WIDTH / HEIGHT, WIDTH / HEIGHT)
    scan(pdf, ENGLISH)
    assert project.json("parse", pdf.save(), "--ocr")["text"].split() == " ".join(ENGLISH).split()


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


def test_under_a_rewrite_no_recognised_text_stays_in_the_catalog(project, tesseract):
    pdf = Pdf(project.docs / "scan.pdf")
    scan(pdf, ENGLISH)
    pdf.save()
    project.ingest(settings={"parse.ocr": True})
    project.ingest(settings={"plugins.rewrite": lambda text: text.replace("lighthouse", "[place]")})
    project.json("index", "clean")
    assert "[place]" in project.served()["scan.pdf"] and files_holding(project.output, "lighthouse") == []
