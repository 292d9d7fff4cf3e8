"""Rows with an id and a text, from a manifest, a PCollection or a message."""

import datetime
import json
from types import SimpleNamespace

import apache_beam as beam
import pytest

import docbeam
from docbeam.transforms import stages
from tests.project import files_holding

ROWS = [
    {"id": name, "text": f"All about the {name}.", "team": "zoo"} for name in ("walrus", "heron", "a/b.pdf")
]
TEXTS = {row["id"].rpartition("/")[2]: row["text"] for row in ROWS}


def test_they_are_skipped_replaced_rebuilt_and_pruned(project):
    assert project.ingest(manifest=project.manifest(*ROWS)).documents.indexed == 3
    assert (project.served(), project.hits("heron")[0].paper_metadata.extra) == (TEXTS, {"team": "zoo"})
    manifest = project.manifest(ROWS[0], ROWS[1] | {"text": "Replaced."})
    counts = project.ingest(manifest=manifest, prune=True).documents
    assert (counts.unchanged, counts.indexed, counts.removed) == (1, 1, 1)
    manifest.unlink()
    assert docbeam.ingest(output=project.output, rebuild=True, settings={"chunk.size": 20}).promoted
    assert project.ingest(only="heron", force="embed").documents.indexed == 1
    assert project.served() == {"walrus": TEXTS["walrus"], "heron": "Replaced."}


def test_a_rewrite_sees_the_text_before_the_catalog_does(project, profile):
    project.ingest(manifest=project.manifest({"id": 1, "text": "Of 900101-1234567."}), profile=profile())
    assert (project.served(), files_holding(project.output, "1234567")) == ({"1": "Of [ID]."}, [])


def test_a_csv_with_long_empty_and_repeated_rows(project):
    lines = ["ID,Text,team", f'1,"{"Long, text. " * 12_000}",a', "2,,b", '3,"Two\nlines",c', "3,Other,d"]
    (project.folder / "rows.csv").write_text("\n".join(lines))
    for _ in range(2):
        report = project.ingest(manifest=project.folder / "rows.csv", settings={"chunk.size": 50_000})
        assert sorted(each.code for each in report.failures) == ["DUPLICATE_ID", "EMPTY_DOCUMENT"]
        assert (sorted(project.served()), project.served()["3"]) == (["1", "3"], "Two\nlines")


def test_beside_a_source_text_stays_metadata(project):
    project.write("a.txt", "The file's walrus.")
    project.ingest(manifest=project.manifest({"id": "a", "source": "docs/a.txt", "text": "A note"}))
    [hit] = project.hits("walrus")
    assert (hit.passage, hit.paper_metadata.extra) == ("The file's walrus.", {"text": "A note"})


def test_a_pcollection_is_a_source_and_can_be_pruned(project):
    def index(rows):
        with (
            docbeam.open_run(project.output, settings=project.settings, prune="zoo") as run,
            beam.Pipeline("FnApiRunner") as pipeline,
        ):
            refs = pipeline | beam.Create([0]) | beam.FlatMap(lambda _: rows) | stages.ReadRows(run, "zoo")
            _ = refs | stages.SkipUnchanged(run) | stages.IndexDocuments(run)
        return json.loads((project.output / "FINAL_REPORT.json").read_text())

    report = index([*ROWS, beam.Row(id=7, text="Dated.", day=datetime.date(2024, 3, 1)), {"text": "No id."}])
    assert (report["documents"]["indexed"], report["failures"][0]["code"]) == (4, "INVALID_MESSAGE")
    assert project.json("show", "7")["extra"] == {"day": "2024-03-01"}
    counts = index(ROWS)["documents"]
    assert (counts["unchanged"], counts["removed"], project.served()) == (3, 1, TEXTS)


@pytest.mark.parametrize("allowed", [False, True])
def test_a_message_may_carry_text_only_if_the_run_allows_it(project, allowed):
    settings = project.settings | {"cluster.text_in_messages": allowed}
    message = SimpleNamespace(data=json.dumps(ROWS[0]).encode(), attributes={})
    with docbeam.open_run(project.output, settings=settings) as run, beam.Pipeline("FnApiRunner") as pipeline:
        _ = pipeline | beam.Create([message]) | stages.ReadEvents(run) | stages.IndexDocuments(run)
    assert (list(project.served()), len(project.json("status")["failures"])) == (
        ["walrus"] * allowed,
        not allowed,
    )
