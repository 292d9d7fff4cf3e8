import subprocess

from tests.kills import kill_and_resume
from tests.project import Project, prose


def test_kills_lose_nothing_and_a_reader_sees_whole_documents(project, tmp_path, tiny_model):
    _, searches = kill_and_resume(project, Project(tmp_path / "clean", tiny_model), rounds=4, seed=1)
    assert searches > 20


def test_two_first_runs_on_one_output_give_one_clean_result(project, tmp_path, tiny_model):
    for number in range(40):
        project.write(f"{number}.txt", prose(number))
    runs = [
        subprocess.Popen(project.command("ingest", project.docs), stderr=subprocess.PIPE) for _ in range(2)
    ]
    said = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    clean = Project(tmp_path / "clean", tiny_model)
    clean.ingest(project.docs)
    assert project.stored() == clean.stored()
    assert len(project.json("index", "list")["generations"]) == 1
    project.assert_stores_match_catalog()
