import os
from pathlib import Path

import pytest

from tests.project import Project, prose

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="session")
def packaged_python():
    """The Python of a fresh environment that has only the built wheel, with its `gcp` extra."""
    if python := os.environ.get("DOCBEAM_TEST_PACKAGED_PYTHON"):
        return python
    refuse = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return refuse("DOCBEAM_TEST_PACKAGED_PYTHON names no environment; .ci/run shows how to make one")


@pytest.fixture
def uneven(project, tmp_path, tiny_model):
    """Fills the project with documents of one and of many segments. Gives what the DirectRunner stores."""
    for number in range(12):
        project.write(f"{number}.txt", prose(number, paragraphs=1 + number**2))
    for sample in SAMPLES.iterdir():
        project.write(sample.name, sample.read_bytes())
    project.write("broken.txt", b"\xff")
    direct = Project(tmp_path / "direct", tiny_model)
    direct.ingest(project.docs)
    return direct.stored()
