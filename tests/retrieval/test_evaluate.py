"""`docbeam eval`."""

import json
import math

import pytest

from docbeam import UsageError
from docbeam.backends.profile import Choices
from docbeam.backends.workspace import Workspace
from docbeam.pipeline.evaluate import evaluate
from docbeam.retrieval.evaluate.beir import LabelledSet
from docbeam.retrieval.evaluate.metrics import measure
from tests.project import Project

CORPUS = {
    "a/1": "Walrus tusks grow.",
    "A/1": "Narwhal pods dive.",
    "벨루가": "Beluga whales sing.",
    "empty": "",
}


def write_set(folder, corpus=CORPUS, qrels="q1\ta/1\t1\nq1\tA/1\t0\nq2\t벨루가\t1\nq2\tempty\t1\n"):
    (folder / "qrels").mkdir(parents=True, exist_ok=True)
    queries = {"q1": "walrus", "q2": "beluga", "unjudged": "narwhal"}
    for name, entries in (("corpus", corpus), ("queries", queries)):
        lines = (json.dumps({"_id": key, "text": text}) + "\n" for key, text in entries.items())
        (folder / f"{name}.jsonl").write_text("".join(lines))
    (folder / "qrels" / "test.tsv").write_text(f"query-id\tcorpus-id\tscore\n{qrels}", encoding="utf-8")
    return folder


def score(project, folder):
    with Workspace.open(project.output, Choices(None, project.settings), must_exist=False) as workspace:
        return evaluate(workspace, LabelledSet(folder))


def test_measures_use_graded_gains():
    ndcg = (1 / math.log2(3) + 3 / 2) / (3 + 2 / math.log2(3) + 1 / 2)
    expected = {"ndcg@10": ndcg, "recall@1": 0, "recall@10": 2 / 3, "mrr": 1 / 2}
    assert measure(["x", "a", "b"], {"a": 1, "b": 3, "c": 2}) == pytest.approx(expected)


def test_a_set_is_scored_and_a_rerun_follows_its_edits_from_the_cache(project, tiny_model):
    folder = write_set(project.folder / "set")
    scores = project.json("eval", folder, f"--set=embed.model={tiny_model}")
    ndcg = round((1 + 1 / (1 + 1 / math.log2(3))) / 2, 4)
    expected = {"ndcg@10": ndcg, "recall@1": 0.75, "recall@10": 0.75, "mrr": 1, "queries": 2, "documents": 3}
    assert {key: scores[key] for key in expected} == expected
    write_set(folder, {key: text for key, text in CORPUS.items() if key != "a/1"})
    assert (score(project, folder)["mrr"], len(project.served())) == (0.5, 2)
    assert json.loads((project.output / "FINAL_REPORT.json").read_text())["embedded"] == 0


@pytest.mark.parametrize("catalog", ["sqlite", "postgresql"])
def test_an_index_of_other_documents_is_left_alone(tmp_path, tiny_model, catalog, request):
    if catalog == "postgresql":
        request.getfixturevalue("postgres")
    project = Project(tmp_path, tiny_model, {"catalog": catalog})
    project.write("mine.txt", "Walrus walrus walrus.")
    project.ingest()
    scores = score(project, write_set(tmp_path / "set"))
    assert (scores["mrr"], scores["output"].startswith(f"{project.output}/eval/")) == (1, True)
    assert list(project.served()) == ["mine.txt"]


@pytest.mark.parametrize(("qrels", "words"), [("q1 a 1\n", "Line 2 of test.tsv"), ("q9\ta\t1\n", "No query")])
def test_bad_judgements_are_named(tmp_path, qrels, words):
    with pytest.raises(UsageError, match=words):
        LabelledSet(write_set(tmp_path, qrels=qrels))


def test_a_folder_that_is_no_set_is_explained(tmp_path):
    with pytest.raises(UsageError, match="A BEIR folder holds"):
        LabelledSet(tmp_path)
