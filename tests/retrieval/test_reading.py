"""The operations that a reader and a librarian use: excerpts, originals, sorted lists and remedies."""

import random
from itertools import pairwise
from urllib.parse import quote

import pytest

from docbeam.retrieval import excerpts
from tests.project import prose
from tests.retrieval.served import refusal, serving


def path_of(client, name):
    [found] = client.get("/documents", params={"name": name}).json()["documents"]
    return f"/documents/{quote(found['document_id'], safe='')}"


def test_a_pdf_gives_its_contents_blocks_and_original(shelf):
    with serving(shelf) as client:
        path = path_of(client, "tides.pdf")
        contents = client.get(f"{path}/contents").json()
        assert (contents["pages"], contents["has_file"]) == (2, True)
        assert [each["title"] for each in contents["headings"]] == ["1. Introduction", "2. Measurements"]
        blocks = {each["kind"]: each for each in client.get(f"{path}/excerpt").json()["blocks"]}
        assert [cell["text"] for cell in blocks["table"]["cells"]][:2] == ["Month", "Metres"]
        assert client.get(f"{path}/images/{blocks['figure']['picture']}").ok

        original = client.get(f"{path}/file")
        assert original.content == (shelf.docs / "tides.pdf").read_bytes()
        assert original.headers["Content-Disposition"] == "attachment; filename*=UTF-8''tides.pdf"
        assert refusal(client.get(f"{path}/file?token=0")) == (409, "DOCUMENT_CHANGED")


def test_any_ranges_that_adjoin_give_all_the_text_once(project, monkeypatch):
    monkeypatch.setattr(excerpts, "_LONGEST_WHOLE", 200)
    table = "| port | ships |\n|---|---|\n" + "".join(f"| p{n} | {n} |\n" for n in range(60))
    project.write("long.md", f"# Ports\n\n{prose(1)}\n\n{table}\n## 😀 End\n\n{prose(2)}")
    project.ingest()
    rng = random.Random(7)
    with serving(project) as client:
        path = path_of(client, "long")
        text = client.get(path).json()["text"]
        for _ in range(5):
            cuts = [0, *sorted(rng.sample(range(1, len(text)), 8)), len(text)]
            replies = [client.get(f"{path}/excerpt?start={a}&end={b}") for a, b in pairwise(cuts)]
            blocks = [block for reply in replies for block in reply.json()["blocks"]]
            rows = [row for block in blocks for row in block.get("rows", [])]
            assert [row["row"] for row in rows] == list(range(61))
            assert all(text.startswith(block["text"], block["start"]) for block in blocks)
            assert all(block["cells"][0]["text"] == "port" for block in blocks if "rows" in block)
            shown = "".join(block["text"] for block in blocks)
            assert "".join(shown.split()) == "".join(text.replace(table.strip(), "").split())


def test_an_original_is_never_a_page_and_never_another_version(project):
    project.write("새 소식.html", "<p>Tide news</p><script>alert(1)</script>")
    project.ingest()
    with serving(project) as client:
        path = path_of(client, "소식")
        headers = client.get(f"{path}/file").headers
        assert headers["Content-Type"] == "application/octet-stream"
        assert headers["Content-Disposition"].endswith(quote("새 소식.html"))
        assert headers["Content-Security-Policy"].startswith("sandbox")
        project.write("새 소식.html", "<p>Other news")
        assert refusal(client.get(f"{path}/file")) == (409, "DOCUMENT_CHANGED")
        (project.docs / "새 소식.html").unlink()
        assert refusal(client.get(f"{path}/file")) == (404, "SOURCE_MISSING")


def test_a_rewritten_document_does_not_give_its_source_away(project, shelf):
    project.write("tides.pdf", (shelf.docs / "tides.pdf").read_bytes())
    project.ingest(settings={"plugins.rewrite": "string:capwords"})
    with serving(project) as client:
        path = path_of(client, "tides")
        assert [client.get(f"{path}/{each}").status_code for each in ("file", "pages/1")] == [404, 404]
        assert client.get(f"{path}/contents").json()["pages"] == 0


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("sort=name", ["garden-2019.md", "markup.txt", "tides.pdf", "도서관-2023.md"]),
        ("sort=title&descending=true", ["도서관-2023.md", "tides.pdf", "markup.txt", "garden-2019.md"]),
        ("name=NORTHERN", ["tides.pdf"]),
        ("name=.md&sort=name", ["garden-2019.md", "도서관-2023.md"]),
        ("name=%25", []),
    ],
)
def test_a_list_is_filtered_and_sorted_across_its_pages(shelf, query, names):
    with serving(shelf) as client:
        found, after = [], ""
        while after is not None:
            page = client.get(f"/documents?{query}&limit=3&after={after}").json()
            found, after = found + page["documents"], page["next"]
        assert ([each["source"] for each in found], page["total"]) == (names, len(names))


def test_an_encoding_mends_one_upload_and_no_other(project):
    with serving(project) as client:
        failed = client.upload(
            "메모.txt", "오래된 메모".encode("cp949"), "text/plain; charset=utf-8", id="memo"
        )
        assert failed["code"] == "TEXT_DECODE_FAILED"
        assert client.post("/documents/memo/reindex", json={"encoding": "rot13"}).status_code == 422
        assert (
            client.outcome(client.post("/documents/memo/reindex", json={"encoding": "cp949"}))["state"]
            == "done"
        )
        assert client.upload("new.txt", "새로운 메모", id="new")["state"] == "done"
        assert client.outcome(client.post("/documents/memo/reindex"))["state"] == "done"
        texts = [client.get(f"/documents/{name}").json()["text"] for name in ("memo", "new")]
        assert texts == ["오래된 메모", "새로운 메모"]
