"""Finding and reading on the web page."""

import re

import pytest
from playwright.sync_api import expect

from tests.parse import office_builder as office
from tests.parse.hwp_builder import Hwp, Hwpx
from tests.project import prose
from tests.retrieval.pages import PHONE, assert_usable, button, submit, visit
from tests.retrieval.served import serving


@pytest.fixture(scope="module")
def url(shelf):
    with serving(shelf) as client:
        yield f"{client.url}/"


def test_a_pdf_hit_is_highlighted_turned_zoomed_and_saved(browser, url, shelf):
    with visit(browser, url) as page:
        hit = submit(page, "lighthouse keepers")
        expect(hit.locator(".snippet mark").first).to_have_text("lighthouse")
        second = page.get_by_alt_text("Page 2 of tides.pdf")
        sheet, mark = second.bounding_box(), page.locator(".sheet mark").first.bounding_box()
        assert (mark["x"] - sheet["x"]) / sheet["width"] == pytest.approx(72 / 612, abs=0.01)
        assert mark["width"] < sheet["width"]
        assert_usable(page)

        button(page, "Previous page").click()
        expect(page.get_by_alt_text("Page 1 of tides.pdf")).to_be_visible()
        expect(page.locator(".sheet mark")).to_have_count(0)
        page.get_by_label("Page number").fill("99")
        page.keyboard.press("Enter")
        button(page, "Zoom in").click()
        expect(page.locator(".pager")).to_contain_text("150%")
        assert second.bounding_box()["width"] == pytest.approx(1.5 * sheet["width"], rel=0.05)

        with page.expect_download() as saved:
            button(page, "Save original").click()
        assert saved.value.suggested_filename == "tides.pdf"
        assert saved.value.path().read_bytes() == (shelf.docs / "tides.pdf").read_bytes()
        page.get_by_role("link", name="Text").click()
        expect(page.locator("#viewer .passage").first).to_contain_text("lighthouse keeper")

        hit.get_by_alt_text("Figure 1").click()
        expect(page.get_by_role("dialog").locator("img")).to_be_visible()
        page.keyboard.press("Escape")
        hit.get_by_text("Table 1").click()
        expect(page.get_by_role("dialog").locator("img")).to_be_visible()
        expect(page.get_by_role("dialog").locator("td")).to_have_text(["March", "5.8", "September", "6.1"])
        assert_usable(page)


def test_the_address_holds_the_search_its_filters_and_the_open_hit(browser, url):
    with visit(browser, url) as page:
        text = "😀 Quokka <img src=x onerror=alert(1)> stays <b>text</b>."
        expect(submit(page, "quokka (").locator(".snippet")).to_have_text(text)
        expect(page.locator("#viewer .passage")).to_have_text(text)
        submit(page, "quokka 주차장에")
        button(page, "Filters").click()
        page.get_by_label("Year from").fill("2023")
        button(page, "Apply").click()
        expect(page.locator("#viewer .passage").last).to_contain_text("지하 주차장")
        expect(page.get_by_text("Documents whose year is unknown are left out.")).to_be_visible()

        page.reload()
        expect(page.get_by_label("Query")).to_have_value("quokka 주차장에")
        expect(page.locator(".hit.open mark").last).to_have_text("주차장에")
        expect(page.locator("#viewer .passage").last).to_contain_text("지하 주차장")
        expect(page.locator("#hits")).not_to_contain_text("Quokka")
        button(page, "Clear filters").click()
        expect(page.locator("#hits")).to_contain_text("Quokka")
        page.go_back()
        expect(button(page, "Remove the filter Year: 2023–")).to_be_visible()
        expect(page.locator("#hits")).not_to_contain_text("Quokka")


