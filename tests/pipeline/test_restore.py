"""An output that is restored from a backup, moved, or made read-only."""

import os
import shutil
import subprocess

import pytest

import docbeam
from tests.retrieval.served import serving

WORDS = ["walrus", "heron", "stoat", "quokka", "narwhal", "ibex", "tapir", "okapi", "gecko", "lemur"]


def add(project, words):
    for word in words:
        project.write(f"{word}.txt", f"All about the {word}.")
    return project.ingest()


def go_back_in_time(project, put_back, meanwhile=lambda: None):
    """Each copy is made by another process, as closing a file here would drop this one's locks on it."""
    catalog, backup = project.output / "orchestration.sqlite3", project.folder / "backup"
    add(project, WORDS[:3])
    subprocess.run(["cp", catalog, backup], check=True)
    add(project, WORDS[3:6])
    meanwhile()
    subprocess.run([put_back, backup, catalog], check=True)


@pytest.mark.parametrize("put_back", ["cp", "mv"])
def test_the_embedded_index_and_a_running_server_follow_a_restored_catalog(project, put_back):
    project.ingest()
    with serving(project, {"serve.poll_seconds": 600}) as client:
        go_back_in_time(project, put_back, lambda: client.hits("ibex"))
        assert add(project, WORDS[6:]).documents.indexed == 7
        for word in WORDS:
            assert project.hits(word)[0].passage == f"All about the {word}."
            assert client.hits(word)[0]["source"] == f"{word}.txt"


@pytest.mark.parametrize("store", ["pgvector", "opensearch", "qdrant"])
def test_a_server_store_that_is_ahead_stops_the_run_and_a_rebuild_refills_it(project, store, request):
    if store != "qdrant":
        request.getfixturevalue("postgres" if store == "pgvector" else store)
    project.settings["stores"] = store
    go_back_in_time(project, "cp")
    with pytest.raises(docbeam.DocbeamError, match=r"backup.*--rebuild"):
        add(project, WORDS[6:])
    with project.open() as workspace:
        assert workspace.index(workspace.serving(), store).count(workspace.serving()) == 6
    assert project.ingest(rebuild=True).promoted
    assert [project.hits(word)[0].passage for word in WORDS] == [f"All about the {word}." for word in WORDS]


def test_an_upload_moves_with_its_output(project):
    with serving(project) as client:
        client.upload("note.txt", "An uploaded walrus.", id="note")
    project.output = project.output.rename(project.folder / "moved")
    report = project.ingest(only="note", force="parse")
    assert (report.failures, report.documents.indexed) == ([], 1)
    docbeam.remove("note", output=project.output)
    assert list(project.output.glob("uploads/*/*")) == []


@pytest.mark.parametrize("index_is_there", [True, False])
def test_a_read_only_output_can_be_searched(project, index_is_there):
    add(project, WORDS[:2])
    if not index_is_there:
        shutil.rmtree(project.output / "index")
    subprocess.run(["chmod", "-R", "a-w", project.output], check=True)
    # Root ignores permissions until it gives that right up.
    obeying = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    try:
        found, refused = (
            subprocess.run([*obeying, *project.command(*arguments)], capture_output=True, text=True)
            for arguments in (["search", "heron"], ["ingest", project.docs])
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.output], check=True)
    assert (found.returncode, "All about the heron." in found.stdout) == (0, True), found.stderr
    assert (refused.returncode, "writable" in refused.stderr) == (1, True), refused.stderr
