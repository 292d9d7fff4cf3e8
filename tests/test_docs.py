"""The docs' examples run, and what the docs name exists."""

import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from docbeam.backends.profile import Choices, flatten
from docbeam.pipeline.cli import every_command
from docbeam.pipeline.cli.common import choices
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.settings import Settings
from tests.project import wait_for
from tests.retrieval.served import serving

HOME = Path(__file__).parents[1]
PAGES = [HOME / "README.md", *sorted((HOME / "docs").glob("*.md"))]
# A server, a cluster, a key or a labelled set; or they never end. Other tests cover each with what it needs.
NEEDS_MORE = re.compile(r"^(serve|eval) |--runner|--store|--watch|embed\.url|text-embedding")


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run(command, folder):
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readmes_commands_run(tmp_path):
    shutil.copytree(HOME / "samples", tmp_path / "samples")
    lines = [
        line
        for block in examples(PAGES[0], "sh")
        for line in block.splitlines()
        if line.startswith("docbeam ")
    ]
    printed = [run(["-m", *shlex.split(line, comments=True)], tmp_path) for line in lines]
    assert len(printed) >= 4 and all(printed)


def write_plugin_example(folder):
    page = HOME / "docs/plugins.md"
    (folder / "mine.py").write_text(examples(page, "python")[0])
    (folder / "plugins.toml").write_text(examples(page, "toml")[0])


def test_the_plugin_examples_run(project):
    write_plugin_example(project.folder)
    project.write("a.log", "login by 900101-1234567")
    project.ingest(profile=project.folder / "plugins.toml")
    assert project.served() == {"a.log": "# Server log\n\n- login by [resident number]"}

    with closing(sqlite3.connect(project.folder / "helpdesk.db")) as database:
        database.executescript("CREATE TABLE tickets AS SELECT 7 AS id, 'No toner.' AS body, 'it' AS team")
    project.output = project.folder / "tickets-out"
    project.ingest(manifest=project.manifest())  # so that the index has the tests' small model
    run(["-c", examples(HOME / "docs/plugins.md", "python")[1]], project.folder)
    assert (project.served(), project.json("show", "7")["extra"]) == ({"7": "No toner."}, {"team": "it"})


def commands(page):
    """Each `docbeam` command of a page, without the marks for what is optional or left out."""
    text = "".join(examples(page, "sh")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\w+=\S+ )?docbeam (.*)", text, re.MULTILINE)
    return [shlex.split(re.sub(r"[][]| \.\.\.$", "", line), comments=True) for line in lines]


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if commands(page)], ids=lambda page: page.name)
def test_the_manuals_commands_run_or_at_least_are_understood(page, project, other_model, monkeypatch):
    monkeypatch.chdir(project.folder)
    for name in ("papers", "scans"):
        shutil.copytree(HOME / "samples", project.folder / name)
    shutil.copy(HOME / "samples/bicycle-tyres.pdf", project.folder / "paper.pdf")
    (project.folder / "papers/news.txt").write_text("한국전자통신연구원은 대전에서 새 반도체를 개발했다.")
    (project.folder / "papers/tyres.txt").write_text("Rolling resistance varies. Rolling resistance is low.")
    (project.folder / "old-notes").mkdir()
    (project.folder / "old-notes/memo.txt").write_text("오래된 메모", "cp949")
    if page.name == "plugins.md":
        write_plugin_example(project.folder)
    project.ingest(project.folder / "papers")
    for arguments in commands(page):
        assert choices(every_command().parse(arguments)).over({})
        if (
            not NEEDS_MORE.search(" ".join(arguments)) and page.name != "production.md"
        ):  # which has its own test
            local = [re.sub("^embed.model=.*", f"embed.model={other_model}", each) for each in arguments]
            assert run(["-m", "docbeam", *local, "-o", project.output], project.folder)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_http_examples_run(project):
    upload, job, search = examples(HOME / "docs/http.md", "sh")[1].splitlines()
    with serving(project) as client:

        def curl(line):
            command = shlex.split(line.replace("localhost:8000", client.url))
            return json.loads(subprocess.run(command, cwd=HOME, capture_output=True, check=True).stdout)

        job = job.replace("JOB_ID", curl(upload)["job_id"])
        wait_for(lambda: curl(job)["state"] == "done")
        assert curl(search)["hits"][0]["document_id"] == "tyres"


def test_the_search_examples_run(project):
    project.output = project.folder / "docbeam-out"
    project.ingest(shutil.copytree(HOME / "samples", project.folder / "samples"))
    for page, printed in {"search": "cobbles", "filters": "value='fleet'", "agents": "Tyre"}.items():
        [code] = examples(HOME / f"docs/{page}.md", "python")
        assert printed in run(["-c", code], project.folder)


def test_the_python_examples_run(tmp_path):
    shutil.copytree(HOME / "samples", tmp_path / "samples")
    calls, pipeline = (run(["-c", code], tmp_path) for code in examples(HOME / "docs/python.md", "python"))
    assert calls.startswith("6 [] 0\n['Abstract'")
    assert pipeline.count("indexed") == 6


def test_an_ingest_from_python_prints_nothing(project):
    project.write("a.txt", "Walrus facts.")
    project.ingest()
    project.write("b.txt", "Narwhal facts.")
    code = "import docbeam, sys; docbeam.ingest(sys.argv[1], output=sys.argv[2])"
    done = subprocess.run([sys.executable, "-c", code, project.docs, project.output], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_profiles_load(page, tmp_path):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for profile in examples(page, "toml"):
        (tmp_path / "profile.toml").write_text(profile)
        assert Choices(tmp_path / "profile.toml").over({}) != Settings()


def test_every_setting_and_error_code_is_documented():
    text = "\n".join(page.read_text() for page in PAGES)
    names = [*dict(flatten(msgspec.to_builtins(Settings()))), *ErrorCode]
    assert [
        name for name in names if f"`{name}" not in text and f"`{name.rpartition('.')[2]}`" not in text
    ] == []
