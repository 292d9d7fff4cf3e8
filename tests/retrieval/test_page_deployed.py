"""The web page as a team runs it: on servers, behind a TLS proxy that adds a path prefix."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests
import trustme
from playwright.sync_api import expect

import docbeam
from tests.retrieval.conftest import write_paper
from tests.retrieval.pages import assert_usable, button, choose_files, sign_in, submit, visit
from tests.retrieval.served import serving

SECRET = "0123456789abcdef0123456789abcdef"


@contextmanager
def tls_proxy(target):
    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith("/library/"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = target + self.path.removeprefix("/library")
            reply = requests.request(self.command, url, data=body, headers=dict(self.headers), timeout=60)
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = do_DELETE = forward

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.request_queue_size = 64
        server.server_bind()
        server.server_activate()
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}/library/"
        finally:
            server.shutdown()


def test_on_servers_behind_a_proxy(browser, project, postgres, opensearch, tmp_path):
    project.settings |= {"catalog": "postgresql", "stores": "opensearch"}
    project.write("Émile.txt", "Walrus whiskers.")
    project.ingest()
    with (
        serving(project, token=SECRET) as client,
        tls_proxy(client.url) as url,
        visit(browser, f"{url}#documents", ignore_https_errors=True) as page,
    ):
        sign_in(page, SECRET)
        choose_files(page, {"tides.pdf": write_paper(tmp_path / "tides.pdf").read_bytes()})
        expect(page.locator("#documents li")).to_have_count(2)
        expect(page.locator("#uploads")).to_contain_text("1 indexed")
        page.get_by_label("Filter by title").fill("éMILE")
        expect(page.locator("#documents strong")).to_have_text(["Émile.txt"])
        page.get_by_role("link", name="Search", exact=True).click()
        expect(submit(page, "lighthouse keeper").get_by_alt_text("Figure 1")).to_be_visible()
        expect(page.locator(".sheet mark").first).to_be_visible()
        page.get_by_role("link", name="Text").click()
        expect(page.locator("#viewer td").first).to_have_text("March")


def test_own_metadata_filters_and_a_scoped_token(browser, project):
    rows = [
        {"id": f"{team}-{year}", "text": f"Walrus plan of {team} for {year}.", "team": team, "signed": year}
        for team, year in [("sales", 2021), ("sales", 2024), ("legal", 2024)]
    ]
    project.ingest(manifest=project.manifest(*rows))
    with serving(project, token=SECRET) as client, visit(browser, client.url) as page:
        sign_in(page, SECRET)
        submit(page, "walrus plan")
        button(page, "Filters").click()
        teams = page.get_by_role("group", name="team").locator("label")
        expect(teams).to_have_text(["sales2", "legal1"])
        teams.first.click()
        expect(page.locator(".hit")).to_have_count(2)
        page.get_by_label("Another condition").fill("signed>=2023")
        button(page, "Add").click()
        expect(page.locator(".snippet")).to_have_text(["Walrus plan of sales for 2024."])
        expect(teams).to_have_text(["legal1", "sales1"])
        assert_usable(page)

        button(page, "Clear filters").click()
        page.get_by_role("link", name="legal-2024").click()
        expect(page.locator("#viewer")).to_contain_text("of legal")
        button(page, "Sign out").click()
        sign_in(page, docbeam.sign_token(["team=sales"], secret=SECRET))
        expect(page.locator("#viewer")).to_contain_text("no longer in the index")
        expect(page.locator(".hit")).to_have_count(2)
        page.get_by_role("link", name="Documents").click()
        expect(page.locator("#documents li")).to_have_count(2)
        expect(page.locator("#drop")).to_have_count(0)
        expect(page.locator("main")).not_to_contain_text("Delete")
