"""The last release, installed apart from this checkout.

python -m tests.upgrade.release    once; needs git, and takes seconds with uv on the PATH
"""

import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from tests import servers

COMMIT = "cd490a44c76555b142d7b39cf3adc73c970c6a19"
HOME = servers.CACHE / f"release-{COMMIT[:7]}"
SOURCE = HOME / "source"
PYTHON = HOME / "venv/bin/python"

_CHECKOUT = Path(__file__).parents[2]
_INSTALLED = HOME / "installed"


def require():
    if not _INSTALLED.exists():
        raise servers.Missing("the last release is not installed: run `python -m tests.upgrade.release`")
    servers.require_own_cache()


def install():
    servers.CACHE.mkdir(mode=0o755, parents=True, exist_ok=True)
    servers.require_own_cache()
    with FileLock(f"{HOME}.lock"):
        if _INSTALLED.exists():
            return
        shutil.rmtree(HOME, ignore_errors=True)
        SOURCE.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", SOURCE], input=_archive(), check=True)
        subprocess.run([sys.executable, "-m", "venv", HOME / "venv"], check=True)
        with_uv = ["uv", "pip", "install", "--python", PYTHON]
        installer = with_uv if shutil.which("uv") else [PYTHON, "-m", "pip", "install"]
        subprocess.run([*installer, "--quiet", f"{SOURCE}[serve,qdrant]"], check=True)
        _INSTALLED.touch()


def _archive():
    """The release's files as a tar archive. A shallow clone fetches the commit first."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=_CHECKOUT, capture_output=True)

    if git("cat-file", "-e", COMMIT).returncode:
        git("fetch", "--depth=1", "origin", COMMIT)
    archived = git("archive", COMMIT)
    if archived.returncode:
        raise servers.Missing(f"this checkout lacks the commit {COMMIT}: run `git fetch --unshallow`")
    return archived.stdout


if __name__ == "__main__":
    try:
        install()
    except servers.Missing as reason:
        sys.exit(str(reason))
