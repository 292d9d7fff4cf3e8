"""The docs' examples run, and what the docs name exists."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from docbeam.backends.profile import Choices, flatten
from docbeam.schemas.errors import ErrorCode
from docbeam.schemas.settings import Settings

HOME = Path(__file__).parents[1]
PAGES = [HOME / "README.md", *sorted((HOME / "docs").glob("*.md"))]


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


def test_the_python_examples_run(tmp_path):
    shutil.copytree(HOME / "samples", tmp_path / "samples")
    calls, pipeline = (run(["-c", code], tmp_path) for code in examples(HOME / "docs/python.md", "python"))
    assert calls.startswith("5 [] 0\n['Abstract'")
    assert pipeline.count("indexed") == 5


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
