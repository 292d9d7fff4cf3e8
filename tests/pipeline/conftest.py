import time

import pytest

from tests.project import run_here


@pytest.fixture
def run(project, capfd):
    """Runs a command in this process. Gives its status, and what it printed."""

    def run(*arguments):
        capfd.readouterr()
        time.sleep(0.03)
        status = run_here(project.command(*arguments)[4:])
        return status, capfd.readouterr().out

    return run