def test_a_phone_in_korean_by_keyboard(browser, url):
    with visit(browser, url, locale="ko-KR", color_scheme="dark", **PHONE) as page:
        expect(page.get_by_label("검색어")).to_be_focused()
        page.keyboard.type("lighthouse keeper\n")
        first = page.locator(".hit h2 a").first
        expect(first).to_be_visible()
        assert_usable(page)
        for _ in range(3):
            page.keyboard.press("Tab")
        expect(first).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#viewer")).to_be_focused()
        expect(page.get_by_alt_text("tides.pdf 2쪽")).to_be_visible()
        page.keyboard.press("ArrowLeft")
        expect(page.get_by_alt_text("tides.pdf 1쪽")).to_be_visible()
        assert_usable(page)
        page.keyboard.press("Escape")
        expect(first).to_be_focused()
        page.get_by_role("link", name="문서", exact=True).click()
        expect(page.locator("#documents li")).to_have_count(4)
        assert_usable(page)

        keys = """async (language) => {
          const walk = (words) => Object.entries(words).flatMap(([key, value]) =>
            typeof value === "object" ? walk(value).map((inner) => `${key}.${inner}`) : [key]);
          return walk((await import(`./page/strings.${language}.js`)).default);
        }"""
        assert page.evaluate(keys, "ko") == page.evaluate(keys, "en")


def test_a_citation_opens_its_page(browser, shelf, models, chat_settings):
    models.replies({"answered": True, "answer": "With a <brass> gauge [P1].", "citations": ["P1"]})
    settings = chat_settings | {"chat.rewrites": 0, "chat.rerank": False}
    with serving(shelf, settings) as client, visit(browser, client.url) as page:
        submit(page, "lighthouse keeper", "Ask")
        expect(page.locator(".answer")).to_contain_text("With a <brass> gauge [P1].")
        expect(page.locator(".answer li")).to_have_text("[P1] Tides of the Northern Harbour, page 1")
        page.get_by_role("link", name="P1", exact=True).click()
        expect(page.get_by_alt_text("Page 1 of tides.pdf")).to_be_visible()


def test_every_format_is_readable_and_there_are_more_hits_and_text(browser, project):
    files = {
        "deck.pptx": (office.pptx(office.title("Harbour"), office.title("Narwhal tusks")), "slide 2"),
        "ports.xlsx": (office.xlsx(office.sheet(["Port", "Ships"], ["Busan", 88])), "Busan"),
        "공고.hwp": (Hwp().file("항만 공고"), "항만 공고"),
        "계획.hwpx": (Hwpx().file("운영 계획"), "운영 계획"),
        "news.html": (b"<h2>Tide news</h2><script>alert(1)</script>", "Tide news"),
    }
    for name, (content, _) in files.items():
        project.write(name, content)
    for number in range(13):
        project.write(f"walrus{number}.txt", f"Walrus number{number} counts {number} clams.")
    project.write("long.txt", f"{prose(1, paragraphs=120)}\n\n{prose(2, 2)} The ibex ends it.")
    project.ingest()
    with serving(project) as client, visit(browser, f"{client.url}/#documents") as page:
        for name, (_, shown) in files.items():
            page.locator("#documents li", has_text=name).get_by_role("link").click()
            expect(page.locator("#viewer .reading")).to_contain_text(shown)

        page.get_by_role("link", name="Search", exact=True).click()
        submit(page, "walrus clams")
        expect(page.locator(".hit")).to_have_count(10)
        button(page, "More hits").click()
        expect(page.locator(".hit h2 a").nth(10)).to_be_focused()
        expect(page.locator(".hit", has_text="Walrus")).to_have_count(13)

        expect(submit(page, "ibex").locator(".snippet mark")).to_have_text("ibex")
        expect(page.locator("#viewer mark")).to_be_in_viewport()
        before = page.locator("#viewer [data-start]").count()
        button(page, "Show earlier text").click()
        expect(page.locator("#viewer [data-start]")).not_to_have_count(before)


def test_a_hit_whose_document_went_or_changed_says_so(browser, project):
    for name in ("a", "b", "c"):
        project.write(f"{name}.txt", f"Walrus {name * 5}.")
    project.ingest()
    with serving(project) as client, visit(browser, client.url) as page:
        submit(page, "walrus")
        page.get_by_role("link", name="a.txt").click()
        expect(page.locator("#viewer")).to_contain_text("aaaaa")
        client.delete(f"/documents/{project.id_of('b.txt')}")
        client.upload("c.txt", "Walrus anew.", id=project.id_of("c.txt"))
        page.get_by_role("link", name="b.txt").click()
        expect(page.locator("#viewer")).to_have_text(re.compile("no longer in the index.\\s*$"))
        page.get_by_role("link", name="c.txt").click()
        button(page, "Open the current version").click()
        expect(page.locator("#viewer")).to_contain_text("Walrus anew.")
