"""`docbeam mcp` with the official client, and the LangChain retriever with LangChain's own tests."""

import asyncio
import json
import os

import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests
from mcp import Client, StdioServerParameters

from docbeam.langchain import DocbeamRetriever
from tests.project import Project, prose

MANUAL = f"# Manual\n\n## Feeding\n\nA walrus eats clams.\n\n## History\n\n{prose(1, 40)}"


@pytest.fixture(scope="module")
def company(tmp_path_factory, tiny_model):
    project = Project(tmp_path_factory.mktemp("company"), tiny_model)
    project.write("manual.md", MANUAL)
    rows = [
        {"id": f"memo{at}", "text": f"Walrus memo number {at}.", "team": "zoo", "n": at} for at in range(3)
    ]
    rows.append({"id": "pay", "text": "The secret pay of a walrus.", "team": "hr"})
    rows.append({"id": "manual", "source": "docs/manual.md", "team": "zoo", "long": "x" * 5000})
    project.ingest(manifest=project.manifest(*rows))
    return project


async def test_an_agent_searches_and_reads_within_a_scope(company):
    program, *arguments = company.command("mcp", "--where", "team=zoo")
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            [content] = result.content
            assert "secret" not in content.text
            return content.text if result.is_error else json.loads(content.text)

        async def whole(tool, **arguments):
            pieces = [await call(tool, **arguments)]
            while offset := pieces[-1].get("next_offset"):
                pieces.append(await call(tool, **arguments, offset=offset))
            assert len(pieces) > 1
            return "".join(each["text"] for each in pieces)

        tools = (await client.list_tools()).tools
        assert len(tools) == 6 and all(each.annotations.read_only_hint and each.description for each in tools)
        hit = (await call("search", query="walrus clams"))["hits"][0]
        assert (hit["title"], hit["source"]) == ("Manual", str(company.docs / "manual.md"))
        assert hit["section"].endswith("Feeding") and hit["metadata"] == {"team": "zoo"}
        place = {key: hit[key] for key in ("document_id", "chunk_index", "version")}
        assert await whole("read_section", **place, step=1) == MANUAL[MANUAL.index("## History") :]
        assert await whole("read_document", document_id="manual") == MANUAL

        hits = (await call("search", query="walrus", where=["n>=2", "team=hr", "team=zoo"]))["hits"]
        assert [each["document_id"] for each in hits] == ["memo2"]
        nothing = await call("search", query="walrus", document_ids=[])
        assert nothing["hits"] == [] and "Leave it out" in nothing["notes"][0]
        first = await call("list_documents", limit=3)
        rest = await call("list_documents", after=first["next"])
        assert (first["total"], [each["document_id"] for each in rest["documents"]]) == (4, ["memo2"])
        assert await call("list_values", key="team") == {"values": {"zoo": 4}}
        assert await call("read_document", document_id="pay") == await call("read_document", document_id="no")
        assert "The keys are: team" in await call("search", query="walrus", where=["tema=zoo"])
        assert "20000" in await call("read_document", document_id="manual", length=10**6)


class TestLangChainsStandard(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def output(self, company):
        self._output = company.output

    @property
    def retriever_constructor(self):
        return DocbeamRetriever

    @property
    def retriever_constructor_params(self):
        return {"output": self._output}

    @property
    def retriever_query_example(self):
        return "walrus"


def test_a_call_can_only_narrow_the_retrievers_scope(company):
    retriever = DocbeamRetriever(output=company.output, where=["team=zoo"], k=10)
    assert len(retriever.invoke("walrus")) >= 4 and retriever.invoke("walrus", where=["team=hr"]) == []
    [document] = asyncio.run(retriever.ainvoke("walrus", where=["n=1"]))
    assert (document.page_content, document.metadata["team"]) == ("Walrus memo number 1.", "zoo")
    with pytest.raises(ValueError, match="filter"):
        DocbeamRetriever(output=company.output, filter=["team=zoo"])
