import os
import shutil
import sys

import pytest

from tests import servers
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
