"""The command contract, end to end."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.project import Project, prose

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """On the real default model."""
    project = Project(tmp_path_factory.mktemp("samples"), None)
    project.settings = {}
    project.ingested = project.cli("ingest", SAMPLES, "--runner", "DirectRunner", "--workers", "2")
    return project


def test_ingest_shows_progress_a_summary_and_no_noise(samples):
    done = samples.ingested
    assert (done.returncode, done.stdout.split(";")[0]) == (0, "6 indexed, 0 unchanged, 0 removed, 0 failed")
    assert "6/6" in done.stderr
    assert all(line.startswith(("Indexing", "Preparing")) for line in done.stderr.splitlines() if line)


@pytest.mark.parametrize(
    ("query", "name", "page"),
    [
        ("how often should I check the air in my tyres", "bicycle-tyres.pdf", 2),
        ("measuring the coasting distance from a chalk line", "bicycle-tyres.pdf", 1),
        ("대출 연장", "도서관-이용-안내.txt", None),
        ("가스밸브는 언제 잠그나요", "공유-주방-규칙.docx", None),
        ("전동 드릴 보증금", "공구-대여소-운영-계획.hwpx", None),
    ],
)
def test_search_finds_the_right_page(samples, query, name, page):
    hit = samples.json("search", query)["hits"][0]
    assert (hit["source"], hit["page_no"]) == (str(SAMPLES / name), page)


def test_the_output_folder_and_the_report(samples):
    identity = samples.id_of("bicycle-tyres.pdf")
    for stage in ("canonical/documents", "chunks/documents", "metadata/documents", "documents"):
        assert list((samples.output / stage / identity).glob("g1-t*"))
    report, config = (
        json.loads((samples.output / name).read_text()) for name in ("FINAL_REPORT.json", "run_config.json")
    )
    assert (
        report["chunks"]
        == samples.json("status")["chunks"]
        == pq.read_table(samples.output / "chunks").num_rows
    )
    assert report["stage_seconds"]["embed"] > 0
    assert (config["index"]["alias"], config["index"]["name"]) == ("docbeam-current", report["index"])
    assert config["scope"]["sources"][0]["location"] == str(SAMPLES)


def test_parse_show_and_export_agree(samples):
    parsed = samples.json("parse", SAMPLES / "bicycle-tyres.pdf")
    assert [segment["page_no"] for segment in parsed["segments"]] == [1, 2]
    assert parsed["chunks"][0]["text"].startswith("Abstract\n\nWe let a town bicycle")
    for chunk in parsed["chunks"]:
        assert parsed["text"][chunk["start"] : chunk["end"]] == chunk["text"]
        assert chunk["sha256"] == hashlib.sha256(chunk["text"].encode()).hexdigest()
    assert samples.json("show", SAMPLES / "bicycle-tyres.pdf")["chunks"] == parsed["chunks"]
    for _ in range(2):
        samples.json("export", "--to", "exported")
    rows = [
        row
        for row in pq.read_table(samples.folder / "exported/chunks").to_pylist()
        if row["source"] == parsed["source"]
    ]
    assert [{key: row[key] for key in parsed["chunks"][0]} for row in rows] == parsed["chunks"]
    assert {len(row["embedding"]) for row in rows} == {384}
    assert samples.cli("export", "--to", samples.output).returncode == 2


def test_bad_documents_get_their_codes_and_cost_nothing_else(project):
    pdf = (SAMPLES / "bicycle-tyres.pdf").read_bytes()
    expected = {
        "cut.pdf": (pdf[: len(pdf) // 2], "PARSE_FAILED"),
        "empty.txt": (b"", "EMPTY_DOCUMENT"),
        "page.docx": (b"<!DOCTYPE html><html></html>", "UNSUPPORTED_FORMAT"),
        "old.txt": ("비밀 문서".encode("cp949"), "TEXT_DECODE_FAILED"),
    }
    for name, (content, _) in expected.items():
        project.write(name, content)
    project.write("good.txt", prose(0))
    codes = {name: code for name, (_, code) in expected.items()}
    done = project.cli("ingest", "docs", "--json")
    failures = json.loads(done.stdout)["failures"]
    assert (done.returncode, {Path(each["source"]).name: each["code"] for each in failures}) == (3, codes)
    assert not any(str(project.folder) in each["message"] for each in failures)
    assert list(project.served()) == ["good.txt"]
    parsed = project.cli("parse", "docs", "--json")
    lines = [json.loads(line) for line in parsed.stdout.splitlines()]
    assert (
        parsed.returncode,
        {Path(x["source"]).name: x["error"]["code"] for x in lines if "error" in x},
    ) == (3, codes)


def test_two_files_of_one_name_get_a_paper_folder_each(project):
    for name in ("a/report.md", "b/report.txt", "other.txt"):
        project.write(name, f"About {name}.")
    assert project.cli("parse", "docs", "--to", "papers").returncode == 0
    written = sorted(path.read_text().strip() for path in project.folder.glob("papers/*/*.md"))
    assert written == ["About a/report.md.", "About b/report.txt.", "About other.txt."]
    assert (project.folder / "papers/other/other.html").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["ingest"], 2, "Name what to ingest"),
        (["ingest", "nowhere"], 2, "no file or folder"),
        (["ingest", "docs", "--prun"], 2, "unrecognized arguments: --prun"),
        (["ingest", "docs", "--set", "chunk.sise=5"], 2, "Did you mean chunk.size?"),
        (["ingest", "docs", "--set", "chunk.size=big"], 2, "chunk.size is wrong"),
        (["ingest", "docs", "--set", "dsn=postgresql://u:hunter2@h/d"], 2, "only from the environment"),
        (["ingest", "docs", "--profile", "missing.toml"], 2, "cannot be read"),
        (["ingest", "docs", "--runner", "Roadrunner"], 2, "no runner"),
        (["status"], 1, "There is no index"),
    ],
)
def test_wrong_usage_says_what_to_mend_and_writes_nothing(project, arguments, status, said):
    done = project.cli(*arguments)
    assert (done.returncode, done.stdout, said in done.stderr) == (status, "", True), done.stderr
    assert "hunter2" not in done.stderr and not project.output.exists()


def test_a_profile_replaces_its_own_tables_and_set_wins(project):
    def chunk_settings(**options):
        project.ingest(**options)
        return json.loads((project.output / "run_config.json").read_text())["settings"]["chunk"]

    profile = project.folder / "profile.toml"
    profile.write_bytes('\ufeff[chunk]\r\nstrategy = "fixed"\r\nsize = 300\r\n'.encode())
    assert chunk_settings(profile=profile, settings={"chunk.overlap": "7"}) == {
        "strategy": "fixed",
        "size": 300,
        "overlap": 7,
    }
    profile.write_text("[jobs]\nattempts = 2")
    assert chunk_settings(profile=profile)["size"] == 300
    profile.write_text("[chunk]\nsize = 400")
    assert chunk_settings(profile=profile) == {"strategy": "section", "size": 400, "overlap": 100}


@pytest.mark.parametrize("arguments", [["ingest", "--help"], ["parse", SAMPLES / "bicycle-tyres.pdf"]])
def test_help_and_parse_import_neither_beam_nor_the_model_runtime(project, arguments):
    done = project.cli(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert (done.returncode, "docbeam.pipeline.cli" in done.stderr) == (0, True)
    assert "apache_beam" not in done.stderr and "onnxruntime" not in done.stderr


def test_a_users_own_modules_and_an_ascii_locale_do_no_harm(project):
    for name in ("pipeline.py", "schemas.py", "transforms.py"):
        (project.folder / name).write_text("raise SystemExit('shadowed')")
    project.write("한글.md", "# 제목")
    done = project.cli("parse", "docs", PYTHONPATH=".", LC_ALL="C", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stdout) == (0, "# 제목\n")


def test_many_failures_are_summed_up_by_code(project):
    for number in range(23):
        project.write(f"{number:02}.txt", b"\xff" if number == 22 else b"")
    assert "  and 13 more: 12 EMPTY_DOCUMENT, 1 TEXT_DECODE_FAILED\n" in project.cli("ingest", "docs").stdout
    assert project.cli("ingest", "docs").stdout.splitlines()[1:-1] == [
        "  23 failed before too, and `docbeam status` lists them: 22 EMPTY_DOCUMENT, 1 TEXT_DECODE_FAILED"
    ]
    assert (
        project.cli("ingest", "docs", "--dry-run").stdout == "Plan: 23 known to fail. Nothing was written.\n"
    )
    status = project.cli("status").stdout
    assert "ingest --retry-failed --code TEXT_DECODE_FAILED --set parse.encoding=cp949" in status


def test_version(project):
    assert project.cli("--version").stdout == f"docbeam {version('docbeam')}\n"
