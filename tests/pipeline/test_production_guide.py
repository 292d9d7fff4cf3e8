"""The commands of docs/production.md, in their order."""

import shutil

from tests.project import run_here
from tests.test_docs import HOME, commands


def test_from_a_trial_to_a_scheduled_job(tmp_path, postgres, tiny_model, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(HOME / "samples", "drive")
    (tmp_path / "drive/memo.txt").write_text("오래된 메모", "cp949")
    (tmp_path / "drive/private").mkdir()
    (tmp_path / "drive/private/pay.txt").write_text("대출 연장 수당")
    (tmp_path / "queries.txt").write_text("대출 연장\ntyre pressure on cobbles\n")
    statuses, printed = [], {}
    for arguments in commands(HOME / "docs/production.md"):
        if arguments[0] == "move":
            shutil.copytree("drive", "mnt/drive")
            shutil.rmtree("drive")
        model = [f"--set=embed.model={tiny_model}"] if "private" in arguments else []
        statuses.append(run_here([*arguments, *model]))
        printed[" ".join(arguments[:2])] = capfd.readouterr().out
    assert statuses == [0, 3] + [0] * 14
    assert "--code TEXT_DECODE_FAILED --set parse.encoding=cp949" in printed["status"]
    assert printed["ingest mnt/drive/"].startswith("0 indexed, 7 unchanged, 0 removed, 0 failed")
    assert "chunk.size: 1000 -> 500" in printed["history -o"]
    assert "mnt/drive/도서관-이용-안내.txt" in printed["search 대출 연장"]
    assert "pay.txt" not in "".join(printed.values())
