"""Embeddings from an OpenAI-compatible endpoint, over HTTP."""

import json

import numpy as np
import pytest

import docbeam
from docbeam import ErrorCode
from docbeam.backends.models.embedding import identify, load_embedder
from docbeam.backends.models.endpoint import ModelError
from docbeam.schemas.settings import EmbedSettings
from tests.project import prose
from tests.retrieval.model_server import DIMENSION, Raw, bag_of_words

TOO_LONG = Raw(400, b'{"error": {"message": "This model\'s maximum context length is 512 tokens."}}')


def embedder(models, **settings):
    return load_embedder(EmbedSettings("words", url=models.url, dimensions=DIMENSION, attempts=1, **settings))


def unit(text):
    return np.array(bag_of_words(text)) / np.linalg.norm(bag_of_words(text))


def test_texts_are_batched_across_documents_and_each_gets_its_own_vector(remote, models):
    for number in range(12):
        remote.write(f"{number}.txt", prose(number, paragraphs=1))
    assert remote.ingest(settings={"embed.batch_size": 5}).embedded == 12
    assert max(len(call.body["input"]) for call in models.calls) == 5
    for [(chunk, vector)] in remote.stored().values():
        assert np.frombuffer(vector, "<f4") == pytest.approx(unit(chunk.text))


def test_in_an_outage_a_rerun_and_a_search_work_and_new_documents_can_be_retried(remote, models):
    remote.write("a.txt", "Walrus facts.")
    remote.ingest()
    models.replies(Raw(503))
    assert remote.json("ingest", remote.docs)["documents"]["unchanged"] == 1
    found = docbeam.search("walrus", output=remote.output)
    assert ([hit.passage for hit in found.hits], "keywords alone" in found.skipped[0]) == (
        ["Walrus facts."],
        True,
    )
    remote.write("b.txt", "Narwhal facts.")
    assert [each.code for each in remote.ingest(settings={"jobs.attempts": 1}).failures] == [
        ErrorCode.MODEL_UNAVAILABLE
    ]
    models.replies(None)
    assert remote.ingest().documents.indexed == 1


@pytest.mark.parametrize("status, batch_size", [(400, 64), (400, 2), (503, 1)])
def test_a_text_that_the_server_refuses_fails_its_own_document_alone(remote, models, status, batch_size):
    for number in range(6):
        remote.write(f"{number}.txt", prose(number, paragraphs=1))
    remote.write("walrus.txt", "Walrus facts.")
    models.script = lambda call: Raw(status) if "Walrus facts." in call.body["input"] else None
    report = remote.ingest(settings={"embed.batch_size": batch_size, "jobs.attempts": 1})
    assert [each.source for each in report.failures] == [str(remote.docs / "walrus.txt")]
    assert (report.documents.indexed, report.embedded) == (6, 6)
    for [(chunk, vector)] in remote.stored().values():
        assert np.frombuffer(vector, "<f4") == pytest.approx(unit(chunk.text))


def test_openais_models_are_known_without_a_call():
    assert identify(EmbedSettings("text-embedding-3-large")).dimension == 3072
    shortened = identify(EmbedSettings("text-embedding-3-large", dimensions=256))
    assert (shortened.dimension, shortened.key != identify(EmbedSettings("text-embedding-3-large")).key) == (
        256,
        True,
    )


def test_a_long_text_is_sent_whole_in_pieces_within_the_limits(models):
    text = "가나다 라마 " * 30_000 + "walrus"
    embedder(models, document_prefix="passage: ", batch_size=2048).embed_documents([text])
    batches = [call.body["input"] for call in models.calls]
    assert "".join(piece.removeprefix("passage: ") for batch in batches for piece in batch) == text
    assert max(len(piece.encode()) for batch in batches for piece in batch) <= 8000
    assert max(len("".join(batch).encode()) for batch in batches) <= 300_000


def test_what_a_smaller_server_finds_too_long_is_halved(models):
    models.script = lambda call: TOO_LONG if len("".join(call.body["input"])) > 300 else None
    short, long = embedder(models).embed_documents(["narwhal", "walrus " * 100 + "beluga " * 100])
    assert short == pytest.approx(unit("narwhal"))
    assert long @ unit("walrus beluga") > 0.98


@pytest.mark.parametrize("body", [b'{"data": []}', b'{"data": [{"index": 0, "embedding": [0, 0]}]}'])
def test_missing_and_empty_vectors_are_refused(models, body):
    models.replies(Raw(200, body))
    with pytest.raises(ModelError, match="one vector for each"):
        embedder(models).embed_query("walrus")


def test_a_server_that_changes_its_model_is_noticed(remote, models):
    remote.write("a.txt", "Walrus facts.")
    remote.ingest()
    models.dimension = 64
    assert "--rebuild" in docbeam.search("walrus", output=remote.output).skipped[0]
    assert remote.json("ingest", remote.docs, "--rebuild")["promoted"]


@pytest.mark.parametrize("indexes", [({}, {"index": 1}), ({}, {}), ({"index": None}, {"index": None})])
def test_a_server_may_leave_the_index_out(models, indexes):
    data = [{"embedding": bag_of_words(text)} | index for text, index in zip("ab", indexes, strict=True)]
    models.replies(Raw(200, json.dumps({"data": data}).encode()))
    assert embedder(models).embed_documents("ab") == pytest.approx(np.stack([unit("a"), unit("b")]))
