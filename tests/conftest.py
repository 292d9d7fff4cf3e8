import json
import os
import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from safetensors.numpy import load_file, save_file

from tests.enrich.scans import FONT
from tests.project import Project
from tests.retrieval.model_server import ModelServer
from tests.tiny_model import WIDTH, build_tiny_model

pytest_plugins = ["tests.server_fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Google's clients must never look for credentials at the cloud's metadata address.
os.environ |= {"GCE_METADATA_HOST": "127.0.0.1:9", "GCE_METADATA_IP": "127.0.0.1:9", "NO_GCE_CHECK": "true"}
for name in [name for name in os.environ if name.startswith("DOCBEAM_") and "TEST" not in name]:
    del os.environ[name]  # a developer's own servers


@pytest.fixture(scope="session", autouse=True)
def model_cache(tmp_path_factory):
    os.environ["DOCBEAM_CACHE"] = str(tmp_path_factory.getbasetemp() / "cache")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return build_tiny_model(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="session")
def other_model(tmp_path_factory):
    """Of the same dimension as `tiny_model`."""
    return build_tiny_model(tmp_path_factory.mktemp("models") / "other", seed=1)


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory):
    """A token classifier that finds no names, which spares the download. Korean names need none."""
    folder = build_tiny_model(tmp_path_factory.mktemp("models") / "tagger")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"id2label": {"0": "O"}}))
    head = {"classifier.weight": np.zeros((1, WIDTH), np.float32), "classifier.bias": np.zeros(1, np.float32)}
    save_file(load_file(folder / "model.safetensors") | head, folder / "model.safetensors")
    return folder


@pytest.fixture
def models():
    server = ModelServer()
    yield server
    server.stop()


@pytest.fixture
def remote(tmp_path, models):
    """A project whose vectors are bags of words, from the scripted server."""
    return Project(tmp_path, f"words-{tmp_path.name}", {"embed.url": models.url, "embed.attempts": 1})


@pytest.fixture
def project(tmp_path, tiny_model):
    return Project(tmp_path, tiny_model)


@pytest.fixture
def tesseract():
    if not (shutil.which("tesseract") and FONT.exists()):
        missing = "needs Debian's tesseract-ocr, tesseract-ocr-kor and fonts-nanum"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing)
