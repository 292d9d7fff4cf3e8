"""Uploading and managing documents on the web page."""

import pytest
from playwright.sync_api import expect

from tests.enrich.scans import scan
from tests.parse.pdf_builder import Pdf
from tests.retrieval.pages import PHONE, assert_usable, button, choose_files, sign_in, submit, visit
from tests.retrieval.served import serving

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_uploads_are_counted_replaced_and_erased(browser, project):
    with serving(project) as client, visit(browser, client.url, **PHONE) as page:
        expect(page.locator("#drop")).to_be_visible()
        page.evaluate(DROP, [["<i>메모.txt", "Walrus."], ["cut.pdf", "%PDF-1.4\n"], ["tool.exe", "x"]])
        totals = page.locator("#uploads").get_by_role("status")
        expect(totals).to_have_text("3 files: 1 indexed, 2 failed")
        page.reload()
        expect(totals).to_have_text("3 files: 1 indexed, 2 failed")
        expect(page.locator("#uploads li")).to_contain_text(["damaged", "cannot be read", "<i>메모.txt"])
        assert_usable(page)

        choose_files(page, {"<i>메모.txt": b"Narwhal."})
        expect(page.get_by_role("dialog")).to_contain_text("There is already a <i>메모.txt")
        assert_usable(page)
        button(page, "Replace it").click()
        expect(totals).to_contain_text("2 indexed")
        [document] = client.get("/documents?state=done").json()["documents"]
        assert client.get(f"/documents/{document['document_id']}").json()["text"] == "Narwhal."

        page.get_by_role("link", name="Search", exact=True).click()
        expect(submit(page, "narwhal")).to_be_visible()
        page.get_by_role("link", name="Documents").click()
        button(page, "Delete: <i>메모.txt").click()
        expect(page.get_by_role("dialog")).to_contain_text("erased for good")
        button(page, "Delete").click()
        expect(page.locator("main")).not_to_contain_text("메모")
        page.get_by_role("link", name="Search", exact=True).click()
        expect(page.get_by_role("status")).to_have_text("Nothing matches")


def test_a_scan_and_a_cp949_text_are_mended_on_the_page(browser, project, tesseract, tmp_path):
    pdf = Pdf(tmp_path / "scan.pdf")
    scan(pdf, ["The harbour lighthouse was painted in spring."])
    scanned = pdf.save().read_bytes()
    with serving(project) as client, visit(browser, client.url) as page:
        choose_files(page, {"memo.txt": "오래된 메모".encode("cp949"), "scan.pdf": scanned})
        uploads = page.locator("#uploads")
        expect(uploads).to_contain_text("2 failed")
        expect(page.locator("main")).not_to_contain_text("--")
        button(uploads, "Read it again").click()
        button(uploads, "Read with OCR").click()
        button(page.get_by_role("dialog"), "Read with OCR").click()
        expect(uploads.get_by_role("status")).to_have_text("2 files: 2 indexed")
        for name, text in (("memo.txt", "오래된 메모"), ("scan.pdf", "lighthouse")):
            uploads.get_by_role("link", name=name).click()
            page.get_by_role("link", name="Text", exact=True).click()
            expect(page.locator("#viewer")).to_contain_text(text)


def test_a_long_list_is_filtered_sorted_and_keeps_its_place(browser, project):
    for number in range(150):
        project.write(f"{number:03}.txt", f"Note {number}.")
    project.ingest()
    with serving(project) as client, visit(browser, f"{client.url}/#documents") as page:
        names = page.locator("#documents strong")
        page.get_by_label("Filter by title").fill("14")
        expect(names).to_have_count(12)
        page.get_by_label("Order").select_option("Longest first")
        expect(names.first).to_have_text("149.txt")
        page.goto(f"{client.url}/#documents")
        button(page, "Next").click()
        row = page.locator("#documents li", has_text="080.txt")
        row.get_by_role("link").click()
        expect(page.locator("#viewer")).to_contain_text("Note 80.")
        expect(row).to_be_in_viewport(ratio=0.9)
        top = row.bounding_box()["y"]
        button(row, "Re-index: 080.txt").click()
        expect(page.locator("#notices")).to_contain_text("080.txt was indexed again.")
        assert row.bounding_box()["y"] == pytest.approx(top, abs=2)

        button(row, "Delete: 080.txt").click()
        expect(page.get_by_role("dialog")).to_contain_text("Its file is not touched")
        button(page, "Delete").click()
        expect(page.locator("#shown")).to_have_text("51–100 of 149 documents")
        expect(page.locator("#viewer")).to_have_count(0)
        expect(page.get_by_role("link", name="081.txt")).to_be_focused()
        expect(page.get_by_role("link", name="081.txt")).to_be_in_viewport()


def test_a_wrong_token_and_a_stopped_server_are_told(browser, project):
    project.write("a.txt", "Walrus.")
    project.ingest()
    first = serving(project, token="right")
    client = first.__enter__()
    with visit(browser, client.url) as page:
        try:
            sign_in(page, "wrong")
            expect(page.get_by_role("alert")).to_contain_text("refused that token")
            assert_usable(page)
            sign_in(page, "right")
            expect(page.locator("#totals")).to_have_text("1 document, 1 chunk")
        finally:
            first.__exit__(None, None, None)
        submit(page, "narwhal")
        expect(page.locator("#offline")).to_be_in_viewport()
        project.write("b.txt", "Narwhal.")
        project.ingest()
        with serving(project, token="right", port=int(client.url.rpartition(":")[2])):
            expect(page.locator("#offline")).to_have_count(0)
            expect(page.locator("#totals")).to_have_text("2 documents, 2 chunks")
            expect(page.locator("#viewer")).to_contain_text("Narwhal.")
            expect(page.get_by_role("alert")).to_have_count(0)
