from playwright.sync_api import expect

from tests.retrieval.served import refusal, serving
from tests.retrieval.test_page import browser, visit  # noqa: F401

FACT = "삼성전자는 반도체 공장을 건설하였다."


def test_the_api_gives_a_graph_and_finds_an_entity(project):
    project.write("a.txt", FACT)
    project.ingest()
    path = f"/documents/{project.id_of('a.txt')}/graph"
    with serving(project) as client:
        assert refusal(client.get(path)) == (404, "NOT_FOUND")
        project.ingest(settings={"knowledge.enabled": True})
        assert [each["evidence"]["text"] for each in client.get(path).json()["triples"]] == [FACT]
        [found] = client.get("/entities", params={"name": "삼성 전자"}).json()["documents"]
        assert (found["entity"]["type"], found["triples"][0]["object"]) == ("organization", "반도체 공장")


def test_an_edge_of_the_drawn_graph_opens_its_passage(browser, project):  # noqa: F811
    project.write("a.txt", f"😀 날씨가 맑다.\n\n{FACT}")
    project.ingest(settings={"knowledge.enabled": True})
    with visit(browser, project) as page:
        page.get_by_role("link", name="Documents").click()
        page.get_by_role("button", name="Graph").click()
        expect(page.locator("#graph .node text")).to_have_text(["삼성전자", "반도체 공장"])
        page.locator("#graph .edge text").click()
        expect(page.locator("#reading mark")).to_have_text(FACT)
