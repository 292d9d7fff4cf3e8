"""Packs the running docbeam into a wheel, so that workers get exactly the driver's code."""

import shutil
from collections.abc import Collection
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from packaging.requirements import Requirement
from wheel.wheelfile import WheelFile


def pack(folder: Path, extras: Collection[str]) -> Path:
    """Beam installs a shipped package without its extras, so these become plain requirements."""
    installed = distribution("docbeam")
    lines = ["Metadata-Version: 2.1", "Name: docbeam", f"Version: {installed.version}"]
    for requirement in map(Requirement, installed.requires or []):
        marker, requirement.marker = requirement.marker, None
        if marker is None or any(marker.evaluate({"extra": extra}) for extra in extras):
            lines.append(f"Requires-Dist: {requirement}")
    tree = folder / "tree"
    shutil.copytree(str(files("docbeam")), tree / "docbeam", ignore=shutil.ignore_patterns("__pycache__"))
    about = tree / f"docbeam-{installed.version}.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("\n".join(lines) + "\n")
    (about / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    path = folder / f"docbeam-{installed.version}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        wheel.write_files(str(tree))
    return path
