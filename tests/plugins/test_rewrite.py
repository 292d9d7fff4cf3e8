"""Masking with a rewrite: nothing that it has not seen is stored, sent, or brought back."""

import re

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docbeam
from docbeam.schemas.settings import ChunkSettings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.parse.rewrite import rewrite_document
from tests.parse.docx_builder import parse_bytes
from tests.parse.pdf_builder import Pdf
from tests.plugins.conftest import MASKS
from tests.project import files_holding
from tests.retrieval.served import refusal, serving

NUMBER = "900101-1234567"
NOTE = (
    f"---\ntitle: On {NUMBER}\nkeywords: [{NUMBER}]\n---\n\n## Of {NUMBER}\n\n| who |\n|---|\n| {NUMBER} |\n"
)


def write_documents(project):
    project.write("note.md", NOTE)
    word = docx.Document()
    word.core_properties.title = f"File {NUMBER}"
    word.add_heading(f"Person {NUMBER}", 1)
    word.add_paragraph(f"Table 1: All of {NUMBER}", style="Caption")
    word.add_table(2, 2).cell(1, 1).text = NUMBER
    word.add_paragraph(f"The walrus has {NUMBER}.")
    word.save(project.docs / "form.docx")
    pdf = Pdf(project.docs / "page.pdf")
    pdf.paragraph(100, f"The heron is registered as {NUMBER} in the town's book. " * 3)
    pdf.image(150, 250, 300, 140)
    pdf.text(150, 410, f"Figure 1: The card of {NUMBER}.")
    pdf.save()


def test_no_file_and_no_service_gets_the_text(remote, models, profile):
    write_documents(remote)
    report = remote.ingest(profile=profile())
    assert (report.documents.indexed, report.warnings) == (3, [])
    assert files_holding(remote.output, "1234567") == [] and "1234567" not in repr(models.calls)
    assert {path.rpartition(".")[2] for path in files_holding(remote.output, "[ID]")} >= {
        "csv",
        "json",
        "parquet",
    }
    assert all("[ID]" in text for text in remote.served().values())
    parsed = remote.cli("parse", "docs", "--profile", profile(), "--json").stdout
    assert "[ID]" in parsed and "1234567" not in parsed


@given(
    st.lists(
        st.sampled_from(["# a 1", "## 1", "b 11 b", "1", "| a | 1 |\n|---|---|\n| 1 | b |", "- 1 c"]),
        min_size=1,
    ),
    st.sampled_from(["", "x", "long\n\nmark"]),
)
def test_offsets_hold_whatever_the_lengths(tmp_path_factory, blocks, mark):
    document = parse_bytes(tmp_path_factory.getbasetemp(), "\n\n".join(["Start", *blocks]), "a.md")
    rewritten = rewrite_document(document, lambda text: text.replace("1", mark), None)
    assert rewritten.text == document.text.replace("1", mark)
    for each in (*rewritten.segments, *chunk_document(rewritten, ChunkSettings(size=20))):
        assert rewritten.text[each.start : each.end] == each.text


def test_a_change_to_its_source_or_to_a_module_that_it_imports_redoes_documents(project, profile):
    project.write("a.txt", "A secret walrus.")
    source = "from words import MARK\ndef mask(text):\n    return text.replace('secret', MARK)"
    for mark, indexed in (("one", 1), ("one", 0), ("two", 1)):
        (project.folder / "words.py").write_text(f"MARK = {mark!r}")
        assert project.ingest(profile=profile(source=source)).documents.indexed == indexed
        assert project.served() == {"a.txt": f"A {mark} walrus."}


def test_a_function_from_python_is_fingerprinted_by_its_code_and_values(project):
    def masker(pattern):
        compiled = re.compile(pattern)
        return lambda text: compiled.sub("#", text)

    project.write("a.txt", "Call 123 now.")
    for pattern, indexed, text in (
        (r"\d", 1, "Call ### now."),
        (r"\d", 0, "Call ### now."),
        (r"\d+", 1, "Call # now."),
    ):
        assert project.ingest(settings={"plugins.rewrite": masker(pattern)}).documents.indexed == indexed
        assert project.served() == {"a.txt": text}


