import threading

import docbeam
from docbeam.transforms.parse.file import LocalFile


def test_files_are_read_on_while_one_waits_to_be_assembled(tmp_path, monkeypatch):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(name)
    read, assembled, last_is_read = LocalFile.read, LocalFile.assembled, threading.Event()

    def noting(file, *arguments):
        if file.name == "c.txt":
            last_is_read.set()
        return read(file, *arguments)

    def waiting(file, *arguments):
        assert last_is_read.wait(60)
        return assembled(file, *arguments)

    monkeypatch.setattr(LocalFile, "read", noting)
    monkeypatch.setattr(LocalFile, "assembled", waiting)
    assert [each.document.text for each in docbeam.parse(tmp_path, settings={"workers": 1})] == list("abc")
