"""An export replaces the earlier one whole, or shows that it has not."""

import json
import os
from contextlib import suppress
from itertools import count

import pyarrow.parquet as pq
import pytest

from docbeam.backends.files.gcs import GcsFiles
from docbeam.pipeline.stored import export as module


@pytest.fixture
def export(project, monkeypatch):
    """Indexes some documents of one text, and exports them as a part each."""
    monkeypatch.setattr(module, "_ROWS_A_FILE", 1)

    def run(text, documents, to):
        for number in range(documents):
            project.write(f"{number}.txt", text)
        project.ingest()
        with project.open() as workspace:
            return module.export(workspace, to)

    return run


def failing_once(function, at_call, counts=lambda *_: True):
    calls = count()

    def call(*arguments):
        if counts(*arguments) and next(calls) == at_call:
            raise OSError("No space left on device")
        return function(*arguments)

    return call


@pytest.mark.parametrize("can_exchange", [True, False])
@pytest.mark.parametrize("failing_move", [0, 1, 2])
def test_on_a_disk_old_and_new_parts_are_never_mixed(
    export, tmp_path, monkeypatch, can_exchange, failing_move
):
    to = tmp_path / "export"
    export("Old.", 2, to)
    (to / "chunks/.keep").touch()
    if not can_exchange:
        monkeypatch.setattr(module, "_exchange", lambda *_: False, raising=False)
    move = failing_once(os.replace, failing_move, lambda _, target: str(target).startswith(str(to)))
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, move)
    expected = ["Old."] * 2
    with suppress(OSError):
        expected = ["New."] * export("New.", 3, to)
    assert pq.read_table(to / "chunks")["text"].to_pylist() == expected
    assert [each.name for each in to.iterdir()] == ["chunks"] and (to / "chunks/.keep").exists()


def test_on_a_bucket_the_marker_tells_a_whole_export(export, gcs, monkeypatch):
    export("Old.", 2, gcs.url)
    monkeypatch.setattr(GcsFiles, "write", failing_once(GcsFiles.write, 1))
    with pytest.raises(OSError, match="No space"):
        export("New.", 3, gcs.url)
    assert "chunks/_SUCCESS" not in gcs.names()
    export("New.", 3, gcs.url)
    marker = json.loads(gcs.read("chunks/_SUCCESS"))
    assert (marker["rows"], [f"chunks/{name}" for name in marker["parts"]]) == (3, gcs.names("chunks/part"))
