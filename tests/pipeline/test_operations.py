"""Following a run, its history, its failures and its logs."""

import json
import shlex
import time

import pytest

from docbeam import UsageError
from docbeam.backends.catalog import history, runs
from docbeam.pipeline import ingest
from docbeam.pipeline.run.remedies import group_failures
from docbeam.pipeline.run.request import Request
from docbeam.pipeline.stored import overview
from docbeam.schemas.errors import ErrorCode
from docbeam.transforms import chain
from docbeam.transforms.sources.listing import Listing
from tests.project import files_holding, prose, run_here


@pytest.mark.parametrize("catalog", ["sqlite", "postgresql"])
def test_status_gives_a_runs_rate_and_time_left(project, run, catalog, request):
    if catalog == "postgresql":
        request.getfixturevalue("postgres")
    project.ingest(project.write("old.txt", "Old."), settings={"catalog": catalog})
    refs = [Listing().ref(str(project.write(f"{number}.txt", f"Number {number}."))) for number in range(4)]
    time.sleep(0.03)
    with project.open() as workspace:
        asked = Request(Listing().sources([project.docs]))
        begun = ingest.begin(workspace, asked, "driver")
        with ingest.running(workspace, begun, asked) as runtime:
            pending = runtime.planner.plan(refs)
            assert "still listing" in run("status")[1]
            history.add_to_summary(workspace.catalog, begun.id, {"working_since": time.time() - 600})
            assert overview.status(workspace)["runs"][0]["seconds_left"] is None
            list(chain.index_documents(runtime, pending[:1]))
            assert "1 of 4 documents are done, at 0.1 a minute; about 30 min left" in run("status")[1]


def test_failures_are_grouped_and_their_commands_mend_them(project, run):
    project.write("fine.txt", "Fine.")
    project.write("old.txt", "오래된 메모".encode("cp949"))
    project.write("secret.txt", "비밀 메모".encode("cp949"))
    project.write("long.txt", "Long. " * 20)
    project.write("empty.txt", "")
    project.ingest(settings={"limits.characters": 100})
    project.ingest(exclude="secret.txt")
    project.write("fine.txt", "Edited, and not part of any retry.")
    groups = {each["code"]: each for each in json.loads(run("status", "--json")[1])["failure_groups"]}
    assert groups["LIMIT_EXCEEDED"]["command"] in run("status")[1]
    statuses = {code: run(*shlex.split(each["command"])[1:])[0] for code, each in groups.items()}
    assert statuses == {"TEXT_DECODE_FAILED": 0, "LIMIT_EXCEEDED": 0, "EMPTY_DOCUMENT": 3}
    assert project.served() == {"fine.txt": "Fine.", "old.txt": "오래된 메모", "long.txt": "Long. " * 20}
    assert project.ingest().documents.indexed == 1  # the mends hold without their options
    with pytest.raises(UsageError):
        project.ingest(retry_failed=True, prune=True)


def test_every_code_has_a_remedy():
    assert len(group_failures([(code, "") for code in ErrorCode], [], {})) == len(ErrorCode)


def test_the_history_outlasts_uploads_and_forgets_erased_names(project, run, monkeypatch):
    monkeypatch.setattr(runs, "_KEPT_RUNS", 1)
    project.write("a.txt", "First.")
    project.ingest()
    project.ingest(project.write("walrus.txt", "Second."), settings={"chunk.size": 700})
    with project.open() as workspace:
        for number in range(3):
            runs.start(workspace.catalog, f"upload-{number}", {})
            runs.end(workspace.catalog, f"upload-{number}", "finished")
    second, first = json.loads(run("history", "--json")[1])["runs"]
    assert (first["sources"], first["documents"]["indexed"]) == ([str(project.docs)], 1)
    assert second["changed_settings"] == {"chunk.size": {"from": 1000, "to": 700}} and second["seconds"] > 0
    assert "walrus.txt" in run("history")[1]
    run("remove", project.docs / "walrus.txt")
    run("index", "clean")
    assert files_holding(project.output, "walrus") == [] and "chunk.size: 1000 -> 700" in run("history")[1]


