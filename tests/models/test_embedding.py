import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import numpy_helper
from safetensors.numpy import save_file

from docbeam import UsageError
from docbeam.backends.models import convert
from docbeam.backends.models.checkpoint import Checkpoint
from docbeam.backends.models.embedding import identify, load_embedder
from docbeam.backends.models.onnx_graph import save_encoder
from docbeam.schemas.settings import EmbedSettings
from tests.models.reference import hidden_states
from tests.tiny_model import WIDTH, WINDOW, build_tiny_model

SAMPLES = Path(__file__).parents[2] / "samples"
ENGLISH = (SAMPLES / "sourdough-trials.md").read_text().split("\n\n")[3:6:2]
KOREAN = (SAMPLES / "도서관-이용-안내.txt").read_text().split("\n\n")[1:]


def reference_states(model, texts):
    checkpoint = Checkpoint(str(model))
    weights, tokenizer = checkpoint.weights(), checkpoint.tokenizer().compile()
    first = checkpoint.config.get("pad_token_id", 0) + 1 if checkpoint.config["model_type"] != "bert" else 0
    return [hidden_states(weights, checkpoint.config, tokenizer.encode(text).ids, first) for text in texts]


def cosine(vector, reference):
    return float(vector @ reference / np.linalg.norm(reference))


def test_the_default_model_in_int8_agrees_with_its_checkpoint_and_crosses_languages():
    settings = EmbedSettings()
    embedder, texts = load_embedder(settings), ENGLISH + KOREAN
    vectors = embedder.embed_documents(texts)
    references = reference_states(settings.model, texts)
    assert np.mean([cosine(v, states[0]) for v, states in zip(vectors, references, strict=True)]) >= 0.99
    assert np.argmax(vectors @ embedder.embed_query("How many books may I borrow?")) == 3
    assert np.argmax(vectors @ embedder.embed_query("밀가루와 소금으로 반죽하기")) in (0, 1)


def test_e5_gets_its_prefixes():
    name = "intfloat/e5-small-v2"
    embedder = load_embedder(EmbedSettings(name, "fp32"))
    passage, query = reference_states(name, [f"passage: {ENGLISH[0]}", "query: salt"])
    assert cosine(embedder.embed_documents(ENGLISH[:1])[0], passage.mean(0)) > 0.99999
    assert cosine(embedder.embed_query("salt"), query.mean(0)) > 0.99999


def test_a_folder_with_xlm_r_positions_cls_pooling_a_dense_layer_and_prompts(tmp_path):
    folder = build_tiny_model(tmp_path / "model")
    matrix = np.random.default_rng(0).normal(size=(8, WIDTH)).astype(np.float32) / 5
    modules = [("", "Transformer"), ("1_Pooling", "Pooling"), ("2_Dense", "Dense")]
    for name, content in {
        "config.json": json.loads((folder / "config.json").read_text())
        | {"model_type": "xlm-roberta", "pad_token_id": 1},
        "modules.json": [
            {"path": path, "type": f"sentence_transformers.models.{kind}"} for path, kind in modules
        ],
        "config_sentence_transformers.json": {"prompts": {"query": "ask: "}},
        "1_Pooling/config.json": {"pooling_mode_cls_token": True},
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    save_file({"linear.weight": matrix}, folder / "2_Dense/model.safetensors")
    settings = EmbedSettings(str(folder), "fp32")
    [states] = reference_states(folder, ["ask: hello"])
    assert identify(settings).dimension == 8
    assert cosine(load_embedder(settings).embed_query("hello"), np.tanh(matrix @ states[0])) > 0.99999


@given(text=st.text("abc 가.", max_size=2000))
def test_no_token_is_cut_off(tiny_model, text):
    model = load_embedder(EmbedSettings(str(tiny_model)))
    windows = model.windows(text)
    assert max(map(len, windows)) <= WINDOW
    assert [token for window in windows for token in window[1:-1]] == model.encoder.tokenizer.encode(
        text
    ).ids[1:-1]


def test_the_end_of_a_long_text_counts_and_its_neighbours_do_not(tiny_model):
    embedder, long = load_embedder(EmbedSettings(str(tiny_model))), "word " * 200
    first, second = embedder.embed_documents([long + "cats", long + "dogs"])
    assert not np.array_equal(first, second)
    assert np.array_equal(embedder.embed_documents([long + "dogs"])[0], second)


def test_a_model_is_known_by_its_weights_precision_and_prefixes(tmp_path, tiny_model, other_model):
    def key(model, **settings):
        return identify(EmbedSettings(str(model), **settings)).key

    # Stored indexes hold this key, so no release may change it.
    assert key(tiny_model) == key(build_tiny_model(tmp_path / "copy")) == "7e619f2691e7cc0c13dc2187bf091010"
    others = [key(other_model), key(tiny_model, precision="fp32"), key(tiny_model, document_prefix="x: ")]
    assert len({key(tiny_model), *others}) == 4


def test_processes_that_start_together_prepare_the_model_once(tmp_path, tiny_model):
    program = (
        "import logging, sys; logging.basicConfig(level='INFO', stream=sys.stdout);"
        "from docbeam.backends.models.embedding import *;"
        f"print(load_embedder(EmbedSettings({str(tiny_model)!r})).embed_query('a').sum())"
    )
    environment = os.environ | {"DOCBEAM_CACHE": str(tmp_path)}
    started = [
        subprocess.Popen([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    outputs = [process.communicate()[0].decode() for process in started]
    assert sum("Preparing" in output for output in outputs) == 1
    assert len({float(output.split()[-1]) for output in outputs}) == 1


def test_another_architecture_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "mpnet"}')
    with pytest.raises(UsageError, match="'mpnet', not BERT or XLM-R"):
        identify(EmbedSettings(str(tmp_path)))


def test_a_processor_that_saturates_gets_seven_bits(tmp_path, monkeypatch):
    def saturating(graph, path, *, int8, seven_bits=False):
        if int8 and not seven_bits:
            for tensor in graph.graph.initializer:
                if len(tensor.dims) == 2:
                    tensor.raw_data = (numpy_helper.to_array(tensor) * -30).tobytes()
        save_encoder(graph, path, int8=int8, seven_bits=seven_bits)

    monkeypatch.setattr(convert, "save_encoder", saturating)
    folder = build_tiny_model(tmp_path / "model", seed=5)
    [states] = reference_states(folder, ["hello"])
    assert cosine(load_embedder(EmbedSettings(str(folder))).embed_query("hello"), states.mean(0)) > 0.99
