import json
import os
import shutil
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests import servers
from tests.tiny_model import WIDTH, build_tiny_model
from tests.upgrade import release
from tests.upgrade.installation import Installation


@pytest.fixture
def released(tmp_path):
    """The last release, in a folder that holds its samples."""
    try:
        release.require()
    except servers.Missing as reason:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(reason))
    shutil.copytree(release.SOURCE / "samples", tmp_path / "samples")
    return Installation(release.PYTHON, tmp_path)


@pytest.fixture
def current(released):
    """This checkout, in the same folder."""
    return Installation(sys.executable, released.folder)


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory):
    """A token classifier that finds no names, which spares the download. Korean names need none."""
    folder = build_tiny_model(tmp_path_factory.mktemp("models") / "tagger")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"id2label": {"0": "O"}}))
    head = {"classifier.weight": np.zeros((1, WIDTH), np.float32), "classifier.bias": np.zeros(1, np.float32)}
    save_file(load_file(folder / "model.safetensors") | head, folder / "model.safetensors")
    return folder