def test_the_encoding_of_one_command_is_no_changed_setting(project, run):
    project.write("old.txt", "오래된 메모".encode("cp949"))
    project.ingest()
    project.ingest(retry_failed=True, settings={"parse.encoding": "cp949"})
    project.ingest(rebuild=True, no_promote=True, settings={"chunk.size": 700})
    compared = run("index", "compare", "--queries", project.write("../queries.txt", "메모"))[1]
    for said in (compared, run("history")[1]):
        assert "chunk.size: 1000 -> 700" in said and "parse.encoding" not in said


def test_a_search_keeps_to_a_path_and_says_why_a_document_cannot_match(project, capfd):
    wanted, empty = project.write("a.txt", "The walrus dives."), project.write("empty.txt", "")
    project.write("b.txt", "The walrus sleeps.")
    project.ingest()

    def search(*names):
        capfd.readouterr()
        options = [f"--document={name}" for name in names]
        assert run_here(project.command("search", "walrus", "--json", *options)[4:]) == 0
        printed = capfd.readouterr()
        return [hit["source"] for hit in json.loads(printed.out)["hits"]], printed.err

    assert search(wanted) == search(project.id_of("a.txt")) == ([str(wanted)], "")
    assert search(wanted, "typo")[0] == [str(wanted)]
    for name, reason in {"typo": "no document typo", "": "no document", empty: "state is failed"}.items():
        hits, said = search(name)
        assert hits == [] and reason in said


def test_logs_are_json_lines_on_request(project):
    project.write("a.txt", "Fine.")
    project.write("line\nbreak.txt", "")
    done = project.cli("ingest", project.docs, "--json", DOCBEAM_LOG_FORMAT="json")
    events = {line.get("event"): line for line in map(json.loads, done.stderr.splitlines())}
    assert events["run_started"]["run_id"] == json.loads(done.stdout)["run_id"]
    assert events["document_failed"]["source"].endswith("line\nbreak.txt")
    assert (events["run_finished"]["failures"], events["run_finished"]["exit_status"]) == (
        {"EMPTY_DOCUMENT": 1},
        3,
    )
    refused = json.loads(project.cli("show", "nothing", "--log-format=json").stderr)
    assert refused["severity"] == "ERROR" and refused["message"].startswith("The index has no document")


def test_a_generation_waits_and_is_searched_and_compared(project, run, other_model):
    project.write("walrus.txt", f"The walrus dives.\n\n{prose(1, 6)}")
    project.write("heron.txt", f"The heron wades.\n\n{prose(2, 6)}")
    project.ingest()
    changes = {"embed.model": str(other_model), "chunk.size": 60}
    report = project.ingest(project.docs / "walrus.txt", rebuild=True, no_promote=True, settings=changes)
    assert (report.promoted, report.waiting, report.exit_status) == (False, 2, 0)
    assert "index promote 2" in run("status")[1]

    def first(*options):
        return json.loads(run("search", "heron", "--json", *options)[1])["hits"][0]

    assert first("--generation=2")["end"] <= 60 < first()["end"]  # so it has caught up on the other file
    assert run("search", "heron", "--generation=7")[0] == 2
    queries = project.write("../queries.txt", 'walrus\r\r{"query": "heron", "document": "heron.txt"}\n')
    compared = json.loads(run("index", "compare", "--queries", queries, "-k=1", "--json")[1])
    assert (compared["old"], compared["new"], compared["mean_reciprocal_rank"]) == (1, 2, [1, 1])
    assert [each["changed"] for each in compared["queries"]] == [False, False]  # though cut differently
    project.write("../queries.txt", prose(1, 1, 1))
    assert "generation 1" in (said := run("index", "compare", "--queries", queries)[1]) and "   + " in said
    assert run("index", "promote")[0] == 0 and first()["end"] <= 60
