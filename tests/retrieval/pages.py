"""Opens the web page in real Chromium."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}}

expect.set_options(timeout=45_000)


@contextmanager
def visit(browser, url, **options):
    """Also checks that the page throws nothing, and loads nothing from elsewhere."""
    with browser.new_context(**options) as context:
        page, faults, loaded = context.new_page(), [], []
        page.set_default_timeout(45_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: loaded.append(request.url.removeprefix("blob:")))
        page.goto(url)
        yield page
        origin = "/".join(url.split("/")[:3])
        assert (faults, [each for each in loaded if not each.startswith(origin)]) == ([], [])


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def submit(page, query, how="Search"):
    """Returns the first hit."""
    page.get_by_label("Query").fill(query)
    button(page.locator("#search-form"), how).click()
    return page.locator(".hit").first


def sign_in(page, token):
    page.get_by_label("This server needs its token").fill(token)
    page.keyboard.press("Enter")


def choose_files(page, files):
    chosen = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
    ]
    page.locator("#files").set_input_files(chosen)


def assert_usable(page):
    """Nothing sticks out sideways, and axe-core finds nothing serious."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
