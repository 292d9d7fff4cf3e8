"""Multi-query, both rerankers and `ask`."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import docbeam
from docbeam import UsageError
from docbeam.backends.models.reranker import load_reranker
from docbeam.retrieval.answer import MODEL_DOWN, NO_ANSWER
from tests.project import prose
from tests.retrieval.model_server import Raw
from tests.tiny_model import WIDTH


@pytest.fixture
def only_answers(chat_settings):
    return chat_settings | {"chat.rewrites": 0, "chat.rerank": False}


def test_five_rewrites_are_searched_and_each_hit_names_the_query_that_found_it(shelf, models, chat_settings):
    rewrites = ["지하 주차장", "gravel", "qq", "ww", "ee"]
    models.replies({"queries": ["pumpkins", "gravel", " ", *rewrites, "one too many"]})
    found = docbeam.search(
        "pumpkins", 20, output=shelf.output, settings=chat_settings | {"chat.rerank": False}
    )
    assert sorted(found.rewrites) == sorted(rewrites)
    by_section = {tuple(hit.section_metadata.section_path[-1:]): hit.source_query for hit in found.hits[:3]}
    assert by_section == {("Harvest",): "pumpkins", ("주차",): "지하 주차장", ("Drainage",): "gravel"}


def test_ratings_reorder_and_drop_hits(shelf, models, chat_settings):
    ratings = {"Gravel": (9, True), "Pumpkins": (5, True), "Compost": (4, True), "Quokka": (10, False)}

    def rate(call):
        score, usable = next(
            (each for word, each in ratings.items() if word in call.data["passage"]), (1, False)
        )
        return {"score": score, "usable": usable}

    models.script = rate
    settings = chat_settings | {"chat.rewrites": 0}
    found = docbeam.search("pumpkins ripen gravel compost quokka", output=shelf.output, settings=settings)
    assert [(hit.section_metadata.section_path[-1], hit.llm_score) for hit in found.hits] == [
        ("Drainage", 9),
        ("Harvest", 5),
    ]


def test_a_hit_with_no_valid_rating_is_kept_last(shelf, models, chat_settings):
    models.script = lambda call: {"score": 11 if "Pumpkins" in call.data["passage"] else 6, "usable": True}
    found = docbeam.search("pumpkins", output=shelf.output, settings=chat_settings | {"chat.rewrites": 0})
    assert ("Pumpkins" in found.hits[-1].passage, found.hits[-1].llm_score) == (True, None)
    assert found.skipped[0].startswith("1 of ")


def test_search_answers_when_the_model_is_down_and_says_what_it_skipped(shelf, index, models, chat_settings):
    models.replies(Raw(503))
    found = docbeam.search("pumpkins", output=shelf.output, settings=chat_settings)
    assert (found.hits, len(models.calls)) == (index.search("pumpkins").hits, 2)
    assert ("not rewritten" in found.skipped[0], "not rated" in found.skipped[1]) == (True, True)
    assert docbeam.search("pumpkins", output=shelf.output, settings=chat_settings, chat=False).skipped == []
    answer = docbeam.ask("pumpkins", output=shelf.output, settings=chat_settings)
    assert (answer.answered, answer.answer, answer.hits[0]) == (False, MODEL_DOWN, found.hits[0])


def cite_the_table(call):
    label = next(each["id"] for each in call.data["passages"] if "6.1" in str(each["tables"]))
    return {"answered": True, "answer": f"6.1 metres [{label}].", "citations": [label]}


def test_an_answer_cites_document_and_page_and_the_model_sees_the_pictures(shelf, models, only_answers):
    models.script = cite_the_table
    options = [f"--set={key}={value}" for key, value in only_answers.items()]
    printed = shelf.cli("ask", "highest tides in September?", *options).stdout
    assert (
        printed
        == f"6.1 metres [P2].\n\n[P2] Tides of the Northern Harbour, page 2 ({shelf.docs}/tides.pdf)\n"
    )
    parts = models.calls[0].body["messages"][1]["content"]
    assert [part["type"] for part in parts].count("image_url") == 2


def test_a_model_that_cannot_see_is_asked_again_without_pictures(shelf, models, only_answers):
    models.script = lambda call: Raw(400) if "image_url" in str(call.body) else cite_the_table(call)
    answer = docbeam.ask("highest tides", output=shelf.output, settings=only_answers)
    assert (answer.answered, "chat.vision" in answer.skipped[0]) == (True, True)
    blind = docbeam.ask("highest tides", output=shelf.output, settings=only_answers | {"chat.vision": False})
    assert (blind.answered, blind.skipped) == (True, [])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"answered": False, "answer": "From memory, 42."}, NO_ANSWER),
        ({"answered": True, "answer": "42 [P99].", "citations": ["P1"]}, MODEL_DOWN),
        ({"answered": True, "answer": "42."}, MODEL_DOWN),
    ],
)
def test_an_answer_without_support_is_never_shown(shelf, models, only_answers, reply, said):
    models.replies(reply)
    answer = docbeam.ask("pumpkins", output=shelf.output, settings=only_answers)
    assert (answer.answered, answer.answer, answer.citations) == (False, said, [])


def test_without_a_model_ask_gives_the_passages_and_says_how_to_add_one(shelf):
    done = shelf.cli("ask", "When do pumpkins ripen?")
    assert (done.returncode, "chat.model" in done.stdout, "ripen in October" in done.stdout) == (
        0,
        True,
        True,
    )


@pytest.fixture(scope="module")
def cross_encoder(tiny_model, tmp_path_factory):
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("models") / "cross")
    random = np.random.default_rng(3)
    shapes = {
        "pooler.dense.weight": (WIDTH, WIDTH),
        "pooler.dense.bias": (WIDTH,),
        "classifier.weight": (1, WIDTH),
        "classifier.bias": (1,),
    }
    head = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(load_file(folder / "model.safetensors") | head, folder / "model.safetensors")
    return str(folder)


def test_the_cross_encoder_reorders_the_best_hits_and_leaves_the_rest(
    shelf, index, cross_encoder, monkeypatch
):
    plain = [hit.passage for hit in index.search("pumpkins gravel compost").hits]
    monkeypatch.setattr(
        load_reranker(cross_encoder), "score", lambda _, text: 30 if plain[2] in text else -30
    )
    settings = {"search.rerank_model": cross_encoder, "search.rerank_depth": 3}
    found = docbeam.search("pumpkins gravel compost", output=shelf.output, settings=settings, rerank=True)
    assert [hit.passage for hit in found.hits] == [plain[2], *plain[:2], *plain[3:]]


def test_a_long_passage_scores_as_its_best_part(cross_encoder):
    score, first, second = load_reranker(cross_encoder).score, "ab " * 50, "zy " * 50
    assert score("q", first) != score("q", second)
    assert score("q", first + second) == max(score("q", first), score("q", second))


def test_a_sentence_model_is_refused_as_a_reranker(tiny_model):
    with pytest.raises(UsageError, match="no cross-encoder"):
        load_reranker(str(tiny_model))


def test_ask_sends_fewer_passages_to_a_model_with_a_small_context(project, models, only_answers):
    for number in range(4):
        project.write(f"{number}.txt", f"Walrus {number}. {prose(number, paragraphs=2)}")
    project.ingest()
    models.replies({"answered": True, "answer": "Yes [P1]."})
    models.count_tokens = lambda call: min(3072, len(str(call.body["messages"])))
    answer = docbeam.ask("walrus", output=project.output, settings=only_answers)
    assert answer.answered and len(models.calls[-1].data["passages"]) == 2
    assert answer.skipped[0].startswith("Only the best 2 of 4 passages")
