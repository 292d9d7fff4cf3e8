"""The web page, in real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.parse import office_builder as office
from tests.parse.hwp_builder import Hwp, Hwpx
from tests.retrieval.served import serving

expect.set_options(timeout=45_000)

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.getElementById("drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def visit(browser, project, **options):
    """Also checks that the page throws nothing, and loads nothing from elsewhere."""
    with serving(project, **options) as client, browser.new_context() as context:
        page, faults, loaded = context.new_page(), [], []
        page.set_default_timeout(45_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: loaded.append(request.url.removeprefix("blob:")))
        page.goto(client.url)
        yield page
        assert (faults, [url for url in loaded if not url.startswith(client.url)]) == ([], [])


def submit(page, query, button="Search"):
    page.get_by_label("Query").fill(query)
    page.locator("#search-form").get_by_role("button", name=button, exact=True).click()
    return page.locator("#hits article").first


def test_a_hit_shows_its_contents_figure_table_and_highlighted_page(browser, shelf):
    with visit(browser, shelf, token="right") as page:
        page.get_by_label("This server needs its token").fill("right")
        page.keyboard.press("Enter")
        hit = submit(page, "lighthouse keeper")
        expect(hit.locator(".contents")).to_contain_text("|_ 2. Measurements ⭐")
        expect(hit.get_by_alt_text("Figure 1")).to_be_visible()
        expect(hit.locator("td")).to_have_text(["March", "5.8", "September", "6.1"])
        sheet, mark = (
            page.get_by_alt_text("Page 2 of tides.pdf").bounding_box(),
            page.locator(".page mark").first.bounding_box(),
        )
        assert (mark["x"] - sheet["x"]) / sheet["width"] == pytest.approx(72 / 612, abs=0.01)
        assert (mark["y"] - sheet["y"]) / sheet["height"] == pytest.approx(82 / 792, abs=0.01)

        page.get_by_role("button", name="Section").click()
        page.get_by_role("button", name="Previous").click()
        expect(page.locator("#viewer")).to_contain_text("Dredging")
        page.get_by_role("button", name="Whole document").click()
        expect(page.locator("#reading mark")).to_contain_text("lighthouse keeper")


def test_filters_narrow_and_text_stays_text(browser, shelf):
    with visit(browser, shelf) as page:
        text = "😀 Quokka <img src=x onerror=alert(1)> stays <b>text</b>."
        expect(submit(page, "quokka (").locator(".passage")).to_have_text(text)
        expect(page.locator("#viewer mark")).to_have_text(text)
        page.get_by_label("Year from").fill("2023")
        expect(submit(page, "quokka 주차장")).to_contain_text("지하 주차장")
        page.get_by_label("Author").fill("nobody")
        submit(page, "quokka")
        expect(page.get_by_role("status")).to_have_text("Nothing matches")


def test_a_citation_opens_its_page(browser, shelf, models, chat_settings):
    models.replies({"answered": True, "answer": "With a <brass> gauge [P1].", "citations": ["P1"]})
    with visit(browser, shelf, settings=chat_settings | {"chat.rewrites": 0, "chat.rerank": False}) as page:
        submit(page, "lighthouse keeper", "Ask")
        expect(page.locator(".answer")).to_contain_text("With a <brass> gauge [P1].")
        page.get_by_role("button", name="[P1] Tides of the Northern Harbour, page 1").click()
        expect(page.get_by_alt_text("Page 1 of tides.pdf")).to_be_visible()


def test_dropped_files_are_indexed_and_failures_are_shown(browser, project):
    with visit(browser, project) as page:
        expect(page.locator("#drop")).to_be_visible()
        page.evaluate(DROP, [["<i>메모.txt", "Walrus."], ["cut.pdf", "%PDF-1.4\n"], ["tool.exe", "x"]])
        expect(page.locator("#jobs li")).to_contain_text(["UNSUPPORTED_FORMAT", "PARSE_FAILED", "Indexed"])
        expect(page.locator("#totals")).to_have_text("1 document, 1 chunk, 1 failed")
        page.get_by_label("Failures only").check()
        rows = page.locator("#documents tbody tr")
        expect(rows).to_have_count(1)
        page.on("dialog", lambda dialog: dialog.accept())
        rows.get_by_role("button", name="Delete").click()
        expect(page.locator("#totals")).to_have_text("1 document, 1 chunk")
        page.get_by_label("Failures only").uncheck()
        expect(rows).to_contain_text(["<i>메모.txt"])


def test_office_files_are_uploaded_and_a_slide_is_shown_as_text(browser, project):
    files = {
        "deck.pptx": office.pptx(office.title("Harbour"), office.title("Walrus whiskers")),
        "ports.xlsx": office.xlsx(office.sheet(["Busan", 88])),
        "공고.hwp": Hwp().file("항만 공고"),
        "계획.hwpx": Hwpx().file("운영 계획"),
        "news.html": b"<p>Tide news",
    }
    with visit(browser, project) as page:
        chosen = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": data}
            for name, data in files.items()
        ]
        expect(page.locator("#drop")).to_be_visible()
        page.locator("#files").set_input_files(chosen)
        expect(page.locator("#totals")).to_contain_text("5 documents")
        page.goto(page.url.partition("#")[0] + "#search")
        expect(submit(page, "walrus whiskers")).to_contain_text("slide 2")
        expect(page.locator("#viewer mark")).to_have_text("Walrus whiskers")
        expect(page.locator("#viewer .notice")).to_have_count(0)
