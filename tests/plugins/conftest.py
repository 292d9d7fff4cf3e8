import textwrap

import pytest

MASKS = r"""
    import re

    def mask(text):
        return re.sub(r"\d{6}-\d{7}", "[ID]", text)
"""


@pytest.fixture
def profile(project):
    """Writes `mine.py` beside a profile with these lines under [plugins], and gives the profile."""

    def write(lines='rewrite = "mine:mask"', source=MASKS):
        (project.folder / "mine.py").write_text(textwrap.dedent(source))
        (project.folder / "profile.toml").write_text(f"[plugins]\n{lines}\n")
        return project.folder / "profile.toml"

    return write