def test_a_run_without_it_is_refused_and_its_code_is_never_imported(project, profile):
    project.write("a.txt", f"The walrus {NUMBER}.")
    project.ingest(profile=profile())
    project.ingest(profile=profile(), rebuild=True)
    (project.folder / "mine.py").write_text("open('imported', 'w')")
    for command in (["ingest", "docs"], ["ingest", "--rebuild"], ["index", "rollback"]):
        done = project.cli(*command)
        assert (done.returncode, "plugins.rewrite=mine:mask" in done.stderr) == (2, True), done.stderr
    with serving(project) as client:
        assert refusal(client.send_file("b.txt", NUMBER))[0] == 400 and client.hits("walrus")
    assert project.cli("search", "walrus").returncode == 0
    assert not (project.folder / "imported").exists() and files_holding(project.output, NUMBER) == []
    assert project.cli("ingest", "docs", "--set", "plugins.rewrite=").returncode == 0
    assert (project.ingest().documents.unchanged, project.served()) == (1, {"a.txt": f"The walrus {NUMBER}."})


def test_old_text_is_reported_and_neither_a_catch_up_nor_a_rollback_brings_it_back(project, profile):
    write_documents(project)
    project.ingest()
    project.ingest(rebuild=True)
    (project.docs / "page.pdf").unlink()
    project.write("note.md", b"\xff")
    report = project.ingest(profile=profile())
    warned = sorted(
        each.source.rpartition("/")[2] for each in report.warnings if each.code == "NOT_REWRITTEN"
    )
    assert warned == ["note.md", "page.pdf"]
    assert project.json("status")["documents"]["not_rewritten"] == 2

    project.json("index", "rollback", "--profile", profile())
    assert len(project.served()) == 3 and NUMBER not in repr(project.served())
    assert project.cli("ingest", "docs").returncode == 2
    assert project.ingest(profile=profile(), rebuild=True).promoted
    project.json("index", "clean", "--keep=0")
    assert files_holding(project.output, "1234567") == []
    assert len(list(project.output.glob("canonical/documents/page-*/assets-*/images/*/*.png"))) == 1


def test_a_run_that_began_before_the_rewrite_commits_nothing_after_it(project, profile):
    from tests.steps import prepare, start_worker

    project.ingest()
    with project.open() as workspace:
        worker = start_worker(workspace)
        unmasked = prepare(worker, project.write("late/a.txt", NUMBER))
        project.ingest(project.write("b.txt", "Other."), profile=profile())
        with pytest.raises(docbeam.DocbeamError, match="plug-in"):
            worker.committer.commit([unmasked])
    assert list(project.served()) == ["b.txt"]


def test_an_exception_fails_its_one_document_and_is_logged(project, profile):
    project.write("a.txt", "Fine.")
    project.write("b.txt", "Poison.")
    source = MASKS + "\n    def picky(text):\n        return text if 'Fine' in text else {}[text]\n"
    done = project.cli("ingest", "docs", "--profile", profile('rewrite = "mine:picky"', source))
    assert (done.returncode, list(project.served())) == (3, ["a.txt"])
    assert "PLUGIN_FAILED" in done.stdout and "mine:picky" in done.stdout
    assert "in picky" in done.stderr and files_holding(project.output, "Poison") == []


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('rewrite = "mine"', "module:function"),
        ('rewrite = "absent:mask"', "absent was not found"),
        ('rewrite = "mine:absent"', "cannot be loaded"),
        ('rewriter = "mine:mask"', "no setting plugins.rewriter"),
        ('steps = {own = "1"}', "open_run"),
    ],
)
def test_a_wrong_name_is_refused_before_anything_is_written(project, profile, lines, said):
    with pytest.raises(docbeam.UsageError, match=said):
        project.ingest(profile=profile(lines))
    assert not project.output.exists()
