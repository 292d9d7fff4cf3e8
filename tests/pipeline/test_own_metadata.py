"""The user's own metadata: only a manifest row changes it, and the change holds at once, everywhere."""

import json
from types import SimpleNamespace

import apache_beam as beam
import pytest

import docbeam
from docbeam.transforms import stages
from tests.retrieval.served import serving

HR, ALL = {"groups": ["hr"]}, {"groups": ["all"]}


def extras(project):
    return [hit.paper_metadata.extra for hit in project.hits("salary walrus")]


def row(project, **more):
    return project.manifest({"source": "docs/pay.txt", **more})


@pytest.fixture
def project(project):
    project.write("pay.txt", "The salary of a walrus.")
    return project


@pytest.mark.parametrize("given_id", [{}, {"id": "pay"}])
def test_a_listing_leaves_it_and_a_row_clears_it(project, given_id):
    project.ingest(manifest=row(project, **HR, **given_id))
    project.ingest()
    assert extras(project) == [HR]
    project.write("pay.txt", "The new salary of a walrus.")
    project.ingest()
    project.ingest(rebuild=True)
    assert (extras(project), len(project.stored())) == ([HR], 1)
    project.ingest(manifest=row(project, **given_id))
    assert extras(project) == [{}]


def test_an_upload_leaves_it_unless_the_document_was_removed(project):
    project.ingest(manifest=row(project, id="pay", **HR))
    with serving(project) as client:
        assert client.upload("pay.txt", "A later salary for the walrus.", id="pay")["state"] == "done"
        assert extras(project) == [HR]
        client.delete("/documents/pay")
        client.upload("other.txt", "Another walrus, another salary.", id="pay")
        assert extras(project) == [{}]


def test_a_bucket_notification_leaves_it(project, gcs):
    project.ingest(manifest=project.manifest({"source": gcs.write("pay.txt", "A walrus salary."), **HR}))
    gcs.write("pay.txt", "A higher walrus salary.")
    event = SimpleNamespace(data=b"", attributes={"bucketId": gcs.name, "objectId": "pay.txt"})
    with docbeam.open_run(project.output) as run, beam.Pipeline("FnApiRunner") as pipeline:
        _ = pipeline | beam.Create([event]) | stages.ReadEvents(run) | stages.IndexDocuments(run)
    assert (project.served(), extras(project)) == ({"pay.txt": "A higher walrus salary."}, [HR])


def test_a_change_applies_to_the_served_version_while_the_file_is_damaged(project):
    project.ingest(manifest=row(project, **ALL))
    project.write("pay.txt", b"\xff")
    assert project.ingest(manifest=row(project, **HR)).documents.failed == 1
    assert extras(project) == [HR]
    [artifact] = project.output.glob("metadata/documents/*/*")
    assert json.loads(artifact.read_text())["extra"] == HR


def test_a_change_parses_and_embeds_nothing_and_outlives_a_rollback(project):
    project.ingest(manifest=row(project, **ALL))
    project.ingest(manifest=row(project, **ALL), rebuild=True)
    plan = project.cli("ingest", "--manifest", row(project, **HR), "--dry-run").stdout
    assert (plan.split()[0], extras(project)) == ("metadata", [ALL])
    report = project.ingest(manifest=row(project, **HR))
    assert (report.documents.metadata_changed, report.segments, report.stage_seconds["parse"]) == (1, 0, 0)
    project.json("index", "rollback")
    project.ingest(only=project.id_of("pay.txt"), force="parse")
    assert extras(project) == [HR]


def test_a_row_that_loses_its_id_to_another_changes_nothing(project):
    project.write("public.txt", "Opening hours.")
    rows = [{"source": "docs/pay.txt", "id": "x", **HR}, {"source": "docs/public.txt", "id": "x", **ALL}]
    report = project.ingest(manifest=project.manifest(*rows))
    assert ([each.code for each in report.failures], extras(project)) == (["DUPLICATE_ID"], [HR])
