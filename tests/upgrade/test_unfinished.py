"""What the last release left unfinished, or knew only in passing, carries on with this checkout."""

import json
import subprocess

import docx

# The release submits a detached job to a runner that only keeps it. A worker of the release then runs it.
SUBMIT = """
import sys
from docbeam.pipeline import cli, graph
from docbeam.pipeline.runners import submit
from docbeam.transforms.worker import Worker

def launch(run, request, options):
    global worker, pipeline
    worker, pipeline = Worker.attach(run), graph.job_pipeline(run, request, "FnApiRunner", options)

submit._launch = launch
cli.main(sys.argv[1:])
print("submitted", flush=True)
input()
pipeline.run().wait_until_finish()
"""


def test_a_job_that_outlives_the_upgrade_is_finished(released, current, postgres, tiny_model):
    folder = released.folder
    (folder / "notes").mkdir()

    def write_manifest(**groups):
        for name in groups:
            (folder / f"notes/{name}.txt").write_text(f"The {name} is kept in the north wing.")
        rows = [{"source": f"notes/{name}.txt", "id": name, "groups": each} for name, each in groups.items()]
        (folder / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))

    settings = ["--catalog=postgresql", "--store=pgvector", f"--set=embed.model={tiny_model}"]
    write_manifest(payroll=["all"], lease=["all"])
    released.json("ingest", "--manifest=m.jsonl", *settings)
    write_manifest(payroll=["hr"], contract=["legal"])
    arguments = ["ingest", "--manifest=m.jsonl", "--prune", "--detach", "--runner=FlinkRunner"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([released.python, "-P", "-c", SUBMIT, *arguments], cwd=folder, **pipes) as job:
        assert "submitted\n" in job.stdout
        assert [run["job_done"] for run in current.json("status")["runs"]] == [False]
        job.communicate("\n")
    assert job.returncode == 0

    counts = current.json("finish")["documents"]
    assert (counts["indexed"], counts["removed"]) == (2, 1)
    (folder / "notes/lease.txt").unlink()
    current.json("ingest", "notes", "--force=parse")
    assert current.json("status")["documents"]["indexed"] == 2
    extras = [current.json("show", name)["extra"] for name in ("payroll", "contract")]
    assert extras == [{"groups": ["hr"]}, {"groups": ["legal"]}]


def test_an_encoding_is_recovered_and_a_blamed_document_is_tried_again(
    released, current, tiny_model, monkeypatch
):
    notes = released.folder / "notes"
    notes.mkdir()
    (notes / "memo.txt").write_text("오래된 메모를 옮겨 적었다.", "cp949")
    plan = docx.Document()
    plan.add_paragraph("A sound file, which a broken installation failed.")
    plan.save(notes / "plan.docx")
    (released.folder / "docx.py").write_text("raise ImportError('a broken installation')")
    with monkeypatch.context() as broken:
        broken.setenv("PYTHONPATH", str(released.folder))
        report = released.json("ingest", "notes", f"--set=embed.model={tiny_model}", statuses=(3,))
    assert "PARSE_FAILED" in {failure["code"] for failure in report["failures"]}
    released.json("ingest", "--only=notes/memo.txt", "--set=parse.encoding=cp949")

    report = current.json("ingest", "notes", "--set=parse.encoding=utf-8")
    assert report["failures"] == []
    assert "sound file" in current.json("search", "broken installation")["hits"][0]["section_content"]
    assert current.json("ingest", "--rebuild", "--force=parse")["promoted"]
    assert "오래된 메모" in current.json("search", "오래된 메모")["hits"][0]["section_content"]
