"""Programs that follow the last release's manual run with this checkout."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.project import wait_for
from tests.test_docs import NEEDS_MORE, commands, examples
from tests.upgrade import release

RELEASED_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DOCS = release.SOURCE / "docs"
# Runs many commands in one process, which imports Beam once.
RUN_COMMANDS = """if True:
    import importlib.metadata, json, sys
    [script] = importlib.metadata.entry_points(group="console_scripts", name="docbeam")
    for arguments in json.loads(sys.argv[1]):
        sys.argv[1:] = arguments
        assert not script.load()(), arguments
"""


def test_the_readme_and_the_search_example_keep_the_released_default_model(released, current):
    released.json("ingest", "samples")
    printed = current.run("-c", RUN_COMMANDS, json.dumps(commands(release.SOURCE / "README.md")))
    assert RELEASED_MODEL in printed and "도서관-이용-안내.txt" in printed
    [code] = examples(DOCS / "search.md", "python")
    assert "cobbles" in current.run("-c", code)
    config = json.loads((current.folder / "docbeam-out/run_config.json").read_text())
    assert config["settings"]["embed"]["model"] == RELEASED_MODEL


def test_the_manuals_commands_run_on_a_released_index(
    released, current, tiny_model, other_model, tiny_tagger
):
    folder = released.folder
    for name in ("papers", "scans"):
        shutil.copytree(folder / "samples", folder / name)
    shutil.copy(folder / "samples/bicycle-tyres.pdf", folder / "paper.pdf")
    (folder / "papers/news.txt").write_text("한국전자통신연구원은 대전에서 새 반도체를 개발했다.")
    (folder / "old-notes").mkdir()
    (folder / "old-notes/memo.txt").write_text("오래된 메모", "cp949")
    released.json(
        "ingest", "papers", f"--set=embed.model={tiny_model}", f"--set=knowledge.model={tiny_tagger}"
    )
    runnable = [
        [re.sub("^embed.model=.*", f"embed.model={other_model}", each) for each in arguments]
        for page in sorted(DOCS.glob("*.md"))
        for arguments in commands(page)
        if not NEEDS_MORE.search(" ".join(arguments))
    ]
    assert len(runnable) > 10
    current.run("-c", RUN_COMMANDS, json.dumps(runnable))


def test_the_python_examples_run(current):
    printed = current.run("-c", "\n".join(examples(DOCS / "python.md", "python")))
    assert printed.startswith("5 [] 0\n['Abstract'") and printed.count("indexed") == 5


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_http_examples_run(current, tiny_model):
    upload, job, search = examples(DOCS / "http.md", "sh")[1].splitlines()
    with current.serving(f"--set=embed.model={tiny_model}") as client:

        def curl(line):
            command = shlex.split(line.replace("localhost:8000", client.url))
            done = subprocess.run(command, cwd=current.folder, capture_output=True, check=True)
            return json.loads(done.stdout)

        job = job.replace("JOB_ID", curl(upload)["job_id"])
        wait_for(lambda: curl(job)["state"] == "done")
        assert curl(search)["hits"][0]["document_id"] == "tyres"


def test_the_profiles_load(current):
    profiles = [path.read_text() for path in sorted((release.SOURCE / "profiles").glob("*.toml"))]
    profiles += [text for page in sorted(DOCS.glob("*.md")) for text in examples(page, "toml")]
    (current.folder / "nothing").mkdir()
    for number, text in enumerate(profiles):
        (current.folder / f"{number}.toml").write_text(text)
    # With no file to read, `parse` checks the settings and connects to nothing.
    parses = [["parse", "nothing", f"--profile={number}.toml"] for number in range(len(profiles))]
    current.run("-c", RUN_COMMANDS, json.dumps(parses))
