"""Formats, chunkers and enrichers as plug-ins."""

import pytest

from tests.retrieval.served import serving

SOURCE = """
    def read_log(content):
        return "# Log\\n\\n" + content.decode().replace(";", "\\n\\n")

    def by_sentence(text):
        return [each + "." for each in text.split(".") if each.strip()]

    def by_offsets(text):
        return [(0, 8), (4, len(text))]

    def lossy(text):
        return text.split(".")[:1]

    def count_words(document):
        return {"words": len(document.text.split()), "publication_year": 1999}

    def wrong_year(document):
        return {"publication_year": "soon"}
"""
LOG = 'formats = {".log" = "mine:read_log"}'


def chunks(project):
    return [chunk.text for own in project.stored().values() for chunk, _ in own]


def test_a_format_is_listed_uploaded_pruned_and_redone_alone(project, profile):
    path = project.write("a.LOG", "Walrus up;Heron down")
    project.write("b.txt", "Text.")
    assert project.ingest(profile=profile(LOG, SOURCE)).documents.indexed == 2
    assert project.hits("heron")[0].section_metadata.section_path == ["Log"]
    report = project.ingest(profile=profile(LOG, SOURCE.replace("# Log", "# Diary")))
    assert (report.documents.indexed, report.documents.unchanged) == (1, 1)
    with serving(project, {"plugins.formats": {".log": lambda content: "By a function."}}) as client:
        assert client.upload("up.log", "x", "text/plain")["state"] == "done"
    path.unlink()
    assert project.ingest(profile=profile(LOG, SOURCE), prune=True).documents.removed == 1
    assert project.served() == {"b.txt": "Text.", "up.log": "By a function."}


def test_an_installed_package_adds_a_format(project):
    site = project.folder / "site"
    (site / "logs-1.0.dist-info").mkdir(parents=True)
    (site / "logs-1.0.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: logs\nVersion: 1.0\n")
    (site / "logs-1.0.dist-info/entry_points.txt").write_text("[docbeam.formats]\n.log = logs:read\n")
    (site / "logs.py").write_text("def read(content):\n    return content.decode().upper()")
    project.write("a.log", "quiet")
    assert project.cli("ingest", "docs", PYTHONPATH=str(site)).returncode == 0
    assert project.served() == {"a.log": "QUIET"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("by_sentence", ["Go.", " Go.", " Go on."]), ("by_offsets", ["Go. Go. ", "Go. Go on."])],
)
def test_a_chunker_gives_pieces_or_offsets(project, profile, name, expected):
    project.write("a.txt", "Go. Go. Go on.")
    project.ingest()
    project.ingest(profile=profile(f'chunker = "mine:{name}"', SOURCE))
    assert chunks(project) == expected


@pytest.mark.parametrize("lines", ['chunker = "mine:lossy"', 'enrichers.year = "mine:wrong_year"'])
def test_a_wrong_result_fails_the_document_once(project, profile, caplog, lines):
    project.write("a.txt", "One. Two.")
    [failure] = project.ingest(profile=profile(lines, SOURCE)).failures
    assert (failure.code, "mine:" in failure.message, len(caplog.records)) == ("PLUGIN_FAILED", True, 1)


def test_an_enricher_adds_metadata_apart_from_the_users_and_dropping_it_takes_that_away(project, profile):
    project.write("a.txt", "Three walrus words")
    project.ingest(profile=profile('enrichers.words = "mine:count_words"', SOURCE))
    metadata = project.hits("walrus")[0].paper_metadata
    assert (metadata.derived, metadata.publication_year, metadata.extra) == ({"words": 3}, 1999, {})
    project.ingest(settings={"plugins.enrichers.words": ""})
    metadata = project.hits("walrus")[0].paper_metadata
    assert (metadata.derived, metadata.publication_year) == ({}, None)
