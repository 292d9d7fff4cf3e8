"""Filtering on the user's own metadata, counting it and changing it, through each interface."""

import json

import pytest

import docbeam
from docbeam.pipeline.cli import main
from tests.project import Project
from tests.retrieval.served import refusal, serving

SHEET = """ID,Text,Team,Amount,Signed,Due,Stage
lease,The lease of the walrus pool.,legal,"1,200",2024. 3. 1.,3/1/2024,draft
patent,A patent on walrus feed.,legal,950,2022/11/30,25/12/2024,final
pitch,A sales pitch about a walrus.,sales,TBD,2023-06-15,,final
"""


@pytest.fixture(scope="module")
def sheet(tmp_path_factory, tiny_model):
    project = Project(tmp_path_factory.mktemp("sheet"), tiny_model)
    (project.folder / "sheet.csv").write_text(SHEET, encoding="utf-8-sig")
    project.write("claims.md", "---\ntitle: Walrus\nauthor: 홍 신\nteam: legal\n---\n\nteam=legal walrus")
    project.ingest(project.docs, manifest=project.folder / "sheet.csv")
    return project


@pytest.fixture
def command(capsys):
    def run(project, *arguments):
        status = main([*arguments, "--json", "-o", str(project.output)])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else (status, printed.err)

    return run


def ids(result):
    return sorted(hit["document_id"].partition("-")[0] for hit in result["hits"])


def test_a_spreadsheets_values_compare_as_what_they_are(sheet, command):
    def search(*where):
        return command(sheet, "search", "walrus", *(f"--where={each}" for each in where))

    assert ids(search("team=legal")) == ["lease", "patent"]
    assert ids(search("signed>=2023", "stage!=draft")) == ["pitch"]
    assert ids(search("doc.author=홍신", "doc.format=MD")) == ["claims"]
    result = search("amount>1000")
    assert ids(result) == ["lease"] and "TBD" in result["skipped"][0]
    assert ids(command(sheet, "ask", "walrus", "--where", "team=sales")) == ["pitch"]
    for where, named in {"due>2024-01-01": "3/1/2024", "stage>3": "draft", "tema=x": "team"}.items():
        status, message = search(where)
        assert status == 2 and named in message


def test_counts(sheet, command):
    keys = {each["key"]: each["documents"] for each in command(sheet, "values")["keys"]}
    assert (keys["team"], keys["due"], keys["doc.format"]) == (3, 2, 4)
    values = [{"value": "2022-11-30", "documents": 1}, {"value": "2024-03-01", "documents": 1}]
    assert command(sheet, "values", "Signed", "--where", "team=legal") == {"values": values}
    with serving(sheet) as client:
        assert client.get("/values?key=signed&where=team%3Dlegal").json() == {"values": values}
        assert client.get("/keys?limit=1").json() == {"keys": [{"key": "amount", "documents": 3}]}
        assert refusal(client.get("/values?key=nothing")) == (400, "BAD_REQUEST")
        where = ["team=legal", "amount<1000"]
        assert client.get("/documents", params={"where": where}).json()["total"] == 1
        assert ids(client.get("/search", params={"query": "walrus", "where": where}).json()) == ["patent"]
        assert refusal(client.post("/search", json={"query": "a", "where": "a=b"})) == (400, "BAD_REQUEST")


def test_metadata_is_set_on_an_upload_and_changed_on_its_own(remote, models, command):
    def extras(*where):
        return [hit["paper_metadata"]["extra"] for hit in client.hits("walrus", where=where)]

    with serving(remote) as client:
        for faulty in ("[1]", "team=legal", json.dumps({"a": "x" * 70_000})):
            assert refusal(client.send_file("a.txt", "Walrus.", metadata=faulty)) == (400, "BAD_REQUEST")
        client.upload("a.txt", "Walrus facts.", id="a", metadata='{"team": "legal", "Year": 2020}')
        assert extras("team=legal") == [{"team": "legal", "Year": 2020}]
        models.calls.clear()
        changed = client.patch("/documents/a/metadata", json={"metadata": {"year": 2024, "team": None}})
        assert (changed.json(), models.calls) == ({"metadata": {"year": 2024}}, [])
        assert extras("year>2023") == [{"year": 2024}]
        client.put("/documents/a/metadata", json={"metadata": {"team": "it"}})
        assert extras("team=it") == [{"team": "it"}]
        assert refusal(client.put("/documents/b/metadata", json={"metadata": {}})) == (404, "NOT_FOUND")
        both = command(remote, "metadata", "a", "groups=hr", "groups=it", "--unset", "team")
        assert (
            [both] == [command(remote, "metadata", "a")] == extras("groups=hr") == [{"groups": ["hr", "it"]}]
        )
        client.upload("a.txt", "Other walrus facts.", id="a", metadata="{}")
        assert extras() == [{}]
    with pytest.raises(docbeam.UsageError, match="JSON"):
        docbeam.set_metadata("a", {"when": object()}, output=remote.output)
