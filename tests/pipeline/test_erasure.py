"""`remove`, then `index clean --keep 0`, leaves nothing of a document in the output."""

import subprocess

import pytest

import docbeam
from docbeam.backends.catalog import runs
from docbeam.pipeline.generations import cleanup
from tests.project import files_holding, prose
from tests.retrieval.served import serving

TRACES = ("quokkasecret", "dossier", "grouphush")  # its text, its name and its metadata


@pytest.mark.parametrize("stores", ["local", "qdrant"])
def test_no_file_holds_its_text_name_metadata_or_vectors(project, other_model, stores):
    project.settings["stores"] = stores
    project.write(
        "dossier.md", f"# quokkasecret\n\n{prose(1)}\n\n| a | b |\n|---|---|\n| quokkasecret | 2 |\n"
    )
    project.write("dossier-broken.txt", b"\xff")
    project.write("stays.txt", f"{prose(2)} The walrus stays.")
    manifest = project.manifest({"source": "docs/dossier.md", "groups": ["grouphush"]})
    project.ingest(project.docs, manifest=manifest)
    project.ingest(project.docs / "dossier.md", project.docs, rebuild=True)
    vectors = [vector for _, vector in project.stored()[project.id_of("dossier.md")]]
    # A rebuild that cannot be promoted leaves a generation that is still building.
    project.write("stays.txt", b"\xff")
    assert not project.ingest(rebuild=True, settings={"embed.model": str(other_model)}).promoted

    with serving(project) as client:
        assert client.upload("dossier-up.txt", "Uploaded quokkasecret.", id="dossier-up")["state"] == "done"
        assert client.hits("quokkasecret")
        docbeam.remove(
            *(str(project.docs / name) for name in ("dossier.md", "dossier-broken.txt")),
            output=project.output,
        )
        client.delete("/documents/dossier-up")
        with project.open() as workspace:
            cleanup.clean(workspace, keep=0)
        # From another process, as closing a file here would drop the server's locks on it.
        assert (
            subprocess.run(["grep", "-rlE", "|".join(TRACES), project.output], capture_output=True).stdout
            == b""
        )
        assert "walrus" in client.hits("walrus")[0]["section_content"]
    assert files_holding(project.output, *TRACES, *vectors) == []
    project.json("index", "promote", "--force")
    assert list(project.served()) == ["stays.txt"]


def test_a_generation_that_is_kept_does_not_bring_it_back(project):
    path = project.write("a.txt", "Gone.")
    project.write("b.txt", "Stays.")
    project.ingest()
    project.ingest(rebuild=True)
    docbeam.remove(str(path), output=project.output)
    assert project.json("index", "clean")["erased"] == 1
    project.json("index", "rollback")
    assert list(project.served()) == ["b.txt"]
    assert (project.ingest().documents.indexed, len(project.hits("gone")) > 0) == (1, True)


def test_servers_hold_no_row_of_it(project, postgres, opensearch):
    project.settings |= {"catalog": "postgresql", "stores": "pgvector,opensearch"}
    project.write("dossier.txt", "The quokkasecret.")
    project.write("stays.txt", prose(2))
    project.ingest(
        project.docs, manifest=project.manifest({"source": "docs/dossier.txt", "groups": "grouphush"})
    )
    docbeam.remove(project.id_of("dossier.txt"), output=project.output)
    project.json("index", "clean", "--keep=0")
    tables = postgres.execute("SELECT format('%I.%I', schemaname, relname) FROM pg_stat_user_tables")
    rows = repr([postgres.execute(f"SELECT * FROM {table}") for (table,) in tables])
    assert [trace for trace in TRACES if trace in rows] == []
    assert files_holding(opensearch.folder / "data", "quokkasecret", "dossier") == []


def test_an_ingest_cannot_start_while_it_cleans(project, monkeypatch):
    project.write("a.txt", "Text.")
    project.ingest()
    project.write("b.txt", "More.")
    real, refusals = cleanup._drop_unused_artifacts, []

    def with_an_ingest_meanwhile(workspace):
        with pytest.raises(docbeam.DocbeamError, match="index clean") as refusal:
            project.ingest(settings={"jobs.outage_seconds": 0})
        refusals.append(refusal)
        return real(workspace)

    monkeypatch.setattr(cleanup, "_drop_unused_artifacts", with_an_ingest_meanwhile)
    with project.open() as workspace:
        cleanup.clean(workspace)
        assert refusals and not any(run.is_live for run in runs.recent(workspace.catalog))
