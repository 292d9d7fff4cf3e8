"""Search across languages and off topic: with the default model, and whatever a model's range of cosines."""

import json
from pathlib import Path

import numpy as np
import pytest

import docbeam
from docbeam.backends.models.calibration import Calibration
from docbeam.schemas.settings import EmbedSettings
from tests.project import Project
from tests.retrieval.model_server import Raw, bag_of_words

ANSWERS = {
    "bees.txt": "A colony survives the winter by forming a tight cluster around its queen and eating honey.",
    "ferry.txt": "섬으로 가는 여객선은 하루에 두 번 출항하며 안개가 끼면 결항한다.",
}
KOREAN = "사과 배추 감자 고추 마늘 양파 딸기 수박 포도 참외"
KOREAN_FACTS = (
    "겨울에는 값이 오른다|창고에 보관한다|봄에 심는다|시장에서 판다|씻어서 먹는다|밭에서 기른다|싸다|달다"
)
ENGLISH = "taxi bus tram truck bicycle train van scooter tractor coach"
ENGLISH_FACTS = (
    "needs new tyres|is painted blue|stops at noon|was sold|is parked outside|runs all day|is old|has a horn"
)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("mixed"), EmbedSettings().model)
    for name, text in ANSWERS.items():
        project.write(name, text)
    facts = [
        f"우리 마을에서 나는 {thing} 품종은 {fact}."
        for thing in KOREAN.split()
        for fact in KOREAN_FACTS.split("|")
    ]
    facts += [f"The {thing} {fact}." for thing in ENGLISH.split() for fact in ENGLISH_FACTS.split("|")]
    for number, fact in enumerate(facts):
        project.write(f"{number}.txt", fact)
    project.ingest()
    with docbeam.open_index(project.output) as opened:
        yield opened


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("꿀벌 무리는 여왕벌과 함께 겨울을 어떻게 나는가?", "bees.txt"),
        ("How many times a day does the island boat leave?", "ferry.txt"),
    ],
)
def test_an_answer_in_the_other_language_beats_chance_words(index, query, first):
    assert Path(index.search(query).hits[0].source).name == first


@pytest.mark.parametrize(
    "query", ["양자역학의 불확정성 원리", "Who composed the opera?", "가나다라마바사", "qwxzv plorg"]
)
def test_an_off_topic_query_finds_nothing_and_is_not_answered(index, query):
    assert (index.search(query).hits, index.ask(query).answered) == ([], False)


def biased(models, common, language):
    """Makes the server's model add a part that all texts share, and one that tells the language."""

    def script(call):
        vectors = [
            [*np.array(words := bag_of_words(text, 4096)) / np.linalg.norm(words), common, *sides]
            for text in call.body["input"]
            for sides in [(language, 0) if text.isascii() else (0, language)]
        ]
        return Raw(200, json.dumps({"data": [{"embedding": each} for each in vectors]}).encode())

    models.script = script


@pytest.mark.parametrize(("common", "language"), [(0, 0), (3, 0), (2, 1.5)])
def test_ranking_does_not_depend_on_a_models_range_of_cosines(remote, models, common, language):
    biased(models, common, language)
    remote.write("car.txt", "자동차")
    remote.write("crowd.md", "\n\n".join(f"## Note\n\nFiller{at}x." for at in range(200)))
    remote.ingest()
    with docbeam.open_index(remote.output) as index:
        assert index.search("automobile").hits[0].passage == "자동차"
        assert index.search("volcano").hits == []


def test_a_model_is_calibrated_once_and_again_when_its_weights_change(remote, models):
    def texts_embedded_by_a_search():
        models.calls.clear()
        assert docbeam.search("walrus", output=remote.output).hits
        return sum(len(call.body["input"]) for call in models.calls)

    biased(models, 0, 0)
    remote.write("a.txt", "Walrus facts.")
    remote.ingest()
    assert [texts_embedded_by_a_search() for _ in range(2)] == [129, 2]
    biased(models, 3, 0)
    assert texts_embedded_by_a_search() == 130


def test_a_model_that_gives_all_texts_one_vector_gives_finite_scores():
    same = np.full((2, 5, 4), 0.5)
    calibration = Calibration(same, same)
    for measure in (calibration.similarity, calibration.topic_similarity):
        assert np.isfinite(measure(same[0, 0], "en", same[0, :2], ["en", "ko"])).all()
