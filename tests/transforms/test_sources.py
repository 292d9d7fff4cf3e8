import os
import unicodedata
from collections import Counter

import pytest

from docbeam import UsageError
from docbeam.transforms.identity import document_id
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.manifest import read_manifest

NFD = unicodedata.normalize("NFD", "보고서 [최종].txt")


def names(*locations):
    sources = Listing().sources(locations)
    return sorted(
        ref.source.rpartition("/docs/")[2] for each in sources for ref in Listing().documents(each, Counter())
    )


def test_awkward_names_are_indexed_and_the_rest_is_counted(project):
    wanted = ["UPPER.TXT", "a b/[1] x.Md", NFD, "one/report.txt", "two/report.txt", "gz.txt.gz.txt"]
    for name in [*wanted, "~$lock.docx", ".hidden.txt", ".git/x.txt", "photo.png", "old.doc", "README"]:
        project.write(name, f"About {name}.")
    project.write(os.fsdecode("옛 이름.txt".encode("cp949")), "From an old archive.")
    (project.docs / "loop").symlink_to(project.docs)
    os.mkfifo(project.docs / "pipe.txt")
    report = project.ingest()
    assert (report.documents.indexed, report.failures) == (len(wanted) + 1, [])
    assert report.passed_over == {".doc": 1, ".png": 1, "hidden": 2, "other": 1}
    assert project.served()[NFD] == "About 보고서 [최종].txt."
    assert project.ingest().documents.unchanged == len(wanted) + 1


def test_an_output_folder_inside_the_source_is_not_listed(project):
    project.write("a.txt", "Text.")
    project.write("out/uploads/b.txt", "Already indexed under an id of its own.")
    project.output = project.docs / "out"
    assert (project.ingest().passed_over, list(project.served())) == ({}, ["a.txt"])


def test_an_id_is_readable_and_the_same_in_nfc_and_nfd():
    identity = document_id(f"/data/{NFD}", None)
    assert identity == document_id("/data/보고서 [최종].txt", None)
    assert identity.startswith("보고서-최종-")
    assert document_id("/data/a/x.pdf", "/data") == document_id("gs://bucket/all/a/x.pdf", "gs://bucket/all")


def test_globs_and_literal_brackets(project):
    for name in ["a.txt", "b.md", "[x].txt", "x.txt", "[old]/c.txt", "deep/er/d.txt"]:
        project.write(name, "Text.")
    assert names(project.docs / "[x].txt") == ["[x].txt"]
    assert names(project.docs / "[ab].*") == ["a.txt", "b.md"]
    assert names(project.docs / "[old]/*.txt") == ["[old]/c.txt"]
    assert names(project.docs / "**/[cd].txt") == ["[old]/c.txt", "deep/er/d.txt"]
    for wrong in (project.docs / "*.pdf", project.docs / "nowhere", "s3://bucket/a.pdf", ""):
        with pytest.raises(UsageError):
            names(wrong)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", '{"source": "a.txt", "id": "첫째", "team": "x"}\n\n"b.txt"'),
        (
            "m.jsonl",
            '\ufeff{"uri": "a.txt", "id": "첫째", "metadata": {"team": "x"}}\r\n{"path": "./b.txt"}\r\n',
        ),
        ("m.csv", "source,id,team\na.txt,첫째,x\nb.txt,,\n"),
        ("M.CSV", '\ufeffMy export;;\r\n\r\nID;team; Source \r\n"첫째";x; a.txt\r\n;;\r\n;;b.txt\r\n'),
        ("m.tsv", "source\tid\tteam\na.txt\t첫째\tx\nb.txt"),
    ],
)
def test_manifests_as_people_save_them(project, name, content):
    first, second = read_manifest(str(project.write(name, content)), None)
    assert (first.document_id, first.source, first.extra) == ("첫째", f"{project.docs}/a.txt", {"team": "x"})
    assert (second.document_id, second.extra) == (document_id(f"{project.docs}/b.txt", None), {})


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("m.jsonl", '"a.txt"\n{broken', "Line 2 .* JSON object"),
        ("m.jsonl", '{"id": "a"}', "Line 1 .* `source`"),
        ("m.jsonl", '{"source": "a.txt", "id": "%s"}' % ("x" * 300), "Line 1 .* 200 bytes"),
        ("m.jsonl", '[\n{"source": "a.txt"}\n]', "Line 1 .* JSON array"),
        ("m.csv", "file,id\na.txt,1", "header with a `source` column"),
        ("m.csv", "source\na,b.txt", "Line 2 .* more cells"),
        ("m.csv", "source\n한글.txt".encode("cp949"), "not UTF-8"),
        ("m.csv", "source\na.txt".encode("utf-16-le"), "not UTF-8"),
        ("m.csv", "source,team,team\na.txt,x,y", "Line 1 .* named team"),
        ("m.txt", "source,team\na.txt,x", "must end in .csv"),
        ("m.jsonl", '{"source": "a.txt", "year": NaN}', "no NaN"),
    ],
)
def test_a_bad_manifest_names_its_line(project, name, content, said):
    with pytest.raises(UsageError, match=said):
        list(read_manifest(str(project.write(name, content)), None))


def test_a_header_may_space_its_names(project):
    [row] = read_manifest(str(project.write("m.csv", "Document ID,Text\n7,No toner.")), None)
    assert (row.document_id, row.text) == ("7", "No toner.")


@pytest.mark.parametrize(("saved", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_path_is_found_as_another_system_saved_it(project, saved, typed):
    file = project.write(unicodedata.normalize(saved, "자료/보고서.txt"), "Found.")
    path = unicodedata.normalize(typed, "자료/보고서.txt")
    for line in (path, path.replace("/", "\\")):
        [ref] = read_manifest(str(project.write("m.csv", f"source\n{line}")), None)
        assert ref.source == str(file)
    assert project.ingest(project.docs / path).documents.indexed == 1
    assert project.json("show", project.docs / path)["source"] == str(file)


def test_a_manifest_gives_ids_types_and_metadata(project):
    project.write("blob", "# Typed by the manifest")
    project.write("a.txt", "Plain.")
    manifest = project.write(
        "m.jsonl",
        '{"source": "blob", "id": "../../up", "content_type": "text/markdown", "team": "a\\u0000b"}\n'
        '{"source": "a.txt", "content_type": "application/pdf"}\n{"source": "missing.pdf"}',
    )
    report = project.ingest(manifest=manifest)
    assert [failure.code for failure in report.failures] == ["UNSUPPORTED_FORMAT", "SOURCE_MISSING"]
    shown = project.json("show", "../../up")
    assert (shown["extra"], shown["chunks"][0]["section_title"]) == ({"team": "ab"}, "Typed by the manifest")
    assert sorted(path.name for path in project.folder.iterdir()) == ["docs", "out"]
    assert not (project.output / "up").exists()
