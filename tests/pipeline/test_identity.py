"""One document for each file, however its path is spelled, and whatever bytes its name has."""

import os
import unicodedata

import pytest

from tests.project import Project


def test_links_and_spellings_give_one_document_that_stays_fresh(project):
    project.write("sub/a.txt", "Old.")
    (project.docs / "current").symlink_to("sub")
    (project.docs / "alias.txt").symlink_to("sub/a.txt")
    (project.folder / "link").symlink_to(project.docs)
    project.ingest()
    [identity] = project.stored()
    assert project.json("show", identity)["source"] == str(project.docs / "sub/a.txt")
    for number, spelling in enumerate(
        [project.folder / "link", f"/{project.docs}", project.docs / "current"]
    ):
        project.write("sub/a.txt", f"Edit {number}.")
        project.ingest(spelling, prune=True)
        assert (list(project.stored()), project.served()) == ([identity], {"a.txt": f"Edit {number}."})
    project.write("b.txt", "Stays.")
    (project.docs / "alias.txt").unlink()
    (project.docs / "sub/a.txt").unlink()
    assert project.ingest(project.folder / "link", prune=True).documents.removed == 1


def test_of_two_stored_copies_prune_keeps_the_older(project):
    project.write("z/a.txt", "Text.")
    project.ingest()
    older = list(project.stored())
    project.write("b/a.txt", "Text.")
    project.ingest()
    (project.docs / "b/a.txt").unlink()
    (project.docs / "b").rmdir()
    (project.docs / "b").symlink_to("z")
    assert project.ingest().documents.gone == 1
    project.ingest(prune=True)
    assert list(project.stored()) == older


def test_a_manifest_may_give_a_file_two_ids(project):
    project.write("a.txt", "Text.")
    project.ingest(manifest=project.manifest(*({"source": "docs/a.txt", "id": name} for name in "xy")))
    project.ingest(prune=True)
    assert sorted(project.stored()) == ["x", "y"]


def test_a_link_that_is_pointed_elsewhere_keeps_its_documents(project):
    for version in ("v1", "v2"):
        project.write(f"{version}/a.txt", f"Of {version}.")
        (project.folder / "live").unlink(missing_ok=True)
        (project.folder / "live").symlink_to(project.docs / version)
        project.ingest(project.folder / "live")
        assert (len(project.stored()), project.served()) == (1, {"a.txt": f"Of {version}."})


def test_an_output_that_a_link_leads_to_is_not_listed(project):
    project.write("a.txt", "Text.")
    (project.output / "uploads/0").mkdir(parents=True)
    (project.output / "uploads/0/up.txt").write_text("An upload.")
    (project.docs / "results").symlink_to(project.output)
    project.ingest()
    assert list(project.served()) == ["a.txt"]


@pytest.mark.parametrize("folder", ["docs", os.fsdecode("자료".encode("cp949"))], ids=["utf8", "cp949"])
def test_a_name_that_is_not_utf8_is_pruned(project, folder):
    project.docs = project.folder / folder
    project.write("stays.txt", "Stays.")
    path = project.write(os.fsdecode("옛 이름.txt".encode("cp949")), "From an old archive.")
    assert project.ingest().documents.indexed == 2
    path.unlink()
    assert project.ingest(prune=True).documents.removed == 1


@pytest.mark.parametrize("first", ["NFC", "NFD", "both"])
def test_names_that_differ_only_in_composition_are_two_documents(tmp_path, tiny_model, first):
    project = Project(tmp_path, tiny_model)
    names = {form: unicodedata.normalize(form, "보고서.txt") for form in ("NFC", "NFD")}
    for forms in ([first] if first in names else names, names):
        before = set(project.stored()) if project.output.exists() else set()
        for form in forms:
            project.write(names[form], f"In {form}.")
        assert project.ingest(prune=True).exit_status == 0
        assert before <= set(project.stored())
    assert project.served() == {names[form]: f"In {form}." for form in names}
    assert project.ingest(prune=True).documents.unchanged == 2
